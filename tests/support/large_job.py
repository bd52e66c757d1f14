"""Training jobs of any size, written quickly."""
import gzip
import itertools
import json
import random
import re
from dataclasses import dataclass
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


def without_inputs(value):
    """A summary less what tells of its input files: commands, and the categories' sizes."""
    if isinstance(value, dict):
        return {key: without_inputs(member) for key, member in value.items()
                if key not in ("command", "categories")}
    return list(map(without_inputs, value)) if isinstance(value, list) else value


class LargeJob:
    """8 ranks a node, in 4 pipeline stages that are data parallel.

    The kernels of rank `slow` take half as long again. Each node's clock has its own offset.
    """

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


@dataclass
class ShapedJob:
    """Data parallel ranks that can grow in any one direction. Rank 1 is the straggler.

    In each step, each device runs `operators` kernels before each of its `collectives`. The threads
    take turns to launch them, and the names take turns too. Without devices, the threads compute.
    """
    ranks: int = 4
    files: int = 1
    steps: int = 6
    collectives: int = 2
    operators: int = 10
    devices: int = 1
    threads: int = 1
    names: int = 10
    groups: int = 1

    SLOT, SLOW_SLOT, TRANSFER = 40, 60, 50  # microseconds
    EVENT = '{"ph":"X","cat":"%s","name":"%s","pid":%d,"tid":%d,"ts":%d,"dur":%d,"args":{%s}}'
    HOST = 10**6

    @property
    def width(self):
        return max(self.devices, 1)

    def launch(self, number, device, ts, end, operator, kernel, args=""):
        thread, link = number % self.threads, f'"correlation":{number + 1}'
        if not self.devices:
            yield self.EVENT % ("user_annotation" if args else "cpu_op",
                                "gloo:all_reduce" if args else operator, self.HOST, thread, ts,
                                end - ts, args[1:])
            return
        yield self.EVENT % ("cpu_op", operator, self.HOST, thread, ts, 8, "")
        yield self.EVENT % ("cuda_runtime", "cudaLaunchKernel", self.HOST, thread, ts + 2, 4, link)
        yield self.EVENT % ("kernel", kernel, device, 7, ts + 9, end - ts - 9,
                            f'"device":{device},{link}{args}')

    def round(self, rank, number, ts, end):
        """The work up to the end of one collective."""
        slot = self.SLOW_SLOT if rank == 1 else self.SLOT
        launches = (self.operators + 1) * self.width
        group = "," + group_args(number % self.groups, range(self.ranks)) + f',"Seq":{number}'
        for n in range(launches):
            start, name = ts + n * slot, (number * launches + n) % self.names
            work = ((start + slot, f"aten::op{name}", f"kernel{name}")
                    if n < launches - self.width else (end, "nccl:all_reduce", ALL_REDUCE, group))
            yield from self.launch(number * launches + n, n % self.width, start, *work)

    def step(self, rank, step):
        period = (self.operators + 1) * self.width * self.SLOW_SLOT + self.TRANSFER
        first = step * self.collectives
        yield self.EVENT % ("user_annotation", f"ProfilerStep#{step}", self.HOST, 0, first * period,
                            self.collectives * period, "")
        for number in range(first, first + self.collectives):
            yield from self.round(rank, number, number * period, (number + 1) * period)

    def write(self, folder):
        Path(folder).mkdir()
        for rank, cycle in itertools.product(range(self.ranks), range(self.files)):
            with Path(folder, f"rank{rank}.{cycle}.json").open("w") as file:
                file.write(f'{{"distributedInfo":{{"rank":{rank},"world_size":{self.ranks}}},'
                           '"traceEvents":[')
                for step in range(cycle * self.steps, (cycle + 1) * self.steps):
                    file.writelines(event + ",\n" for event in self.step(rank, step + 1))
                file.write(json.dumps({"ph": "M", "name": "process_name", "pid": self.HOST,
                                       "args": {"name": "python"}}) + "]}")
        return folder


class ClonedJob:
    """Gzipped copies of one PyTorch trace, as ranks of one group. The events are deflated once."""
    INFO = re.compile(rb'"distributedInfo": ?\{.*\}')
    BASE = re.compile(rb'("baseTimeNanoseconds": ?)(\d+)')
    GROUP = re.compile(rb'"(Group size|Process Group Ranks)": ?(\d+|"[^"]*")')

    def __init__(self, text, size):
        start, end = text.index(b'"traceEvents"'), text.rindex(b"]")
        self.size, self.head, self.tail = size, text[:start], text[end:]
        group = json.loads("{" + group_args(0, range(size)) + "}")
        self.events = gzip.compress(self.GROUP.sub(
            lambda arg: b'"%s": %s' % (arg[1], json.dumps(group[arg[1].decode()]).encode()),
            text[start:end]), 6)

    def file_of(self, rank):
        """A gzip file may have several members. Each rank's clock is a microsecond further on."""
        info = {"rank": rank, "world_size": self.size,
                "pg_config": [{"pg_name": "0", "ranks": list(range(self.size))}]}
        head = self.INFO.sub(b'"distributedInfo": ' + json.dumps(info).encode(), self.head)
        tail = self.BASE.sub(lambda base: b"%s%d" % (base[1], int(base[2]) + rank * US), self.tail)
        return gzip.compress(head) + self.events + gzip.compress(tail)

    def write(self, folder):
        """Writes FOLDER/nodeN/gpuK.json.gz, and returns the nodes' folders."""
        nodes = [Path(folder, f"node{number}") for number in range(self.size // NODE)]
        for rank in range(self.size):
            nodes[rank // NODE].mkdir(parents=True, exist_ok=True)
            (nodes[rank // NODE] / f"gpu{rank % NODE}.json.gz").write_bytes(self.file_of(rank))
        return nodes
