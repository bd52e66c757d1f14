"""--summary beside simdjson's parse, and how it grows with events and ranks."""
import json
import subprocess
import sys
from pathlib import Path

import sets
from measure import Targets, compare, scratch

SUMMARY = f"{sets.MERGE} -j2 --summary >/dev/null"
targets = Targets()


def beside_simdjson():
    sets.put_real()
    sets.build_simdjson()
    parse, summary = compare({"simdjson, parse only": "./simdjson in/*",
                              "--summary": f"{SUMMARY} in"}).values()
    targets.at_most("time over simdjson's", summary.over(parse), 0.6)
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
    targets.at_most("time for ten times the events", many.over(few), 13)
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
    targets.at_most("time for eight times the ranks", many.over(few), 10)
    targets.at_most("peak MiB with 16,384 ranks", many.peak_mib, 512)


with scratch():
    beside_simdjson()
    more_events()
    more_ranks()
sys.exit(targets.status)
