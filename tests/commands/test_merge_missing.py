"""What the inputs lack: ranks, events, kernels and times."""
from traces import MergeTest, event, metadata, span

LATE = 4 * 10 ** 9
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"


def warnings(merged):
    return [line.split("warning: ")[1] for line in merged.messages.splitlines()
            if "warning: " in line]


class Missing(MergeTest):
    def job(self, folder, ranks, size, events=(event(),)):
        for rank in ranks:
            self.trace(f"{folder}/{rank}.json", events,
                       distributedInfo={"rank": rank, "world_size": size})
        return folder

    def test_absent_ranks_get_one_line_at_either_level(self):
        self.assertEqual(warnings(self.merge(self.job("a", (0, 2), 4), to="a.json")),
                         ["ranks 1 and 3 of 4 are absent"])
        self.job("b", (1,), 4)
        self.assertEqual(warnings(self.merge("a.json", "b")), ["rank 3 of 4 is absent"])
        self.assertEqual(warnings(self.merge("a", "b", self.job("c", (3,), 4), "--ranks", "0")), [])

    def test_the_line_stays_short_for_a_large_job(self):
        self.assertEqual(warnings(self.merge(self.job("a", range(0, 60, 3), 10 ** 12))),
                         ["ranks 1-2, 4-5, 7-8, 10-11, 13-14, 16-17, 19-20, 22-23 and "
                          "999999999964 more of 1000000000000 are absent"])

    def test_inputs_without_events_share_a_line(self):
        self.assertEqual(warnings(self.merge(self.job("a", range(5), 5, []))),
                         ["rank 0, rank 1, rank 2 and 2 more have no events"])

    def test_launches_without_any_kernel(self):
        calls = [span(name, 1, 1, cat="cuda_runtime") for name in
                 ("cudaLaunchKernel", "hipGraphLaunch", "cudaLaunchHostFunc", "cudaMalloc")]
        self.job("a", (0,), 2, calls + [span("k", 1, 1, cat="kernel")])
        [warning] = warnings(self.merge(self.job("a", (1,), 2, calls)))
        self.assertIn("rank 1 has 2 launches and no kernel", warning)

    def test_jax_json_has_no_absolute_time(self):
        self.trace("a.json", [metadata("process_name", 701, name="/host:CPU"), event(pid=701)])
        [warning] = warnings(self.merge("a.json"))
        self.assertIn("a.json has no absolute time", warning)
        self.assertEqual(warnings(self.merge("a.json", "--align", "start")), [])

    def test_jax_json_is_cut_at_a_million_events(self):
        self.write("a.json", '[{"ph":"M","name":"process_name","args":{"name":"/host:CPU"}}'
                   + ',{"ph":"i","ts":1}' * 10 ** 6 + "]")
        self.assertIn("a.json has exactly 1,000,000 events",
                      self.run_command("prof-merge", "a.json", "-o", "/dev/null").err)

    def test_horovod_states_its_time_base_in_an_event(self):
        for name, start, ts in ("a", 10 ** 15, 500), ("b", 10 ** 15 + 400, 100):
            self.trace(f"run/{name}.json", [
                metadata("process_name", 0, start_time_since_epoch_in_micros=start),
                span(name, ts, 1)])
        merged = self.merge("run")
        self.assertEqual([merged.absolute_ns(e) for e in merged.events], [10 ** 18 + 500000] * 2)


class Timeless(MergeTest):
    def rank(self, rank, shift, lost=()):
        start = LATE + shift
        self.trace(f"run/{rank}.json", [
            *lost, span("first", start, 1), span("ProfilerStep#1", start + 100, 100),
            span("cudaLaunchKernel", start + 110, 5, cat="cuda_runtime", args={"correlation": 7}),
            event("s", start + 110, id=7, cat="ac2g"),
            *(span(ALL_REDUCE, start + at, 10, cat="kernel", pid=0, tid=7) for at in (120, 150))],
            rank=rank)

    def setUp(self):
        super().setUp()
        self.rank(0, 0)
        self.rank(1, 30, [span(ALL_REDUCE, 0, 0, cat="kernel", pid=0, tid=7,
                               args={"correlation": 7}),
                          event("f", 0, pid=0, tid=7, id=7, cat="ac2g", bp="e")])

    def on_own_track(self, merged):
        tracks = [(e["pid"], e["tid"]) for e in merged.metadata("thread_name")
                  if e["args"]["name"] == "no time recorded"]
        return [(e["ph"], e["ts"]) for e in merged.events if (e["pid"], e.get("tid")) in tracks]

    def test_they_go_to_their_inputs_start_on_a_track_of_their_own(self):
        merged = self.merge("run")
        self.assertEqual(self.on_own_track(merged), [("X", 30), ("f", 30)])
        self.assertEqual(max(merged.column("ts")), 180)
        self.assertIn("rank 1 has 1 event without a time", merged.messages)

    def test_they_move_no_alignment_at_either_level(self):
        self.merge("run", to="first.json")
        for source in "run", "first.json":
            for how in "start", "collectives", f"event={ALL_REDUCE}":
                merged = self.merge(source, "--align", how)
                self.assertEqual(merged.offsets, [0, -30000])
                self.assertEqual(self.on_own_track(merged), [("X", 0), ("f", 0)])

    def test_they_move_no_window_and_no_origin_of_a_cut(self):
        self.merge("run", to="first.json")
        for source in "run", "first.json":
            for cut in ("--step", "1"), ("--from", "100us"):
                merged = self.merge(source, *cut)
                self.assertEqual(merged.document["baseTimeNanoseconds"], 1000 * (LATE + 100))
        self.assertIn(("X", 30), self.on_own_track(self.merge("run", "--to", "50us")))

    def test_one_without_a_tid_gets_one(self):
        merged = self.merge(self.trace("a.json", [{"ph": "X", "ts": 0, "dur": 0},
                                                  {"ph": "X", "ts": LATE, "dur": 1}]))
        self.assertEqual(self.on_own_track(merged), [("X", 0)])

    def test_within_an_hour_of_the_rest_zero_is_a_time(self):
        self.trace("a.json", [span("sync", 0, 0), span("late", 3600 * 10 ** 6, 1)])
        self.trace("b.json", [span("sync", 5, 0)])
        merged = self.merge("a.json", "b.json", "--align", "event=sync")
        self.assertEqual(merged.column("ts"), [0, 3600 * 10 ** 6, 0])
        self.assertEqual(warnings(merged), [])
