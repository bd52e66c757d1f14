"""prof-merge --summary where devices lag or overlap, and where names or numbers mislead."""
import json
import shutil
from pathlib import Path

from jobs import MS, Job, StreamJob
from traces import MergeTest, metadata, span


class StragglerTest(MergeTest):
    def summary(self, *args):
        result = self.run_command("prof-merge", *args, "--summary", "--json")
        self.messages = result.err
        return json.loads(result.out)

    def stragglers(self, job, *options):
        shutil.rmtree("job", ignore_errors=True)
        return self.summary(job.write(), *options)["stragglers"]


class Lag(StragglerTest):
    def test_a_healthy_job_has_no_straggler_however_short_the_hosts_steps_are(self):
        for seed in range(3):
            for launch in ("cuLaunchKernelEx", "an unknown launch"):
                self.assertEqual(self.stragglers(StreamJob(seed, False, launch)), [])

    def test_the_worst_step_is_the_one_that_launched_the_call(self):
        found, = self.stragglers(StreamJob(1, False, spikes={(2, 3): 200 * MS}))
        self.assertEqual((found["rank"], found["cause"], found["worst_step"]), (2, "compute", 3))

    def test_each_step_has_the_compute_that_it_launched(self):
        job = StreamJob(1, False)
        for step in self.summary(job.write())["steps"]:
            self.assertAlmostEqual(step["ranks"][0]["compute_ns"], sum(job.layers), delta=MS)


class Overlap(StragglerTest):
    def test_a_peer_that_computes_while_it_waits_has_not_lost_that_time(self):
        for synchronises in (True, False):
            job = StreamJob(2, synchronises, slow={2: 1.3})
            found, = self.stragglers(job)
            self.assertEqual((found["rank"], found["cause"]), (2, "compute"))
            self.assertAlmostEqual(found["caused_ns"], 0.3 * job.steps * sum(job.layers),
                                   delta=3 * MS)

    def test_a_cut_that_hides_the_kernels_does_not_change_the_cause(self):
        for cut in (("--only", "host"), ("--min-dur", "1s"), ("--only", "host", "--step", "2-4")):
            found, = self.stragglers(Job(3, rows=1, columns=3, slow={1: 1.3}), *cut)
            self.assertEqual((found["rank"], found["cause"]), (1, "compute"))


class Evidence(StragglerTest):
    def test_an_objects_address_does_not_make_a_slice_one_ranks_own(self):
        for rank, own in enumerate((500, 700)):
            self.trace(f"job/{rank}.json", [event for ts in range(0, 40000, 1000) for event in (
                span(f"<built-in method item of Tensor object at 0x7f{rank}a0>", ts, own),
                span("gloo:all_reduce", ts + own, 900 - own))], rank=rank)
        found, = self.summary("job")["stragglers"]
        self.assertEqual(found["evidence"], "<built-in method item of Tensor object> takes 700 us "
                         "in a slow stretch, and 500 us on the peers.")


class StepNumbers(StragglerTest):
    def test_steps_of_one_number_are_not_added_up(self):
        for run, (ts, dur) in enumerate(((0, 100), (5000, 130))):
            self.trace(f"job/{run}.json", [span("ProfilerStep#1", ts, dur)], rank=0)
        self.assertEqual(self.summary("job")["steps"][0]["duration_ns"], 130_000)
        self.assertIn("several steps of one number", self.messages)

    def test_unnumbered_steps_count_on_through_a_ranks_files(self):
        Job(4, rows=1, columns=3, cycles=2, stalls={(1, 102): 60 * MS,
                                                    **{(n, 2): 200 * MS for n in range(3)}}).write()
        for path in Path("job").rglob("*.json"):
            path.write_text(path.read_text().replace("ProfilerStep#", "execute_"))
        found, = self.summary("job")["stragglers"]
        self.assertEqual((found["rank"], found["worst_step"]), (1, 8))


class Rocprof(StragglerTest):
    def test_the_commands_of_a_hip_trace_are_kernels_or_copies_or_no_work(self):
        events = [span(name, 10 * n, 4, pid=6, args={"dev-id": "0"}) for n, name in
                  enumerate(("saxpy()", "CopyHostToDevice", "Unknown command type", "FillBuffer"))]
        summary = self.summary(self.trace("a.json", [metadata("process_name", 6, name="GPU0"),
                                                     *events]))
        self.assertEqual([kernel["name"] for kernel in summary["kernels"]], ["saxpy()"])
        self.assertEqual(summary["ranks"][0]["devices"][0]["exposed_memory_ns"], 8000)
