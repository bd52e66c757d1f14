"""Who holds a job up, why, and what a fix gains: on scripted jobs, and on recorded ones."""
import json
import os
import re
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

from cluster import Cluster
from jobs import MS, S
from large_job import ShapedJob
from scripted_job import KERNELS, ScriptedJob
from traces import MergeTest, load

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
RECORDED = Path(os.environ["PK_SOURCE_DIR"], "tests/trace/recorded")


def data_parallel(size=4, steps=8, fault=lambda job, rank, step: None, marked=True, **traits):
    """A sound step takes 100 ms."""
    job = ScriptedJob(size, **traits)
    for step in job.steps(steps, marked):
        for rank in job.ranks:
            job.host(rank, LOADER, 2)
            fault(job, rank, step)
            job.run(rank, "gemm", 97)
        job.meet()
    return job


def slower(ms, name="gemm", cat="kernel"):
    """ms maps a rank, or a rank and a step, to the time that it loses."""
    return lambda job, rank, step: job.run(rank, name, ms.get(rank, ms.get((rank, step), 0)), cat)


def stalled(ms, name):
    return slower(ms, name, "user_annotation")


def pipeline(stage_ms, fault=lambda job, rank, step: None, microbatches=2):
    job = ScriptedJob(len(stage_ms))
    for step in job.steps(6):
        for rank in job.ranks:
            fault(job, rank, step)
        for tick in range(microbatches + len(stage_ms) - 1):
            busy = [rank for rank in job.ranks if 0 <= tick - rank < microbatches]
            for rank in reversed(busy):
                job.run(rank, "gemm", stage_ms[rank])
                if rank + 1 < len(stage_ms):
                    job.send(rank, rank + 1)
        job.meet()
    return job


class BlameTest(MergeTest):
    def summary(self, job, *options, ranks=None):
        if isinstance(job, ScriptedJob):
            shutil.rmtree("job", ignore_errors=True)
            job = job.write(ranks=ranks)
        self.whole = json.loads(
            self.run_command("prof-merge", job, *options, "--summary", "--json").out)
        self.stragglers = sorted(entry["rank"] for entry in self.whole["stragglers"])
        self.doubts = [doubt["kind"] for doubt in self.whole["doubts"]]
        return [finding for finding in self.whole["findings"]
                if finding["who"] != "all" or finding["kind"] == "bubble"]

    def assert_finding(self, finding, kind, who, ranks, gain_ms, slice_name=None):
        self.assertEqual((finding["kind"], finding["who"], finding["ranks"]), (kind, who, ranks))
        self.assertAlmostEqual(finding["gain_ns"] / 1e6, gain_ms, delta=0.5 + gain_ms / 50)
        self.assertEqual(finding["slices"][:1], [slice_name] if slice_name else [])


class SomeRanks(BlameTest):
    def test_a_slow_majority_is_one_finding(self):
        found, = self.summary(data_parallel(fault=stalled({0: 40, 1: 40, 3: 40}, LOADER)))
        self.assert_finding(found, "data_loader", "some", [0, 1, 3], 40, LOADER)
        self.assertEqual(self.stragglers, [0, 1, 3])

    def test_a_delay_that_varies_widely_is_no_noise_if_the_other_rank_is_steady(self):
        delays = dict(enumerate((30, 300, 60, 210), 1))
        found, = self.summary(data_parallel(2, 4, slower({(1, n): delays[n] for n in delays})))
        self.assert_finding(found, "compute", "some", [1], 150, "gemm")

    def test_two_faults_share_the_gain_that_takes_both_fixes(self):
        def fault(*place):
            stalled({1: 160}, LOADER)(*place)
            slower({3: 80})(*place)

        first, second = self.summary(data_parallel(fault=fault))
        self.assert_finding(first, "data_loader", "some", [1], 120, LOADER)
        self.assert_finding(second, "compute", "some", [3], 40, "gemm")
        self.assertRegex(first["text"], r"alone gains (79|80)\.\d ms")
        self.assertIn("alone gains nothing", second["text"])

    def test_two_faults_of_one_rank_are_two_findings_and_one_straggler(self):
        def fault(*place):
            slower({2: 30}, "Memcpy HtoD", "gpu_memcpy")(*place)
            slower({2: 20})(*place)

        first, second = self.summary(data_parallel(fault=fault))
        self.assert_finding(first, "copy", "some", [2], 30, "Memcpy HtoD")
        self.assert_finding(second, "compute", "some", [2], 20, "gemm")
        self.assertEqual(self.stragglers, [2])

    def test_each_fault_of_a_rank_has_its_own_worst_step(self):
        def fault(*place):
            stalled({(2, 6): 200}, "save")(*place)
            slower({(2, 3): 120})(*place)

        first, second = self.summary(data_parallel(fault=fault))
        self.assertEqual((first["slices"], second["slices"]), (["save"], ["gemm"]))
        self.assertIn("--step 6 ", first["command"])
        self.assertIn("--step 3 ", second["command"])

    def test_a_stall_counts_once_and_its_command_cuts_the_step_that_holds_it(self):
        job = ScriptedJob(4)
        for step in job.steps(8):
            for rank in job.ranks:
                job.run(rank, "gemm", 99)
            job.meet()
            job.host(0, "save_checkpoint", 400 * (step == 3))
        found, = self.summary(job)
        self.assert_finding(found, "host", "some", [0], 50, "save_checkpoint")
        self.assertIn("--step 3 ", found["command"])

    def test_most_ranks_may_stall_at_once(self):
        found, = self.summary(data_parallel(fault=stalled({(n, 4): 400 for n in (0, 1, 3)}, "io")))
        self.assert_finding(found, "host", "some", [0, 1, 3], 50, "io")

    def test_a_short_stall_counts_if_it_recurs(self):
        found, = self.summary(data_parallel(fault=stalled({(0, n): 9 for n in (2, 5, 8)}, "log")))
        self.assert_finding(found, "host", "some", [0], 3.2, "log")

    def test_a_slice_that_overlaps_the_loader_by_a_rounding_error_is_not_in_it(self):
        def fault(job, rank, step):
            job.now[rank] -= 0.001
            job.host(rank, "augment", 30 * (rank == 1))

        found, = self.summary(data_parallel(fault=fault))
        self.assert_finding(found, "host", "some", [1], 30, "augment")

    def test_without_a_slice_it_tells_between_which_two_the_time_passes(self):
        def fault(job, rank, step):
            job.run(rank, None, 30 * (rank == 1))
            job.host(rank, "forward", 0.1)

        found, = self.summary(data_parallel(fault=fault))
        self.assert_finding(found, "host", "some", [1], 30)
        self.assertIn("between enumerate(DataLoader) and forward", found["text"])

    def test_a_sync_is_no_cause_while_the_device_is_busy(self):
        job = ScriptedJob(3)
        for _ in job.steps(6):
            for rank in job.ranks:
                start = job.now[rank]
                job.run(rank, "gemm", 50)
                if rank == 1:
                    job.add(rank, "cuda_runtime", "cudaStreamSynchronize", start, job.now[rank])
                job.host(rank, "hook", 5 * (rank == 1))
            job.meet()
        found, = self.summary(job)
        self.assert_finding(found, "host", "some", [1], 5, "hook")

    def test_a_delay_that_a_transfer_hides_gains_nothing(self):
        job = ScriptedJob(4)
        for step in job.steps(6):
            start = job.now[0]
            for rank in job.ranks:
                job.add(rank, "kernel", KERNELS["allreduce"], start, start + 100, Seq=step)
                job.run(rank, "gemm", 80 if rank == 2 else 50)
            job.now = [start + 100] * 4
        self.assertEqual((self.summary(job), self.stragglers), ([], []))

    def test_short_gaps_between_kernels_are_no_wait_for_the_call_beside_them(self):
        job = ScriptedJob(2, jitter=0)
        for step in job.steps(6):
            job.host(1, "prepare", 10)
            for bucket in range(3):
                starts = list(job.now)
                for rank in job.ranks:
                    job.add(rank, "kernel", KERNELS["allreduce"], starts[rank], max(starts) + 1,
                            Seq=3 * step + bucket)
                    for _ in range(20):
                        job.run(rank, "gemm", 0.5)
                        job.run(rank, None, 0.5)
            job.meet()
        found, = self.summary(job)
        self.assert_finding(found, "host", "some", [1], 10, "prepare")
        self.assertAlmostEqual(self.whole["stragglers"][0]["caused_ns"] / 1e6, 60, delta=3)

    def test_a_rank_whose_threads_compute_in_turns_during_a_call_is_not_blocked(self):
        for threads, stragglers in ((), [1]), ((5, 2, 7, 3, 6, 4, 1) * 3, []):
            job = ScriptedJob(4, jitter=0)
            for _ in job.steps(6):
                for rank in job.ranks:
                    job.run(rank, "aten::mm", 50 + 42 * (rank == 1), "cpu_op")
                end = max(job.now) + 1
                for rank in job.ranks:
                    job.add(rank, "user_annotation", "gloo:all_reduce", job.now[rank], end)
                    for thread in threads if rank != 1 else ():
                        job.run(rank, "aten::mm", 2, "cpu_op")
                        job.events[rank][-1]["tid"] = 10 + thread
                    job.now[rank] = end
            self.summary(job)
            self.assertEqual(self.stragglers, stragglers)

    def test_all_devices_of_a_slow_process_have_a_cause_however_many_they_are(self):
        found, = (finding for finding in self.summary(ShapedJob(devices=20).write("job"))
                  if finding["who"] == "some")
        self.assertEqual((found["kind"], found["ranks"], len(found["labels"])), ("host", [1], 20))

    def test_among_many_threads_the_one_that_launches_tells_the_cause(self):
        job = ScriptedJob(4)
        for step in job.steps(6):
            for rank in job.ranks:
                job.host(rank, LOADER, 2 + 40 * (rank == 2))
                now = job.now[rank]
                job.add(rank, "cuda_runtime", "cudaLaunchKernel", now, now + 0.01, correlation=step)
                job.run(rank, "gemm", 97)
                job.events[rank][-1]["args"]["correlation"] = step
                for thread in range(100):
                    job.add(rank, "cpu_op", "aten::copy_", now, now + 1)
                    job.events[rank][-1]["tid"] = 10 + thread
            job.meet()
        found, = self.summary(job)
        self.assert_finding(found, "data_loader", "some", [2], 40, LOADER)

    def test_a_late_root_of_a_broadcast_is_named(self):
        job = ScriptedJob(4)
        for _ in job.steps(6):
            job.host(0, "load", 30)
            job.meet(operation="broadcast")
            for rank in job.ranks:
                job.run(rank, "gemm", 50)
            job.meet()
        found, = self.summary(job)
        self.assert_finding(found, "host", "some", [0], 30, "load")

    def test_a_recording_without_steps_is_one_step(self):
        found, = self.summary(data_parallel(fault=slower({1: 20}), marked=False))
        self.assert_finding(found, "compute", "some", [1], 8 * 20, "gemm")

    def test_a_link_is_slow_beside_its_twins(self):
        job = ScriptedJob(6)
        for _ in job.steps(6):
            for rank in job.ranks:
                job.run(rank, "gemm", 50)
            for pair, ms in ((0, 1), 5), ((2, 3), 45), ((4, 5), 5):
                job.meet(pair, ms)
            job.meet()
        found, = self.summary(job)
        self.assert_finding(found, "transfer", "some", [2, 3], 40)

    def test_the_summary_the_report_and_the_line_of_align_agree(self):
        self.summary(data_parallel(fault=slower({1: 50, 2: 30})))
        caused = {entry["rank"]: entry["caused_ns"] for entry in self.whole["stragglers"]}
        messages = self.merge("job", "--align", "auto", "--report", "report.json").messages
        self.assertEqual({entry["rank"]: entry["alignment"]["caused_ns"]
                          for entry in load("report.json")["inputs"]}, {0: 0, 3: 0, **caused})
        said = {int(rank): float(ms)
                for rank, ms in re.findall(r"rank (\d)\D+([\d.]+) ms", messages)}
        self.assertEqual(said.keys(), {1, 2})
        for rank, ms in said.items():
            self.assertAlmostEqual(ms, caused[rank] / 1e6, delta=0.5)


class Turns(BlameTest):
    def test_a_delay_that_moves_from_step_to_step_is_one_finding_and_no_straggler(self):
        found, = self.summary(data_parallel(fault=slower({(n % 4, n): 60 for n in range(1, 9)})))
        self.assert_finding(found, "compute", "in_turn", [0, 1, 2, 3], 60, "gemm")
        self.assertEqual(self.stragglers, [])

    def test_it_shows_within_a_step_though_all_ranks_have_the_same_total(self):
        job = ScriptedJob(4)
        for _ in job.steps(4):
            for layer in job.ranks:
                job.run(layer, "Python GC", 20, "python_function")
                for rank in job.ranks:
                    job.run(rank, "gemm", 25)
                job.meet()
        found, = self.summary(job)
        self.assert_finding(found, "gc", "in_turn", [0, 1, 2, 3], 80, "Python GC")

    def test_a_few_ranks_of_many_take_turns_too(self):
        found, = self.summary(data_parallel(32, fault=slower({(3 * n, n): 60 for n in range(9)})))
        self.assert_finding(found, "compute", "in_turn", list(range(3, 25, 3)), 60, "gemm")


class Pipelines(BlameTest):
    def test_a_balanced_pipeline_has_a_bubble_and_no_straggler(self):
        found, = self.summary(pipeline([10] * 4))
        self.assert_finding(found, "bubble", "all", [0, 1, 2, 3], 30)
        self.assertEqual(self.stragglers, [])

    def test_a_heavy_stage_is_named_and_the_bubble_stays_what_it_was(self):
        heavy, bubble = self.summary(pipeline([10, 10, 40, 10]))
        self.assert_finding(heavy, "compute", "some", [2], 60, "gemm")
        self.assert_finding(bubble, "bubble", "all", [0, 1, 2, 3], 30)

    def test_a_stage_that_has_no_twin_is_held_against_the_other_stages(self):
        heavy, _ = self.summary(pipeline([10, 10, 40]))
        self.assert_finding(heavy, "compute", "some", [2], 60, "gemm")
        self.assertIn("heavy pipeline stage", heavy["text"])

    def test_a_stall_in_such_a_stage_counts_in_full(self):
        stall, _ = self.summary(pipeline([10] * 3, stalled({(0, 4): 300}, "save")))
        self.assert_finding(stall, "host", "some", [0], 50, "save")

    def test_one_light_stage_does_not_make_the_others_heavy(self):
        self.summary(pipeline([5, 10, 10, 10]))
        self.assertEqual(self.stragglers, [])


class Doubts(BlameTest):
    def test_ranks_that_wait_for_an_absent_one_are_not_blamed(self):
        job = data_parallel(8, fault=slower({1: 10, 5: 80}))
        found, = self.summary(job, ranks=(0, 1))
        self.assertEqual((found["kind"], found["who"], self.stragglers), ("wait", "absent", []))
        self.assertAlmostEqual(found["gain_ns"] / 1e6, 70, delta=7)
        self.assertIn("ranks_absent", self.doubts)

    def test_a_recorded_straggler_is_named_though_ranks_are_absent(self):
        found, = self.summary(data_parallel(8, fault=slower({1: 30})), ranks=(0, 1, 2))
        self.assert_finding(found, "compute", "some", [1], 30, "gemm")

    def test_noise_names_nobody_however_few_the_steps_are(self):
        for seed in range(12):
            self.summary(data_parallel(2 + seed % 4 * 3, 1 + seed // 2, jitter=0.02, seed=seed))
            self.assertEqual(self.stragglers, [], f"seed {seed}")

    def test_a_small_delay_takes_more_steps_than_a_large_one(self):
        few = ["few_steps"]
        for steps, ms, stragglers, doubts in ((1, 5, [], few), (1, 30, [2], few), (1, 80, [2], []),
                                              (8, 5, [2], [])):
            self.summary(data_parallel(steps=steps, fault=slower({2: ms})))
            self.assertEqual((self.stragglers, self.doubts), (stragglers, doubts))

    def test_a_collective_that_nobody_listed_is_doubted_until_it_is_named(self):
        job = ScriptedJob(4)
        for _ in job.steps(6):
            job.host(2, "prepare", 20)
            job.meet(name="fused_thing")
            for rank in job.ranks:
                job.run(rank, "gemm", 30)
            job.meet()
        self.summary(job)
        self.assertEqual(self.doubts, ["unknown_collective"])
        self.assertIn("fused_thing", self.whole["doubts"][0]["text"])
        self.assertNotEqual(self.whole["verdict"], "healthy")
        found, = self.summary(job, "--collective", "fused_thing")
        self.assert_finding(found, "host", "some", [2], 20, "prepare")

    def test_a_slow_kernel_is_not_taken_for_a_collective(self):
        self.summary(data_parallel(fault=slower({1: 30, 2: 1}), jitter=0))
        self.assertEqual(self.doubts, [])


class Clusters(BlameTest):
    """The true gain is how much sooner the same job runs without its fault."""

    def check(self, shape, fault, kind, who, ranks, **recording):
        job = Cluster(1, **shape, **fault)
        gain = job.step_ns - Cluster(1, **shape).step_ns
        shutil.rmtree("job", ignore_errors=True)
        found, = (finding for finding in self.summary(job.write(**recording))
                  if finding["kind"] != "bubble")
        self.assertEqual((found["kind"], found["who"], sorted(found["ranks"])), (kind, who, ranks))
        self.assertAlmostEqual(found["gain_ns"], gain, delta=gain / 4)

    def test_calls_that_name_no_partner_are_paired_whatever_the_clocks_say(self):
        for told in "nothing", "no peers":
            waits = []
            for skew in 0, 5 * MS, S:
                with self.subTest(told=told, skew=skew):
                    self.check(dict(tp=2, dp=2, pp=3, told=told, skew=skew),
                               dict(links={(2, 3): 6}), "transfer", "some", [2, 3])
                    waits.append(self.whole["budget"]["wait_ns"])
            self.assertAlmostEqual(min(waits), max(waits), delta=max(waits) / 100)

    def test_ranks_in_lock_step_are_not_taken_for_partners(self):
        for stages in 1, 3:
            self.check(dict(tp=2, dp=2, pp=stages, told="nothing"),
                       dict(stalls={(1, 3): 200 * MS}), "data_loader", "some", [1])

    def test_a_mesh_is_found_though_the_traces_list_no_groups(self):
        self.check(dict(tp=2, dp=2, pp=3, told="nothing", skew=5 * MS), dict(slow={10: 1.3}),
                   "compute", "some", [10], declares=False)

    def test_stripping_the_list_of_groups_keeps_the_waits(self):
        self.summary(Cluster(1, tp=2, told="nothing", slow={5: 1.3}).write())
        waits = self.whole["budget"]["wait_ns"]
        self.run_command("prof-merge", "job", "--strip-metadata", "-o", "all.json")
        self.summary("all.json")
        self.assertEqual(self.stragglers, [5])
        self.assertAlmostEqual(self.whole["budget"]["wait_ns"], waits, delta=waits / 20)

    def test_ranks_may_start_recording_a_step_apart(self):
        self.check(dict(tp=2, told="nothing"), dict(slow={1: 1.3}), "compute", "some", [1],
                   late=(0, 7))

    def test_calls_that_overlap_in_another_order_do_not_pass_for_longer_kernels(self):
        self.check(dict(tp=2), dict(stalls={(step, step): 10 * MS for step in range(1, 6)}),
                   "data_loader", "in_turn", [1, 2, 3, 4, 5])

    def test_without_steps_the_stages_are_not_held_against_each_other(self):
        found = self.summary(Cluster(1, tp=2, dp=2, pp=3).write(markers=False))
        self.assertEqual([finding["kind"] for finding in found], ["bubble"])

    def test_an_absent_rank_shows_beside_a_call_of_the_same_size(self):
        job = Cluster(1, stalls={(3, step): 20 * MS for step in range(1, 6)})
        found, = self.summary(job.write(ranks=[0, 1]))
        self.assertEqual((found["kind"], found["who"]), ("wait", "absent"))

    def test_one_step_of_two_ranks_shows_no_spread_to_stand_clear_of(self):
        self.summary(Cluster(1, dp=2, steps=1, slow={1: 1.2}).write())
        self.assertEqual((self.stragglers, self.doubts), ([], ["few_steps"]))

    def test_without_steps_a_few_slow_beats_name_nobody(self):
        stalls = {(1, step): 40 for step in (5, 15, 25)}
        self.summary(data_parallel(2, 30, stalled(stalls, "log"), marked=False))
        self.assertEqual(self.stragglers, [])


class WithoutDevices(BlameTest):
    def test_a_program_without_operators_computes_in_its_own_ranges(self):
        Path("job").mkdir()
        for rank in range(4):
            work = 25000 if rank == 2 else 5000
            spans = (("solve", 0, work), ("gloo:all_reduce", work, 26000 - work))
            Path(f"job/rank{rank}.json").write_text(json.dumps([
                {"ph": "X", "cat": "user_annotation", "name": name, "pid": 1, "tid": 1,
                 "ts": 26000 * step + start, "dur": length}
                for step in range(8) for name, start, length in spans]))
        found, = self.summary("job")
        self.assertEqual((found["kind"], found["ranks"], found["slices"]),
                         ("compute", [2], ["solve"]))


class Recorded(BlameTest):
    def check(self, name, truth):
        findings = self.summary(RECORDED / f"{name}.tar.gz")
        wanted = truth.get("findings", [])
        self.assertEqual(self.stragglers, sorted(rank for one in wanted if one["who"] == "some"
                                                 for rank in one["ranks"]))
        for found, one in zip(findings, wanted):
            self.assertEqual((found["kind"], found["who"], found["ranks"]),
                             (one["kind"], one["who"], one.get("ranks", found["ranks"])))
            if one.get("slice"):
                self.assertTrue(any(fnmatchcase(name, one["slice"]) for name in found["slices"]))
        self.assertGreaterEqual(len(findings), len(wanted))
        if "share" in truth:
            gain = sum(found["gain_ns"] for found in findings[:len(wanted)])
            self.assertAlmostEqual(gain / self.whole["mean_step_ns"], truth["share"],
                                   delta=truth["share"] / 10)

    def test_the_gains_of_a_pipeline_leave_the_time_that_its_stages_compute(self):
        for name in "pp_1f1b_healthy", "pp_1f1b_heavy":
            self.summary(RECORDED / f"{name}.tar.gz")
            gains = sum(found["gain_ns"] for found in self.whole["findings"])
            self.assertGreater((self.whole["mean_step_ns"] - gains) / 1e6, 8 * 10)

    def test_real_jobs_get_the_fault_that_was_put_into_them(self):
        for name, truth in json.loads((RECORDED / "truths.json").read_text()).items():
            with self.subTest(name):
                self.check(name, truth)
