"""What benchmarks share. Speeds are compared only as ratios within one run."""
import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROUNDS = int(os.environ.get("ROUNDS", "7"))


@dataclass
class Cost:
    seconds: float
    peak_mib: float


@contextlib.contextmanager
def scratch():
    """Works in a new folder on tmpfs, which is also TMPDIR, so that no disk is measured."""
    with tempfile.TemporaryDirectory(dir=os.environ.get("BENCH_DIR", "/dev/shm")) as path:
        os.chdir(path)
        os.environ["TMPDIR"] = path
        yield Path(path)
        os.chdir("/")


def run_once(command):
    # GNU time, because a child of Python would report Python's own peak.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        subprocess.run(["time", "-f", "%M", "-o", peak.name, "sh", "-ec", command], check=True)
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024)


def compare(commands, before=":", rounds=ROUNDS):
    """Runs named shell commands in turn, each after `before`, and gives each one's median time."""
    runs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            subprocess.run(["sh", "-ec", before], check=True)
            runs[name].append(run_once(command))
    costs = {name: Cost(statistics.median(run.seconds for run in runs[name]),
                        max(run.peak_mib for run in runs[name])) for name in commands}
    for name, cost in costs.items():
        print(f"  {name:<48}{cost.seconds:8.3f} s{cost.peak_mib:8.1f} MiB", flush=True)
    return costs


class Targets:
    """Prints each figure beside its target. status is 1 once one was missed."""

    def __init__(self):
        self.status = 0

    def at_most(self, what, value, bound):
        self.report(what, value, f"at most {bound}", value <= bound)

    def at_least(self, what, value, bound):
        self.report(what, value, f"at least {bound}", value >= bound)

    def report(self, what, value, target, met):
        print(f"  {'met   ' if met else 'MISSED'} {what}: {value:.2f} ({target})", flush=True)
        self.status |= not met
