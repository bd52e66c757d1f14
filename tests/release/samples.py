"""A job for each command on the manual's samples, and the build that the release tests are in."""
import os
import shlex
import subprocess

from commands import SOURCE

SAMPLES = SOURCE / "docs/samples"
CC = shlex.split(os.environ["PK_CC"])
CONFIGURE = shlex.split(os.environ["PK_CONFIGURE"])
IS_STATIC = "--enable-static-program" in CONFIGURE

JOBS = {
    "prof-merge": [SAMPLES / "ranks", "--align", "auto", "-o", "out/all.json.gz"],
    "prof-info": ["convert", SAMPLES / "info/PROF_demo", "--from", "device-count", "--to", "unix",
                  "--unit", "us", "--device-freq", "50.000443", "1000000000"],
    "prof-join": [SAMPLES / "slices", "--all", "-o", "out/joined"],
    "prof-events": ["tree", SAMPLES / "perfevents", "--outdir", "out/x86"],
}


def output_of(*command, **options):
    """Runs a tool that must succeed."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          **options)
    if done.returncode:
        raise AssertionError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
