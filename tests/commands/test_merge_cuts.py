"""Cutting a merge to size."""
import random

from traces import MergeTest, event, load, metadata, span


def flow(id, start, end, end_tid=20):
    return [event("s", start, id=id, name="flow", cat="flow"),
            event("f", end, tid=end_tid, id=id, name="flow", cat="flow", bp="e")]


class Windows(MergeTest):
    def cut(self, events, *options):
        self.trace("in.json", [event("i", 0, tid=99, name="origin"), *events])
        return self.merge("in.json", *(options or ("--from", "100us", "--to", "200us")))

    def test_what_overlaps_the_window_is_kept_whole(self):
        merged = self.cut([span("touches", 90, 10), span("enters", 95, 10), span("around", 50, 900),
                           event("i", 200, name="edge"), span("after", 200, 5),
                           metadata("thread_name", 1, 99, name="idle")])
        self.assertEqual(merged.names, ["enters", "around", "edge"])
        self.assertEqual([merged.absolute_ns(e) for e in merged.events], [95000, 50000, 200000])
        self.assertEqual(min(merged.column("ts")), 0)
        self.assertEqual(len(merged.metadata("thread_name")), 1)

    def test_pairs_stay_balanced_in_any_order(self):
        merged = self.cut([event("E", 900), event("B", 10), event("B", 20), event("E", 30),
                           event("b", 40, id=1), event("e", 150, id=1, tid=11),
                           event("b", 50, id=2), event("e", 60, id=2), event("E", 950)])
        self.assertEqual([(e["ph"], merged.absolute_ns(e) // 1000) for e in merged.events],
                         [("E", 900), ("B", 10), ("b", 40), ("e", 150)])

    def test_an_end_closes_the_begin_of_its_name_and_not_the_innermost(self):
        for begin, end in ("BE", "be"):
            merged = self.cut([event(begin, 10, name="early", id=1),
                               event(begin, 20, name="late", id=1),
                               event(end, 30, name="early", id=1),
                               event(end, 150, name="late", id=1)])
            self.assertEqual(merged.names, ["late", "late"])

    def test_a_local_async_id_pairs_only_within_its_process(self):
        local = {"id2": {"local": 1}}
        merged = self.cut([event("b", 10, pid=1, **local), event("b", 20, pid=2, **local),
                           event("e", 30, pid=1, **local), event("e", 150, pid=2, **local)])
        self.assertEqual([merged.absolute_ns(e) for e in merged.events], [20000, 150000])

    def test_a_flow_and_its_slices_at_one_time_may_come_in_any_order(self):
        slices = [span("launch", 110, 5), span("kernel", 110, 5, tid=20)]
        start, finish = flow(1, 110, 110)
        to_next = {key: value for key, value in finish.items() if key != "bp"}
        for end in (finish, to_next):
            for events in (slices + [start, end], slices + [end, start], [end, start] + slices):
                with self.subTest(events=events):
                    self.assertEqual(sorted(self.cut(events).column("ph")), ["X", "X", "f", "s"])

    def test_a_flow_stays_only_with_both_its_slices(self):
        merged = self.cut([span("launch 1", 110, 5), span("kernel 1", 120, 5, tid=20),
                           span("launch 2", 130, 5), span("kernel 2", 300, 5, tid=20),
                           *flow(1, 110, 120), *flow(2, 130, 300)])
        self.assertEqual(merged.names, ["launch 1", "kernel 1", "launch 2", "flow", "flow"])
        self.assertEqual(merged.column("ts")[3:], [0, 10])

    def test_a_flow_does_not_move_to_the_slice_around_its_own(self):
        events = [span("op", 100, 50), span("launch", 110, 5, cat="runtime,x"),
                  span("kernel", 120, 5, tid=20), *flow(1, 110, 120)]
        self.assertEqual(self.cut(events, "--drop-cat", "y,runtime").names,
                         ["origin", "op", "kernel"])

    def test_a_slice_loses_a_bind_id_whose_other_end_is_gone(self):
        merged = self.cut([span("a", 110, 1, bind_id=1, flow_out=True),
                           span("b", 120, 1, bind_id=1, flow_in=True),
                           span("c", 130, 1, bind_id=2, flow_out=True),
                           span("d", 300, 1, bind_id=2, flow_in=True)])
        self.assertEqual(["bind_id" in e for e in merged.events], [True, True, False])

    def test_a_step_brings_the_device_work_that_it_launched(self):
        merged = self.cut([span("ProfilerStep#1", 100, 100), span("ProfilerStep#2", 200, 100),
                           span("launch 1", 190, 5), span("kernel 1", 250, 5, tid=20),
                           span("launch 2", 210, 5), span("kernel 2", 260, 5, tid=20),
                           *flow(1, 190, 250), *flow(2, 210, 260)], "--step", 1)
        self.assertEqual(merged.names, ["ProfilerStep#1", "launch 1", "kernel 1", "flow", "flow"])
        self.assertIn("no step 3; the inputs have 1-2", self.refusal("in.json", "--step", 3))

    def test_a_step_is_the_host_s_and_not_its_copy_on_the_gpu(self):
        merged = self.cut([span("ProfilerStep#1", 90, 5, tid=20, cat="gpu_user_annotation"),
                           span("ProfilerStep#1", 100, 100), span("op", 150, 5)], "--step", 1)
        self.assertEqual(merged.names, ["ProfilerStep#1", "op"])

    def test_an_empty_cut_says_where_the_events_are(self):
        self.assertIn("runs from 0 to 60.0 us", self.cut([span("a", 50, 10)]).messages)

    def test_random_windows_keep_exactly_the_overlapping_pairs(self):
        rng = random.Random(1)
        times = sorted(rng.sample(range(1, 3000), 400))
        events, pairs, begins = [], [], []
        for left, ts in zip(range(len(times), 0, -1), times):
            if begins and (len(begins) == left or rng.random() < 0.5):
                pairs.append((begins.pop(), ts))
                events.append(event("E", ts))
            else:
                begins.append(ts)
                events.append(event("B", ts))
        rng.shuffle(events)
        for start in rng.sample(range(1, 2800), 4):
            merged = self.cut(events, "--from", f"{start}us", "--to", f"{start + 200}us")
            self.assertEqual({merged.absolute_ns(e) // 1000 for e in merged.events},
                             {ts for b, e in pairs
                              if b < start + 200 and e > start for ts in (b, e)})


class Filters(MergeTest):
    def test_ranks_are_chosen_and_keep_their_labels(self):
        for rank in (0, 1, 2, 10):
            self.trace(f"run/{rank}.json", [event(), event()], rank=rank)
        self.merge("run", to="all.json")
        for source in ("run", "all.json"):
            merged = self.merge(source, "--ranks", "1-2,8", "--report", "report.json")
            self.assertEqual((merged.labels, len(merged.events)), (["rank 01", "rank 02"], 4))
            report = load("report.json")
            self.assertEqual([report[f"events_{n}"]
                              for n in ("read", "written", "filtered", "lost")],
                             [8, 4, 4, 0])
        self.assertIn("no input has a rank in 5", self.refusal("run", "--ranks", "5"))
        self.assertIn("no input has a rank, in distributedInfo",
                      self.refusal(self.trace("x.json", [event()]), "--ranks", "0"))

    def test_a_window_counts_from_the_start_of_all_ranks_whichever_are_kept(self):
        self.trace("run/0.json", [span("early", 0, 1)], rank=0)
        self.trace("run/1.json", [span("a", 50, 1), span("b", 100, 1)], rank=1)
        window = ("--from", "40us", "--to", "60us")
        self.assertEqual(self.merge("run", "--ranks", 1, *window).names, ["a"])
        self.assertEqual(self.merge("run", "--ranks", 1, "--align", "start", *window).names, ["b"])

    def test_a_rank_or_category_that_matches_nothing_gets_a_warning(self):
        self.trace("in.json", [event(cat="cpu,kernel"), event(cat="gpu")], rank=0)
        merged = self.merge("in.json", "--ranks", "0-1,7", "--drop-cat", "kernal, cpu,kernel")
        self.assertEqual(merged.column("cat"), ["gpu"])
        self.assertEqual([line for line in merged.messages.splitlines() if "warning" in line],
                         ["prof-merge: warning: --ranks: no input has a rank in 7",
                          "prof-merge: warning: --drop-cat: no event has the category 'kernal'"])

    def test_args_are_stripped_wherever_they_stand_but_counters_keep_theirs(self):
        args = {"args": {"secret": [1, {"pid": 2}]}}
        merged = self.merge(self.trace("in.json", [{**args, **event()}, {**event(), **args},
                                                   {"ph": "X", **args, **event()},
                                                   event("C", args={"n": 1})]), "--strip-args")
        self.assertEqual(merged.events, [event()] * 3 + [event("C", args={"n": 1})])

    def test_metadata_is_stripped_but_still_sets_rank_and_time(self):
        self.trace("in.json", [event()], rank=3, baseTimeNanoseconds=7, host_name="secret",
                   file_info={"files": {"secret": []}})
        merged = self.merge("in.json", "--strip-metadata")
        self.assertEqual((merged.labels, merged.absolute_ns(merged.events[0])), (["rank 3"], 7))
        self.assertNotIn("secret", str(merged.document))
