"""What prof-merge takes as input, and what it refuses."""
import gzip
import json
import os
import resource
import tarfile
import zipfile
import zlib
from pathlib import Path

from commands import limit
from traces import MergeTest, event, span

A, B = json.dumps(span("a", 1, 1)), json.dumps(span("b", 2, 1))
BOM = "\ufeff"


class Containers(MergeTest):
    def test_every_container_gives_the_same_events(self):
        whole = f'{{"traceEvents": [{A},\n{B}]}}'.encode()
        forms = [
            whole, f"[{A},{B}]", f"[\n{A},\n{B},\n", f"[{A},{B}", f"[{{}},{A},{B},{{}}]",
            f"[{A},{B},]", f"{A}\n{B}\n", f",{A}\n,{B}", f"{BOM}[{A},\r\n\r\n{B}]\r\n",
            f"{BOM}{A}\r\n{B}\r\n", f'\n  {{"x": [1], "traceEvents": [{{}}\n,{A}\n,{B}], "y": 2}}',
            gzip.compress(whole), gzip.compress(whole[:30]) + gzip.compress(whole[30:]),
            gzip.compress(whole) + bytes(100),
        ]
        merged = self.merge(*(self.write(f"{n}.bin", form) for n, form in enumerate(forms)))
        self.assertEqual(merged.names, ["a", "b"] * len(forms))
        self.assertEqual(merged.column("ts"), [0, 1] * len(forms))
        self.assertEqual(merged.messages.count("warning"), 1)
        self.assertIn("0.bin and 11.bin have the same text", merged.messages)

    def test_a_lone_event_and_an_empty_trace_are_inputs(self):
        merged = self.merge(self.write("one", A), self.write("none", "[]"), self.trace("no", []))
        self.assertEqual((merged.names, merged.labels), (["a"], ["one", "none", "no"]))

    def test_standard_input_and_output_work_with_gzip(self):
        result = self.run_command("prof-merge", "-", "-zo", "-", stdin=gzip.compress(A.encode()))
        self.assertIn(b'"stdin: pid 1"', gzip.decompress(result.stdout))

    def test_gzip_output_is_one_member_at_every_level(self):
        self.trace("in.json", [span(f"n{n}", n, 1) for n in range(12000)])
        self.merge("in.json")
        plain = Path("out.json").read_bytes()
        for level in (1, 3, 9):
            self.merge("in.json", "--level", level, "-j3", to="out.json.gz")
            member = zlib.decompressobj(31)
            self.assertEqual(member.decompress(Path("out.json.gz").read_bytes()), plain)
            self.assertTrue(member.eof and not member.unused_data)


class FoldersAndArchives(MergeTest):
    def setUp(self):
        super().setUp()
        self.write("run/w10.json", f"[{B}]")
        self.write("run/w2.json.gz", gzip.compress(f"[{A}]".encode()))
        self.write("run/notes.txt", "hello\n")
        self.write("run/config.json", '{"batch": 32}')

    def test_a_folder_is_read_in_natural_order_with_a_note_for_other_files(self):
        self.write("run/x/deep.json", f"[{A}]")
        os.symlink("..", "run/x/loop")
        merged = self.merge("run/")
        self.assertEqual(merged.labels, ["w2", "w10", "x/deep"])
        self.assertIn("run/notes.txt: skipped", merged.messages)
        self.assertIn("run/config.json: skipped: not a trace: it looks like JSON", merged.messages)

    def test_tar_and_zip_read_like_the_folder(self):
        for name, mode in (("run.tar", "w"), ("run.tgz", "w:gz")):
            with tarfile.open(name, mode) as archive:
                archive.add("run")
        with zipfile.ZipFile("run.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in Path("run").iterdir():
                archive.write(path)
        for name in ("run.tar", "run.tgz", "run.zip"):
            merged = self.merge(name)
            self.assertEqual((merged.names, merged.labels), (["a", "b"], ["w2", "w10"]))
            self.assertEqual(merged.inputs[0]["path"], f"{name}:run/w2.json.gz")
            self.assertIn(f"{name}:run/notes.txt: skipped", merged.messages)
        self.assertEqual(self.merge("-", stdin=Path("run.tgz").read_bytes()).names, ["a", "b"])

    def test_the_output_is_skipped_when_the_folder_is_merged_again(self):
        self.merge("run", to="run/all.json.gz")
        again = self.merge("run", to="run/all.json.gz")
        self.assertEqual(again.names, ["a", "b"])
        self.assertIn("it is the output", again.messages)

    def test_the_report_is_skipped_when_the_folder_is_merged_again(self):
        self.merge("run", "--report", "run/report.json")
        self.assertEqual(self.merge("run", "--report", "run/report.json").names, ["a", "b"])

    def test_an_earlier_merge_of_a_folder_is_not_merged_with_it(self):
        self.merge("run", to="run/all.json.gz")
        for folder in ("run", "./run", Path("run").resolve()):
            again = self.merge(folder, to="run/cut.json")
            self.assertEqual(again.names, ["a", "b"])
            self.assertIn("all.json.gz: skipped: it is an earlier merge", again.messages)
        self.assertEqual(len(self.merge("run/all.json.gz", "run/w10.json").names), 3)

    def test_a_folder_of_merges_is_merged_again_but_none_of_them_is_replaced(self):
        os.mkdir("nodes")
        self.merge("run/w2.json.gz", to="nodes/0.json")
        self.merge("run/w10.json", to="nodes/1.json")
        for name in ("all.json", "all.json", "cut.json"):
            self.assertEqual(self.merge("nodes", to=f"nodes/{name}").names, ["a", "b"])
        self.assert_never_replaced("nodes/0.json")
        os.remove("nodes/all.json")
        os.remove("nodes/cut.json")
        self.assert_never_replaced("nodes/0.json")

    def test_an_input_that_two_merges_hold_gets_a_warning(self):
        os.mkdir("nodes")
        self.merge("run/w2.json.gz", to="nodes/0.json")
        self.merge("run/w10.json", to="nodes/1.json")
        self.assertNotIn("both hold", self.merge("nodes").messages)
        self.merge(Path("run/w10.json").resolve(), to="nodes/cut.json")
        self.assertRegex(self.merge("nodes").messages,
                         r"nodes/1.json and nodes/cut.json both hold \S*run/w10.json")
        self.assertIn("both hold", self.merge("nodes/1.json", "run/w10.json").messages)

    def test_a_merge_is_not_replaced_because_another_has_some_of_its_inputs(self):
        os.mkdir("nodes")
        self.merge("run", to="nodes/both.json")
        self.merge("run/w10.json", to="nodes/one.json")
        self.assert_never_replaced("nodes/both.json")

    def test_neither_an_archive_nor_a_damaged_trace_in_the_folder_is_replaced(self):
        with tarfile.open("run/old.tgz", "w:gz") as archive:
            archive.add("run/w10.json")
        self.assert_never_replaced("run/old.tgz")
        self.assert_never_replaced(self.write("run/crashed.json", f"[{A},{B}"[:-5]))

    def assert_never_replaced(self, path):
        before, folder = Path(path).read_bytes(), Path(path).parent
        for args in (["-o", path], ["-o", path, "--salvage"], ["-o", "out", "--report", path]):
            result = self.run_command("prof-merge", folder, *args, status=1)
            self.assertIn(f"{path}: the output would replace this input", result.err)
            self.assertEqual(Path(path).read_bytes(), before)

    def test_an_input_is_never_overwritten(self):
        os.symlink("run/w10.json", "link.json")
        for args in (["run/w10.json", "-o", "link.json"], ["run", "-o", "run/w10.json"],
                     ["run", "-o", "out.json", "--report", "run/w10.json"]):
            result = self.run_command("prof-merge", *args, status=1)
            self.assertIn("would replace this input", result.err)
            self.assertEqual(Path("run/w10.json").read_text(), f"[{B}]")

    def test_a_folder_without_traces_is_an_error(self):
        self.write("other/notes.txt", "hello\n")
        self.assertIn("no traces were found", self.refusal("other"))

    def test_many_inputs_need_few_open_files(self):
        for n in range(200):
            self.trace(f"many/{n}.json", [span("a", 0, 1)], rank=n)
        merged = self.merge("many", preexec_fn=limit(resource.RLIMIT_NOFILE, 32))
        self.assertEqual(merged.labels, [f"rank {n:03}" for n in range(200)])


class Refusals(MergeTest):
    def test_a_named_file_that_is_no_trace_is_described(self):
        for content, look in ((b"hello\n", "plain text"), (b"<html>", "HTML"),
                              (b'{"a": 1}', "JSON without trace events"),
                              (b"[1, 2]", "JSON without trace events"),
                              (b"NVIDIA Tegra Profiler Report ", "nsys export --type sqlite"),
                              (f"[{A}]".encode("utf-16"), "UTF-16")):
            self.assertRegex(self.refusal(self.write("in", content)), f"in: not a trace: .*{look}")

    def test_a_missing_file_is_named(self):
        self.assertIn("gone.json: No such file", self.refusal("gone.json"))

    def test_deep_nesting_is_past_the_limit(self):
        self.write("in.json", '[{"ph":"i","ts":0},{"ph":"i","args":' + "[" * 100000)
        self.assertIn("limit of 200 levels", self.refusal("in.json"))

    def test_temporary_space_has_a_limit(self):
        self.trace("in.json", [event("i", n) for n in range(200)])
        self.assertIn("--max-temp", self.refusal("in.json", "--max-temp", "1K"))

    def test_wrong_options_are_usage_errors(self):
        self.write("in.json", A)
        for args in (["--from", "5"], ["--align", "end"], ["--align", "event="], ["--ranks", "3-1"],
                     ["--offset", "nobody=1ms"], ["--label", "a", "--label", "b"], ["-j0"],
                     ["--from", "2ms", "--to", "1ms"], ["--step", "1", "--to", "1ms"],
                     ["--report", "./refused.json"], ["--frobnicate"]):
            with self.subTest(args):
                self.assertIn("--help", self.refusal("in.json", *args, status=2))
