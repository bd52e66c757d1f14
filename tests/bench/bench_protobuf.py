"""The memory and temporary space that XSpace and Perfetto files need. MEGABYTES sets their size."""
import os
import subprocess
import sys

import sets
from commands import BUILD
from measure import Targets, compare, scratch, temporary_bytes
from protobuf import field, thread_track, track_slice, varint, xevent, xplane

SIZE = int(os.environ.get("MEGABYTES", "1000")) * 10**6
BATCH = 20000
DETAILS = "regs:32 shm:0 grid:128,1,1 block:256,1,1 " * 4
# Python is too slow to encode each of millions of events. So a batch is encoded once, and its ids
# and times have one group of bits to spare, which each copy of it replaces with its own number.
LOW_BITS = 42
SPARE = 0x1555 << LOW_BITS


def copies(batch):
    # The low bits end in a group of zeros, which no other bytes of the batch have before these.
    spare = b"\x80" + varint(SPARE >> LOW_BITS)
    for number in range(128, 128 * 128):
        yield batch.replace(spare, b"\x80" + varint(number))


def xspace_batch():
    events = b"".join(xevent(1, SPARE + i * 10**6, 10**5, [(1, SPARE + i), (2, DETAILS)])
                      for i in range(BATCH))
    return b"".join(xplane(name, events, ["work"], ["correlation_id", "kernel_details"])
                    for name in ("/host:CPU", "/device:GPU:0"))


def perfetto_batch():
    details = field(4, field(10, "details"), field(6, DETAILS))
    return thread_track() + b"".join(
        track_slice("work", SPARE + i * 1000, SPARE + i * 1000 + 100, details,
                    field(36, SPARE + i // 2)) for i in range(BATCH))


targets = Targets()
with scratch():
    sets.put_real()
    subprocess.run(f"{sets.MERGE} in -o job.pftrace && rm -r in", shell=True, check=True)
    needed = temporary_bytes(BUILD / "prof-merge", "-q", "job.pftrace", "--summary")
    targets.at_most("temporary space for the summary of their .pftrace, over its size",
                    needed / os.path.getsize("job.pftrace"), 8)
    for kind, batch in ("XSpace", xspace_batch), ("Perfetto", perfetto_batch):
        with open("input", "wb") as file:
            for copy in copies(batch()):
                file.write(copy)
                if file.tell() >= SIZE:
                    break
        cost = compare({kind: f"'{BUILD}/prof-merge' input -o /dev/null"}, rounds=1)[kind]
        targets.at_most(f"MiB for {SIZE // 10**6} MB of {kind}", cost.peak_mib, 128)
sys.exit(targets.status)
