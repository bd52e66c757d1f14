"""Identifiers, times, names and the record of a merged trace."""
import json
from decimal import Decimal

from commands import SOURCE
from traces import MergeTest, Merged, event, load, metadata, span


class Identifiers(MergeTest):
    def twice(self, events, **members):
        return self.merge(self.trace("a.json", events, **members),
                          self.trace("b.json", events, **members))

    def test_each_input_gets_its_own_integer_pids(self):
        events = [event(pid=pid) for pid in (6, "6", 0, -1, 4376751100, "Spans", "")]
        merged = self.twice([*events, {"ph": "i", "ts": 0}])
        self.assertEqual(merged.column("pid")[:8], [1, 1, 2, 3, 4, 5, 6, 7])
        self.assertEqual([entry["pids"] for entry in merged.inputs],
                         [[1, 2, 3, 4, 5, 6, 7], [8, 9, 11, 12, 13, 14, 15]])
        self.assertEqual(merged.processes[5], "a: Spans")

    def test_odd_tids_get_a_free_number_and_keep_their_text_as_a_name(self):
        tids = (1, "1", -5, "stream 7", 2**32, 2**32 - 1)
        merged = self.merge(self.trace("a.json", [event(tid=tid) for tid in tids]))
        self.assertEqual(merged.column("tid"), [1, 1, 2, 3, 4, 2**32 - 1])
        self.assertEqual({e["tid"]: e["args"]["name"] for e in merged.metadata("thread_name")},
                         {2: "tid -5", 3: "stream 7", 4: "tid 4294967296"})

    def test_whole_numbers_from_a_data_frame_name_the_same_track_and_rank(self):
        events = [metadata("process_name", 6, name="python"), event(pid=6.0, tid=7.0),
                  event(pid=6, tid=7), event(pid="6.0", tid=7)]
        merged = self.merge(self.trace("a.json", events, rank=3.0))
        self.assertEqual(merged.column("pid"), [1, 1, 2])
        self.assertEqual([str(tid) for tid in merged.column("tid")], ["7"] * 3)
        self.assertEqual(merged.processes[1], "rank 3: python")

    def test_a_new_pid_is_never_a_tid_of_its_process(self):
        merged = self.merge(self.trace("a.json", [event(pid=9, tid=tid) for tid in (0, 1, 2)]))
        self.assertEqual(merged.column("pid"), [3, 3, 3])

    def test_flow_ids_pair_up_within_an_input_only(self):
        ids = (0, 7, 100000007, "007", 1704161511422904204, "0xb0b03bf8c636eb44", "Data_aug 1", "")
        merged = self.twice([event(ph, id=id) for id in ids for ph in "sf"])
        new = merged.column("id")
        self.assertEqual(new[0::2], new[1::2])
        self.assertEqual(len(set(new)), 2 * len(ids))
        self.assertTrue(all(isinstance(id, int) and 0 <= id < 2**53 for id in new))

    def test_global_async_ids_become_unique_and_local_ones_stay(self):
        merged = self.twice([event("b", id="0x1"), event("e", id2={"global": "0x1"}),
                             event("b", id2={"local": "0x1"}), event("C", id=3)])
        first, second = merged.events[:4], merged.events[4:]
        self.assertEqual(first[0]["id"], first[1]["id2"]["global"])
        self.assertNotEqual(first[0]["id"], second[0]["id"])
        self.assertEqual((second[2]["id2"], second[3]["id"]), ({"local": "0x1"}, 3))

    def test_bind_ids_stay_clear_of_perfetto_s_own_numbers(self):
        new = self.twice([event(bind_id="0x1", flow_out=True), event(bind_id="0x1", flow_in=True)])
        a, same, b, _ = new.column("bind_id")
        self.assertTrue(a == same != b and min(a, b) >= 2**32)

    def test_frames_and_samples_follow_their_input(self):
        for name in "ab":
            self.trace(f"{name}.json", [event(ts=10, sf=2, esf=1)],
                       stackFrames={"1": {"name": f"{name}-root"},
                                    "2": {"name": f"{name}-leaf", "parent": "1"}},
                       samples=[{"ts": "15", "pid": 1, "tid": "10", "sf": 2}])
        merged = self.merge("a.json", "b.json")
        frames, samples = merged.document["stackFrames"], merged.document["samples"]
        for name, slice, sample in zip("ab", merged.events, samples, strict=True):
            self.assertEqual(sample, {"ts": 5, "pid": slice["pid"], "tid": 10, "sf": slice["sf"]})
            self.assertEqual(frames[str(slice["esf"])]["name"], f"{name}-root")
            self.assertEqual(frames[str(slice["sf"])],
                             {"name": f"{name}-leaf", "parent": str(slice["esf"])})

    def test_a_very_long_event_is_rewritten_too(self):
        merged = self.merge(self.write("a.json", json.dumps(
            [{"args": {"text": "x" * 700000}, **event(pid=77, ts=5)}, event(ts=3, pid=77)])))
        self.assertEqual((merged.column("ts"), merged.column("pid")), ([2, 0], [1, 1]))


class Times(MergeTest):
    def test_every_time_base_counts_before_or_after_the_events(self):
        bases = ({"baseTimeNanoseconds": 1700000000000000007},
                 {"beginningOfTime": 1700000000000000},
                 {"viztracer_metadata": {"baseTimeNanoseconds": 1700000000000000009}},
                 {"otherData": {"profile_start_ts": 1700000000001}})
        events = {"traceEvents": [span("a", 5, 10000)]}
        merged = self.merge(*(self.write(f"{n}.json", json.dumps(document)) for n, document in
                              enumerate([{**b, **events} for b in bases] +
                                        [{**events, **b} for b in bases])))
        self.assertEqual([merged.absolute_ns(e) - 1700000000000005000 for e in merged.events],
                         [7, 0, 9, 1000000] * 2)

    def test_nanoseconds_survive_at_epoch_size(self):
        merged = self.merge(self.write("a.json", '[{"ph":"i","ts":1712195495519689.047},'
                                                 '{"ph":"i","ts":"1712195495519690.048"}]'))
        self.assertEqual(merged.document["baseTimeNanoseconds"], 1712195495519689047)
        self.assertEqual(merged.column("ts"), [0, Decimal("1.001")])

    def test_metadata_does_not_set_the_origin_and_negative_times_do(self):
        named = {**metadata("thread_name", 1, 10, name="t"), "ts": -99000}
        merged = self.merge(self.trace("a.json", [named, event(ts=-33000, tts=5), event(ts=1)]))
        self.assertEqual((merged.column("ts"), merged.events[0]["tts"]), ([0, 33001], 5))
        self.assertEqual(merged.metadata("thread_name")[0]["ts"], 0)

    def test_a_v8_profile_s_start_moves_with_its_event(self):
        self.trace("a.json", [event("P", 100, args={"data": {"startTime": 103}})])
        merged = self.merge("a.json")
        self.assertEqual(merged.events[0]["args"], {"data": {"startTime": 3}})

    def test_inputs_that_do_not_overlap_get_a_warning(self):
        self.trace("a.json", [span("a", 0, 10)])
        self.assertIn("b.json starts 2.0 s after a.json ends",
                      self.merge("a.json", self.trace("b.json", [span("b", 2000010, 1)])).messages)
        self.assertNotIn("warning",
                         self.merge("a.json", self.trace("b.json", [span("b", 9, 5)])).messages)

    def test_times_beyond_one_timeline_are_refused(self):
        self.trace("a.json", [event(ts=-9 * 10**15), event(ts=9 * 10**15)])
        self.assertIn("292 years", self.refusal("a.json"))


class Names(MergeTest):
    def test_ranks_order_and_label_the_inputs(self):
        merged = self.merge(*(self.trace(f"{n}.json", [span(str(n), 0, 1)], rank=n)
                              for n in (10, 2)))
        self.assertEqual((merged.labels, merged.names), (["rank 02", "rank 10"], ["2", "10"]))

    def test_without_distinct_ranks_the_paths_label_them(self):
        for paths, labels in ((["r/b/t.json", "r/a/t.json"], ["b", "a"]),
                              (["x.json", "x.json.gz"], ["x.json", "x.json.gz"]),
                              (["x.json", "x.json"], ["x", "x #2"])):
            merged = self.merge(*(self.trace(path, [event(name=path)], rank=0) for path in paths))
            self.assertEqual(merged.labels, labels)

    def test_a_track_s_name_holds_label_name_and_process_label_in_the_input_s_order(self):
        self.trace("a.json", [metadata("process_name", 0, name="python"), event(pid=0),
                              metadata("process_labels", 0, labels="GPU 0"), event(pid=7),
                              metadata("process_sort_index", 0, sort_index=16777216),
                              metadata("process_sort_index", 7, sort_index=7)])
        merged = self.merge("a.json", "--label", 'my "run"\n')
        self.assertEqual(merged.processes,
                         {1: 'my "run"\n: pid 7', 2: 'my "run"\n: python (GPU 0)'})
        self.assertEqual([e["args"]["sort_index"] for e in merged.metadata("process_sort_index")],
                         [0, 1])

    def test_a_path_that_is_not_utf8_still_gives_strict_json(self):
        self.trace("a\udcff.json", [event()])
        self.assertEqual(self.merge(b"a\xff.json").labels, ["a\ufffd"])

    def test_metadata_is_kept_per_input_and_viztracer_s_is_united(self):
        for name, overflow in (("a", False), ("b", True)):
            self.trace(f"{name}.json", [event()], host=name,
                       viztracer_metadata={"version": "1", "overflow": overflow},
                       file_info={"files": {name: [], "both": []}, "functions": {}})
        merged = self.merge("a.json", "b.json")
        self.assertEqual([entry["metadata"]["host"] for entry in merged.inputs], ["a", "b"])
        self.assertEqual(list(merged.document["file_info"]["files"]), ["a", "both", "b"])
        self.assertTrue(merged.document["viztracer_metadata"]["overflow"])


class Secrets(MergeTest):
    HARMLESS = {"note": "run 7", "conda_env": "torch", "venv": {"a": 1}, "CMD": "rocminfo",
                "kernel_args": ["float*"], "recommend": "a b"}
    METADATA = {"environment": {"TOKEN": "hunter2"}, **HARMLESS,
                "jobs": [1, {"launchCommand": "train hunter2", "id": 3, "ENV_VARS": ["T=hunter2"]},
                         {"os": {"PATH": "/bin", "T": "hunter2"}, "args": ["--key", "hunter2"]}],
                "sys.argv": ["train", "hunter2"]}

    def test_environments_and_command_lines_are_left_out_at_any_depth(self):
        merged = self.merge(self.trace("in.json", [event("i")], **self.METADATA))
        self.assertEqual(merged.inputs[0]["metadata"],
                         {**self.HARMLESS, "jobs": [1, {"id": 3}, {}]})
        self.assertRegex(merged.messages, 'left out.*"environment", .*"sys.argv"; --keep-metadata')
        self.assertNotIn("hunter2", merged.messages)

    def test_what_was_kept_on_request_passes_through_later_merges(self):
        self.trace("in.json", [event("i")], **self.METADATA)
        self.run_command("prof-merge", "in.json", "--keep-metadata", "-o", "kept.pftrace")
        merged = self.merge("kept.pftrace")
        self.assertEqual(merged.inputs[0]["metadata"], self.METADATA)
        self.assertNotIn("left out", merged.messages)

    def test_the_args_of_a_first_line_are_no_metadata(self):
        line = '{"args": {"cmd": "a b"}, "ph": "i", "pid": 1, "ts": 1}\n'
        self.assertNotIn("left out", self.merge(self.write("in.json", line * 2)).messages)

    def test_controls_in_a_name_stay_text_in_the_terminal(self):
        self.assertIn(r"a\xc2\x9b\xe2\x80\xae\xe2\x81\xa6" + "\u2603",
                      self.refusal("a\x9b\u202e\u2066\u2603".encode()))


class RocmScript(MergeTest):
    def test_pids_names_and_times_are_the_script_s(self):
        for path in ("a.json", "run.1/b.json"):
            self.trace(path, [{}, metadata("process_name", 6, name="GPU-0"),
                              event(pid="6", ts="1200", args={"pid": "894", "x": "otherData"}),
                              event("s", 1190, pid=106, id=0)], otherData={"CMD": "rocminfo"})
        self.run_command("prof-merge", "-in", "a.json,run.1/b.json", "-out", "m")
        merged = Merged("m")
        self.assertEqual(merged.column("pid"), [6, 106, 1, 206])
        self.assertEqual(merged.column("ts"), [1200, 1190] * 2)
        self.assertEqual((merged.processes[6], merged.processes[1]), ("GPU-0(a)", "GPU-0(run.1/b)"))
        self.assertEqual(merged.document["otherData"],
                         {"CMD(a)": "rocminfo", "CMD(run.1/b)": "rocminfo"})
        self.assertEqual(merged.events[2]["args"]["pid"], "894")
        self.assertNotEqual(merged.events[1]["id"], merged.events[3]["id"])


def meaning(merged):
    """The events by what does not depend on how they came together."""
    ids = {}
    return sorted((merged.processes[e["pid"]], merged.absolute_ns(e), e["ph"], e["name"], e["tid"],
                   "id" in e and ids.setdefault(e["id"], (e["pid"], merged.absolute_ns(e))))
                  for e in merged.events)


class TwoLevels(MergeTest):
    def test_merging_merges_equals_one_flat_merge(self):
        for ranked in (True, False):
            for n in range(12):
                self.trace(f"node{n % 3}/w{n}.json",
                           [metadata("process_name", 1, name="python"), span("a", n, 5),
                            metadata("process_labels", 1, labels="CPU"),
                            event("s", n, id=1), event("f", n + 1, tid="stream 7", id=1)],
                           rank=n if ranked else None, baseTimeNanoseconds=10**18 + n, n=n)
            for node in range(3):
                self.merge(f"node{node}", to=f"{node}.gz")
            flat = self.merge("node0", "node1", "node2")
            stacked = self.merge("0.gz", "1.gz", "2.gz")
            self.assertEqual(stacked.inputs, flat.inputs)
            self.assertEqual(meaning(stacked), meaning(flat))

    def test_given_labels_and_offsets_carry_over(self):
        self.trace("a.json", [event()], rank=0)
        self.merge("a.json", "--label", "mine", "--offset", "mine=2us", to="first.json")
        merged = self.merge("first.json", self.trace("b.json", [event()], rank=1),
                            "--offset", "mine=1us")
        self.assertEqual((merged.labels, merged.offsets), (["mine", "rank 1"], [3000, 0]))
        self.assertEqual([merged.absolute_ns(e) for e in merged.events], [3000, 0])


class StoredFormat(MergeTest):
    STORED = SOURCE / "tests/trace/stored/version-1.json"

    def test_a_merge_stored_in_version_1_opens_whole(self):
        old, new = Merged(self.STORED), self.merge(self.STORED)
        self.assertEqual(new.inputs, old.inputs)
        self.assertEqual(meaning(new), meaning(old))
        self.assertEqual(new.document.keys(), old.document.keys())

    def test_a_later_version_is_refused(self):
        document = load(self.STORED)
        document["profkit"]["version"] = 3
        self.write("later.json", json.dumps(document, default=float))
        self.assertIn("use a newer profkit", self.refusal("later.json", "--salvage"))
