"""Cutting a merge to its steps."""
import random

from traces import MergeTest, event, metadata, span

DEVICE = {"pid": 0, "tid": 7}


def steps(*names, start=0, pid=1):
    """Steps of 900 us that start 1,000 us apart, each with one operator."""
    return [e for n, name in enumerate(names)
            for e in (span(name, start + 1000 * n, 900, pid=pid),
                      span(f"op {start // 1000 + n + 1}", start + 1000 * n + 100, 10, pid=pid))]


def numbered(*numbers, **options):
    return steps(*(f"ProfilerStep#{n}" for n in numbers), **options)


def launch(id, ts, pid=1, key="correlation"):
    return span(f"launch {id}", ts, 5, pid=pid, cat="cuda_runtime", args={key: id})


def kernel(name, id, ts, dur=50, key="correlation", **track):
    return span(name, ts, dur, cat="kernel", args={key: id}, **{**DEVICE, **track})


def flow(id, start, end, host=1, **track):
    return [event("s", start, pid=host, id=id, name="flow"),
            event("f", end, id=id, name="flow", bp="e", **{**DEVICE, **track})]


class StepTest(MergeTest):
    def cut(self, events, *options):
        return self.merge(self.trace("in.json", events), *options)

    def kept(self, merged, prefix):
        return sorted(name for name in merged.names if name.startswith(prefix))


class Markers(StepTest):
    def test_each_profiler_s_markers_are_known(self):
        jax = [{**e, "args": {"step_num": str(e["ts"] // 1000)}} if e["name"] == "train" else e
               for e in steps("train", "train", "train")]
        for events, number in ((numbered(7, 8, 9), 8), (jax, 1),
                               (steps("Iteration 4", "Iteration 5", "Iteration Refresh 5"), 5),
                               (steps(*["execute_context_0(0)_generation_4(4)"] * 3), 2),
                               (steps("step[EXTEND bs=1]", "step[DECODE bs=9]", "step[IDLE]"), 2)):
            with self.subTest(events[0]["name"]):
                self.assertEqual(self.kept(self.cut(events, "--step", number), "op"), ["op 2"])

    def test_two_kinds_of_marker_and_nested_ones_make_one_step(self):
        inner = [span(name, 1000 * n + 5, 800) for n in range(3)
                 for name in ("step[DECODE]", "execute_inner")]
        merged = self.cut(steps(*["execute_model"] * 3) + inner, "--step", 3)
        self.assertEqual(self.kept(merged, "op"), ["op 3"])

    def test_the_user_s_names_replace_the_known_ones_and_may_be_pairs(self):
        events = numbered(1, 2, 3) + [
            span("prefill", 0, 1500, tid=11), event("B", 2000, name="decode", tid=11),
            event("B", 2010, tid=11), event("E", 2020, tid=11), event("E", 2900, tid=11)]
        names = ("--step-name", "pre*", "--step-name", "decode")
        self.assertEqual(self.kept(self.cut(events, *names, "--step", 1), "op"), ["op 1", "op 2"])
        self.assertEqual(self.kept(self.cut(events, *names, "--step", 2), "op"), ["op 3"])
        self.assertIn("'x*'", self.refusal("in.json", "--step-name", "x*", "--step", 1))

    def test_a_number_in_the_user_s_name_counts_only_if_it_rises(self):
        for names, number in ((("it 10", "it 11", "it 12"), 11), (("it 8", "it 4", "it 8"), 2)):
            merged = self.cut(steps(*names), "--step-name", "it *", "--step", number)
            self.assertEqual(self.kept(merged, "op"), ["op 2"])

    def test_a_rank_s_files_are_counted_through_also_in_an_earlier_merge(self):
        for rank in (0, 1):
            self.trace(f"run/{rank}-decode.json", steps("step[D]", "step[D]", start=5000 + rank),
                       rank=rank)
            self.trace(f"run/{rank}-extend.json", steps("step[E]", start=rank), rank=rank)
        self.merge("run", to="all.json")
        for source in ("run", "all.json"):
            merged = self.merge(source, "--step", 2)
            self.assertEqual(self.kept(merged, "op"), ["op 6", "op 6"])
            self.assertNotIn("no such step", merged.messages)

    def test_each_process_of_a_file_has_its_own_steps(self):
        events = steps("step[a]", "step[b]") + steps("step[c]", "step[d]", start=700, pid=2)
        self.assertEqual(self.kept(self.cut(events, "--step", 2), "step"), ["step[b]", "step[d]"])


class Choice(StepTest):
    def test_ranges_and_repeats_add_up_and_neighbours_have_no_hole(self):
        events = numbered(1, 2, 3, 4, 5) + [span(f"gap {n}", 1000 * n - 60, 9) for n in (1, 2, 3)]
        merged = self.cut(events, "--step", "2-3", "--step", 5)
        self.assertEqual(self.kept(merged, ("op", "gap")), ["gap 2", "op 2", "op 3", "op 5"])

    def test_the_slowest_step_is_the_slowest_of_any_rank(self):
        self.trace("run/0.json", numbered(1, 2, 3), rank=0)
        self.trace("run/1.json", numbered(1) + [span("ProfilerStep#2", 1000, 990)], rank=1)
        merged = self.merge("run", "--step", "slowest")
        self.assertEqual(self.kept(merged, "Prof"), ["ProfilerStep#2"] * 2)
        self.assertIn("the slowest step is 2, at 990.0 us", merged.messages)

    def test_a_step_is_as_slow_as_the_work_that_it_launched(self):
        events = numbered(1, 2) + [span("ProfilerStep#3", 2000, 950), launch(1, 1010),
                                   kernel("k", 1, 1020, 1500)]
        merged = self.cut(events, "--step", "slowest")
        self.assertEqual(self.kept(merged, ("Prof", "k")), ["ProfilerStep#2", "k"])
        self.assertIn("the slowest step is 2, at 1.5 ms", merged.messages)

    def test_a_wrong_step_is_refused_with_those_that_exist(self):
        self.trace("in.json", numbered(3, 4, 5, 9))
        self.assertIn("no step 6-8; the inputs have 3-5, 9",
                      self.refusal("in.json", "--step", 3, "--step", "6-8"))
        for wrong in ("5-3", "last", "3,", "-1"):
            self.assertIn("--step takes", self.refusal("in.json", "--step", wrong, status=2))
        self.assertIn("--step-name", self.refusal(self.trace("x.json", [event()]), "--step", 1))

    def test_an_input_without_the_step_is_cut_to_the_others_time(self):
        self.trace("log.json", [kernel("k1", 1, 100), kernel("k2", 2, 1100)])
        merged = self.cut(numbered(1, 2), "log.json", "--step", 2)
        self.assertEqual(self.kept(merged, "k"), ["k2"])
        self.assertIn("log.json: has no such step", merged.messages)

    def test_a_step_is_found_amid_long_stretches_that_are_cut_away(self):
        events = numbered(1, 2, 3) + [span(f"n {n}", n / 10, 0.05) for n in range(30000)]
        self.assertEqual(set(self.kept(self.cut(events, "--step", 2), "n ")),
                         {f"n {n}" for n in range(10000, 19000)})

    def test_a_step_opens_at_its_own_width(self):
        around = [span("PyTorch Profiler", 0, 3000, pid="Spans", cat="Trace"),
                  span("main", 0, 3000), event("B", 5, tid=12, name="never ends"),
                  span("wait", 1500, 9000, tid=11), span("wrapper", 990, 920)]
        merged = self.cut(numbered(1, 2, 3) + around, "--step", 2)
        self.assertEqual(merged.names, ["ProfilerStep#2", "op 2", "wrapper"])

    def test_what_a_step_began_on_another_thread_may_end_after_it(self):
        events = [span("ProfilerStep#1", 0, 1001), span("ProfilerStep#2", 1000, 1000),
                  span("gloo:all_reduce", 900, 500, tid=11)]
        self.assertEqual(self.cut(events, "--step", 1).names, ["ProfilerStep#1", "gloo:all_reduce"])


class DeviceWork(StepTest):
    def test_the_kernels_of_a_graph_follow_their_launch_without_flows(self):
        for key in ("correlation", "correlation_id"):
            events = numbered(1, 2) + [launch(5, 10, key=key), launch(6, 1010, key=key)] + [
                kernel(f"k{n}", 5 + n // 3, 1100 + 400 * n, key=key) for n in range(5)]
            self.assertEqual(self.kept(self.cut(events, "--step", 1), "k"), ["k0", "k1", "k2"])
            self.assertEqual(self.kept(self.cut(events, "--step", 2), "k"), ["k3", "k4"])

    def test_work_from_before_the_recording_is_not_the_step_s_but_skewed_work_is(self):
        events = numbered(1) + [kernel("k old", 1, 20), launch(2, 300), kernel("k early", 2, 295)]
        self.assertEqual(self.kept(self.cut(events, "--step", 1), "k"), ["k early"])

    def test_flows_tell_whose_correlation_a_device_runs(self):
        events = numbered(1, 2) + numbered(1, 2, pid=2) + [
            launch(4, 700), kernel("k a", 4, 1400), *flow(4, 700, 1400),
            launch(5, 800), kernel("k b", 5, 1500),
            launch(5, 1100, pid=2), kernel("k c", 5, 1200, pid=9),
            launch(6, 1300, pid=2), kernel("k d", 6, 1400, pid=9),
            *flow(6, 1300, 1400, host=2, pid=9)]
        self.assertEqual([self.kept(self.cut(events, "--step", n), "k") for n in (1, 2)],
                         [["k a", "k b"], ["k c", "k d"]])

    def test_a_correlation_is_its_own_rank_s_in_an_earlier_merge(self):
        self.trace("0.json", numbered(1, 2) + [launch(5, 800), kernel("k a", 5, 1500)], rank=0)
        self.trace("1.json", numbered(1, 2) + [launch(5, 1100), kernel("k b", 5, 1200)], rank=1)
        self.merge("0.json", "1.json", to="all.json")
        self.assertEqual(self.kept(self.merge("all.json", "--step", 1), "k"), ["k a"])

    def test_a_collective_s_parts_and_a_kernel_s_annotation_come_along(self):
        events = numbered(1, 2) + [metadata("process_name", 3, name="Communication")]
        for n, ts in ((1, 1200), (2, 2500)):
            events += [*flow(n, 1000 * n - 900, ts, pid=3, tid=0),
                       span(f"hcom_allReduce__{n}", ts, 500, pid=3, tid=0),
                       span(f"x part {n}", ts + 100, 50, pid=3, tid=1),
                       launch(n, 1000 * n - 800), kernel(f"x kernel {n}", n, 1000 * n + 100),
                       span(f"x note {n}", 1000 * n + 99, 52, cat="gpu_user_annotation", **DEVICE)]
        for n in (1, 2):
            self.assertEqual(self.kept(self.cut(events, "--step", n), ("hcom", "x")),
                             [f"hcom_allReduce__{n}",
                              *(f"x {what} {n}" for what in ("kernel", "note", "part"))])

    def test_of_two_flows_to_a_kernel_the_earlier_counts(self):
        events = numbered(1, 2) + [kernel("k", 0, 1500), *flow(1, 890, 1500),
                                   *flow(2, 1010, 1500)]
        self.assertEqual([self.kept(self.cut(events, "--step", n), "k") for n in (1, 2)],
                         [["k"], []])

    def test_a_reused_flow_id_keeps_both_flows(self):
        for first_end in (200, 1200):
            events = numbered(1, 2) + [
                span("k1", first_end, 5, **DEVICE), span("k2", 2500, 5, **DEVICE),
                *flow(7, 100, first_end), *flow(7, 1100, 2500)]
            self.assertEqual(self.cut(events, "--from", "0ns").names.count("flow"), 4)
            self.assertEqual(self.kept(self.cut(events, "--step", 1), "k"), ["k1"])
            self.assertIn("k2", self.cut(events, "--step", 2).names)

    def test_a_flow_that_points_back_in_time_counts_too(self):
        events = numbered(1, 2) + [span("launch", 1002, 5), kernel("k", 0, 990, 5),
                                   *flow(1, 1002, 990)]
        self.assertEqual(self.kept(self.cut(events, "--step", 2), ("k", "flow")),
                         ["flow", "flow", "k"])

    def test_random_jobs_keep_exactly_the_kernels_that_the_steps_launched(self):
        rng = random.Random(1)
        events, launched, free = numbered(*range(1, 11)), {}, {7: 0, 8: 0, 9: 0}
        for id, ts in enumerate(sorted(rng.sample(range(0, 10000, 10), 600))):
            events.append(launch(id, ts))
            for part in range(rng.choice((1, 1, 3))):
                tid = rng.choice(list(free))
                start, duration = max(free[tid], ts + 5), rng.randrange(1, 90)
                free[tid] = start + duration
                events.append(kernel(f"k{id}.{part}", id, start, duration, tid=tid))
                events += flow(id, ts, start, tid=tid) if not part and id % 2 else []
                launched[f"k{id}.{part}"] = ts
        rng.shuffle(events)
        for chosen in ((1,), (10,), (2, 4, 9)):
            merged = self.cut(events, "--step", ",".join(map(str, chosen)))
            self.assertEqual(self.kept(merged, "k"),
                             sorted(name for name, ts in launched.items()
                                    if ts // 1000 + 1 in chosen and ts % 1000 < 900))
