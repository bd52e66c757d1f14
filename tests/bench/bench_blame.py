"""The blame's time and memory against the calls, with a straggler in every eighth node."""
import json
import os
import shlex
import sys
from pathlib import Path

from commands import BUILD
from measure import Targets, compare, scratch
from scripted_job import ScriptedJob

MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q -j2"
NODE, LAYERS, GROWTH = 8, 4, 8
ROUNDS = int(os.environ.get("ROUNDS", "3"))
MOST_RANKS = int(os.environ.get("RANKS", "16384"))
targets = Targets()


def slow_ranks(size):
    return range(5, size, 8 * NODE)


def generate(size, steps):
    """Returns the folder and the number of calls."""
    job = ScriptedJob(size, jitter=0.01)
    for _ in job.steps(steps):
        for _ in range(LAYERS):
            for rank in job.ranks:
                job.run(rank, "gemm", 13 if rank in slow_ranks(size) else 10)
            for first in range(0, size, NODE):
                job.meet(range(first, first + NODE))
        job.meet()
    return job.write(f"{size}x{steps}"), size * steps * (LAYERS + 1)


def measure(title, *shapes):
    print(title, flush=True)
    jobs = [generate(*shape) for shape in shapes]
    few, many = compare({f"{calls:,} calls": f"{MERGE} {folder} --summary --json >{folder}.json"
                         for folder, calls in jobs}, rounds=ROUNDS).values()
    targets.at_most("time for eight times the calls", many.over(few), 11)
    named = json.loads(Path(f"{jobs[1][0]}.json").read_text())["stragglers"]
    targets.at_most("ranks wrongly blamed or cleared",
                    len({entry["rank"] for entry in named} ^ set(slow_ranks(shapes[1][0]))), 0)
    return (many.peak_mib - few.peak_mib) * 2**20 / (jobs[1][1] - jobs[0][1])


with scratch():
    measure("More ranks", (MOST_RANKS // GROWTH, 6), (MOST_RANKS, 6))
    STEPS = MOST_RANKS // 8
    targets.at_most("bytes of memory a call",
                    measure("More steps", (64, STEPS // GROWTH), (64, STEPS)), 250)
sys.exit(targets.status)
