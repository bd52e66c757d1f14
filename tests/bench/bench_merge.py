"""prof-merge beside cat, simdjson, a json-c merger and pigz.

TRACES="a.json b.json.gz" measures those files in place of the usual sets.
"""
import gzip
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import ranks
from commands import BUILD, REFERENCE, SOURCE
from measure import Targets, compare, scratch

MB = 10**6
MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q"
JSON_C_MERGER = shlex.quote(str(BUILD / "tests/bench/jsonc-merger"))
HAS_ISAL = "#define HAVE_ISAL" in (BUILD / "config.h").read_text()
CLEAN = "rm -f out*"
NAMED = [Path(path).resolve() for path in shlex.split(os.environ.get("TRACES", ""))]
REAL = [REFERENCE / f"data/traces/kineto-nvidia/{name}.json.gz"
        for name in ("epoch-ns", "nccl-args", "resnet50-2021")]
targets = Targets()


def text_of(path):
    data = path.read_bytes()
    return gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data


def put(title, texts):
    """Makes the texts the files in/*.json."""
    subprocess.run("rm -rf in gz out*; mkdir in gz", shell=True, check=True)
    # Spaces at the end keep equal texts from being skipped as copies.
    size = sum(Path(f"in/{n}.json").write_bytes(text + b" " * (n % 16))
               for n, text in enumerate(texts))
    print(f"{title}: {len(os.listdir('in'))} inputs, {size / MB:.0f} MB", flush=True)


def plain():
    costs = compare({"cat": "cat in/* > out", "simdjson, parse only": "./simdjson in/*",
                     "prof-merge": f"{MERGE} -j2 in -o out.json",
                     "prof-merge -j1": f"{MERGE} -j1 in -o out.json"}, CLEAN)
    cat, simdjson, merge, one_thread = costs.values()
    targets.at_most("time over simdjson's", merge.seconds / simdjson.seconds, 1)
    targets.at_most("time over cat's", merge.seconds / cat.seconds, 2)
    targets.at_least("speed of two threads over one", one_thread.seconds / merge.seconds, 1.6)
    targets.at_most("peak MiB", merge.peak_mib, 64)
    return merge


def against_json_c(merge):
    [peer] = compare({"json-c merger": f"{JSON_C_MERGER} in/* > out"}, CLEAN, 3).values()
    targets.at_least("speed over the json-c merger's", peer.seconds / merge.seconds, 15)


def compressed():
    subprocess.run("pigz -k in/* && mv in/*.gz gz", shell=True, check=True)
    pigz, merge = compare({"pigz -dc | pigz -1": "pigz -dc gz/* | pigz -1 -p2 > out-pigz.gz",
                           f"prof-merge, gzip to gzip, {'ISA-L' if HAS_ISAL else 'zlib'}":
                           f"{MERGE} -j2 gz -o out.gz"}, CLEAN).values()
    subprocess.run("pigz -dc gz/* | pigz -1 > out-pigz.gz", shell=True, check=True)
    targets.at_most("time over pigz's", merge.seconds / pigz.seconds, 0.5 if HAS_ISAL else 1.5)
    targets.at_most("size over pigz's", os.path.getsize("out.gz") / os.path.getsize("out-pigz.gz"),
                    1.1)
    targets.at_most("peak MiB", merge.peak_mib, 64)


def protobuf():
    simdjson, merge = compare({"simdjson, parse only": "./simdjson in/*",
                               "prof-merge to protobuf": f"{MERGE} -j2 in/* -o out.pftrace"},
                              CLEAN).values()
    subprocess.run(f"{MERGE} in/* -o out.pftrace && {MERGE} in/* -o out.gz", shell=True,
                   check=True)
    targets.at_most("time over simdjson's", merge.seconds / simdjson.seconds, 2.5)
    targets.at_most("size over the gzipped JSON's",
                    os.path.getsize("out.pftrace") / os.path.getsize("out.gz"), 0.7)
    targets.at_most("peak MiB", merge.peak_mib, 64)
    os.mkdir("more")
    for path in Path("in").iterdir():
        for copy in range(11):
            os.link(path, f"more/{copy}-{path.name}")
    [large] = compare({"eleven times the inputs": f"{MERGE} -j2 more/* -o out.pftrace"}, CLEAN,
                      1).values()
    shutil.rmtree("more")
    targets.at_most("peak MiB at eleven times the bytes", large.peak_mib, 64)


def everything(title, texts):
    put(title, texts)
    against_json_c(plain())
    compressed()


def lengthened(text, times):
    """The trace with its events repeated."""
    start, end = text.index(b"[") + 1, text.rindex(b"]")
    return [text[:end], *[b"," + text[start:end]] * (times - 1), text[end:]]


def ten_times_the_bytes(text):
    put("One large input", [b"".join(lengthened(text, 8))])
    plain()
    with open("large.json", "wb") as large:
        large.writelines(lengthened(text, 80))
    small, large = compare({"that input, written to /dev/null": f"{MERGE} -j2 in -o /dev/null",
                            "ten times the bytes": f"{MERGE} -j2 large.json -o /dev/null"},
                           rounds=5).values()
    os.remove("large.json")
    targets.at_most("time for ten times the bytes", large.seconds / small.seconds, 11)
    targets.at_most("peak MiB at ten times the bytes", large.peak_mib, 96)


def ten_times_the_inputs():
    text = ranks.kineto_like(0, 60000)
    put("Many ranks", (text.replace(b'"rank": 0', b'"rank": %d' % n) for n in range(4096)))
    tenth = " ".join(f"in/{n}.json" for n in range(410))
    few, many = compare({"410 inputs": f"{MERGE} -j2 {tenth} -o out.json",
                         "4,096 inputs, 256 open files":
                         f"ulimit -n 256; {MERGE} -j2 in -o out.json"},
                        CLEAN).values()
    targets.at_most("time for ten times the inputs", many.seconds / few.seconds, 11)
    targets.at_most("peak MiB with 4,096 inputs", many.peak_mib, 256)


def usual_sets():
    if all(path.exists() for path in REAL):
        everything("Real Kineto traces", [text_of(path) for path in REAL] * 4)
        protobuf()
    else:
        print("Real Kineto traces: left out, as the reference files are missing")
    generated = [ranks.kineto_like(rank, 31 * MB) for rank in range(8)]
    everything("Generated Kineto-like ranks", generated)
    put("Small events on one line", [ranks.compact(0, 31 * MB)] * 8)
    plain()
    ten_times_the_bytes(generated[0])
    ten_times_the_inputs()


with scratch():
    subprocess.run([os.environ.get("CXX", "c++"), "-O2", SOURCE / "tests/bench/simdjson_parse.cc",
                    "-lsimdjson", "-o", "simdjson"], check=True)
    if NAMED:
        everything("Your traces", map(text_of, NAMED))
        protobuf()
    else:
        usual_sets()
sys.exit(targets.status)
