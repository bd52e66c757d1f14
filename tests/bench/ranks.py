"""Seeded generators of traces for the benchmarks."""
import random

OPERATORS = ("aten::addmm", "aten::empty", "aten::as_strided", "aten::cudnn_convolution",
             "autograd::engine::evaluate_function: AddmmBackward0")
KERNEL = ("void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, "
          "at::detail::Array<char*, 3> >(int, at::native::CUDAFunctor_add<float>)")
FIRST_ID = 100000


def kineto_event(head, args=None):
    tail = "" if args is None else f',\n    "args": {{\n      {args}\n    }}'
    return f"  {{\n    {head}{tail}\n  }}"


def kineto_launch(rng, n, ts):
    """An operator, its launch call, its kernel and the flow between them."""
    cpu, gpu = '"pid": 4242, "tid": 4242', '"pid": 0, "tid": 7'
    ids = f'"External id": {n}, "correlation": {n}'
    op, call, kernel = (f"{(ts + lag) // 1000}.{(ts + lag) % 1000:03}" for lag in (0, 1500, 9000))
    return (
        kineto_event(f'"ph": "X", "cat": "cpu_op", "name": "{rng.choice(OPERATORS)}", {cpu},\n    '
                     f'"ts": {op}, "dur": {rng.uniform(5, 9):.3f}',
                     f'"External id": {n},"Record function id": 0, "Ev Idx": {n}, "Input Dims": '
                     f'[[{rng.randrange(512)}, 128], []], "Input type": ["float", "Scalar"]'),
        kineto_event(f'"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", {cpu},\n    '
                     f'"ts": {call}, "dur": {rng.uniform(2, 3):.3f}', f'{ids}, "cbid": 211'),
        kineto_event(f'"ph": "s", "id": {n}, {cpu}, "ts": {call},\n    '
                     '"cat": "ac2g", "name": "ac2g"'),
        kineto_event(f'"ph": "X", "cat": "kernel", "name": "{KERNEL}", {gpu},\n    '
                     f'"ts": {kernel}, "dur": {rng.uniform(1, 9):.3f}',
                     f'{ids}, "device": 0, "stream": 7, "registers per thread": 32,\n      '
                     f'"grid": [{rng.randrange(4096)}, 1, 1], "block": [128, 1, 1]'),
        kineto_event(f'"ph": "f", "id": {n}, {gpu}, "ts": {kernel},\n    '
                     '"cat": "ac2g", "name": "ac2g", "bp": "e"'))


def kineto_like(rank, size):
    """About size bytes in the layout of PyTorch's profiler."""
    rng, events, total, ts = random.Random(rank), [], 0, 4458676522690655
    while total < size:
        ts += rng.randrange(10000, 30000)
        events += kineto_launch(rng, FIRST_ID + len(events) // 5, ts)
        total += sum(map(len, events[-5:]))
    return (f'{{\n  "distributedInfo": {{"rank": {rank}}},\n  "traceEvents": [\n' +
            ",\n".join(events) + '\n  ],\n  "baseTimeNanoseconds": 1727743122000000000\n}').encode()


def lengthened(text, times):
    """The pieces of a trace that does the work of a kineto_like() one again and again.

    Each repeat is later and has other ids, which all differ from the first in their leading digits.
    """
    start, end = text.index(b"[") + 1, text.rindex(b"]")
    yield text[:end]
    for number in range(1, times):
        events = text[start:end].replace(b'"ts": 44586', b'"ts": %d' % (44586 + number))
        for key in b'"id": ', b'"correlation": ':
            events = events.replace(key + b"1", key + b"%d" % (1 + number))
        yield b"," + events
    yield text[end:]


def compact(rank, size, overlapping=False):
    """About size bytes of small events on one line, as compilers and tracers write them.

    Each call is written when it returns, so after the calls that it made.
    """
    rng, events, total, ts, starts = random.Random(rank), [], 0, 0, [[], [], [], []]
    while total < size:
        ts += rng.randrange(1, 25)
        thread = rng.randrange(len(starts))
        if rng.randrange(12) >= len(starts[thread]):
            starts[thread].append(ts)
            continue
        start = starts[thread].pop(0 if overlapping else -1)
        events.append(f'{{"pid":4242,"tid":{4242 + thread},"ph":"X","ts":{start},'
                      f'"dur":{ts - start},"name":"f{rng.randrange(300)}"}}')
        total += len(events[-1]) + 1
    return ('{"traceEvents":[' + ",".join(events) + "]}").encode()
