"""A training job of any size, written quickly: 8 ranks a node, 4 pipeline stages, data parallel."""
import json
import random
from pathlib import Path

NODE, STAGES, STEPS, LAYERS = 8, 4, 4, 12
US = 1000
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*)"
SEND_RECV = "ncclDevKernel_SendRecv(ncclDevComm*)"
SLICE = '{"ph":"X","cat":"%s","name":"%s","pid":%d,"tid":7,"ts":%.3f,"dur":%.3f,"args":{%s}}'
NAMES = [json.dumps({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}})
         for pid, name in enumerate(("GPU 0", "python"))]


def group_args(name, ranks):
    """As PyTorch does, this shortens a long list of ranks."""
    shown = list(ranks) if len(ranks) <= 30 else [*ranks[:29], "...", ranks[-1]]
    return (f'"Process Group Name":"{name}","Group size":{len(ranks)},'
            f'"Process Group Ranks":"[{", ".join(map(str, shown))}]"')


class LargeJob:
    """The kernels of rank `slow` take half as long again. Each node's clock has its own offset."""

    def __init__(self, size, slow):
        self.size, self.slow, self.stage_size = size, slow, size // STAGES
        self.random = random.Random(size)
        self.offsets = [self.random.randint(-5000 * US, 5000 * US) for _ in range(size // NODE)]
        self.now = [10**11] * size
        self.events = [list(NAMES) for _ in range(size)]

    def offset_of(self, rank):
        return self.offsets[rank // NODE]

    def add(self, rank, cat, name, start, end, args=""):
        self.events[rank].append(SLICE % (cat, name, cat != "kernel",
                                          (start + self.offset_of(rank)) / US,
                                          (end - start) / US, args))

    def meet(self, ranks, name, args_of_each):
        end = max(self.now[rank] for rank in ranks) + self.random.randint(80 * US, 400 * US)
        for rank, args in zip(ranks, args_of_each):
            start, self.now[rank] = self.now[rank], end + self.random.getrandbits(10)
            self.add(rank, "kernel", name, start, self.now[rank], args)

    def reduce(self, ranks, group, seq):
        self.meet(ranks, ALL_REDUCE, [f'{group},"Seq":{seq}'] * len(ranks))

    def compute(self, rank, layer, work):
        start, launch = self.now[rank], f'"correlation":{len(self.events[rank])}'
        self.now[rank] += (work * 3 // 2 if rank == self.slow else work)
        self.add(rank, "cpu_op", "aten::addmm", start - 30 * US, start - 5 * US)
        self.add(rank, "cuda_runtime", "cudaLaunchKernel", start - 20 * US, start - 9 * US, launch)
        self.add(rank, "kernel", f"gemm{layer}", start, self.now[rank], launch)

    def run_node(self, first, step, works):
        ranks = range(first, first + NODE)
        group = group_args(f"tp{first}", ranks)
        for layer, work in enumerate(works):
            for rank in ranks:
                self.compute(rank, layer, work)
            self.reduce(ranks, group, step * LAYERS + layer)
        for rank in ranks if first + self.stage_size < self.size else ():
            pipe = rank % self.stage_size
            group = group_args(f"pp{pipe}", range(pipe, self.size, self.stage_size))
            self.meet((rank, rank + self.stage_size), SEND_RECV,
                      (f'{group},"Collective name":"send","Dst Rank":{rank + self.stage_size}',
                       f'{group},"Collective name":"recv","Src Rank":{rank}'))

    def replicas_of(self, rank):
        stage = rank - rank % self.stage_size
        return range(stage + rank % NODE, stage + self.stage_size, NODE)

    def run_step(self, step):
        starts = list(self.now)
        works = [self.random.randint(1000 * US, 5000 * US) for _ in range(LAYERS)]
        for first in range(0, self.size, NODE):
            self.run_node(first, step, works)
        for rank in range(self.size):
            if rank % self.stage_size < NODE:
                ranks = self.replicas_of(rank)
                self.reduce(ranks, group_args(f"dp{rank}", ranks), step)
        for rank, start in enumerate(starts):
            self.add(rank, "user_annotation", f"ProfilerStep#{step}", start - 40 * US,
                     self.now[rank] - 40 * US)

    def header(self, rank):
        first = rank - rank % NODE
        groups = (range(first, first + NODE), self.replicas_of(rank),
                  range(rank % self.stage_size, self.size, self.stage_size))
        return json.dumps({"rank": rank, "world_size": self.size,
                           "pg_config": [{"ranks": list(ranks)} for ranks in groups]})

    def write(self, folder):
        """Writes FOLDER/nodeN/gpuK.json, and returns the nodes' folders."""
        nodes = [Path(folder, f"node{number}") for number in range(self.size // NODE)]
        for step in range(1, STEPS + 1):
            self.run_step(step)
        for rank, events in enumerate(self.events):
            nodes[rank // NODE].mkdir(parents=True, exist_ok=True)
            (nodes[rank // NODE] / f"gpu{rank % NODE}.json").write_text(
                f'{{"distributedInfo":{self.header(rank)},"traceEvents":[\n' + ",\n".join(events) +
                '],"baseTimeNanoseconds":1750000000000000000}')
        self.events.clear()
        return nodes
