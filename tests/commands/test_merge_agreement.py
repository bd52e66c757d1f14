"""One question has one answer, whichever options and formats it comes through."""
import json
import os
import random
import unittest
from collections import Counter

from databases import HAS_SQLITE, gpu_row, kernel, nsys, thread
from jobs import ALL_REDUCE, Job
from pftrace import Timeline
from traces import MergeTest, event, metadata, span

GPU = {"pid": 0, "tid": 7}
STEP = 4000
CUTS = (["--from", "3ms", "--to", "9ms"], ["--step", "2"], ["--step", "1,3", "--only", "device"],
        ["--min-dur", "40us"], ["--max-slices", "60"], ["--drop-cat", "cpu_op"],
        ["--drop-process", "GPU*"])


class Rank:
    """A training loop as Kineto records it, with all that makes tracks and flows hard."""

    def __init__(self, rng, number):
        self.rng, self.number, self.free, self.launches = rng, number, 0, 0
        self.events = [metadata("process_name", 0, name="python"),
                       metadata("process_labels", 0, labels="GPU 0"),
                       metadata("process_name", 1, name="python"),
                       metadata("process_labels", 1, labels="CPU"),
                       metadata("thread_name", 0, 7, name="stream 7")]
        for step in range(4):
            self.run_step(step + 1, 100 + STEP * step)

    def add(self, name, cat, ts, dur, **more):
        self.events.append(span(name, ts, dur, cat=cat, **more))

    def launch(self, ts, name, cat="kernel", kernels=1, until=None, **args):
        self.launches += 1
        link = {"id": self.launches, "cat": "ac2g", "name": "ac2g"}
        args["correlation"] = self.launches
        self.add("cudaGraphLaunch" if kernels > 1 else "cudaLaunchKernel", "cuda_runtime", ts, 5,
                 args={"correlation": self.launches})
        self.events.append(event("s", ts, **link))
        for part in range(kernels):
            # A kernel may start before the last one has ended.
            start = max(self.free - self.rng.choice((0, 0, 3)), ts + 8)
            self.free = until or start + self.rng.randrange(10, 90)
            self.add(name, cat, start, self.free - start, args=args, **GPU)
            self.events += [] if part else [event("f", start, bp="e", **link, **GPU)]

    def run_step(self, step, start):
        loading = self.rng.randrange(100, 200) + 900 * self.number
        self.add("profiler.py(9): step", "python_function", start - 20, 30)
        self.add(f"ProfilerStep#{step}", "user_annotation", start, STEP)
        self.add("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "user_annotation",
                 start + 15, loading)
        for n in range(10):
            ts = start + 20 + loading + 100 * n
            self.add(f"aten::op{n % 3}", "cpu_op", ts, self.rng.randrange(20, 90))
            if n:
                self.launch(ts + 5, f"gemm{n % 4}", kernels=3 if n == 4 else 1)
            else:
                self.launch(ts + 5, "Memcpy HtoD (Pageable -> Device)", "gpu_memcpy", bytes=4096)
        self.launch(ts + 95, ALL_REDUCE, until=start + STEP - 300, Seq=step, dtype="Float",
                    **{"Process Group Name": "0", "Process Group Ranks": "[0, 1]",
                       "Group size": 2, "In msg nelems": 1024, "Collective name": "allreduce"})
        self.events += [event("B", start + STEP - 200, name="log", cat="user_annotation"),
                        event("E", start + STEP - 150, name="log", cat="user_annotation"),
                        event("i", start + 50, name="[memory]", cat="cpu_instant_event", s="t",
                              args={"Total Allocated": 1000 * step, "Total Reserved": 9000,
                                    "Device Type": 1, "Device Id": 0})]


def export(path, rank, launches, first=0):
    """The same kind of loop, as Nsight Systems records it. Some kernels overlap."""
    rng = random.Random(rank)
    host = {"globalTid": thread(100, 100)}
    ranges, calls, kernels, copies = [], [], [], []
    for n in range(launches):
        start = 10**5 * n + 700 * rank + rng.randrange(500)
        work = (start + 9000, start + rng.randrange(20000, 130000), 100, n + 1)
        if n < first:
            continue
        if n % 50 == 0:
            ranges.append({"start": start - 9, "end": start + 499 * 10**4, "eventType": 59,
                           "text": f"ProfilerStep#{n // 50}", **host})
        ranges.append({"start": start, "end": start + 8000, "eventType": 59,
                       "text": f"aten::op{n % 3}, op_id = {n}", **host})
        calls.append({"start": start + 10, "end": start + 4000, "nameId": 1, "eventClass": 0,
                      "correlationId": n + 1, **host})
        if n % 10:
            kernels.append(kernel(*work, demangledName=2 if n % 25 == 24 else 0, gridX=n, gridY=1,
                                  gridZ=1))
        else:
            copies.append(gpu_row(*work, bytes=4096 + n, copyKind=1, srcKind=0, dstKind=2))
    return nsys(path, names=('ge"mm', "cudaLaunchKernel_v7000", ALL_REDUCE), kernels=kernels,
                NVTX_EVENTS=ranges, CUPTI_ACTIVITY_KIND_RUNTIME=calls,
                CUPTI_ACTIVITY_KIND_MEMCPY=copies)


class Agreement(MergeTest):
    def record(self, seed):
        rng = random.Random(seed)
        for rank in (0, 1):
            self.trace(f"run/{rank}.json", Rank(rng, rank).events,
                       distributedInfo={"rank": rank, "world_size": 2},
                       deviceProperties=[{"id": 0, "name": "NVIDIA H100"}])

    def content(self, *args):
        """The slices of a JSON merge with their times, and the names of those that flows join."""
        merged = self.merge(*args)
        self.run_command("prof-merge", "out.json", "-o", "content.pftrace")
        return self.drawn("content.pftrace", merged.document["baseTimeNanoseconds"])

    def drawn(self, path, base):
        timeline = Timeline(path)
        return (Counter((s.name, base + s.start, base + (s.end or s.start))
                        for s in timeline.slices), timeline.flows)

    def summary(self, *args):
        found = json.loads(self.run_command("prof-merge", *args, "--summary", "--json").out)

        def without_files(value):
            if isinstance(value, list):
                return list(map(without_files, value))
            if not isinstance(value, dict):
                return value
            return {key: without_files(item) for key, item in value.items()
                    if key not in ("path", "command", "categories")}

        return without_files(found)

    def test_a_cut_is_the_same_in_both_formats_and_from_either_merge(self):
        self.record(1)
        for merge in ("all.json", "all.pftrace"):
            self.run_command("prof-merge", "run", "-o", merge)
        for cut in CUTS:
            with self.subTest(cut):
                expected = self.content("run", *cut)
                self.assertTrue(expected[0])
                self.assertEqual(self.content("all.json", *cut), expected)
                self.assertEqual(self.content("all.pftrace", *cut), expected)
                self.run_command("prof-merge", "run", *cut, "-o", "cut.pftrace")
                base = self.merge("cut.pftrace").document["baseTimeNanoseconds"]
                self.assertEqual(self.drawn("cut.pftrace", base), expected)

    def test_single_steps_share_out_the_device_s_work(self):
        def work(*cut):
            merged = self.merge("run", *cut)
            return Counter((e["name"], merged.absolute_ns(e), merged.processes[e["pid"]])
                           for e in merged.events if e.get("cat") in ("kernel", "gpu_memcpy"))

        self.record(2)
        self.assertEqual(sum((work("--step", n) for n in range(1, 5)), Counter()), work())

    def test_a_summary_is_the_same_from_the_ranks_and_from_either_merge(self):
        for seed in (3, 4):
            self.record(seed)
            for options in ([], ["--step", "2-3"]):
                expected = self.summary("run", *options)
                for merge in ("all.json", "all.pftrace"):
                    with self.subTest(seed=seed, options=options, merge=merge):
                        self.run_command("prof-merge", "run", "-o", merge)
                        self.assertEqual(self.summary(merge, *options), expected)

    @unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
    def test_a_summary_of_databases_is_that_of_their_merge_and_spools_no_json(self):
        paths = [export(f"rank{rank}.sqlite", rank, 3000) for rank in (0, 1)]
        self.run_command("prof-merge", *paths, "-o", "all.json")
        for options in ([], ["--step-name", "aten::op1*op_id = 1?"], ["--drop-cat", "gpu_memcpy"]):
            with self.subTest(options):
                found = self.summary(*paths, *options)
                self.assertTrue(found["kernels"])
                self.assertEqual(found, self.summary("all.json", *options))
        self.summary(*paths, "--max-temp", os.path.getsize("all.json") // 2)

    @unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
    def test_a_cut_of_a_database_is_that_of_its_merge(self):
        self.run_command("prof-merge", export("rank0.sqlite", 0, 1000), "-o", "all.json")
        for cut in (["--step", "2,15"], ["--only", "device"]):
            expected = self.content("all.json", *cut)
            self.assertTrue(expected[0])
            self.assertEqual(self.content("rank0.sqlite", *cut), expected)

    @unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
    def test_a_summary_knows_a_database_that_repeats_part_of_another(self):
        os.mkdir("run")
        expected = self.summary(export("run/whole.sqlite", 0, 300))["kernels"]
        export("run/part.sqlite", 0, 300, first=100)
        self.assertEqual(self.summary("run")["kernels"], expected)

    def test_a_drift_moves_both_ends_of_a_slice_alike_in_both_formats(self):
        folder = Job(5, drift=True).write()
        merged = self.merge(folder, "--align", "auto")
        self.assertTrue(any(entry.get("drift_ppb") for entry in merged.inputs))
        self.run_command("prof-merge", folder, "--align", "auto", "-o", "out.pftrace")
        self.assertEqual(
            sorted((s.start, s.end) for s in Timeline("out.pftrace").slices),
            sorted((int(1000 * e["ts"]), int(1000 * (e["ts"] + e["dur"]))) for e in merged.events))

    def test_the_record_says_whether_slices_went_for_their_kind_or_length(self):
        def thinned(*args, to="out.json"):
            return [entry.get("thinned") for entry in self.merge(*args, to=to).inputs]

        self.record(6)
        self.assertEqual(thinned("run"), [None, None])
        self.assertEqual(thinned("run", "--drop-cat", "absent"), [None, None])
        for cut in CUTS:
            with self.subTest(cut):
                expected = [cut not in CUTS[:2]] * 2
                self.assertEqual(thinned("run", *cut), expected)
                self.assertEqual(thinned("out.json", "--from", "1us", to="again.json"), expected)
