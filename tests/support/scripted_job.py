"""A GPU job that is written down call by call, so that the cost of each fault is known exactly."""
import json
import random
from collections import Counter
from pathlib import Path

KERNELS = {"allreduce": "ncclDevKernel_AllReduce_Sum_f32_RING_LL",
           "allgather": "ncclDevKernel_AllGather_RING_LL",
           "broadcast": "ncclDevKernel_Broadcast_RING_LL",
           "send": "ncclDevKernel_SendRecv"}


class ScriptedJob:
    """Times are in milliseconds. Each kernel varies by jitter, as a standard deviation."""

    def __init__(self, size, jitter=0.002, seed=0):
        self.ranks, self.jitter, self.random = range(size), jitter, random.Random(seed)
        self.now = [1000.0] * size
        self.events = [[] for _ in self.ranks]
        self.counts = Counter()

    def add(self, rank, cat, name, start, end, **args):
        self.events[rank].append({
            "ph": "X", "cat": cat, "name": name, "pid": int(cat not in ("kernel", "gpu_memcpy")),
            "tid": 7, "ts": round(start * 1000, 3), "dur": round((end - start) * 1000, 3),
            "args": args})

    def run(self, rank, name, ms, cat="kernel"):
        """Without a name, the time passes and no slice shows it."""
        start = self.now[rank]
        self.now[rank] += ms * self.random.gauss(1, self.jitter)
        if name and ms:
            self.add(rank, cat, name, start, self.now[rank])

    def host(self, rank, name, ms):
        self.run(rank, name, ms, "user_annotation")

    def meet(self, ranks=None, ms=1, operation="allreduce", size=4 << 20, name=None):
        ranks = ranks or self.ranks
        group = f"{ranks[0]}-{ranks[-1]}"
        self.counts[group] += 1
        args = {} if name else {
            "Collective name": operation, "Process Group Name": group, "Group size": len(ranks),
            "Seq": self.counts[group], "In msg nelems": size, "dtype": "Byte"}
        end = max(self.now[rank] for rank in ranks) + ms
        for rank in ranks:
            self.add(rank, "kernel", name or KERNELS[operation], self.now[rank], end, **args)
            self.now[rank] = end

    def send(self, sender, receiver):
        end = max(self.now[sender], self.now[receiver]) + 0.1
        for rank, args in ((sender, {"Collective name": "send", "Dst Rank": receiver}),
                           (receiver, {"Collective name": "recv", "Src Rank": sender})):
            self.add(rank, "kernel", KERNELS["send"], self.now[rank], end, **args)
            self.now[rank] = end

    def steps(self, count, marked=True):
        for step in range(1, count + 1):
            starts = list(self.now)
            yield step
            for rank in self.ranks if marked else ():
                self.add(rank, "user_annotation", f"ProfilerStep#{step}", starts[rank],
                         self.now[rank])

    def write(self, folder="job", ranks=None):
        Path(folder).mkdir(parents=True, exist_ok=True)
        for rank in ranks or self.ranks:
            Path(folder, f"worker{rank}.json").write_text(json.dumps({
                "distributedInfo": {"rank": rank, "world_size": len(self.ranks)},
                "traceEvents": self.events[rank]}))
        return folder
