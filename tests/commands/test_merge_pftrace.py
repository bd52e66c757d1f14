"""prof-merge writes Perfetto's protobuf, and reads it back as a merge."""
import gzip
from decimal import Decimal
from pathlib import Path

from commands import SOURCE
from pftrace import Timeline, fields, packets
from protobuf import field
from traces import Merged, MergeTest, event, metadata, span

RANKS = SOURCE / "docs/samples/ranks"


def kernel(name, ts, dur, correlation=0):
    return span(name, ts, dur, cat="kernel", pid=0, tid=7, args={"correlation": correlation})


def call(name, ts, dur, correlation, **more):
    return span(name, ts, dur, cat="cuda_runtime", args={"correlation": correlation}, **more)


def flow(phase, ts, number, **more):
    return event(phase, ts, cat="c", name="f", id=number, bp="e", **more)


class ProtobufTest(MergeTest):
    def write_protobuf(self, *args, to="out.pftrace"):
        self.messages = self.run_command("prof-merge", *args, "-o", to).err
        return Timeline(to)

    def drawn(self, *events, options=()):
        return self.write_protobuf(self.trace("in.json", list(events)), *options)


class Tracks(ProtobufTest):
    def test_overlapping_kernels_share_a_track_and_none_is_inside_another(self):
        drawn = self.drawn(kernel("long", 0, 50), kernel("inside", 10, 5), kernel("late", 40, 20),
                           span("range", 0, 50, pid=0, tid=7),
                           metadata("thread_name", 0, 7, name="stream"))
        self.assertEqual({s.name: (s.start, s.end, s.parent) for s in drawn.slices},
                         {"range": (0, 50000, None), "long": (0, 50000, "range"),
                          "inside": (10000, 15000, None), "late": (40000, 60000, None)})
        self.assertEqual({drawn.drawn_as(name) for name in drawn.named}, {(3, "stream 7")})

    def test_a_copy_holds_no_kernel_but_may_lie_in_a_range_of_its_own_times(self):
        drawn = self.drawn(span("copy", 0, 50, cat="gpu_memcpy", pid=0, tid=7),
                           span("range", 0, 50, pid=0, tid=7), kernel("during", 10, 5))
        self.assertEqual({s.name: s.parent for s in drawn.slices},
                         {"range": None, "copy": "range", "during": None})

    def test_the_rows_of_a_converted_input_are_one_track_again(self):
        self.drawn(kernel("a", 0, 50), kernel("b", 40, 20))
        drawn = self.write_protobuf("out.pftrace", to="again.pftrace")
        self.assertEqual(drawn.drawn_as("a"), drawn.drawn_as("b"))

    def test_async_spans_nest_by_id_and_namesakes_share_a_track(self):
        spans = [("outer", 1, 0, 9), ("inner", 1, 2, 4), ("job", 2, 0, 8), ("job", 3, 1, 5)]
        drawn = self.drawn(*(event(phase, ts, name=name, cat="c", id=number)
                             for name, number, *times in spans for phase, ts in zip("be", times)))
        self.assertEqual(sorted((s.name, s.end - s.start, s.parent or "") for s in drawn.slices),
                         [("inner", 2000, "outer"), ("job", 4000, ""), ("job", 8000, ""),
                          ("outer", 9000, "")])
        self.assertEqual([drawn.tracks[s.track][2] for s in drawn.slices if s.name == "job"],
                         [[b"job"]] * 2)

    def test_each_series_of_a_counter_has_a_track(self):
        drawn = self.drawn(event("C", 1, name="memory", args={"used": 5, "free": "2.5"}))
        self.assertEqual(drawn.samples, [("memory used", 0), ("memory free", 0)])
        self.assertEqual([e["args"]["value"] for e in self.merge("out.pftrace").events], [5, 2.5])

    def test_counters_of_one_name_in_two_processes_have_a_track_each(self):
        drawn = self.drawn(*(event("C", 1, pid=pid, name="load", args={"value": pid})
                             for pid in (1, 2)))
        parents = [track[5][0] for track in drawn.tracks.values() if track[8]]
        self.assertEqual(len(set(parents)), 2)

    def test_what_has_no_form_is_counted(self):
        self.drawn(span("a", 0, 1), event("E", 5), event("O", 1, id=1), event("N", 1, id=1),
                   event("C", 1, name="c", args={"state": "idle"}))
        self.assertIn("object events (2), ends without a begin (1), "
                      "counter values that are no number (1)", self.messages)

    def test_lost_fields_and_flow_events_that_draw_nothing_are_counted(self):
        self.drawn(span("a", 0, 5, cname="bad", tts=1, tdur=2), span("b", 10, 5, tts=4),
                   span("c", 20, 5, stack=["main"]), flow("s", 1, 1), flow("t", 11, 1),
                   flow("f", 21, 1), flow("f", 12, 2), flow("s", 2, 3), flow("f", 17, 3))
        self.assertIn("JSON keeps: flow events that join no two slices (3), names and args of "
                      "flows (2), colours (1), thread times (2), stacks of events (1)\n",
                      self.messages)


class Flows(ProtobufTest):
    def test_an_end_takes_the_slice_that_begins_there(self):
        drawn = self.drawn(span("before", 0, 1), span("launch", 1, 3), span("point", 1, 0),
                           span("A", 10, 20, tid=2), span("B", 20, 20, tid=2),
                           flow("s", 1, 1), flow("f", 20, 1, tid=2))
        self.assertEqual(drawn.flows, [("launch", "B")])

    def test_kernels_that_start_together_keep_their_own_flows(self):
        events = []
        for n in 1, 2:
            events += [call(f"call {n}", n, 1, n), flow("s", n, n), kernel(f"kernel {n}", 9, n, n),
                       flow("f", 9, n, pid=0, tid=7)]
        self.assertEqual(self.drawn(*events).flows,
                         [("call 1", "kernel 1"), ("call 2", "kernel 2")])

    def test_steps_make_a_chain_and_an_id_may_be_used_again(self):
        events = [e for ts, (name, phase) in enumerate(zip("ABCDE", "stfsf"))
                  for e in (span(name, 10 * ts, 5), flow(phase, 10 * ts + 1, 5))]
        self.assertEqual(self.drawn(*events).flows, [("A", "B"), ("B", "C"), ("D", "E")])

    def test_a_correlation_stands_in_for_flow_events_unless_two_calls_have_it(self):
        drawn = self.drawn(call("graph", 0, 4, 1), call("driver", 1, 1, 1), kernel("a", 10, 1, 1),
                           kernel("b", 12, 1, 1), call("one", 5, 1, 2),
                           call("other", 5, 1, 2, pid=2), kernel("c", 14, 1, 2))
        self.assertEqual(drawn.flows, [("graph", "a"), ("graph", "b")])

    def test_a_flow_back_in_time_is_drawn_and_comes_back_as_it_was(self):
        drawn = self.drawn(span("launch", 12, 3), flow("s", 12, 1), span("work", 10, 5, tid=2),
                           flow("f", 10, 1, tid=2))
        self.assertEqual(drawn.flows, [("work", "launch")])
        self.assertEqual({e["ph"]: e["tid"] for e in self.merge("out.pftrace").events
                          if e["ph"] != "X"}, {"s": 10, "f": 2})


class Options(ProtobufTest):
    def test_format_overrules_the_name(self):
        self.drawn(span("a", 0, 1))
        expected = Path("out.pftrace").read_bytes()
        self.assertEqual(self.run_command("prof-merge", "in.json", "--format", "perfetto", "-o",
                                          "-").stdout, expected)
        self.assertEqual(self.merge("in.json", "--format", "json", to="x.pftrace").names, ["a"])
        self.assertIn("json or perfetto", self.refusal("in.json", "--format", "xml", status=2))
        self.run_command("prof-merge", "in.json", "-o", "out.pftrace.gz")
        self.write("plain", gzip.decompress(Path("out.pftrace.gz").read_bytes()))
        self.assertEqual(list(Timeline("plain").named), ["a"])

    def test_options_give_the_slices_that_they_give_in_json(self):
        def slices(merged):
            return sorted((merged.processes[e["pid"]], e["name"], merged.absolute_ns(e), e["dur"],
                           str(e.get("args", {}))) for e in merged.events if e["ph"] == "X")

        for options in (["--align", "auto", "--step", "2"], ["--strip-args", "--ranks", "1"],
                        ["--only", "device", "--offset", "rank 1=-99999999s"]):
            with self.subTest(options):
                self.write_protobuf(RANKS, *options)
                expected = slices(self.merge(RANKS, *options))
                self.assertTrue(expected)
                self.assertEqual(slices(self.merge("out.pftrace")), expected)


class Input(ProtobufTest):
    def test_args_and_text_come_back(self):
        args = {"Collective name": 'a"\\\n\xe9', "Seq": 2**64 - 1, "less": -3, "huge": 10**30,
                "part": 0.1, "no": None, "yes": True, "dims": [[1, 2], []], "in": {"a": "}"},
                "long": "x" * 70000, "": ""}
        self.drawn(span("n\u2603\t", 0, 1, cat="a,b", args=args))
        [back] = self.merge("out.pftrace").events
        self.assertEqual((back["name"], back["cat"], back["args"]),
                         ("n\u2603\t", "a,b", {**args, "part": Decimal("0.1")}))

    def test_a_null_arg_has_no_value_since_null_as_json_aborts_perfetto(self):
        self.drawn(span("n", 0, 1, args={"no": None}))
        [arg] = [arg for packet in packets(Path("out.pftrace").read_bytes())
                 for message in packet[11] for arg in fields(message)[4]]
        self.assertEqual(list(fields(arg)), [1])

    def test_alignment_and_summary_are_those_of_a_json_merge(self):
        results = []
        for name in "first.json", "first.pftrace":
            self.run_command("prof-merge", RANKS, "--offset", "rank 1=3ms", "-o", name)
            merged = self.merge(name, "--align", "auto")
            self.assertLess(abs(merged.offsets[1]), 300000)
            summary = self.run_command("prof-merge", name, "--align", "auto", "--summary").out
            self.assertIn("Rank 1 holds the job up", summary)
            results.append((merged.inputs, summary.replace(name, "")))
        self.assertEqual(*results)

    def test_a_second_run_replaces_its_own_result_among_the_inputs(self):
        self.copy_tree(RANKS, "d")
        self.write_protobuf("d", to="d/all.pftrace")
        first = Path("d/all.pftrace").read_bytes()
        self.write_protobuf("d", to="d/all.pftrace")
        self.assertEqual(Path("d/all.pftrace").read_bytes(), first)

    def test_a_cut_between_two_packets_is_noticed(self):
        self.drawn(span("a", 0, 1))
        packets = fields(Path("out.pftrace").read_bytes())[1]
        self.write("cut.pftrace", b"".join(field(1, packet) for packet in packets[:-1]))
        self.assertIn("ends before its profkit record", self.refusal("cut.pftrace"))
        self.assertEqual(self.merge("cut.pftrace", "--salvage").names, ["a"])

    def test_a_stored_protobuf_merge_opens_whole(self):
        def content(merged):
            return sorted((merged.processes[e["pid"]], e["name"], e["cat"], merged.absolute_ns(e),
                           e["dur"], str(e.get("args", {})))
                          for e in merged.events if e["ph"] == "X")

        stored = SOURCE / "tests/trace/stored"
        expected = Merged(stored / "version-2.json")
        merged = self.merge(stored / "version-2.pftrace")
        self.assertEqual(content(merged), content(expected))
        self.assertEqual(merged.document["profkit"]["version"], 2)
        for key in "label", "fingerprint", "offset_ns", "drift_ppb", "drift_pivot_ns":
            self.assertEqual(merged.inputs[1][key], expected.inputs[1][key])
