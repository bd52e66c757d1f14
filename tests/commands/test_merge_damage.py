"""Repairs, losses and --salvage."""
import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

from traces import MergeTest, event, load, span

FIRST, LAST = json.dumps(span("first", 1, 1)).encode(), json.dumps(span("last", 9, 1)).encode()


def around(middle, tail=b""):
    return b'{"traceEvents":[' + FIRST + b",\n" + middle + b",\n" + LAST + b"]" + tail + b"}"


def with_value(text):
    return around(b'{"ph":"i","pid":1,"ts":5,"args":{"v": ' + text + b', "after": 1}}')


class Repairs(MergeTest):
    def test_each_defect_is_mended_counted_and_told(self):
        cases = ((b"inf", "inf", "non_finite"), (b"-nan", "-nan", "non_finite"),
                 (b"N/A", "N/A", "bare_word"), (b"ncclFloat32", "ncclFloat32", "bare_word"),
                 (b"0x7f12d00", "0x7f12d00", "bare_word"), (b"", None, "missing_value"),
                 (b'"a\x01b"', "a\x01b", "control_byte"),
                 (b'"a\xffb"', "a\ufffdb", "invalid_utf8"),
                 (b'"\\ud800"', "\ufffd", "invalid_utf8"),
                 (b'"C:\\Users"', "C:\\Users", "lone_backslash"))
        merged = self.merge(*(self.write(f"{n}.json", with_value(case[0]))
                              for n, case in enumerate(cases)), "--report", "report.json")
        for n, (entry, (_, value, kind)) in enumerate(zip(load("report.json")["inputs"], cases)):
            self.assertEqual(merged.events[3 * n + 1]["args"], {"v": value, "after": 1})
            self.assertEqual({k: v for k, v in entry["repairs"].items() if v}, {kind: 1})
        self.assertEqual(merged.messages.count("repaired"), 1)
        self.assertIn("0.json and 9 more files: repaired invalid JSON: non_finite 2, bare_word 3, "
                      "missing_value 1, control_byte 1, invalid_utf8 2, lone_backslash 1\n",
                      merged.messages)

    def test_unescaped_quotes_are_mended_where_one_reading_parses(self):
        texts = ('{"mode": "fast", "name": "x"}(4): build', '5" disk', 'f("a", "b")', '"a"',
                 'say "hi": ok', 'C:\\Users\\tom "x"', 'a", b')
        events = (b'{"ph":"X","name":"%s","cat":"c","ts":5}' % text.encode() for text in texts)
        merged = self.merge(self.write("in.json", around(
            b",".join(events), b',"cmd":"sh -c "ls"",\n"env":{"A":"x "y"","B":1}')),
            "--keep-metadata")
        self.assertEqual(merged.names, ["first", *texts, "last"])
        self.assertEqual(merged.inputs[0]["metadata"],
                         {"cmd": 'sh -c "ls"', "env": {"A": 'x "y"', "B": 1}})
        self.assertIn("quote 9", merged.messages)

    def test_a_quote_is_mended_wherever_a_read_ends(self):
        text = b'"cmd":"sh -c "ls" ",' + around(b'{"ph":"X","name":"{"a": "b"}(4)","ts":5}')[1:]
        for n in range(len(text)):
            self.write(f"run/{n}.json", b'{"n":%d,' % n + b" " * (505 - n) + text)
        merged = self.merge("run", "--keep-metadata")
        self.assertEqual(merged.names, ["first", '{"a": "b"}(4)', "last"] * len(text))
        self.assertEqual({e["metadata"]["cmd"] for e in merged.inputs}, {'sh -c "ls" '})

    def test_any_line_of_a_log_may_hold_quotes_wherever_a_read_ends(self):
        lines = ['skipped "id": 12, "queue": 3 at the end', "plain [", 'a "name": "x", "b": ["c"]',
                 'says "hi"']
        text = b'"INFO":["%s"],' % '", "'.join(lines).encode() + around(FIRST)[1:]
        for n in range(120):
            self.write(f"run/{n}.json", b'{"n":%d,' % n + b" " * (505 - n)
                       + text.replace(b"first", b"%d" % n))
        merged = self.merge("run")
        self.assertEqual([e["metadata"]["INFO"] for e in merged.inputs], [lines] * 120)
        self.assertIn("quote 360", merged.messages)

    def test_a_line_of_a_log_does_not_swallow_events(self):
        self.refusal(self.write("in.json", b'{"INFO":["a "b, "x":[' + FIRST + b'], "c"],'
                                + around(FIRST)[1:]))

    def test_a_windows_path_gains_no_tab(self):
        merged = self.merge(self.write("in.json", with_value(b'"C:\\Users\\tom\\"')))
        self.assertEqual(merged.events[1]["args"]["v"], "C:\\Users\\tom\\")

    def test_a_surrogate_pair_becomes_raw_utf8_without_a_warning(self):
        merged = self.merge(self.write("in.json", with_value(b'"\\ud83d\\ude00"')))
        self.assertIn("\U0001f600".encode(), Path("out.json").read_bytes())
        self.assertNotIn("warning", merged.messages)

    def test_metadata_is_mended_too(self):
        merged = self.merge(self.write("in.json", around(FIRST, b',"rate": inf, "p": "a\\b\\q"')))
        self.assertEqual(merged.inputs[0]["metadata"], {"rate": "inf", "p": "a\\b\\q"})

    def test_a_duration_that_is_no_number_becomes_zero(self):
        merged = self.merge(self.write("in.json", around(b'{"ph":"X","ts":5,"dur":nan}')))
        self.assertEqual(merged.column("dur"), [1, 0, 1])


class Losses(MergeTest):
    def salvage(self, *paths):
        """Checks that the merge fails by default, and returns the salvage and its report."""
        self.assertIn("--salvage", self.refusal(*paths))
        merged = self.merge(*paths, "--salvage", "--report", "report.json")
        report = load("report.json")
        self.assertEqual(report["events_written"], len(merged.events))
        return merged, report["inputs"]

    def test_a_broken_event_is_lost_alone(self):
        for broken in (b'{"ph":"X","name":"a "b","c":"d","ts":5}',
                       b'{"ph":"X","name":"a "b"","ts":5,"cat":"c "d""}',
                       b'{"ph":"X","name":"a" "cat":"b","ts":5}', b'{"ph":"X","ts":"soon"}',
                       b'{"ph":"X","ts":5,"args":{"inner":{"ph":"X","ts":6}} "x"}'):
            merged, [entry] = self.salvage(self.write("in.json", around(broken, b',"kept":1')))
            self.assertEqual(merged.names, ["first", "last"])
            self.assertEqual((entry["events_read"], entry["events_lost"]), (3, 1))
            self.assertEqual([loss["offset"] for loss in entry["losses"]], [len(FIRST) + 18])
            self.assertEqual(merged.inputs[0]["metadata"], {"kept": 1})

    def test_an_ambiguous_quote_in_metadata_spares_the_events_and_the_time_base(self):
        text = b'{"INFO":"a "log","b":"c","baseTimeNanoseconds":7000,' + around(FIRST)[1:]
        merged, _ = self.salvage(self.write("in.json", text))
        self.assertEqual([merged.absolute_ns(e) for e in merged.events], [8000, 8000, 16000])

    def test_an_interrupted_event_does_not_swallow_the_next(self):
        merged, _ = self.salvage(self.write("in.json", around(b'{"ph":"X","name":"cu' + FIRST)))
        self.assertEqual(merged.names, ["first", "first", "last"])

    def test_a_run_of_nuls_from_one_string_to_another_is_a_loss(self):
        text = around(json.dumps([span("aaaa", 2, 1), span("cccc", 3, 1)]).encode()[1:-1])
        start, end = text.index(b"aaaa") + 2, text.index(b"cccc") + 2
        merged, _ = self.salvage(self.write("in.json",
                                            text[:start] + bytes(end - start) + text[end:]))
        self.assertEqual(merged.names, ["first", "last"])
        self.assertIn(f"byte {start}: a NUL byte", merged.messages)

    def test_a_hole_that_takes_every_event_is_not_skipped_in_a_folder(self):
        self.write("run/0.json", around(FIRST))
        self.write("run/1.json", b'{"deviceProperties": [{"name": "A1' + bytes(4096))
        self.assertIn("1.json: byte 34: a NUL byte", self.refusal("run"))

    def test_losses_past_ten_thousand_are_counted_but_not_listed(self):
        broken = b",".join([b'{"ph":"X","ts":"soon"}'] * 10500)
        merged, [entry] = self.salvage(self.write("in.json", around(broken)))
        self.assertEqual((entry["events_lost"], len(entry["losses"])), (10500, 10001))
        self.assertIn("500 losses from here on", entry["losses"][-1]["message"])
        self.assertIn("lost in 10500 places", merged.messages)

    def test_the_other_inputs_go_on_past_an_empty_a_missing_and_a_cut_one(self):
        self.write("run/0.json", around(FIRST))
        self.write("run/1.json", "")
        self.write("run/2.json", around(FIRST)[:-20])
        Path("run/gone.json").symlink_to("nowhere")
        merged, inputs = self.salvage("run")
        self.assertEqual(merged.names, ["first", "first", "last", "first", "first"])
        self.assertEqual([len(entry["losses"]) for entry in inputs], [0, 1, 1, 1])

    def test_a_wrong_gzip_checksum_is_noticed(self):
        packed = bytearray(gzip.compress(around(FIRST)))
        packed[-6] ^= 1
        merged, _ = self.salvage(self.write("in.json.gz", packed))
        self.assertIn("the gzip data is corrupt", merged.messages)

    def tar(self):
        """Its second member's header is at byte 1024."""
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w",
                          format=tarfile.USTAR_FORMAT) as archive:
            archive.add(self.write("a.json", around(FIRST)))
            archive.add(self.trace("b.json", [event()] * 900))
        return packed.getvalue()

    def test_a_cut_archive_keeps_every_whole_event(self):
        tar = self.tar()
        with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
            archive.write("a.json")
            archive.write("b.json")
        for packed in (tar, gzip.compress(tar, 0), zipped.getvalue()):
            self.assert_keeps_whole_events(packed[:20000])

    def assert_keeps_whole_events(self, cut):
        merged, _ = self.salvage(self.write("run", cut))
        whole = cut.count(json.dumps(event()).encode())
        self.assertEqual(merged.names, ["first", "first", "last"] + ["e"] * whole)

    def test_a_tar_that_stops_between_members_is_cut(self):
        for packed in (self.tar()[:1024], gzip.compress(self.tar()[:1024])):
            self.assertIn("archive is cut short", self.refusal(self.write("run", packed)))

    def test_a_changed_digit_in_a_tar_gz_is_noticed(self):
        packed = gzip.compress(self.tar(), 0).replace(b'"ts": 9', b'"ts": 8')
        self.assertRegex(self.refusal(self.write("run.tgz", packed)), "run.tgz: .*gzip")

    def test_a_tar_gz_is_read_past_its_last_member_to_the_checksum(self):
        # A large blocking factor pads a tar with zeros, which the tar reader never asks for.
        packed = gzip.compress(self.tar() + bytes(4 << 20), 0)
        self.assertEqual(self.merge(self.write("run.tgz", packed)).labels, ["a", "b"])
        for damaged in (packed.replace(b'"ts": 9', b'"ts": 8'), packed[:-8]):
            self.assertRegex(self.refusal(self.write("run.tgz", damaged)), "run.tgz: .*gzip")

    def test_a_trace_of_zero_bytes_in_a_folder_is_a_loss(self):
        self.write("run/0.json", around(FIRST))
        self.write("run/weights", bytes(4096))
        self.assertIn("weights: skipped", self.merge("run").messages)
        self.write("run/1.json", bytes(4096))
        self.assertIn("1.json: byte 0: the file has zero bytes", self.refusal("run"))

    def test_two_traces_in_one_file_are_not_taken_for_one(self):
        self.assertIn("more text follows", self.refusal(self.write("in.json", around(FIRST) * 2)))

    def test_the_rank_that_lost_its_time_base_borrows_one(self):
        whole = around(FIRST, b',"baseTimeNanoseconds":1700000000000000000')
        merged, _ = self.salvage(self.write("a.json", whole), self.write("b.json", whole[:-60]))
        self.assertEqual(merged.column("ts"), [0, 0, 8, 0, 0])
        self.assertIn("b.json: has no time base left", merged.messages)
        merged, _ = self.salvage("a.json", "b.json", self.write("c.json", whole[:-61]))
        self.assertIn("b.json and 1 more: have no time base left", merged.messages)
        self.assertEqual(merged.messages.count("no time base"), 1)
