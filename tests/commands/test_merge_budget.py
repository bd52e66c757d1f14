"""Where a step's time goes, and the findings that all ranks share. Times are in microseconds."""
import json
import random

from traces import MergeTest, event, metadata, span

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
PARTS = ("compute_ns", "transfer_ns", "wait_ns", "copy_ns", "idle_ns")


class Gpu:
    """One process with one GPU."""

    def __init__(self):
        self.events = [metadata("process_labels", 0, labels="GPU 0")]

    def host(self, name, start, length, cat="user_annotation", tid=1, **args):
        self.events.append(span(name, start, length, cat=cat, pid=9, tid=tid, args=args))
        return self

    def step(self, number, start, length):
        return self.host(f"ProfilerStep#{number}", start, length)

    def work(self, launched, start, length, name="gemm", cat="kernel",
             call=("cudaLaunchKernel", 10), tid=1, stream=7, **args):
        link = len(self.events)
        if launched is not None:
            self.host(call[0], launched, call[1], "cuda_runtime", tid, correlation=link)
        if start is not None:
            self.events.append(span(name, start, length, cat=cat, pid=0, tid=stream,
                                    args={"correlation": link, **args}))
        return self


def micros(figures, keys=PARTS):
    return [figures[key] / 1000 for key in keys]


def gains(summary):
    return {found["kind"]: found["gain_ns"] / 1000 for found in summary["findings"]}


def doubts(summary):
    return [doubt["kind"] for doubt in summary["doubts"]]


class BudgetTest(MergeTest):
    def save(self, *ranks):
        for rank, gpu in enumerate(ranks):
            self.trace(f"run/{rank}.json", gpu.events, rank=rank)

    def summary(self, *ranks, options=()):
        self.save(*ranks)
        return json.loads(
            self.run_command("prof-merge", "run", "--summary", "--json", *options).out)

    def table(self, name, *options):
        return json.loads(
            self.run_command("prof-merge", "run", "--table", name, "--json", *options).out)

    def idle(self, *ranks):
        self.save(*ranks)
        return {
            row["reason"]: row["total_ns"] / 1000
            for row in self.table("idle") if row["total_ns"]
        }


class Steps(BudgetTest):
    def test_where_the_host_runs_ahead_the_device_sets_the_pace_under_any_cut(self):
        gpu = Gpu()
        for step in range(3):
            gpu.step(step, 100 + 100 * step, 100).work(100 + 100 * step, 120 + 900 * step, 900)
        self.save(gpu)
        rows = self.table("steps")
        self.assertEqual([micros(row, ("duration_ns", "compute_ns")) for row in rows],
                         [[920, 900], [900, 900], [900, 900]])
        self.assertEqual(self.table("steps", "--step", "1"), rows[1:2])

    def test_work_whose_launch_came_before_the_recording_is_an_earlier_step_s(self):
        gpu = Gpu().step(1, 100, 50).work(None, 110, 500).work(120, 610, 200)
        summary = self.summary(gpu)
        self.assertEqual(micros(summary["budget"]), [200, 0, 0, 0, 0])
        self.assertEqual([row["step"] for row in self.table("work")], [None, 1])

    def test_a_first_step_starts_late_only_if_its_work_was_queued_from_the_start(self):
        for launched, length in (110, 1000), (7000, 9900):
            summary = self.summary(Gpu().step(1, 100, 8000).work(launched, 9000, 1000))
            self.assertEqual(summary["mean_step_ns"], length * 1000)

    def test_prefill_and_decode_each_have_their_tokens_a_second(self):
        gpu = Gpu()
        for start, name, length in ((1000, "execute_context_1(500)_generation_0(0)", 5000),
                                    (7000, "execute_context_0(0)_generation_8(8)", 1000),
                                    (9000, "execute_context_0(0)_generation_8(8)", 1000)):
            gpu.host(name, start, length).work(start, start, length)
        self.assertEqual([(kind["name"], kind["steps"], kind["tokens_per_second"])
                          for kind in self.summary(gpu)["step_kinds"]],
                         [("prefill", 1, 100000), ("decode", 2, 8000)])


def loading(numbers, gpu=None):
    """Steps of 10 ms, of which the loader takes 4."""
    gpu = gpu or Gpu()
    for number in numbers:
        at = 10000 * number
        gpu.step(number, at, 10000).host(LOADER, at, 4000).work(at + 4000, at + 4000, 6000)
    return gpu


class OddMarkers(BudgetTest):
    def assert_steps(self, summary, numbers, gain=4000):
        self.assertEqual([(step["step"], step["duration_ns"]) for step in summary["steps"]],
                         [(number, 10_000_000) for number in numbers])
        self.assertEqual((summary["mean_step_ns"], gains(summary)),
                         (10_000_000, {"data_loader": gain}))

    def test_the_marker_that_the_end_of_the_loop_closes_at_once_is_no_step(self):
        summary = self.summary(loading([1, 2]).step(3, 30000, 20))
        self.assert_steps(summary, [1, 2])
        self.assertIn("does not count as a step", summary["hints"][0])
        self.assertEqual(self.summary(options=["--step", "3"])["mean_step_ns"], 20_000)

    def test_a_long_last_step_without_work_counts_unless_its_kernels_were_lost(self):
        gpu = loading(range(1, 20)).step(20, 200000, 10000)
        self.assertEqual(len(self.summary(gpu)["steps"]), 20)
        self.assert_steps(self.summary(gpu.work(204000, None, 0)), range(1, 20))

    def test_a_marker_around_several_others_is_no_step(self):
        self.assert_steps(self.summary(loading([1, 2, 3]).step(0, 9999, 30002)), [1, 2, 3])

    def test_a_marker_inside_another_is_a_part_of_it(self):
        gpu = loading([1, 2]).host("ProfilerStep#71", 10100, 9000, tid=2)
        self.assert_steps(self.summary(gpu), [1, 2])

    def test_a_marker_without_an_end_lasts_until_the_next(self):
        gpu = loading([2, 3]).host(LOADER, 10000, 4000).work(14000, 14000, 6000)
        gpu.events.append(event("B", 10000, 9, 1, name="ProfilerStep#1"))
        self.assert_steps(self.summary(gpu), [1, 2, 3])

    def test_the_time_between_a_profiler_s_cycles_is_no_pause_of_the_job(self):
        self.assertNotIn("between two steps", self.summary(loading([1, 2, 11, 12]))["conclusion"])

    def test_steps_that_a_cut_shortens_are_called_parts(self):
        summary = self.summary(loading([1, 2, 3]), options=["--from", "5ms"])
        self.assertIn("a part of steps 1 to 3", summary["headline"])
        self.assert_steps(self.summary(options=["--from", "10ms"]), [2, 3])

    def test_a_kernel_without_an_end_does_not_fill_the_recording(self):
        for count, expected in (20, []), (3, ["work_missing"]):
            gpu = loading(range(1, count + 1)).work(15000, None, 0)
            gpu.events.append(event("B", 15000, 0, 8, name="lost", cat="kernel",
                                    args={"correlation": len(gpu.events) - 1}))
            summary = self.summary(gpu)
            self.assertEqual((micros(summary["budget"]), doubts(summary)),
                             ([6000, 0, 0, 0, 4000], expected))
            self.assertEqual({step["duration_ns"] for step in summary["steps"]}, {10_000_000})

    def test_where_work_is_missing_the_first_step_starts_with_its_marker(self):
        gpu = Gpu().step(1, 100, 8000).work(110, 7000, 1000).work(200, None, 0)
        self.assertEqual(self.summary(gpu)["mean_step_ns"], 8_000_000)


class Budget(BudgetTest):
    def test_any_overlap_of_work_is_split_as_a_count_of_microseconds_splits_it(self):
        for seed in range(4):
            draw, gpu = random.Random(seed), Gpu().step(1, 10, 1500).step(2, 1510, 1500)
            busy = {"kernel": set(), "gpu_memcpy": set(), "talk": set()}
            for _ in range(60):
                kind = draw.choice(list(busy))
                start, length = draw.randint(20, 2900), draw.randint(1, 90)
                gpu.work(start - 5, start, length, ALL_REDUCE if kind == "talk" else "k",
                         "kernel" if kind == "talk" else kind, stream=draw.randrange(3))
                busy[kind].update(range(start, start + length))
            self.save(gpu)
            compute, copy, talk = busy.values()
            rows = self.table("steps")
            self.assertEqual([sum(parts) for parts in zip(*map(micros, rows))],
                             [len(compute), len(talk - compute), 0, len(copy - talk - compute),
                              3000 - len(compute | talk | copy)])
            self.assertEqual(sum(self.idle().values()), sum(row["idle_ns"] for row in rows) / 1000)

    def test_a_collective_waits_beyond_the_shortest_time_of_any_member(self):
        def rank(arrives):
            gpu = Gpu()
            for step in range(6):
                at = 1000 + 1000 * step
                gpu.step(step, at, 1000).work(at, at, arrives)
                gpu.work(at + 20, at + arrives, 1000 - arrives, ALL_REDUCE, Seq=step, dtype="Float",
                         **{"Process Group Name": "0", "Group size": 2, "In msg nelems": 250000,
                            "Out msg nelems": 250000})
            return gpu
        summary = self.summary(rank(600), rank(900))
        self.assertEqual(micros(summary["budget"]), [750, 100, 150, 0, 0])
        self.assertEqual(gains(summary), {"compute": 300, "transfer": 100})
        [row] = self.table("collectives")
        self.assertEqual(
            [row[key] for key in ("calls", "bytes", "transfer_ns", "wait_ns", "bus_gb_s")],
            [6, 6000000, 600000, 1800000, 10])

    def test_each_instant_of_a_gap_goes_to_the_first_reason_that_the_host_is_in(self):
        gpu = Gpu().step(1, 100, 1000).work(100, 110, 90)
        gpu.host(LOADER, 200, 300).host("Python GC", 250, 50, "python_function")
        gpu.host("aten::stack", 400, 50, "cpu_op").host("aten::mm", 600, 220, "cpu_op")
        gpu.host("cudaMalloc", 610, 40, "cuda_runtime").host("cudaStreamSynchronize", 700, 30,
                                                             "cuda_runtime")
        gpu.host("_compile.compile_inner (dynamo_timed)", 520, 20)
        gpu.work(800, 825, 75).work(None, 1000, 100)
        self.assertEqual(self.idle(gpu), {
            "gc": 50, "data_loader": 250, "compile": 20, "sync": 30, "allocator": 40,
            "operators": 130, "python": 80, "in_launch": 20, "queued": 15, "no_launch": 100})

    def test_the_thread_that_launched_before_explains_a_hand_over(self):
        gpu = Gpu().work(100, 100, 100).host("aten::cat", 200, 300,
                                             "cpu_op").work(600, 600, 100, tid=2)
        self.assertEqual(self.idle(gpu), {"operators": 300, "python": 100})

    def test_idle_time_is_summed_over_a_rank_s_files(self):
        for cycle in 1, 2:
            at = cycle * 10**6
            gpu = Gpu().step(cycle, at, 300).work(at, at, 100).work(at + 200, at + 200, 100)
            self.trace(f"run/{cycle}.json", gpu.events, rank=0)
        self.assertEqual(self.idle(), {"python": 200})
        self.assertEqual(self.summary()["ranks"][0]["devices"][0]["idle_ns"], 200000)

    def test_a_rank_without_a_device_computes_in_operators_but_not_in_its_loader(self):
        cpu = Gpu().step(1, 1000, 10000).host(LOADER, 1000,
                                              3000).host("aten::stack", 2000, 500, "cpu_op")
        cpu.host("aten::linear", 4000, 3000, "cpu_op").host("aten::mm", 4500, 2000, "cpu_op")
        cpu.host("gloo:all_reduce", 6000, 3000, tid=2)
        summary = self.summary(cpu)
        self.assertEqual(micros(summary["budget"]), [3000, 2000, 0, 0, 5000])
        self.assertEqual(gains(summary), {"data_loader": 3000, "transfer": 2000, "host": 2000})
        self.assertEqual([(row["name"], row["total_ns"]) for row in self.table("operators")],
                         [("aten::mm", 2000000), ("aten::linear", 1000000)])

    def test_a_rank_without_a_device_computes_while_a_send_is_open(self):
        cpu = Gpu().step(1, 100, 900).host("gloo:send", 100, 900)
        cpu.host("aten::mm", 200, 700, "cpu_op")
        self.assertEqual(micros(self.summary(cpu)["budget"]), [700, 200, 0, 0, 0])


class Findings(BudgetTest):
    def stalled(self, *slices, after=5000):
        """Steps of 10 ms of compute, each after the host was in those slices."""
        gpu = Gpu()
        for step in range(3):
            at = 1000 + step * (10000 + after)
            gpu.step(step, at, 10000 + after).work(at + after, at + after, 10000)
            for name, cat in slices:
                gpu.host(name, at, after, cat)
        return gpu

    def test_a_stall_is_named_after_what_the_host_is_in(self):
        for kind, name, cat, advice in (
                ("data_loader", LOADER, "user_annotation", "Give the DataLoader workers"),
                ("data_loader", LOADER.replace("Single", "Multi").replace("ssD", "ssingD"),
                 "user_annotation", "Raise num_workers"),
                ("gc", "<built-in function collect>", "python_function", "gc.freeze"),
                ("allocator", "hipMalloc", "cuda_runtime", "empty_cache"),
                ("compile", "backend_compile (dynamo_timed)", "user_annotation", "recompiles"),
                ("host", "train.py(7): log", "python_function", "another thread")):
            summary = self.summary(self.stalled((name, cat)))
            [found] = summary["findings"]
            self.assertEqual([found[key] for key in ("kind", "who", "gain_ns", "slices")],
                             [kind, "all", 5000000, [name]])
            self.assertIn(advice, found["advice"])
            self.assertEqual(summary["verdict"], "slow")

    def test_the_framework_s_frames_explain_nothing(self):
        [found] = self.summary(
            self.stalled(
                ("torch/nn/modules/module.py(1): _call_impl", "python_function")))["findings"]
        self.assertEqual(found["slices"], [])
        self.assertIn("lies between", found["text"])

    def test_a_job_that_computes_is_healthy_and_small_gains_are_left_out(self):
        summary = self.summary(self.stalled((LOADER, "user_annotation"), after=150))
        self.assertEqual((summary["verdict"], summary["findings"]), ("healthy", []))

    def test_ranks_share_only_what_the_least_affected_one_loses(self):
        ranks = [self.stalled((LOADER, "user_annotation"), after=after) for after in (2000, 9000)]
        self.assertEqual([found["gain_ns"] for found in self.summary(*ranks)["findings"]
                          if found["who"] == "all"], [2000000])

    def test_a_sync_is_charged_with_the_gap_that_it_opens_up_to_its_own_length(self):
        for pause, expected in (500, {"sync": 505}), (9000, {"sync": 2990, "host": 6015}):
            gpu = Gpu().step(1, 100, 6005 + pause).work(100, 100,
                                                        3000).host("aten::item", 110, 2995,
                                                                   "cpu_op")
            gpu.host("aten::_local_scalar_dense", 115, 2990, "cpu_op")
            gpu.host("cudaStreamSynchronize", 120, 2985,
                     "cuda_runtime").work(3105 + pause, 3105 + pause, 3000)
            summary = self.summary(gpu)
            self.assertEqual(gains(summary), expected)
            self.assertIn(["aten::item"], [found["slices"] for found in summary["findings"]])

    def test_many_short_gaps_are_the_cost_of_launching(self):
        gpu = Gpu().step(1, 100, 4000)
        for at in range(100, 4100, 40):
            gpu.work(at, at + 10, 10)
        [found] = self.summary(gpu)["findings"]
        self.assertEqual((found["kind"], found["gain_ns"]), ("launch", 3000000))
        self.assertIn("100 kernels of 10.0 us", found["text"])

    def test_without_a_device_short_gaps_are_the_host_s(self):
        cpu = Gpu().step(1, 100, 4000)
        for at in range(100, 4100, 40):
            cpu.host("aten::add", at, 10, "cpu_op")
        [found] = self.summary(cpu)["findings"]
        self.assertEqual((found["kind"], found["gain_ns"]), ("host", 3000000))
        self.assertIn("many short gaps", found["text"])

    def test_pageable_copies_have_their_speed(self):
        gpu = Gpu().step(1, 100, 2000).work(100, 100, 1000, "Memcpy HtoD (Pageable -> Device)",
                                            "gpu_memcpy", ("cudaMemcpyAsync", 1000),
                                            bytes=5000000).work(1100, 1100, 1000)
        [found] = self.summary(gpu)["findings"]
        self.assertIn("5.00 MB a step at 5.00 GB/s", found["text"])

    def test_the_host_s_own_collective_is_a_transfer_as_far_as_all_ranks_are_in_it(self):
        for name, tid in ("MPI_Allreduce", 1), ("gloo:all_reduce", 2):
            ranks = Gpu(), Gpu()
            for gpu, late in zip(ranks, (0, 2000)):
                for at in range(10000, 70000, 10000):
                    gpu.step(at // 10000, at, 10000).work(at, at, 4000 + late)
                    gpu.host(name, at + 4000 + late, 6000 - late, tid=tid)
            shared = [found for found in self.summary(*ranks)["findings"] if found["who"] == "all"]
            self.assertEqual(gains({"findings": shared}), {"transfer": 4000})

    def test_a_straggler_that_is_kept_alone_shares_only_what_its_peers_lose(self):
        ranks = Gpu(), Gpu(), Gpu()
        for gpu, load in zip(ranks, (1000, 4000, 1000)):
            for at in range(10000, 70000, 10000):
                gpu.step(at // 10000, at, 10000).host(LOADER, at, load)
                gpu.work(at + load, at + load, 3000)
                gpu.work(at + load + 20, at + load + 3000, 7000 - load, ALL_REDUCE)
        self.assertEqual([(found["who"], round(found["gain_ns"] / 1e6))
                          for found in self.summary(*ranks, options=["--ranks", "1"])["findings"]
                          if found["kind"] == "data_loader"], [("some", 3), ("all", 1)])

    def test_the_command_cuts_a_step_that_holds_the_slice_that_is_named(self):
        gpu = Gpu()
        for number, (name, length) in enumerate((("log", 3000), ("log", 3100), ("save", 5000)), 1):
            at = 10000 * number
            gpu.step(number, at, 10000).host(name, at, length)
            gpu.work(at + length, at + length, 10000 - length)
        found = self.summary(gpu)["findings"][0]
        self.assertEqual((found["slices"][0], found["worst_step"]), ("log", 2))

    def test_a_trace_that_shows_no_work_is_not_said_to_compute(self):
        self.trace("run/app.json", [span("main", 100, 1000)])
        self.assertNotIn("compute 100%", self.run_command("prof-merge", "run", "--summary").out)

    def test_the_gap_that_all_ranks_share_is_not_shown_by_a_straggler_s(self):
        ranks = (Gpu().step(1, 100, 9000).work(100, 100, 1000).work(at, at, 9100 - at)
                 for at in (3100, 7100))
        self.assertIn("The longest gap, of 2.00 ms", self.summary(*ranks)["findings"][0]["text"])

    def test_many_tiny_collectives_are_to_be_joined(self):
        gpu = Gpu().step(1, 100, 4040)
        for at in range(100, 4140, 10):
            gpu.work(at, at, 10, ALL_REDUCE, dtype="Half", **{"In msg nelems": 64})
        [found] = self.summary(gpu)["findings"]
        self.assertIn("404 a step of 128 B each", found["text"])
        self.assertIn("fewer and larger", found["advice"])


class Doubts(BudgetTest):
    def assert_promises_nothing(self, summary, kind="work_missing"):
        self.assertEqual((summary["verdict"], doubts(summary), summary["findings"]),
                         ("undecided", [kind], []))

    def replays(self, recorded):
        gpu = Gpu()
        for step in range(10):
            at = 1000 + step * 10000
            gpu.step(step, at, 10000).work(at + 5000, at + 5000 if step < recorded else None, 5000,
                                           call=("cudaGraphLaunch", 10))
        return gpu

    def test_launches_without_work_are_no_idle_time_to_gain(self):
        self.assertEqual(gains(self.summary(self.replays(10))), {"host": 5000})
        self.assert_promises_nothing(self.summary(self.replays(1)))

    def test_a_long_stall_with_work_queued_is_work_that_was_not_recorded(self):
        gpu = Gpu().step(1, 100, 5000).work(100, 100, 1000).work(3000, 90000, 1000)
        self.assert_promises_nothing(self.summary(gpu))

    def test_a_damaged_trace_promises_nothing(self):
        self.write("run/cut.json", json.dumps({"traceEvents": self.replays(10).events})[:-200])
        self.assert_promises_nothing(self.summary(options=["--salvage"]))

    def test_a_merge_that_was_thinned_promises_nothing_but_this_run_s_cut_changes_no_budget(self):
        whole = self.summary(self.replays(10))
        self.assertEqual(self.summary(options=["--only", "host"])["budget"], whole["budget"])
        self.run_command("prof-merge", "run", "--only", "host", "-o", "host.json")
        self.assert_promises_nothing(
            json.loads(self.run_command("prof-merge", "host.json", "--summary", "--json").out),
            "cut")

    def test_idle_time_without_a_reason_is_not_healthy(self):
        summary = self.summary(Gpu().work(None, 100, 100).work(None, 300, 100))
        self.assertEqual((summary["verdict"], summary["findings"]), ("undecided", []))

    def test_without_steps_a_host_that_runs_far_longer_than_its_device_is_not_healthy(self):
        gpu = Gpu().work(9000, 9000, 1000)
        self.assertEqual(self.summary(gpu)["verdict"], "healthy")
        summary = self.summary(gpu.host("prepare", 1000, 8000))
        self.assertEqual(summary["verdict"], "undecided")
        self.assertIn("Another 8.00 ms pass before the GPU's first work", summary["conclusion"])

    def test_work_that_starts_long_before_its_launch_gives_the_clock_away(self):
        gpu = Gpu().step(1, 100, 10000).host(LOADER, 100, 4000).work(4100, 1100, 6000)
        self.assertIn("clock is 3.00 ms or more behind", self.summary(gpu)["conclusion"])

    def test_time_between_steps_is_told_of(self):
        gpu = Gpu()
        for step in 1, 2:
            gpu.step(step, 2000 * step, 1000).work(2000 * step, 2000 * step, 1000)
        summary = self.summary(gpu)
        self.assertEqual(summary["verdict"], "undecided")
        self.assertIn("Another 1.00 ms pass between two steps", summary["conclusion"])

    def test_ranks_that_each_lose_time_to_another_cause_are_not_healthy(self):
        for name, cause in ("a", LOADER), ("b", "Python GC"):
            gpu = Gpu().step(1, 100, 9000).host(cause, 100, 4000).work(4100, 4100, 5000)
            self.trace(f"run/{name}.json", gpu.events)
        self.assertIn("Nothing computes for 44%", self.summary()["conclusion"])


class Tables(BudgetTest):
    def test_work_has_its_operator_its_shapes_and_the_user_s_frame(self):
        gpu = Gpu().step(3, 100, 900).host("model.py(12): forward", 110, 500, "python_function")
        gpu.host("torch/nn/functional.py(9): linear", 120, 400, "python_function")
        gpu.host("aten::linear", 130, 300, "cpu_op").host("aten::mm", 140, 200, "cpu_op",
                                                          **{"Input Dims": [[2, 3]]})
        self.save(
            gpu.work(150, 200, 50).work(160, 250, 25).work(700, 710, 5, "copy", "gpu_memcpy",
                                                           ("cudaMemcpyAsync", 5), bytes=8))
        rows = self.table("work")
        self.assertEqual(
            rows[0], {
                "rank": 0,
                "device": "GPU 0",
                "stream": "7",
                "step": 3,
                "start_ns": 100000,
                "duration_ns": 50000,
                "name": "gemm",
                "operator": "aten::mm",
                "shapes": "[[2, 3]]",
                "frame": "model.py(12): forward",
                "bytes": None
            })
        self.assertEqual([rows[2][key] for key in ("operator", "frame", "bytes")],
                         ["cudaMemcpyAsync", None, 8])
        self.assertEqual([(row["name"], row["calls"], row["total_ns"])
                          for row in self.table("operators")], [("aten::mm", 1, 75000),
                                                                ("cudaMemcpyAsync", 1, 5000)])

    def test_without_an_operator_work_goes_by_the_outer_of_two_calls(self):
        self.save(Gpu().host("aclnnAdd", 100, 50, "cuda_runtime").work(110, 200, 10,
                                                                       call=("launch", 10)))
        self.assertEqual((self.table("operators")[0]["name"], self.table("work")[0]["operator"]),
                         ("aclnnAdd", "aclnnAdd"))

    def test_xla_s_kernels_go_by_the_operation_that_they_state(self):
        gpu = Gpu().work(100, 200, 30, kernel_details="", hlo_op="fusion.1")
        gpu.work(110, 300, 20, kernel_details="", hlo_op="fusion.2")
        gpu.events[-1]["args"]["name"] = "jit(f)/dot_general"
        self.save(gpu.work(120, 400, 10, kernel_details=""))
        self.assertEqual([(row["name"], row["is_launch"]) for row in self.table("operators")],
                         [("fusion.1", 0), ("jit(f)/dot_general", 0), ("cudaLaunchKernel", 1)])

    def test_ascend_s_tasks_of_no_stated_type_compute_unless_their_name_says_otherwise(self):
        self.trace("run/npu.json", [
            span(name, start, 100, args={"Task Type": "Other"})
            for name, start in (("Conv2D1", 100), ("EVENT_WAIT", 200), ("aclnnMm_Cast", 300))
        ])
        self.assertEqual(micros(self.summary()["budget"]), [200, 0, 0, 0, 100])

    def test_memory_events_without_totals_get_a_hint(self):
        gpu = Gpu().step(1, 100, 100).host("aten::empty", 110, 10, "cpu_op")
        gpu.events.append(event("i", 115, 9, 1, name="[memory]", args={"Bytes": 512}))
        self.assertIn("no totals", self.summary(gpu)["hints"][0])

    def test_memory_has_each_device_s_peaks(self):
        gpu = Gpu().work(100, 100, 100)
        samples = (1, 50, 64), (1, 90, 128), (1, 10, 256), (0, 7, 0)
        for at, (kind, allocated, reserved) in enumerate(samples):
            args = {"Device Type": kind, "Device Id": kind - 1, "Total Allocated": allocated,
                    "Total Reserved": reserved}
            gpu.events.append(event("i", 100 + at, name="[memory]", cat="cpu_instant_event",
                                    args=args))
        self.save(gpu)
        self.assertEqual([(row["device"], row["peak_allocated_bytes"], row["peak_reserved_bytes"])
                          for row in self.table("memory")], [("GPU 0", 90, 256), ("CPU", 7, 0)])


class Names(BudgetTest):
    def part_of(self, name, cat="kernel", **args):
        gpu = Gpu().step(1, 100, 100).work(100, 100, 0).work(100, 100, 100, name, cat, **args)
        budget = self.summary(gpu)["budget"]
        return [key for key in PARTS if budget[key]]

    def test_today_s_communication_kernels_are_known(self):
        for name in (
                "void flashinfer::allreduce_fusion_kernel_oneshot_lamport<half>(P)",
                "void (anonymous namespace)::two_shot_all_reduce_kernel_inplace<float>(int)",
                "std::enable_if<(1>0), void>::type quickreduce::allreduce_prototype_twoshot<A>(B)",
                "void deep_ep::internode::combine<false>(int4*)", "dpsk::ep::cached_notify<true>()",
                "_ZN5aiter26cross_device_reduce_1stageIfEEv", "ncclSymDevKernel_AllGather_LL",
                "oneccl_reduce_base<float>", "allreduce8", "myAllToAllKernel"):
            self.assertEqual(self.part_of(name), ["transfer_ns"], name)

    def test_a_word_in_another_word_or_in_a_parameter_makes_no_collective(self):
        for name in ("small_reduce_kernel", "void gemm<AllReduceEpilogue>(AllGatherParams)",
                     "moe_combine", "triton_poi_fused_all_gather_into_tensor_0", "reduce_kernel",
                     "AllReduce-op1/Cast-op2"):
            self.assertEqual(self.part_of(name), ["compute_ns"], name)

    def test_xla_states_what_an_operation_is_and_mtia_has_a_category_of_its_own(self):
        for category, parts in ("all-reduce",
                                ["transfer_ns"]), ("copy-done", ["copy_ns"]), ("while", ["idle_ns"
                                                                                         ]):
            self.assertEqual(self.part_of("op.1", hlo_category=category), parts)
        self.assertEqual(self.part_of("job", "mtia_ccp_events"), ["compute_ns"])

    def test_nsys_s_ranges_are_one_operator_whatever_their_numbers(self):
        gpu = Gpu()
        for at in 100, 200:
            gpu.host(f"aten::mm, seq = {at}, op_id = {at}", at, 50).work(at + 5, at + 20, 30)
        self.save(gpu)
        self.assertEqual([(row["name"], row["calls"]) for row in self.table("operators")],
                         [("aten::mm", 2)])

    def test_a_kernel_at_ts_0_has_no_time_even_with_a_duration(self):
        summary = self.summary(Gpu().work(10**12, 10**12, 100).work(None, 0, 70))
        self.assertEqual((summary["mean_step_ns"], doubts(summary)), (100000, ["work_missing"]))
