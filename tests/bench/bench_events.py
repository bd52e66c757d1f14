"""prof-events tree against json-c's bare parse of the files that it reads."""
import csv
import shlex
import subprocess
import sys
from pathlib import Path

from commands import REFERENCE, command_line
from measure import Targets, compare, scratch

UNREAD_TYPES = {"metrics", "offcore", "fp_arith_inst"}


def main():
    targets = Targets()
    with scratch():
        subprocess.run(["tar", "-xf", REFERENCE / "data/perfmon/input.tar.xz"], check=True)
        rows = csv.DictReader(Path("input/mapfile.csv").read_text().splitlines())
        files = sorted({"input" + row["Filename"] for row in rows
                        if row["EventType"] not in UNREAD_TYPES})
        size = sum(Path(name).stat().st_size for name in files)
        print(f"prof-events: {len(files)} files, {size / 1e6:.1f} MB")
        tree = shlex.join(command_line("prof-events", "tree", "-q", "input", "--outdir", "out"))
        costs = compare({
            "json-c, parse only": shlex.join(command_line("tests/bench/parse-json", *files)),
            "prof-events tree": tree,
            "prof-events tree -j 1": tree + " -j 1",
        }, before="rm -rf out")
        targets.at_most("tree / parse",
                        costs["prof-events tree"].over(costs["json-c, parse only"]),
                        1.5)
    return targets.status


if __name__ == "__main__":
    sys.exit(main())
