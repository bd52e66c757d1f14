"""Shapes of input that once took quadratic time: ten times the size may cost about ten times."""
import json
import shlex
import subprocess
import sys
from pathlib import Path

from commands import BUILD
from measure import Targets, compare, scratch

MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q -j2"
targets = Targets()


def on(tid, ph, ts, **fields):
    return {"ph": ph, "name": "e", "pid": 1, "tid": tid, "ts": ts, **fields}


def launch(n):
    return [on(1, "X", 10 * n, dur=5), on(1, "s", 10 * n, id=n), on(2, "f", 10 * n, id=n, bp="e")]


SHAPES = {
    "Kernels that touch": ("--step 1", lambda n: [on(2, "X", 10 * n, dur=10), *launch(n)]),
    "Ends without begins": ("--to 1s", lambda n: [on(2, "X", 10 * n, dur=10),
                                                  on(2, "E", 10 * n + 5)]),
    "Begins without ends": ("--step 1", lambda n: [on(2, "B", 10 * n), *launch(n)]),
}


def one_lane(options, repeated, count):
    events = [on(9, "X", 0, dur=5 * count, name="ProfilerStep#1")]
    events += [event for n in range(count) for event in repeated(n)]
    Path(f"{count}.json").write_text(json.dumps(events))
    return f"{MERGE} {options} {count}.json -o /dev/null"


def merged_ranks(count):
    calls = [on(1, "X", 10 * n, dur=5, name="gloo:all_reduce") for n in range(200)]
    Path(f"ranks{count}").mkdir()
    for rank in range(count):
        Path(f"ranks{count}/{rank}.json").write_text(
            json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": calls}))
    subprocess.run(f"{MERGE} ranks{count} -o {count}.json", shell=True, check=True)
    return f"{MERGE} --align collectives {count}.json -o /dev/null"


def grows_linearly(title, small, large):
    print(title, flush=True)
    small, large = compare({"N": small, "ten times N": large}, rounds=3).values()
    targets.at_most("time for ten times the size", large.over(small), 15)
    targets.at_most("peak MiB", large.peak_mib, 128)


with scratch():
    for title, shape in SHAPES.items():
        grows_linearly(title, one_lane(*shape, 20000), one_lane(*shape, 200000))
    grows_linearly("Aligning the ranks of one merge", merged_ranks(400), merged_ranks(4000))
sys.exit(targets.status)
