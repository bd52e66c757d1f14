"""16,384 small ranks and 1,024 real ones, flat and node by node, with 256 open files."""
import json
import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import sets
from commands import BUILD, REFERENCE
from large_job import ClonedJob, LargeJob, without_inputs
from measure import Targets, compare, scratch

MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q -j2"
SIZES = 2048, 16384
SLOW_RANK = 77
REAL_RANK = REFERENCE / "data/traces/kineto-nvidia/nccl-args.json.gz"
REAL_RANKS = int(os.environ.get("REAL_RANKS", "1024"))
ROUNDS = int(os.environ.get("ROUNDS", "3"))
WORK = {"merge": "{0} -o out.json",
        "align, to .pftrace": "{0} --align auto --report {0}.report -o out.pftrace",
        "diagnosis and page": "{0} --summary --json --html out.html >{0}.summary"}
targets = Targets()


def merge_nodes(nodes, folder):
    os.mkdir(folder)
    for node in nodes:
        subprocess.run([*shlex.split(MERGE), node, "-o", f"{folder}/{node.name}.pftrace"],
                       check=True)


def measure(route):
    for name, arguments in WORK.items():
        few, many = compare({f"{name}, {size:,} ranks": f"{MERGE} " +
                             arguments.format(f"{route}{size}") for size in SIZES},
                            before="rm -f out.*", rounds=ROUNDS).values()
        # The larger job's groups have longer lists of ranks, so its files are a tenth larger.
        targets.at_most("CPU time for eight times the ranks", many.cpu_over(few), 11)
        targets.at_most("peak MiB", many.peak_mib, 512)


def summary_of(folder):
    return without_inputs(json.loads(Path(f"{folder}.summary").read_text()))


def alignment_of(folder):
    return [(entry["offset_ns"], entry["alignment"])
            for entry in json.loads(Path(f"{folder}.report").read_text())["inputs"]]


def check_routes(flat, nodes):
    targets.at_most("parts of the summary that differ between the routes",
                    sum(flat[key] != nodes[key] for key in flat), 0)


def check_answers(size):
    summary, clocks = summary_of(f"flat{size}"), alignment_of(f"flat{size}")
    check_routes(summary, summary_of(f"nodes{size}"))
    targets.at_most("clocks that differ between the routes",
                    sum(a != b for a, b in zip(clocks, alignment_of(f"nodes{size}"))), 0)
    targets.at_least("ranks aligned", sum(found["placed"] for _, found in clocks), size)
    targets.at_most("ranks wrongly blamed or cleared",
                    len({entry["rank"] for entry in summary["stragglers"]} ^ {SLOW_RANK}), 0)


def small_ranks():
    for size in SIZES:
        merge_nodes(LargeJob(size, SLOW_RANK).write(f"flat{size}"), f"nodes{size}")
    for route, title in ("flat", "A file for each rank"), ("nodes", "A merge for each node"):
        print(title, flush=True)
        measure(route)
    check_answers(SIZES[-1])
    subprocess.run("rm -r flat* nodes*", shell=True, check=True)


def real_ranks():
    """The nodes' route is taken for the smaller job only, which shows its share and its cost."""
    text, few = sets.text_of(REAL_RANK), REAL_RANKS // 8
    print(f"Copies of a real rank of {len(text) / sets.MB:.1f} MB, gzipped", flush=True)
    merge_nodes(ClonedJob(text, few).write("few"), "nodes")
    ClonedJob(text, REAL_RANKS).write("many")
    inputs = {f"{few} ranks": "few", f"{few} ranks, a merge for each node": "nodes",
              f"{REAL_RANKS:,} ranks": "many"}
    small, _, large = compare({name: f"{MERGE} " + WORK["diagnosis and page"].format(folder)
                               for name, folder in inputs.items()}, rounds=1).values()
    targets.at_most("CPU time for eight times the ranks", large.cpu_over(small), 11)
    targets.at_most("peak MiB", large.peak_mib, 256)
    targets.at_least("ranks summed up", len(summary_of("many")["ranks"]), REAL_RANKS)
    check_routes(summary_of("few"), summary_of("nodes"))
    passed_on = sum(path.stat().st_size for path in Path("nodes").iterdir())
    targets.at_most("percent of the bytes that nodes pass on", 100 * passed_on / few / len(text), 8)


with scratch():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    small_ranks()
    if REAL_RANK.exists():
        real_ranks()
    else:
        print(f"The real ranks are skipped, for lack of {REAL_RANK}")
sys.exit(targets.status)
