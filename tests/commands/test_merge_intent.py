"""Cutting a merge by side, process and duration."""
import json
import random
import re
from pathlib import Path

from traces import MergeTest, event, metadata, span

GPU = {"pid": 0, "tid": 7}
JOB = [
    metadata("process_name", 1, name="python"), metadata("process_labels", 1, 0, labels="CPU"),
    metadata("process_name", 0, name="python"), metadata("process_labels", 0, 0, labels="GPU 0"),
    metadata("process_name", 2, name="loader"), metadata("thread_name", 2, 10, name="reader"),
    metadata("thread_name", 0, 7, name="stream"), metadata("thread_name", 0, 8, name="comm"),
    span("ProfilerStep#1", 0, 900), span("op", 10, 100), span("launch", 20, 5),
    event("s", 20, id=1, name="flow"), event("f", 200, id=1, name="flow", bp="e", **GPU),
    span("gemm", 200, 50, cat="kernel", **GPU),
    span("ncclDevKernel_AllReduce", 300, 2, cat="kernel", pid=0, tid=8),
    event("C", 5, name="memory", pid=0, tid=0, args={"bytes": 1}),
    span("read", 30, 40, pid=2), span("read", 80, 1, pid=2, tid="io"),
]
LANDMARKS = ["ProfilerStep#1", "ncclDevKernel_AllReduce"]
STRAYS = [event("E", 1), event("f", 2, id=9, bp="e")]


class IntentTest(MergeTest):
    def cut(self, events, *options):
        return self.merge(self.trace("in.json", events), *options)

    def assert_keeps(self, merged, *names):
        self.assertCountEqual(merged.names, names)

    def threads(self, merged):
        return sorted(e["args"]["name"] for e in merged.metadata("thread_name"))


class SidesAndProcesses(IntentTest):
    def test_the_device_comes_with_the_steps_and_no_emptied_track(self):
        merged = self.cut(JOB, "--only", "device")
        self.assert_keeps(merged, *LANDMARKS, "gemm", "memory")
        self.assertEqual(len(merged.processes), 2)
        self.assertEqual(self.threads(merged), ["comm", "stream"])
        self.assertTrue(merged.inputs[0]["cut"])

    def test_the_host_comes_with_the_collectives(self):
        merged = self.cut(JOB, "--only", "host")
        self.assert_keeps(merged, *LANDMARKS, "op", "launch", "read", "read")
        self.assertEqual(self.threads(merged), ["comm", "io", "reader"])

    def test_a_dropped_process_leaves_nothing_behind(self):
        merged = self.cut(JOB, "--drop-process", "load*", "--drop-process", "GPU 0")
        self.assert_keeps(merged, "ProfilerStep#1", "op", "launch")
        self.assertEqual({e["pid"] for e in merged.document["traceEvents"]},
                         set(merged.inputs[0]["pids"]))
        self.assertEqual(len(merged.processes), 1)

    def test_protobuf_holds_the_same_cut(self):
        self.run_command("prof-merge", self.trace("in.json", JOB), "--drop-process", "loader",
                         "--max-slices", 4, "-o", "cut.pftrace")
        merged = self.merge("cut.pftrace")
        self.assertCountEqual([e["name"] for e in merged.events if e["ph"] == "X"],
                              [*LANDMARKS, "op", "gemm"])
        self.assertEqual(len(merged.processes), 2)
        self.assertTrue(merged.inputs[0]["cut"])

    def test_an_input_may_lose_all_its_processes_and_be_merged_again(self):
        self.trace("a.json", JOB, rank=0)
        self.trace("b.json", JOB, rank=1)
        for glob, count in (("rank 0: *", 3), ("*", 0)):
            self.merge("a.json", "b.json", "--drop-process", glob, to="cut.json")
            self.assertEqual(len(self.merge("cut.json").processes), count)

    def test_an_async_pair_goes_with_either_of_its_processes(self):
        events = [*JOB, event("b", 1, id=4, name="request"), event("e", 9, id=4, pid=2)]
        self.assertNotIn("request", self.cut(events, "--drop-process", "loader").names)

    def test_a_cut_that_matches_nothing_changes_nothing(self):
        self.cut([span("op", 10, 5), *STRAYS])
        whole = Path("out.json").read_bytes()
        for option in (("--only", "host"), ("--only", "device"), ("--min-dur", "5us"),
                       ("--drop-process", "GPU*"), ("--max-slices", 1)):
            self.assertIn(option[0], self.merge("in.json", *option).messages)
            self.assertEqual(Path("out.json").read_bytes(), whole)

    def test_wrong_values_are_refused(self):
        self.trace("in.json", JOB)
        for option in (("--only", "gpu"), ("--min-dur", "-1us"), ("--min-dur", "5"),
                       ("--max-slices", "0"), ("--drop-process", "")):
            self.assertIn(option[0], self.refusal("in.json", *option, status=2))


class Durations(IntentTest):
    def test_a_flow_stays_only_with_both_its_slices(self):
        rest = (*LANDMARKS, "op", "gemm", "read", "memory")
        self.assert_keeps(self.cut(JOB, "--min-dur", "5us"), *rest, "launch", "flow", "flow")
        self.assert_keeps(self.cut(JOB, "--min-dur", "5001ns"), *rest)

    def test_pairs_are_judged_whole(self):
        events = [event("B", 0, name="open"), event("B", 1, name="long"),
                  event("B", 2, name="short"), event("E", 3, name="short"),
                  event("E", 50, name="long"), event("i", 4, name="instant"),
                  event("b", 5, id=1, name="quick"), event("n", 5, id=1, name="quick"),
                  event("e", 6, id=1, name="quick")]
        self.assert_keeps(self.cut(events, "--min-dur", "10us"), "open", "long", "long")

    def test_only_true_collectives_and_named_markers_are_spared(self):
        spared = ["MPI_Allreduce", "MPI_Bcast", "gloo:all_reduce", "my_sync", "epoch"]
        events = [span(name, 10 * n, 1) for n, name in
                  enumerate([*spared, "MPI_Comm_rank", "Default/ReduceSum-op4"])]
        self.assert_keeps(self.cut(events, "--min-dur", "1s", "--collective", "my_*",
                                   "--step-name", "epoch"), *spared)

    def test_the_smallest_duration_that_fits_is_chosen_across_inputs(self):
        rng = random.Random(1)
        lengths = [rng.randrange(1 << rng.randrange(1, 40)) for _ in range(20000)]
        for rank in (0, 1):
            self.trace(f"r{rank}.json", [span("op", 1, ns / 1000) for ns in lengths[rank::2]], rank)
        for most in (1, 777, 12345, 19999):
            least = sorted(lengths, reverse=True)[most] + 1
            merged = self.merge("r0.json", "r1.json", "--max-slices", most, "--report", "report")
            self.assertCountEqual([1000 * dur for dur in merged.column("dur")],
                                  [ns for ns in lengths if ns >= least])
            self.assertIn(f"--min-dur {least}ns, which leaves {len(merged.events)} ",
                          merged.messages)
            self.assertEqual(json.loads(Path("report").read_text())["min_duration_ns"], least)

    def test_only_what_other_cuts_keep_competes_for_room(self):
        for other in (("--drop-process", "loader"), ("--only", "device"), ("--to", "100us"),
                      ("--step", 1)):
            merged = self.cut(JOB, "--max-slices", 2 if "device" in other else 4, *other)
            least = re.search(r"--min-dur (\d+)ns", merged.messages)[1]
            self.assertEqual(int(least), {"loader": 5001, "device": 50001, "100us": 1001,
                                          1: 40001}[other[1]])
            self.assertEqual(self.cut(JOB, "--min-dur", f"{least}ns", *other).document,
                             merged.document)

    def test_steps_and_collectives_yield_last(self):
        merged = self.cut(JOB, "--max-slices", 1)
        self.assert_keeps(merged, "ProfilerStep#1", "memory")
        self.assertIn("only the steps and collectives of at least 2001ns", merged.messages)
