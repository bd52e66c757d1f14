"""A seeded job on many GPUs: tensor, data and pipeline parallel, with hosts that run ahead."""
import json
import random
from pathlib import Path

from jobs import ALL_REDUCE, BASE, MS, S, SEND_RECV, US


class Cluster:
    """Ranks count through tp first, then dp, then pp. The stages follow the schedule 1F1B.

    told is what the kernels say: "seq", "groups", "no peers" or "nothing". slow maps a rank to the
    factor on its kernels, stalls a (rank, step) to time in its loader, and links a group to the
    factor on its transfers. Each node of per_node ranks has a clock that is off by up to skew, and
    drifts.
    """

    def __init__(self, seed, tp=1, dp=4, pp=1, steps=5, told="seq", skew=0, per_node=1, syncs=True,
                 jitter=0.01, noise=3 * US, drift=0, layers=3, slow=None, stalls=None, links=None):
        vars(self).update(locals())
        self.ranks = range(tp * dp * pp)
        dice = random.Random(seed)
        nodes = [dice.randint(-skew, skew) for _ in self.ranks]
        self.offsets = [nodes[rank // per_node] for rank in self.ranks]
        rates = [dice.uniform(-drift, drift) for _ in self.ranks]
        self.rates = [rates[rank // per_node] for rank in self.ranks]
        self.dice = [random.Random(f"{seed} {rank}") for rank in self.ranks]
        self.events = [[] for _ in self.ranks]
        self.host, self.device, self.side = ([100 * S] * len(self.ranks) for _ in range(3))
        self.counts, self.arrivals, self.step_of = {}, {}, {}
        running = [self.program(rank) for rank in self.ranks]
        while running:
            running = [program for program in running if next(program, None)]
        self.step_ns = (max(self.device) - 100 * S) / steps

    def reads(self, rank, time):
        return time + self.offsets[rank] + int((time - 100 * S) * self.rates[rank])

    def group(self, rank, stride, size):
        first = rank - rank // stride % size * stride
        return tuple(range(first, first + size * stride, stride))

    def groups(self, rank):
        return (self.group(rank, 1, self.tp), self.group(rank, self.tp, self.dp),
                self.group(rank, self.tp * self.dp, self.pp))

    def add(self, rank, cat, name, start, end, tid=1, **args):
        self.events[rank].append((self.step_of[rank], cat, name, start, end, tid, args))

    def launch(self, rank):
        number = len(self.events[rank]) + 1
        self.add(rank, "cuda_runtime", "cudaLaunchKernel", self.host[rank],
                 self.host[rank] + 5 * US, correlation=number)
        self.host[rank] += 20 * US
        return number

    def compute(self, rank, name, time):
        number = self.launch(rank)
        start = max(self.device[rank], self.host[rank])
        factor = self.dice[rank].uniform(1 - self.jitter, 1 + self.jitter)
        self.device[rank] = start + int(time * factor * (self.slow or {}).get(rank, 1))
        self.add(rank, "kernel", name, start, self.device[rank], 7, correlation=number)

    def meet(self, rank, ranks, group, name, size, overlaps=False, **args):
        number = self.launch(rank)
        count = self.counts[rank, ranks] = self.counts.get((rank, ranks), 0) + 1
        start = max(self.device[rank], self.host[rank], self.side[rank] * overlaps)
        arrivals = self.arrivals.setdefault((ranks, count), [])
        arrivals.append(start)
        while len(arrivals) < len(ranks):
            yield True
        transfer = size / 20 * random.Random(f"{self.seed} {ranks} {count}").uniform(0.97, 1.03)
        end = max(arrivals) + int(transfer * (self.links or {}).get(ranks, 1))
        end += self.dice[rank].randint(0, self.noise)
        (self.side if overlaps else self.device)[rank] = end
        args = {"Process Group Name": str(self.groups(rank).index(group)) + str(group[0]),
                "Process Group Ranks": str(list(group)), "Group size": len(group),
                "In msg nelems": size // 4, "Out msg nelems": size // 4, "dtype": "Float", **args}
        if self.told == "seq" and name == ALL_REDUCE:
            args["Seq"] = count
        self.add(rank, "kernel", name, start, end, 20 + self.groups(rank).index(group),
                 correlation=number, **(args if self.told != "nothing" else {}))

    def run_layers(self, rank, name, time, reduces=False):
        row, column, _ = self.groups(rank)
        for layer in range(self.layers):
            self.compute(rank, f"{name}{layer}", time + layer * 300 * US)
            if self.tp > 1:
                yield from self.meet(rank, row, row, ALL_REDUCE, 4 * 10**6)
            if reduces and self.dp > 1:
                yield from self.meet(rank, column, column, ALL_REDUCE, 40 * 10**6, overlaps=True)

    def exchange(self, rank, way, sends, receives):
        """A send and a receive that are posted together are one kernel, which names no peer."""
        peer, stages = rank + way * self.tp * self.dp, self.groups(rank)[2]
        args = {"Collective name": "send", "Dst Rank": peer} if not receives else \
            {"Collective name": "recv", "Src Rank": peer} if not sends else {}
        args = {} if self.told == "no peers" else args
        if peer in stages:
            yield from self.meet(rank, tuple(sorted((rank, peer))), stages, SEND_RECV, 4 * 10**6,
                                 **args)

    def run_schedule(self, rank):
        batches = 1 if self.pp == 1 else 2 * self.pp
        ahead = self.pp - 1 - self.groups(rank)[2].index(rank)
        for _ in range(ahead):
            yield from self.exchange(rank, -1, False, True)
            yield from self.run_layers(rank, "forward", 2 * MS)
            yield from self.exchange(rank, 1, True, False)
        yield from self.exchange(rank, -1, False, True)
        for left in reversed(range(batches - ahead)):
            yield from self.run_layers(rank, "forward", 2 * MS)
            yield from self.exchange(rank, 1, True, True)
            yield from self.run_layers(rank, "backward", 4 * MS, not left and not ahead)
            yield from self.exchange(rank, -1, True, left > 0)
        for left in reversed(range(ahead)):
            yield from self.exchange(rank, 1, False, True)
            yield from self.run_layers(rank, "backward", 4 * MS, not left)
            yield from self.exchange(rank, -1, True, False)

    def program(self, rank):
        for step in range(1, self.steps + 1):
            self.step_of[rank], start = step, self.host[rank]
            self.host[rank] += 100 * US + (self.stalls or {}).get((rank, step), 0)
            self.add(rank, "user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter"
                     ".__next__", start, self.host[rank])
            yield from self.run_schedule(rank)
            self.device[rank] = max(self.device[rank], self.side[rank])
            self.compute(rank, "adam", 1 * MS)
            if self.syncs:
                self.add(rank, "cuda_runtime", "cudaStreamSynchronize", self.host[rank],
                         self.device[rank] + 5 * US)
                self.host[rank] = self.device[rank] + 10 * US
            self.add(rank, "user_annotation", f"ProfilerStep#{step}", start, self.host[rank])

    def write(self, folder="job", ranks=None, late=(), markers=True, declares=True):
        """Only those ranks are recorded, and the late ones only from the second step on."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for rank in ranks or self.ranks:
            groups = {tuple(self.ranks), *(group for group in self.groups(rank) if len(group) > 1)}
            Path(folder, f"worker{rank}.json").write_text(json.dumps({
                "baseTimeNanoseconds": BASE,
                "distributedInfo": {"rank": rank, "world_size": len(self.ranks), "pg_config": [
                    {"ranks": list(group)} for group in sorted(groups) if declares]},
                "traceEvents": [
                    {"ph": "X", "cat": cat, "name": name, "pid": int(cat != "kernel"), "tid": tid,
                     "ts": self.reads(rank, start) / US, "args": args,
                     "dur": (self.reads(rank, end) - self.reads(rank, start)) / US}
                    for step, cat, name, start, end, tid, args in self.events[rank]
                    if (step > 1 or rank not in late) and (markers or "Step#" not in name)]}))
        return folder
