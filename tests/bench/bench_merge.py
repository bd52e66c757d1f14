"""prof-merge beside cat, simdjson, a json-c merger, igzip and pigz.

TRACES="a.json b.json.gz" measures those files in place of the usual sets.
"""
import os
import shlex
import subprocess
import sys
from pathlib import Path

import ranks
import sets
from commands import BUILD
from measure import Targets, compare, scratch
from sets import HAS_ISAL, MB, MERGE, put

JSON_C_MERGER = shlex.quote(str(BUILD / "tests/bench/jsonc-merger"))
CLEAN = "rm -f out*"
NAMED = [Path(path).resolve() for path in shlex.split(os.environ.get("TRACES", ""))]
targets = Targets()


def plain(most_over_cat, most_over_simdjson=1):
    costs = compare({"cat": "cat in/* > out", "simdjson, parse only": "./simdjson in/*",
                     "prof-merge": f"{MERGE} -j2 in -o out.json",
                     "prof-merge -j1": f"{MERGE} -j1 in -o out.json"}, CLEAN)
    cat, simdjson, merge, one_thread = costs.values()
    targets.at_most("time over simdjson's", merge.over(simdjson), most_over_simdjson)
    targets.at_most("time over cat's", merge.over(cat), most_over_cat)
    targets.at_least("speed of two threads over one", one_thread.over(merge), 1.3)
    targets.at_most("peak MiB", merge.peak_mib, 64)


def against_json_c():
    peer, merge = compare({"json-c merger": f"{JSON_C_MERGER} in/* > out",
                           "prof-merge": f"{MERGE} -j2 in -o out.json"}, CLEAN, 3).values()
    targets.at_least("speed over the json-c merger's", peer.over(merge), 15)


def compressed():
    sets.compress()
    commands = {"igzip -dc | igzip -1": "cat gz/* | igzip -dc | igzip -1 > out-igzip.gz",
                "pigz -dc | pigz -1": "pigz -dc gz/* | pigz -1 -p2 > out-pigz.gz",
                f"prof-merge, gzip to gzip, {'ISA-L' if HAS_ISAL else 'zlib'}":
                f"{MERGE} -j2 gz -o out.gz"}
    igzip, pigz, merge = compare(commands, CLEAN).values()
    subprocess.run(["sh", "-ec", "\n".join(list(commands.values())[1:])], check=True)
    if HAS_ISAL:
        targets.at_most("time over igzip's", merge.over(igzip), 0.7)
    targets.at_most("time over pigz's", merge.over(pigz), 0.5 if HAS_ISAL else 1.5)
    targets.at_most("size over pigz's", os.path.getsize("out.gz") / os.path.getsize("out-pigz.gz"),
                    1.1)
    targets.at_most("peak MiB", merge.peak_mib, 64)


def everything(most_over_cat):
    plain(most_over_cat)
    against_json_c()
    compressed()


def ten_times_the_bytes():
    text = ranks.kineto_like(0, 31 * MB)
    put("One large input", [b"".join(ranks.lengthened(text, 8))])
    plain(2)
    with open("large.json", "wb") as large:
        large.writelines(ranks.lengthened(text, 80))
    small, large = compare({"that input, written to /dev/null": f"{MERGE} -j2 in -o /dev/null",
                            "ten times the bytes": f"{MERGE} -j2 large.json -o /dev/null"},
                           rounds=5).values()
    os.remove("large.json")
    targets.at_most("time for ten times the bytes", large.over(small), 11)
    targets.at_most("peak MiB at ten times the bytes", large.peak_mib, 96)


def ten_times_the_inputs():
    text = ranks.kineto_like(0, 60000)
    put("Many ranks", (text.replace(b'"rank": 0', b'"rank": %d' % n) for n in range(4096)))
    tenth = " ".join(f"in/{n}.json" for n in range(410))
    few, many = compare({"410 inputs": f"{MERGE} -j2 {tenth} -o out.json",
                         "4,096 inputs, 256 open files":
                         f"ulimit -n 256; {MERGE} -j2 in -o out.json"},
                        CLEAN).values()
    targets.at_most("time for ten times the inputs", many.over(few), 11)
    targets.at_most("peak MiB with 4,096 inputs", many.peak_mib, 256)


def usual_sets():
    if sets.HAS_REAL:
        sets.put_real()
        everything(1.7)
    else:
        print("Real Kineto traces: left out, as the reference files are missing")
    sets.put_generated()
    plain(2)
    put("Small events on one line", sets.copies([ranks.compact(0, 31 * MB)], 8))
    plain(3)
    put("The same, with slices that overlap and must be moved",
        sets.copies([ranks.compact(0, 31 * MB, overlapping=True)], 8))
    plain(10, 2.5)
    ten_times_the_bytes()
    ten_times_the_inputs()


with scratch():
    sets.build_simdjson()
    if NAMED:
        put("Your traces", map(sets.text_of, NAMED))
        everything(2)
    else:
        usual_sets()
sys.exit(targets.status)
