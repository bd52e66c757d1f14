"""--baseline beside the summaries of its two runs."""
import subprocess
import sys

import sets
from measure import Targets, compare, scratch

MERGE = f"{sets.MERGE} -j2 in"
targets = Targets()

with scratch():
    sets.put_real()
    subprocess.run(f"{MERGE} --summary --json >stored.json", shell=True, check=True)
    one, both, stored = compare({"--summary": f"{MERGE} --summary >/dev/null",
                                 "--baseline of traces": f"{MERGE} --baseline in >/dev/null",
                                 "--baseline stored": f"{MERGE} --baseline stored.json >/dev/null"
                                 }).values()
    targets.at_most("time of two runs over one summary's", both.over(one), 2.2)
    targets.at_most("time with a stored summary over one summary's", stored.over(one), 1.2)
    targets.at_most("peak MiB", both.peak_mib, 64)
sys.exit(targets.status)
