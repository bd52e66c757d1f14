"""The inputs and peers that several benchmarks of prof-merge share."""
import gzip
import os
import re
import shlex
import subprocess
from pathlib import Path

from commands import BUILD, REFERENCE, SOURCE
from ranks import kineto_like

MB = 10**6
MERGE = shlex.quote(str(BUILD / "prof-merge")) + " -q"
HAS_ISAL = "#define HAVE_ISAL" in (BUILD / "config.h").read_text()
REAL = [REFERENCE / f"data/traces/kineto-nvidia/{name}.json.gz"
        for name in ("epoch-ns", "nccl-args", "resnet50-2021")]
HAS_REAL = all(path.exists() for path in REAL)


def text_of(path):
    data = path.read_bytes()
    return gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data


def copies(texts, count):
    """Each is a microsecond later than the last, since equal events would count once."""
    for number in range(count):
        for text in texts:
            text = re.sub(rb'("ts": ?)(\d+)', lambda ts: b"%s%d" % (ts[1], int(ts[2]) + number),
                          text)
            yield re.sub(rb'"rank": \d+', b'"rank": %d' % number, text, count=1)


def put(title, texts):
    """Makes the texts the files in/*.json."""
    subprocess.run("rm -rf in gz out*; mkdir in gz", shell=True, check=True)
    size = sum(Path(f"in/{n}.json").write_bytes(text) for n, text in enumerate(texts))
    print(f"{title}: {len(os.listdir('in'))} inputs, {size / MB:.0f} MB", flush=True)


def put_generated():
    put("Generated Kineto-like ranks", (kineto_like(rank, 31 * MB) for rank in range(8)))


def put_real():
    """Generated ranks stand in where the reference files are missing."""
    if HAS_REAL:
        put("Real Kineto traces", copies([text_of(path) for path in REAL], 5))
    else:
        put_generated()


def compress():
    """Gives in/*.json their twins gz/*.json.gz."""
    subprocess.run("pigz -k in/* && mv in/*.gz gz", shell=True, check=True)


def build_simdjson():
    subprocess.run([os.environ.get("CXX", "c++"), "-O2", SOURCE / "tests/bench/simdjson_parse.cc",
                    "-lsimdjson", "-o", "simdjson"], check=True)
