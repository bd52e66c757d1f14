"""Cuts that keep most of the events, which is the slow kind, beside cat."""
import sys

import sets
from measure import Targets, compare, scratch

MERGE = f"{sets.MERGE} -j2 in -o out.json"
# The most time that each may take, over cat's. --max-slices cuts twice.
CUTS = {"--from 1ms": 2.2, "--drop-cat cuda_runtime": 2.2, "--only host": 2.2, "--min-dur 2us": 2.2,
        "--max-slices 300000": 3}
# The generated ranks have no steps.
if sets.HAS_REAL:
    CUTS["--step 4-7,101-103"] = 2.2
targets = Targets()

with scratch():
    sets.put_real()
    cat, *cuts = compare({"cat": "cat in/* > out.json", **{cut: f"{MERGE} {cut}" for cut in CUTS}},
                         "rm -f out.json").values()
    for cut, cost in zip(CUTS, cuts):
        targets.at_most(f"{cut}, time over cat's", cost.over(cat), CUTS[cut])
        targets.at_most("peak MiB", cost.peak_mib, 64)
sys.exit(targets.status)
