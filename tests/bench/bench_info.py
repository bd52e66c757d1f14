"""prof-info convert and kernels --stats, each beside plain Python with the same result."""
import random
import shlex
import sys
from pathlib import Path

from commands import BUILD, SOURCE
from measure import ROUNDS, Targets, compare, scratch

PROF_INFO = shlex.quote(str(BUILD / "prof-info"))
# Isolated, as PYTHONUNBUFFERED would slow the peer several times over.
PYTHON = shlex.quote(sys.executable) + " -I"
RUN = shlex.quote(str(SOURCE / "docs/samples/info/PROF_demo"))

# The numbers are that run's. Its rate is odd, so no result is a tie and rounding half up is exact.
CONVERT = """
import sys
def main(write=sys.stdout.write):
    for line in sys.stdin:
        ns = ((int(line) - 250000000000) * 10**9 + 24999500) // 49999001 + 1767225600001000000
        write(f"{ns}\\n")
main()
"""

STATS = """
import csv, sys
def main():
    totals = {}
    rows = csv.reader(open(sys.argv[1], newline=""))
    header = next(rows)
    name, begin, end = map(header.index, ("KernelName", "BeginNs", "EndNs"))
    for row in rows:
        total = totals.setdefault(row[name], [0, 0])
        total[0] += 1
        total[1] += int(row[end]) - int(row[begin])
    whole = sum(ns for _, ns in totals.values())
    out = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\\n")
    out.writerow(["Name", "Calls", "TotalDurationNs", "AverageNs", "Percentage"])
    for key, (calls, ns) in sorted(totals.items(), key=lambda item: -item[1][1]):
        out.writerow([key, calls, ns, ns // calls, ns * 100.0 / whole])
main()
"""


def write_counts(path, count):
    with open(path, "w") as file:
        file.writelines(f"{250000000000 + 977 * i}\n" for i in range(count))


def write_dispatches(path, count):
    """Rows of about 230 bytes in the layout of rocprof v1, with 200 names."""
    rng = random.Random(1)
    names = [f"void benchmark_func<HIP_vector_type<float, 2u>, 256, 8u, {i}u>(float, float*)"
             " [clone .kd]" for i in range(200)]
    with open(path, "w") as file:
        file.write("Index,KernelName,gpu-id,queue-id,queue-index,pid,tid,grd,wgr,lds,scr,vgpr,sgpr,"
                   "fbar,sig,obj,DispatchNs,BeginNs,EndNs,CompleteNs\n")
        for i in range(count):
            begin = 12073201000180193 + 400000 * i
            end = begin + rng.randrange(1, 300000)
            file.write(f'{i},"{rng.choice(names)}",0,0,{2 * i},748363,748368,4194304,256,0,0,24,24,'
                       f"12928,0x0,0x7f38e2e35140,{begin - 900},{begin},{end},{end + 900}\n")


def race(targets, write, count, ours, script, theirs, ratio):
    write("large", count)
    write("small", count // 100)
    Path("plain.py").write_text(script)
    costs = compare({"prof-info": f"{PROF_INFO} {ours} large > ours",
                     "Python": f"{PYTHON} plain.py {theirs} large > theirs",
                     "prof-info, on a hundredth": f"{PROF_INFO} {ours} small > /dev/null"},
                    before="if test -s ours -a -s theirs; then cmp ours theirs; rm ours theirs; fi",
                    rounds=min(ROUNDS, 5))
    large, python, small = costs.values()
    targets.at_least("times as fast as Python", python.over(large), ratio)
    targets.at_most("peak memory, against a hundredth", large.peak_mib / small.peak_mib, 1.25)


def race_with_medians(targets, count):
    """The files are those of the last race, whose peer computes no medians."""
    costs = compare({"prof-info": f"{PROF_INFO} kernels --stats large > /dev/null",
                     "Python": f"{PYTHON} plain.py large > /dev/null",
                     "prof-info, on a hundredth": f"{PROF_INFO} kernels --stats small > /dev/null"},
                    rounds=min(ROUNDS, 5))
    large, python, small = costs.values()
    targets.at_least("times as fast as Python", python.over(large), 4)
    targets.at_most("bytes for each dispatch",
                    (large.peak_mib - small.peak_mib) * 2**20 / count, 16)


def main():
    targets = Targets()
    with scratch():
        print("convert: 10 million device counts to Unix ns")
        race(targets, write_counts, 10**7, f"convert {RUN} --from device-count --to unix <",
             CONVERT, "<", 10)
        print("kernels --stats: a million rows")
        race(targets, write_dispatches, 10**6, "kernels --stats --csv", STATS, "", 5)
        print("kernels --stats: the same, with medians")
        race_with_medians(targets, 10**6)
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
