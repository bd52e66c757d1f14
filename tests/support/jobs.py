"""Seeded distributed jobs whose true clocks and stragglers are known."""
import json
import random
from pathlib import Path

US, MS, S = 1000, 10**6, 10**9
BASE = 1_750_000_000 * S
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*)"
SEND_RECV = "ncclDevKernel_SendRecv(ncclDevComm*)"


class Job:
    """A grid of ranks. Rows reduce after each layer; columns reduce once a step, or pass it on.

    slow maps a rank to the factor on its kernels, and stalls a (rank, step) to lost host time.
    """

    def __init__(self, seed, rows=2, columns=2, pipeline=False, steps=6, cycles=1, seq=True,
                 groups=True, markers=True, noise=2 * US, drift=False, losses=False, skew=5 * MS,
                 imbalance=0.01, slow=None, stalls=None):
        vars(self).update(locals())
        self.random = random.Random(seed)
        self.ranks = range(rows * columns)
        self.offsets = [self.random.randint(-skew, skew) for _ in self.ranks]
        self.rates = [self.random.randint(-40, 40) * drift for _ in self.ranks]
        self.layers = [self.random.randint(1 * MS, 9 * MS) for _ in range(5)]
        self.now = [100 * S] * len(self.ranks)
        self.counts = {}
        self.events = []

    def reads(self, rank, time):
        return time + self.offsets[rank] + (time - 100 * S) * self.rates[rank] // 10**6

    def add(self, rank, cat, name, start, end, **args):
        self.events[rank].append((cat, name, start, end, args))

    def meet(self, ranks, name, told):
        self.counts[ranks] = self.counts.get(ranks, 0) + 1
        end = max(self.now[rank] for rank in ranks) + self.random.randint(80 * US, 900 * US)
        for place, rank in enumerate(ranks):
            args = {"Process Group Name": "g", "Process Group Ranks": str(list(ranks)),
                    **told(place)}
            if self.seq and name == ALL_REDUCE:
                args["Seq"] = self.counts[ranks]
            start = self.now[rank]
            # One end in ten is late by much more.
            self.now[rank] = end + self.random.randint(
                0, self.noise * (1 if self.random.random() < 0.9 else 8))
            self.add(rank, "kernel", name, start, self.now[rank], **(args if self.groups else {}))

    def run_row(self, ranks):
        for layer, work in enumerate(self.work):
            work *= self.random.uniform(1 - self.imbalance, 1 + self.imbalance)
            for rank in ranks:
                start = self.now[rank]
                self.now[rank] += int(work * self.random.uniform(0.995, 1.005)
                                      * (self.slow or {}).get(rank, 1))
                self.add(rank, "kernel", f"layer{layer}", start, self.now[rank])
            if len(ranks) > 1:
                self.meet(ranks, ALL_REDUCE, lambda place: {})

    def run_step(self, step):
        starts = list(self.now)
        self.work = [usual * self.random.uniform(0.8, 1.2) for usual in self.layers]
        for rank in self.ranks:
            self.now[rank] += 100 * US + (self.stalls or {}).get((rank, step), 0)
            self.add(rank, "user_annotation", "load batch", starts[rank], self.now[rank])
        for row in range(self.rows):
            ranks = tuple(self.ranks[row * self.columns:(row + 1) * self.columns])
            self.run_row(ranks)
            for rank in ranks if self.pipeline and row + 1 < self.rows else ():
                self.meet((rank, rank + self.columns), SEND_RECV, lambda place: {
                    "Collective name": ("send", "recv")[place],
                    ("Dst Rank", "Src Rank")[place]: (rank + self.columns, rank)[place]})
        for column in range(self.columns) if self.rows > 1 and not self.pipeline else ():
            self.meet(tuple(self.ranks[column::self.columns]), ALL_REDUCE, lambda place: {})
        for rank in self.ranks if self.markers else ():
            self.add(rank, "user_annotation", f"ProfilerStep#{step}", starts[rank], self.now[rank])
        self.now = [time + 4 * S * self.drift for time in self.now]

    def document(self, rank, events):
        row = rank // self.columns * self.columns
        groups = [list(self.ranks[row:row + self.columns]),
                  list(self.ranks[rank % self.columns::self.columns])]
        return {"baseTimeNanoseconds": BASE,
                "distributedInfo": {"rank": rank, "world_size": len(self.ranks),
                                    "pg_config": [{"ranks": group} for group in groups]},
                "traceEvents": [
                    {"ph": "X", "cat": cat, "name": name, "pid": int(cat != "kernel"), "tid": 7,
                     "ts": self.reads(rank, start) / US,
                     "dur": (self.reads(rank, end) - self.reads(rank, start)) / US,
                     "args": {**args, "true": [start, end]}}
                    for cat, name, start, end, args in events]}

    def write(self, folder="job"):
        for cycle in range(self.cycles):
            self.events = [[] for _ in self.ranks]
            for step in range(self.steps):
                self.run_step(100 * cycle + step + 1)
            for rank, events in enumerate(self.events):
                if self.losses:
                    events = events[self.random.randint(0, 14):-self.random.randint(1, 9)]
                path = Path(folder, f"cycle{cycle}", f"worker{rank}.json")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(self.document(rank, events)))
            self.now = [time + 30 * S for time in self.now]
        return folder

    def errors(self, merged, reference=0):
        """For each input, how far its worst start or end is from what that rank would have read."""
        place = {pid: n for n, entry in enumerate(merged.inputs) for pid in entry["pids"]}
        errors = [0] * len(merged.inputs)
        for event in merged.events:
            start = merged.absolute_ns(event) - BASE
            for time, true in zip((start, start + int(1000 * event["dur"])), event["args"]["true"]):
                errors[place[event["pid"]]] = max(errors[place[event["pid"]]],
                                                  abs(time - self.reads(reference, true)))
        return errors


class StreamJob(Job):
    """Data parallel ranks whose all-reduces run beside their kernels, on a stream of their own.

    Unless it synchronises, the host launches all steps while the device is still in the first.
    spikes maps a (rank, step) to the time that one kernel takes longer.
    """

    def __init__(self, seed, synchronises=True, launch="cuLaunchKernelEx", spikes=None, **traits):
        super().__init__(seed, rows=1, columns=4, **traits)
        self.synchronises, self.launch, self.spikes = synchronises, launch, spikes or {}
        self.host, self.talk = list(self.now), list(self.now)
        self.launches = 0

    def reduce(self):
        self.launches += 1
        starts = [max(times) for times in zip(self.now, self.talk)]
        end = max(starts) + self.random.randint(300 * US, 600 * US)
        for rank in self.ranks:
            self.add(rank, "cuda_runtime", self.launch, self.host[rank], self.host[rank] + 5 * US,
                     correlation=self.launches)
            self.host[rank] += 20 * US
            self.talk[rank] = end + self.random.randint(0, self.noise)
            self.add(rank, "kernel", ALL_REDUCE, starts[rank], self.talk[rank], Seq=self.launches,
                     correlation=self.launches, **{"Process Group Name": "0"})

    def run_step(self, step):
        starts = list(self.host)
        for layer, work in enumerate(self.layers):
            for rank in self.ranks:
                start = max(self.now[rank], self.host[rank])
                self.now[rank] = start + int(work * self.random.uniform(0.995, 1.005)
                                             * (self.slow or {}).get(rank, 1))
                self.now[rank] += self.spikes.get((rank, step), 0) * (layer == 1)
                self.add(rank, "kernel", f"layer{layer}", start, self.now[rank])
            self.reduce()
        self.now = list(self.talk)
        self.host = list(self.now) if self.synchronises else self.host
        for rank in self.ranks:
            self.add(rank, "user_annotation", f"ProfilerStep#{step}", starts[rank], self.host[rank])
