"""The memory that large XSpace and Perfetto files need. MEGABYTES sets their size."""
import os
import sys

from commands import BUILD
from measure import Targets, compare, scratch
from protobuf import field, thread_track, track_slice, xevent, xplane

SIZE = int(os.environ.get("MEGABYTES", "1000")) * 10**6
BATCH = 20000
DETAILS = "regs:32 shm:0 grid:128,1,1 block:256,1,1 " * 4


def xspace_batch(ids):
    events = b"".join(xevent(1, i * 10**6, 10**5, [(1, i), (2, DETAILS)]) for i in ids)
    return b"".join(xplane(name, events, ["work"], ["correlation_id", "kernel_details"])
                    for name in ("/host:CPU", "/device:GPU:0"))


def perfetto_batch(ids):
    details = field(4, field(10, "details"), field(6, DETAILS))
    return thread_track() + b"".join(
        track_slice("work", i * 1000, i * 1000 + 100, details, field(36, i // 2)) for i in ids)


targets = Targets()
with scratch():
    for kind, batch in ("XSpace", xspace_batch), ("Perfetto", perfetto_batch):
        with open("input", "wb") as file:
            first = 0
            while file.tell() < SIZE:
                file.write(batch(range(first, first + BATCH)))
                first += BATCH
        cost = compare({kind: f"'{BUILD}/prof-merge' input -o /dev/null"}, rounds=1)[kind]
        targets.at_most(f"MiB for {SIZE // 10**6} MB of {kind}", cost.peak_mib, 128)
sys.exit(targets.status)
