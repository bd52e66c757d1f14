"""Inputs that grow in one direction each: ten times the size may cost about ten times."""
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from commands import BUILD
from large_job import ShapedJob
from measure import Targets, compare, scratch

MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q -j2"
DIAGNOSE = f"{MERGE} --summary --json --html page.html"
targets = Targets()


def on(tid, ph, ts, **fields):
    return {"ph": ph, "name": "e", "pid": 1, "tid": tid, "ts": ts, **fields}


def launch(n):
    return [on(1, "X", 10 * n, dur=5), on(1, "s", 10 * n, id=n), on(2, "f", 10 * n, id=n, bp="e")]


SHAPES = {
    "Kernels that touch": ("--step 1", lambda n: [on(2, "X", 10 * n, dur=10), *launch(n)]),
    "Ends without begins": ("--to 1s", lambda n: [on(2, "X", 10 * n, dur=10),
                                                  on(2, "E", 10 * n + 5)]),
    "Begins without ends": ("--step 1", lambda n: [on(2, "B", 10 * n), *launch(n)]),
}


# The fields of ShapedJob that grow, those that stay, and the most MiB for the larger job.
JOBS = {
    "ranks": ({"ranks": 200}, {}, 64),
    "steps": ({"steps": 400}, {}, 64),
    "operators": ({"operators": 1500}, {}, 64),
    "collectives": ({"collectives": 400}, {"operators": 2}, 64),
    "groups": ({"groups": 400, "collectives": 400}, {"operators": 2}, 64),
    "distinct names": ({"names": 4000, "operators": 400}, {}, 192),
    "files of each rank": ({"files": 100}, {"steps": 2}, 64),
    "threads that launch": ({"threads": 2000, "operators": 400}, {}, 64),
    "threads that compute": ({"threads": 1000, "operators": 2500}, {"devices": 0}, 64),
    "devices, each with its thread": ({"devices": 100, "threads": 100}, {"operators": 3}, 64),
}


def one_track(options, repeated, count):
    events = [on(9, "X", 0, dur=5 * count, name="ProfilerStep#1")]
    events += [event for n in range(count) for event in repeated(n)]
    Path(f"{count}.json").write_text(json.dumps(events))
    return f"{MERGE} {options} {count}.json -o /dev/null"


def merged_ranks(count):
    calls = [on(1, "X", 10 * n, dur=5, name="gloo:all_reduce") for n in range(200)]
    Path(f"ranks{count}").mkdir()
    for rank in range(count):
        Path(f"ranks{count}/{rank}.json").write_text(
            json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": calls}))
    subprocess.run(f"{MERGE} ranks{count} -o {count}.json", shell=True, check=True)
    return f"{MERGE} --align collectives {count}.json -o /dev/null"


def bare_devices(count):
    Path(f"{count}.json").write_text(json.dumps(
        [on(7, "X", n + 1, dur=1, cat="kernel", pid=n) for n in range(count)]))
    return f"{DIAGNOSE} {count}.json >/dev/null"


def grows_linearly(title, small, large, most_mib=128):
    print(title, flush=True)
    small, large = compare({"N": small, "ten times N": large}, rounds=3).values()
    targets.at_most("CPU time for ten times the size", large.cpu_over(small), 15)
    targets.at_most("peak MiB", large.peak_mib, most_mib)


def diagnosis_of(job, name, merged_as=""):
    job.write(name)
    if merged_as:
        subprocess.run(f"{MERGE} {name} -o {name}{merged_as}", shell=True, check=True)
    return f"{DIAGNOSE} {name}{merged_as} >{name}.summary"


def diagnosis_grows_linearly(what, growing, fixed, most_mib, merged_as=""):
    Path("jobs").mkdir()
    small, large = (ShapedJob(**fixed, **{key: value * times for key, value in growing.items()})
                    for times in (1, 10))
    grows_linearly(f"The diagnosis and its page: {what}",
                   diagnosis_of(small, "jobs/small", merged_as),
                   diagnosis_of(large, "jobs/large", merged_as), most_mib)
    named = json.loads(Path("jobs/large.summary").read_text())["stragglers"]
    targets.at_most("ranks wrongly blamed or cleared",
                    len({entry["rank"] for entry in named} ^ {1}), 0)
    shutil.rmtree("jobs")


def devices_of_one_thread():
    """Each device's idle time is explained from the thread, so this grows with their product."""
    print("The diagnosis and its page: the same kernels on more devices of one thread", flush=True)
    one, eight, many = compare({
        f"{devices} device(s)": diagnosis_of(
            ShapedJob(devices=devices, operators=4096 // devices - 1), f"devices{devices}")
        for devices in (1, 8, 64)}, rounds=3).values()
    targets.at_most("CPU time for 8 devices", eight.cpu_over(one), 2)
    targets.at_most("CPU time for 64 devices", many.cpu_over(one), 8)


with scratch():
    for title, shape in SHAPES.items():
        grows_linearly(title, one_track(*shape, 20000), one_track(*shape, 200000))
    grows_linearly("Aligning the ranks of one merge", merged_ranks(400), merged_ranks(4000))
    for title, job in JOBS.items():
        diagnosis_grows_linearly(title, *job)
    for suffix in ".json", ".pftrace":
        diagnosis_grows_linearly(f"ranks in one {suffix} file", *JOBS["ranks"], suffix)
    grows_linearly("The diagnosis and its page: devices without a host", bare_devices(5000),
                   bare_devices(50000))
    devices_of_one_thread()
sys.exit(targets.status)
