"""Cuts that keep most of the events, which is the slow kind, beside cat."""
import sys

import sets
from measure import Targets, compare, scratch

MERGE = f"{sets.MERGE} -j2 in -o out.json"
CUTS = ["--from 1ms", "--drop-cat cuda_runtime", "--only host", "--min-dur 2us",
        "--max-slices 300000"]
# The generated ranks have no steps.
if sets.HAS_REAL:
    CUTS.append("--step 4-7,101-103")
targets = Targets()

with scratch():
    sets.put_real()
    cat, *cuts = compare({"cat": "cat in/* > out.json", **{cut: f"{MERGE} {cut}" for cut in CUTS}},
                         "rm -f out.json").values()
    for cut, cost in zip(CUTS, cuts):
        targets.at_most(f"{cut}, time over cat's", cost.over(cat), 2.5)
        targets.at_most("peak MiB", cost.peak_mib, 64)
sys.exit(targets.status)
