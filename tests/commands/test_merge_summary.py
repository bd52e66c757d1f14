"""prof-merge --summary: where the time went, and who holds the job up."""
import json
import os
import random
from pathlib import Path

from jobs import ALL_REDUCE, MS, Job
from traces import MergeTest, metadata, span
from training import record

TIMES = ("span_ns", "compute_ns", "communication_ns", "exposed_communication_ns",
         "exposed_memory_ns", "idle_ns")


def kernel(name, ts, dur, cat="kernel", pid=0, **fields):
    return span(name, ts, dur, cat=cat, pid=pid, **fields)


def times_of(device):
    return [device[key] // 1000 for key in TIMES]


def culprits(summary):
    return [(entry["rank"], entry["cause"]) for entry in summary["stragglers"]]


class SummaryTest(MergeTest):
    def summary(self, *args):
        return json.loads(self.run_command("prof-merge", *args, "--summary", "--json").out)

    def text(self, *args, **options):
        return self.run_command("prof-merge", *args, "--summary", **options).out


class Devices(SummaryTest):
    def test_overlapping_work_in_any_order_is_split_as_a_count_of_microseconds_splits_it(self):
        draw = random.Random(1)
        kinds = [("gemm", "kernel"), (ALL_REDUCE, "kernel"), ("copy", "gpu_memcpy"),
                 ("mark", "gpu_user_annotation")]
        events, busy = [], [[set() for _ in kinds] for _ in range(2)]
        for _ in range(400):
            gpu, kind = draw.randrange(2), draw.randrange(4)
            start, length = draw.randint(1, 4000), draw.randint(1, 90)
            events.append(kernel(kinds[kind][0], start, length, kinds[kind][1], gpu,
                                 tid=draw.randrange(3)))
            busy[gpu][kind].update(range(start, start + length))
        events += [metadata("process_labels", gpu, labels=f"GPU {gpu}") for gpu in range(2)]
        devices = self.summary(self.trace("a.json", events))["ranks"][0]["devices"]
        self.assertEqual([device["name"] for device in devices], ["GPU 0", "GPU 1"])
        for device, (compute, talk, copy, _) in zip(devices, busy):
            work = compute | talk | copy
            length = max(work) + 1 - min(work)
            self.assertEqual(times_of(device),
                             [length, len(compute), len(talk), len(talk - compute),
                              len(copy - talk - compute), length - len(work)])

    def test_ascend_s_overlap_analysis_gives_the_time_and_its_tasks_the_kernels(self):
        events = [metadata("process_name", pid, name=name) for pid, name in
                  enumerate(("Ascend Hardware", "Overlap Analysis", "HCCL", "Python"))]
        events += [metadata("process_labels", pid, labels="NPU") for pid in range(3)]
        events += [span("Add", 10, 5, pid=0, args={"Task Type": "AI_CORE"}),
                   span("Notify Wait", 20, 70, pid=0, args={"Task Type": "Notify Wait"}),
                   span("Computing", 10, 6, pid=1), span("Communication", 20, 80, pid=1),
                   span("hcom_allReduce__1_0_1", 20, 99, pid=2), span("Computing", 1, 500, pid=3)]
        summary = self.summary(self.trace("a.json", events))
        self.assertEqual([times_of(device) for device in summary["ranks"][0]["devices"]],
                         [[90, 6, 80, 80, 0, 4]])
        self.assertEqual([list(entry.values())[:3] for entry in summary["kernels"]],
                         [["Add", 1, 5000]])

    def test_the_pause_between_a_rank_s_files_is_not_idle_time(self):
        for cycle in 1, 2:
            self.trace(f"run/{cycle}.json", [kernel("k", cycle * 10**7, 30)], rank=0)
        [rank] = self.summary("run")["ranks"]
        self.assertEqual(times_of(rank["devices"][0]), [60, 60, 0, 0, 0, 0])

    def test_kernels_and_categories_are_summed_and_follow_a_cut(self):
        events = [kernel("small", 1, 2), kernel("large \u00e9", 10, 9), kernel("small", 30, 3),
                  span("op", 1, 1, cat="cpu_op")]
        summary = self.summary(self.trace("a.json", events))
        self.assertEqual([list(entry.values())[:3] for entry in summary["kernels"]],
                         [["large \u00e9", 1, 9000], ["small", 2, 5000]])
        sizes = [len(json.dumps(event)) for event in events]
        self.assertEqual([list(entry.values()) for entry in summary["categories"]],
                         [["kernel", 3, sum(sizes[:3])], ["cpu_op", 1, sizes[3]]])
        cut = self.summary("a.json", "--from", "25us")
        self.assertEqual([list(entry.values())[:3] for entry in cut["kernels"]],
                         [["small", 1, 3000]])
        self.assertEqual(self.files(), ["a.json"])

    def test_a_kernel_that_is_written_as_a_begin_and_an_end_counts(self):
        self.trace("a.json", [
            {"ph": phase, "cat": "kernel", "name": "k", "pid": 0, "ts": ts}
            for ts, phase in enumerate("BE")])
        self.assertEqual(self.summary("a.json")["budget"]["compute_ns"], 1000)


class Verdicts(SummaryTest):
    def test_a_healthy_job_is_called_healthy(self):
        record("job", ranks=4)
        self.assertEqual(self.summary("job")["verdict"], "healthy")
        self.assertIn("The job is healthy", self.text("job"))

    def test_ranks_that_were_not_compared_are_not_called_healthy_unless_there_is_one(self):
        self.trace("alone.json", [kernel("k", 1, 2)])
        self.assertEqual(self.summary("alone.json")["verdict"], "healthy")
        for rank in 0, 1:
            self.trace(f"quiet/{rank}.json", [kernel("k", 1, 2)], rank=rank)
        summary = self.summary("quiet")
        self.assertEqual(summary["verdict"], "undecided")
        self.assertIn("no collectives", summary["conclusion"])

    def test_a_job_with_absent_ranks_is_not_called_healthy(self):
        Job(1, rows=1, columns=4).write()
        os.remove("job/cycle0/worker2.json")
        summary = self.summary("job")
        self.assertEqual((summary["verdict"], summary["missing_ranks"]), ("undecided", [2]))
        self.assertEqual([doubt["kind"] for doubt in summary["doubts"]], ["ranks_absent"])

    def test_each_straggler_has_its_cause_its_slice_and_its_worst_step(self):
        Job(2, rows=2, columns=4, slow={1: 1.3}, stalls={(6, 4): 300 * MS}).write()
        summary = self.summary("job")
        self.assertEqual(culprits(summary), [(6, "host"), (1, "compute")])
        stall, slow = summary["stragglers"]
        self.assertEqual((stall["slice"], stall["worst_step"]), ("load batch", 4))
        self.assertAlmostEqual(stall["caused_ns"], 300 * MS, delta=3 * MS)
        self.assertRegex(slow["slice"], "^layer")
        step = summary["steps"][3]
        self.assertEqual(max(summary["steps"], key=lambda entry: entry["duration_ns"]), step)
        self.assertEqual([part["rank"] for part in step["ranks"] if part["waited_ns"] < 200 * MS],
                         [6])
        for place, rank in enumerate(summary["ranks"]):
            parts = [entry["ranks"][place] for entry in summary["steps"]]
            self.assertEqual(sum(part["compute_ns"] for part in parts),
                             rank["devices"][0]["compute_ns"])
            self.assertEqual(sum(part["waited_ns"] for part in parts), rank["waited_ns"])

    def test_a_host_only_job_is_blamed_on_the_innermost_slice_of_the_delay(self):
        for rank in range(3):
            own = 900 if rank == 1 else 100
            self.trace(f"run/{rank}.json", [event for ts in range(0, 40000, 1000) for event in (
                span("outer", ts, own + 20), span("solve", ts + 5, own),
                span("meet", ts + own + 20, 950 - own))], rank=rank)
        [straggler] = self.summary("run", "--collective", "meet")["stragglers"]
        self.assertEqual([straggler[key] for key in ("rank", "cause", "slice", "command")],
                         [1, "host", "solve", None])

    def test_a_host_that_shares_its_device_s_waits_is_not_blamed_for_them(self):
        for rank, (own, wait) in enumerate(((100, 60), (100, 60), (900, 25000))):
            events = [kernel(ALL_REDUCE, 30000 - wait, wait),
                      span("cudaStreamSynchronize", 30000 - wait, wait)]
            for ts in range(30000, 38000, 1000):
                events += [kernel("k", ts + own - 50, 50), kernel(ALL_REDUCE, ts + own, 1000 - own)]
            self.trace(f"run/{rank}.json", events, rank=rank)
        [straggler] = self.summary("run")["stragglers"]
        self.assertEqual([straggler[key] for key in ("rank", "cause", "slice")], [2, "host", None])

    def test_the_summary_is_of_the_steps_that_a_cut_keeps(self):
        Job(3, stalls={(1, 3): 200 * MS}).write()
        self.assertEqual(culprits(self.summary("job", "--step", "3")), [(1, "host")])
        summary = self.summary("job", "--step", "2,5")
        self.assertEqual([step["step"] for step in summary["steps"]], [2, 5])
        self.assertEqual(culprits(summary), [])

    def test_ranks_that_are_left_out_still_serve_as_peers(self):
        Job(4, slow={3: 1.4}).write()
        summary = self.summary("job", "--ranks", "3")
        self.assertEqual([rank["rank"] for rank in summary["ranks"]], [3])
        self.assertEqual(culprits(summary), [(3, "compute")])
        self.assertEqual(self.summary("job", "--ranks", "0")["verdict"], "held_up")

    def test_merges_of_each_node_give_the_summary_of_the_raw_traces(self):
        Job(5, rows=2, columns=4, cycles=2, slow={2: 1.3}, stalls={(5, 103): 200 * MS}).write()
        for node, ranks in enumerate(("[0-3]", "[4-7]")):
            self.merge(*sorted(Path("job").glob(f"*/worker{ranks}.json")), to=f"node{node}.json")
        raw, merged = self.summary("job", "-j1"), self.summary("node0.json", "node1.json")
        for summary in raw, merged:
            for entry in summary["categories"] + summary["stragglers"] + summary["findings"]:
                entry.update(bytes=0, command="")
        self.assertEqual(len(raw["stragglers"]), 2)
        self.assertEqual(raw, merged)
