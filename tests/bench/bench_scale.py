"""16,384 ranks against 2,048, flat and through per-node merges, with 256 open files."""
import json
import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path

from commands import BUILD
from large_job import LargeJob
from measure import Targets, compare, scratch

MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q -j2"
SIZES = 2048, 16384
SLOW_RANK = 77
ROUNDS = int(os.environ.get("ROUNDS", "3"))
WORK = {"merge": "{0} -o out.json",
        "align, to .pftrace": "{0} --align auto --report {0}.report -o out.pftrace",
        "summary": "{0} --summary --json >{0}.summary"}
targets = Targets()


def generate(size):
    os.mkdir(f"nodes{size}")
    for node in LargeJob(size, SLOW_RANK).write(f"flat{size}"):
        subprocess.run([*shlex.split(MERGE), node, "-o", f"nodes{size}/{node.name}.json.gz"],
                       check=True)


def measure(route):
    for name, arguments in WORK.items():
        few, many = compare({f"{name}, {size:,} ranks": f"{MERGE} " +
                             arguments.format(f"{route}{size}") for size in SIZES},
                            before="rm -f out.*", rounds=ROUNDS).values()
        # The larger job's groups have longer lists of ranks, so its files are a tenth larger.
        targets.at_most("time for eight times the ranks", many.over(few), 11)
        targets.at_most("peak MiB", many.peak_mib, 512)


def findings(folder):
    summary, report = (json.loads(Path(f"{folder}.{kind}").read_text())
                       for kind in ("summary", "report"))
    return {"stragglers": [(s["rank"], s["caused_ns"], s["cause"]) for s in summary["stragglers"]],
            "alignment": [(entry["offset_ns"], entry["alignment"]) for entry in report["inputs"]],
            **{key: summary[key] for key in ("verdict", "ranks", "steps", "kernels")}}


def check_answers(size):
    flat, nodes = findings(f"flat{size}"), findings(f"nodes{size}")
    targets.at_most("findings that differ between the routes",
                    sum(flat[key] != nodes[key] for key in flat), 0)
    targets.at_least("ranks placed", sum(found["placed"] for _, found in flat["alignment"]), size)
    targets.at_most("ranks wrongly blamed or cleared",
                    len({rank for rank, *_ in flat["stragglers"]} ^ {SLOW_RANK}), 0)


with scratch():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    for size in SIZES:
        generate(size)
    for route, title in ("flat", "A file for each rank"), ("nodes", "A merge for each node"):
        print(title, flush=True)
        measure(route)
    check_answers(SIZES[-1])
sys.exit(targets.status)
