"""prof-join against cat, and how its time grows with the number of slices."""
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from commands import command_line
from measure import Targets, compare, scratch

JOIN = shlex.join(command_line("prof-join", "-q"))


def write_stream(folder, count, size):
    os.mkdir(folder)
    filler = os.urandom(size - 8)
    for number in range(count):
        Path(f"{folder}/h.slice_{number}").write_bytes(b"%8d" % number + filler)
        Path(f"{folder}/h.slice_{number}.done").write_text(f"filesize:{size}\n")
    return [f"{folder}/h.slice_{number}" for number in range(count)]


def against_cat(targets):
    print("1 GiB in 512 slices")
    cat = shlex.join(["cat", *write_stream("big", 512, 2 << 20)])
    costs = compare({"cat": f"{cat} > out", "prof-join": f"{JOIN} big h -o out > path"},
                    before="rm -f out")
    subprocess.run(["sh", "-ec", f"{JOIN} big h -o whole > path; {cat} | cmp - whole"], check=True)
    targets.at_most("time against cat", costs["prof-join"].over(costs["cat"]), 1.1)
    targets.at_most("peak MiB", costs["prof-join"].peak_mib, 16)
    shutil.rmtree("big")
    os.remove("whole")


def many_slices(targets):
    print("Slices of 64 bytes, with a limit of 64 open files")
    write_stream("few", 10_000, 64)
    slices = write_stream("many", 100_000, 64)
    costs = compare({"10,000": f"ulimit -n 64; {JOIN} few h -o out > path",
                     "100,000": f"ulimit -n 64; {JOIN} many h -o out > path"}, before="rm -f out")
    subprocess.run(f"ulimit -n 64; {JOIN} many h -o whole > path", shell=True, check=True)
    if Path("whole").read_bytes() != b"".join(Path(path).read_bytes() for path in slices):
        sys.exit("the join of 100,000 slices is wrong")
    targets.at_most("time for a slice among 100,000 against one among 10,000",
                    costs["100,000"].seconds / costs["10,000"].seconds / 10, 1.5)


def main():
    targets = Targets()
    with scratch():
        against_cat(targets)
        many_slices(targets)
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
