"""--summary beside simdjson's parse, and how it grows with events and ranks."""
import gzip
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from commands import BUILD, REFERENCE, SOURCE
from measure import Targets, compare, scratch
from ranks import kineto_like

SUMMARY = shlex.quote(str(BUILD / "prof-merge")) + " -q -j2 --summary >/dev/null"
REAL = [REFERENCE / f"data/traces/kineto-nvidia/{name}.json.gz"
        for name in ("epoch-ns", "nccl-args", "resnet50-2021")]
targets = Targets()


def beside_simdjson():
    is_real = all(path.exists() for path in REAL)
    texts = ([gzip.decompress(path.read_bytes()) for path in REAL] * 4 if is_real
             else [kineto_like(rank, 31 * 10**6) for rank in range(8)])
    print("Real Kineto traces" if is_real else "Generated Kineto-like ranks", flush=True)
    subprocess.run([os.environ.get("CXX", "c++"), "-O2", SOURCE / "tests/bench/simdjson_parse.cc",
                    "-lsimdjson", "-o", "simdjson"], check=True)
    Path("in").mkdir()
    for number, text in enumerate(texts):
        # Equal files would count once.
        Path(f"in/{number}.json").write_bytes(text.replace(b"{", b'{"copy": %d,' % number, 1))
    parse, summary = compare({"simdjson, parse only": "./simdjson in/*",
                              "--summary": f"{SUMMARY} in"}).values()
    targets.at_most("time over simdjson's", summary.seconds / parse.seconds, 0.8)
    targets.at_most("peak MiB", summary.peak_mib, 64)
    subprocess.run("rm -r in", shell=True, check=True)


def more_events():
    print("Kernels on eight streams, out of order", flush=True)
    event = '{"ph":"X","cat":"kernel","name":"k%d","pid":0,"tid":%d,"ts":%d,"dur":30},'
    for name, count in ("few.json", 50_000), ("many.json", 500_000):
        with open(name, "w") as file:
            file.write("[")
            file.writelines(event % (n % 100, stream, 50 * n + stream + 1)
                            for stream in range(8) for n in range(count))
            file.write('{"ph":"i","ts":1}]')
    few, many = compare({"400,000 kernels": f"{SUMMARY} few.json",
                         "4,000,000 kernels": f"{SUMMARY} many.json"}, rounds=3).values()
    targets.at_most("time for ten times the events", many.seconds / few.seconds, 13)
    targets.at_most("MiB more for ten times the events", many.peak_mib - few.peak_mib, 4)
    subprocess.run("rm few.json many.json", shell=True, check=True)


def events_of_a_rank(work):
    """Ten steps of five layers, which all ranks leave together."""
    def add(cat, name, ts, dur):
        events.append({"ph": "X", "cat": cat, "name": name, "pid": int(cat != "kernel"), "tid": 7,
                       "ts": ts, "dur": dur})

    events = []
    for step in range(1, 11):
        add("user_annotation", f"ProfilerStep#{step}", 5000 * step, 5000)
        for ts in range(5000 * step, 5000 * step + 5000, 1000):
            add("kernel", "gemm", ts, work)
            add("kernel", "ncclKernel_AllReduce", ts + work, 1000 - work)
    return json.dumps(events)


def more_ranks():
    print("Ranks with 10 steps, of which one in a hundred is slow", flush=True)
    usual, slow = events_of_a_rank(600), events_of_a_rank(900)
    for folder, count in ("few", 2048), ("many", 16384):
        Path(folder).mkdir()
        for rank in range(count):
            Path(folder, f"{rank}.json").write_text(
                f'{{"distributedInfo":{{"rank":{rank},"world_size":{count}}},'
                f'"traceEvents":{slow if rank % 100 == 7 else usual}}}')
    few, many = compare({f"{count} ranks": f"{SUMMARY} {folder} --json --html {folder}.html"
                         for count, folder in (("2,048", "few"), ("16,384", "many"))},
                        rounds=3).values()
    targets.at_most("time for eight times the ranks", many.seconds / few.seconds, 10)
    targets.at_most("peak MiB with 16,384 ranks", many.peak_mib, 512)


with scratch():
    beside_simdjson()
    more_events()
    more_ranks()
sys.exit(targets.status)
