"""Protobuf output beside simdjson's parse and the gzipped JSON, and its memory at 2.5 GB."""
import os
import subprocess
import sys

import ranks
import sets
from measure import Targets, compare, scratch

MERGE = f"{sets.MERGE} -j2 in"
CLEAN = "rm -f out*"
targets = Targets()

with scratch():
    sets.build_simdjson()
    sets.put_real()
    simdjson, merge = compare({"simdjson, parse only": "./simdjson in/*",
                               "prof-merge to protobuf": f"{MERGE} -o out.pftrace"}, CLEAN).values()
    subprocess.run(f"{MERGE} -o out.pftrace && {MERGE} -o out.gz", shell=True, check=True)
    targets.at_most("time over simdjson's", merge.over(simdjson), 1)
    targets.at_most("size over the gzipped JSON's",
                    os.path.getsize("out.pftrace") / os.path.getsize("out.gz"), 0.7)
    targets.at_most("peak MiB", merge.peak_mib, 64)
    text = ranks.kineto_like(0, 31 * sets.MB)
    sets.put("Generated ranks", (text.replace(b'"rank": 0', b'"rank": %d' % n) for n in range(80)))
    [large] = compare({"prof-merge to protobuf": f"{MERGE} -o out.pftrace"}, CLEAN, 1).values()
    targets.at_most("peak MiB at 2.5 GB", large.peak_mib, 64)
sys.exit(targets.status)
