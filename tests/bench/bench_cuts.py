"""Cuts beside a plain merge of the same inputs."""
import shlex
import sys
from pathlib import Path

import ranks
from commands import BUILD
from measure import Targets, compare, scratch

MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q -j2 in -o out.json"
# The most time that each may take, over a plain merge's. The last one cuts twice.
CUTS = {"--from 100ms": 1.5, "--step 2": 1.5, "--drop-cat cpu_op": 1.5, "--only device": 1.5,
        "--min-dur 10us": 1.5, "--max-slices 50000": 2}
STEPS = "".join(f'{{"ph": "X", "name": "ProfilerStep#{n}", "pid": 4242, "tid": 4242, '
                f'"ts": {4458676522690 + 100000 * n}, "dur": 100000}},' for n in range(5)).encode()
targets = Targets()

with scratch():
    Path("in").mkdir()
    for rank in range(4):
        text = ranks.kineto_like(rank, 31 * 10**6)
        Path(f"in/{rank}.json").write_bytes(text.replace(b"[", b"[" + STEPS, 1))
    print("Generated Kineto-like ranks", flush=True)
    plain, *cuts = compare({"plain": MERGE, **{cut: f"{MERGE} {cut}" for cut in CUTS}},
                           "rm -f out.json").values()
    for cut, cost in zip(CUTS, cuts):
        targets.at_most(f"{cut}, time over a plain merge's", cost.seconds / plain.seconds,
                        CUTS[cut])
        targets.at_most("peak MiB", cost.peak_mib, 64)
sys.exit(targets.status)
