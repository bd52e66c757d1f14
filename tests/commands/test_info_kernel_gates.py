"""prof-info kernels gives no verdict on kernels that it did not count."""
import json
import unittest

from commands import CommandTest
from databases import HAS_SQLITE, gpu_row, kernel, nsys

GOLDEN = "Index,KernelName,BeginNs,EndNs\n0,gemm,1,2\n"
needs_sqlite = unittest.skipUnless(HAS_SQLITE, "configured without SQLite")


def run(name, ts, dur, **fields):
    return {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": ts, "dur": dur,
            **fields}


class GateTest(CommandTest):
    def kernels(self, *args, **options):
        return self.run_command("prof-info", "kernels", *args, **options)

    def trace(self, path, *events, rank=0):
        return self.write(path, json.dumps({"distributedInfo": {"rank": rank},
                                            "baseTimeNanoseconds": 17 * 10**17,
                                            "traceEvents": events}))

    def gate(self, status=1):
        return self.kernels("new", "--baseline", "old", "--max-slowdown", "60%", status=status).err


class Slowdown(GateTest):
    def setUp(self):
        super().setUp()
        for side in "old", "new":
            for rank in range(3):
                self.trace(f"{side}/{rank}.json", run("gemm", 1000 + rank, 50), rank=rank)

    def test_whole_runs_pass_with_a_word_on_kernels_alone(self):
        self.assertIn("the kernels take at most 60% more time than in old", self.gate(status=0))

    def test_an_empty_rank_fails_on_either_side(self):
        for side in "old", "new":
            self.trace(f"{side}/3.json", rank=3)
            self.assertIn(f"cannot judge: {side}/3.json has no events", self.gate())
            self.trace(f"{side}/3.json", run("gemm", 2000, 50), rank=3)

    def test_a_rank_that_only_the_baseline_has_fails(self):
        self.trace("old/3.json", run("gemm", 2000, 50), rank=3)
        self.assertIn("the kernels of 4 devices and the run of only 3", self.gate())

    def test_launches_without_kernels_fail_even_on_both_sides(self):
        for side in "old", "new":
            self.trace(f"{side}/1.json", run("cudaLaunchKernel", 9, 1, cat="cuda_runtime"), rank=1)
        self.assertIn("1.json has 1 kernel that could not be counted", self.gate())

    def test_a_kernel_without_a_time_fails(self):
        self.trace("new/1.json", run("gemm", 10**12, 50), run("lost", 0, 0), rank=1)
        self.assertIn("new/1.json has 1 kernel that could not be counted", self.gate())

    def test_a_slow_kernel_written_as_begin_and_end_fails(self):
        slow = {"cat": "kernel", "name": "slow", "pid": 0, "tid": 7}
        self.trace("new/1.json", run("gemm", 1001, 50), {**slow, "ph": "B", "ts": 2000},
                   {**slow, "ph": "E", "ts": 9000}, rank=1)
        self.gate()


@needs_sqlite
class Databases(GateTest):
    def test_a_graph_counts_as_a_kernel(self):
        for side, end in ("old", 2000), ("new", 11000):
            nsys(side, kernels=[kernel(10, 20)],
                 CUPTI_ACTIVITY_KIND_GRAPH_TRACE=[gpu_row(1000, end, graphId=3)])
        self.assertIn("(+900.00%) in Graph 3", self.gate())

    def test_a_lost_row_fails_both_gates(self):
        nsys("old", kernels=[kernel(10, 20)])
        nsys("new", kernels=[kernel(10, 20), kernel(30, 900, demangledName=99)])
        self.gate()
        self.kernels("new", "--expect", self.write("golden", GOLDEN), status=1)

    def test_a_database_is_compared_with_a_golden_file_and_is_none(self):
        nsys("run.sqlite", kernels=[kernel(10, 20)])
        self.kernels("run.sqlite", "--expect", self.write("golden", GOLDEN))
        self.assertIn("gemm", self.kernels("run.sqlite", "--expect", self.write("empty", ""),
                                           status=1).out)
        self.assertIn("--csv", self.kernels("empty", "--expect", "run.sqlite", status=1).err)


class Golden(GateTest):
    def test_protobuf_is_not_taken_for_a_program_s_output(self):
        self.run_command("prof-merge", self.trace("a.json", run("gemm", 5, 1)), "-o", "a.pftrace")
        self.kernels("a.pftrace", "--expect", self.write("golden", GOLDEN))
        self.kernels("a.pftrace", "--expect", self.write("empty", ""), status=1)
        with open("a.pftrace", "rb") as file:
            result = self.kernels("-", "--expect", "empty", stdin=file.read(), status=1)
        self.assertIn("not a dispatch log", result.err)

    def test_coloured_output_with_a_progress_bar_is_still_text(self):
        self.kernels(self.write("out", "\033[32mok\033[0m\t1%\b\b2%\a\r\n"),
                     "--expect", self.write("empty", ""))


class LongKernel(GateTest):
    def warning(self, *events):
        return self.kernels(self.trace("a.json", *events), "--stats").err

    def test_a_kernel_that_covers_later_ones_of_its_stream_is_named_in_either_order(self):
        later = [run(f"k{i}", 200 + 100 * i, 50) for i in range(5)]
        stalled = run("stalled", 100, 1600000)
        for events in [stalled, *later], [*later, stalled]:
            self.assertRegex(self.warning(*events), "stalled lasts 1.60? s .* 5 later kernels")

    def test_other_streams_and_devices_may_run_meanwhile(self):
        for place in {"tid": 8}, {"pid": 1}:
            later = [run("k", 200 + 100 * i, 50, **place) for i in range(5)]
            self.assertEqual(self.warning(run("long", 100, 9000), *later), "")
