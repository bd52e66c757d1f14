"""Small PyTorch jobs on GPUs, in which every time is known. All times are in microseconds."""
import json
from pathlib import Path

from jobs import ALL_REDUCE
from traces import metadata, span

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
# An operator, or None; its kernel; and how long that takes.
MODEL = [("aten::conv2d", "conv_a", 40000), ("aten::mm", "gemm", 30000),
         ("aten::relu", "relu", 9000)]


class Rank:
    def __init__(self, number):
        self.number, self.host, self.device, self.events = number, 1000, 1000, []

    def on_host(self, name, length, cat, start=None, **args):
        start = self.host if start is None else start
        self.events.append(span(name, start, length, cat=cat, pid=100, tid=100, args=args))

    def launch(self, operator, kernel, end, **args):
        """end() gives the kernel's end from its start."""
        link = {"correlation": len(self.events) + 1}
        if operator:
            self.on_host(operator, 20, "cpu_op")
        self.on_host("cudaLaunchKernel", 5, "cuda_runtime", self.host + 5, **link)
        start = max(self.device, self.host + 10)
        self.host, self.device = self.host + 20, end(start)
        self.events.append(span(kernel, start, self.device - start, cat="kernel", pid=0, tid=7,
                                args={**link, "device": 0, "stream": 7, **args}))

    def end_step(self, name, start):
        self.on_host("cudaDeviceSynchronize", self.device - self.host, "cuda_runtime")
        self.host = self.device
        if name:
            self.on_host(name, self.host - start, "user_annotation", start)


def record(folder, model=MODEL, ranks=1, steps=6, loader=1000, delays=None, reduce=(10**6, 2000),
           gpu="Tesla V100", marker="ProfilerStep#{}", group="0"):
    """delays maps a (rank, step) to more time in the loader. reduce is floats and their time.

    model and marker may also be functions of the step.
    """
    job = [Rank(number) for number in range(ranks)]
    for step in range(1, steps + 1):
        starts = [rank.host for rank in job]
        for rank in job:
            length = loader + (delays or {}).get((rank.number, step), 0)
            rank.on_host(LOADER, length, "user_annotation")
            rank.host += length
            for operator, kernel, time in model(step) if callable(model) else model:
                rank.launch(operator, kernel, lambda start: start + time)
        end = max(rank.device for rank in job) + reduce[1]
        for rank in job if ranks > 1 else ():
            rank.launch("record_param_comms", ALL_REDUCE, lambda start: end, Seq=step,
                        dtype="Float",
                        **{"Collective name": "allreduce", "Process Group Name": group,
                           "Group size": ranks, "In msg nelems": reduce[0],
                           "Out msg nelems": reduce[0]})
        for rank, start in zip(job, starts):
            rank.end_step(marker(step) if callable(marker) else marker and marker.format(step),
                          start)
    Path(folder).mkdir()
    for rank in job:
        Path(folder, f"{rank.number}.json").write_text(json.dumps({
            "deviceProperties": [{"id": 0, "name": gpu}],
            "distributedInfo": {"backend": "nccl", "rank": rank.number, "world_size": ranks},
            "traceEvents": [metadata("process_labels", 0, labels="GPU 0"), *rank.events]}))
    return folder
