"""What benchmarks share. Speeds are compared only as ratios within one run."""
import contextlib
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROUNDS = int(os.environ.get("ROUNDS", "9"))


class Ratio(float):
    """The median of each round's ratio, with the lower and upper quartiles as its spread."""

    def __new__(cls, ratios):
        self = super().__new__(cls, statistics.median(ratios))
        ratios = sorted(ratios)
        self.spread = ratios[len(ratios) // 4], ratios[-1 - len(ratios) // 4]
        return self


@dataclass
class Cost:
    """What one command took in each round."""
    walls: list
    cpus: list
    peak_mib: float

    @property
    def seconds(self):
        return statistics.median(self.walls)

    def over(self, other):
        """Times of one round are compared, as they have met the same noise."""
        return Ratio([ours / theirs for ours, theirs in zip(self.walls, other.walls)])

    def cpu_over(self, other):
        """For growth, which other load on the machine should not blur."""
        return Ratio([ours / theirs for ours, theirs in zip(self.cpus, other.cpus)])


@contextlib.contextmanager
def scratch():
    """Works in a new folder on tmpfs, which is also TMPDIR, so that no disk is measured."""
    with tempfile.TemporaryDirectory(dir=os.environ.get("BENCH_DIR", "/dev/shm")) as path:
        os.chdir(path)
        os.environ["TMPDIR"] = path
        yield Path(path)
        os.chdir("/")


def children_s_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(command, cost):
    # GNU time, because a child of Python would report Python's own peak.
    with tempfile.NamedTemporaryFile("r") as peak:
        start, cpu = time.perf_counter(), children_s_cpu()
        subprocess.run(["time", "-f", "%M", "-o", peak.name, "sh", "-ec", command], check=True)
        cost.walls.append(time.perf_counter() - start)
        cost.cpus.append(children_s_cpu() - cpu)
        cost.peak_mib = max(cost.peak_mib, int(peak.read()) / 1024)


def temporary_bytes(*command):
    """The final sizes of the command's nameless files, which only grow."""
    held = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError):
                for link in Path(f"/proc/{process.pid}/fd").iterdir():
                    target = os.readlink(link)
                    if target.endswith(" (deleted)") and target not in held:
                        held[target] = os.open(link, os.O_RDONLY)
            time.sleep(0.002)
    size = sum(os.fstat(fd).st_size for fd in held.values())
    for fd in held.values():
        os.close(fd)
    if process.returncode or not size:
        raise RuntimeError(f"{command} failed, or no temporary file of it was seen")
    return size


def compare(commands, before=":", rounds=ROUNDS):
    """Runs each named shell command once a round, after `before`, in a new order each time."""
    costs = {name: Cost([], [], 0) for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            subprocess.run(["sh", "-ec", before], check=True)
            run_once(commands[name], costs[name])
    for name, cost in costs.items():
        print(f"  {name:<42}{cost.seconds:7.3f} s ({min(cost.walls):.3f}-{max(cost.walls):.3f}),"
              f"{statistics.median(cost.cpus):7.3f} s CPU,{cost.peak_mib:6.1f} MiB", flush=True)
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
        if isinstance(value, Ratio):
            target = "quartiles {:.2f}-{:.2f}; {}".format(*value.spread, target)
        print(f"  {'met   ' if met else 'MISSED'} {what}: {value:.2f} ({target})", flush=True)
        self.status |= not met
