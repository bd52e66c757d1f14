"""How much of a merge's CPU time no number of cores could share, and the speed-up that is left.

serial_time.c has the method.
"""
import shlex
import subprocess
import sys

import ranks
import sets
from commands import BUILD
from measure import Ratio, Targets, scratch

CORES = 64
ROUNDS = 5
# Whether each has a target. With plain JSON the kernel's write is the limit.
OUTPUTS = {"-o out.json": False, "-o out.json.gz": True, "-o out.pftrace": True, "--summary": False}
targets = Targets()


def serial_share(arguments):
    shares = []
    for _ in range(ROUNDS):
        subprocess.run("rm -f out*", shell=True, check=True)
        done = subprocess.run([BUILD / "tests/bench/profkit", "merge", "-q", "-j1",
                               *shlex.split(arguments)], check=True, capture_output=True, text=True)
        serial, total = map(float, done.stderr.split())
        shares.append(serial / total)
    return Ratio(shares)


def measure(most):
    sets.compress()
    for folder, form in (("in", "JSON"), ("gz", "gzip")):
        for output, has_target in OUTPUTS.items():
            share = serial_share(f"{folder} {output}")
            what = (f"{form} {output}: at most {1 / (share + (1 - share) / CORES):.1f} times as "
                    f"fast on {CORES} cores; serial share")
            if has_target:
                targets.at_most(what, share, most)
            else:
                print(f"         {what}: {share:.2f}", flush=True)


with scratch():
    sets.put_real()
    measure(0.1)
    sets.put("One large input",
             [b"".join(ranks.lengthened(ranks.kineto_like(0, 31 * sets.MB), 8))])
    measure(0.6)
sys.exit(targets.status)
