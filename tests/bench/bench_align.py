"""What --align auto adds to a merge, and how it grows with the ranks."""
import json
import random
import subprocess
import sys
from pathlib import Path

import sets
from measure import Targets, compare, scratch

MERGE = f"{sets.MERGE} -j2"
targets = Targets()


def beside_a_plain_merge():
    sets.put_real()
    plain, aligned = compare({"plain": f"{MERGE} in -o out.json",
                              "--align auto": f"{MERGE} in --align auto -o out.json"},
                             "rm -f out.json").values()
    targets.at_most("time over a plain merge's", aligned.over(plain), 1.7)
    subprocess.run("rm -r in out.json", shell=True, check=True)


def write_ranks(folder, count, calls):
    """The calls have no Seq, which is the slow way to pair them."""
    draw = random.Random(1)
    ends = [0]
    for _ in range(calls):
        ends.append(ends[-1] + draw.randint(900, 3000))
    event = '{"ph":"X","name":"ncclKernel_AllReduce","pid":0,"tid":7,"ts":%d.%d,"dur":500}'
    variants = [",".join(event % (end, draw.randint(0, 9)) for end in ends[1:]) for _ in range(16)]
    Path(folder).mkdir()
    for rank in range(count):
        head = json.dumps({"distributedInfo": {"rank": rank, "world_size": count},
                           "baseTimeNanoseconds": 10**18 + draw.randint(0, 10**9)})
        Path(folder, f"{rank}.json").write_text(
            f'{head[:-1]},"traceEvents":[{variants[rank % 16]}]}}')


def many_ranks():
    print("Ranks with 1,000 collectives each", flush=True)
    write_ranks("few", 512, 1000)
    write_ranks("many", 4096, 1000)
    few, many = compare({f"{count} ranks": f"{MERGE} {folder} --align collectives -o /dev/null"
                         for count, folder in (("512", "few"), ("4,096", "many"))},
                        rounds=3).values()
    targets.at_most("time for eight times the ranks", many.over(few), 9.5)
    targets.at_most("peak MiB with 4,096 ranks", many.peak_mib, 384)


with scratch():
    beside_a_plain_merge()
    many_ranks()
sys.exit(targets.status)
