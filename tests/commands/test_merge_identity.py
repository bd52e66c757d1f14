"""One recording counts once, and two count twice, whatever their paths are."""
import gzip
import json
import os
import shutil
from pathlib import Path

from traces import MergeTest, load, span


class IdentityTest(MergeTest):
    def one(self, path, name, rank=None, ts=1):
        return self.trace(path, [span(name, ts, 5)], rank=rank)

    def as_first_release(self, path):
        """Takes from a merge what the first release did not write."""
        document = load(path)
        document["profkit"].pop("merges", None)
        for entry in document["profkit"]["inputs"]:
            del entry["fingerprint"]
            entry.pop("cut", None)
        self.write(path, json.dumps(document, default=float, separators=(",", ":")))


class Copies(IdentityTest):
    def test_links_and_gzip_count_once_under_the_real_path(self):
        self.one("d/run/a.json", "a")
        os.symlink("run", "d/latest")
        os.link("d/run/a.json", "d/run/hard.json")
        self.write("d/run/a.json.gz", gzip.compress(Path("d/run/a.json").read_bytes()))
        for inputs in (["d"], ["d/run/a.json", "d/run/a.json.gz", "d/latest/a.json"]):
            self.assertEqual([entry["path"] for entry in self.merge(*inputs).inputs],
                             ["d/run/a.json"])
        labelled = self.merge("d/run/a.json", "d/run/hard.json", "--label", "x", "--label", "y")
        self.assertEqual(labelled.names, ["a", "a"])

    def test_equal_text_is_a_copy_only_with_a_rank_or_a_running_clock(self):
        for rank, events, copies in ((0, [span("a", 1, 1)], 1), (None, [span("a", 1, 1)], 2),
                                     (None, [span("a", 10**15 + n, 1) for n in range(100)], 1)):
            for node in "AB":
                self.trace(f"d/{node}/t.json", events, rank=rank)
            merged = self.merge("d")
            self.assertEqual(len(merged.inputs), copies)
            self.assertIn(("is the same as", "have the same text")[copies - 1], merged.messages)

    def test_texts_that_share_a_fingerprint_are_compared(self):
        # Letters that swap places a row of the fingerprint apart leave its sums as they were.
        for name, pair in (("0", "ab"), ("1", "ba")):
            self.one(f"d/{name}.json", "x" * 30000 + ("x" * 223).join(pair), rank=0)
        prints = [self.merge(f"d/{n}.json").inputs[0]["fingerprint"] for n in "01"]
        self.assertEqual(prints[0], prints[1])
        self.assertEqual(len(set(self.merge("d").names)), 2)

    def test_a_copy_that_was_written_anew_gets_a_warning(self):
        self.trace("d/a.json", [span("a", n, 1) for n in range(20)], rank=0)
        self.write("d/indented.json", json.dumps(load("d/a.json"), indent=1))
        self.assertIn("have the same number of events and times", self.merge("d").messages)

    def test_a_fingerprint_never_changes(self):
        self.write("a.json", '[{"ph":"i","ts":1,"name":"' + "abc" * 30000 + '"}]')
        self.assertEqual(self.merge("a.json").inputs[0]["fingerprint"], "dccc23b3a4247205")


class OtherForms(IdentityTest):
    def test_a_profiler_s_second_form_is_skipped_if_it_is_of_the_same_time(self):
        self.one("p/w_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", "best")
        lesser = "p/w_ascend_pt/PROF_1/mindstudio_profiler_output/msprof_1.json"
        self.one(lesser, "lesser", ts=2)
        self.assertEqual(self.merge("p").names, ["best"])
        self.one(lesser, "lesser", ts=900)
        merged = self.merge("p")
        self.assertEqual(merged.names, ["best", "lesser"])
        self.assertIn("may be another form", merged.messages)

    def test_jax_s_copy_is_skipped_only_beside_its_original(self):
        self.trace("j/host.trace.json.gz", [span("a", 1, 5)], metadata={})
        self.one("j/perfetto_trace.json.gz", "a")
        self.one("j/other/perfetto_trace.json.gz", "b")
        self.assertEqual(self.merge("j").names, ["a", "b"])

    def test_sglang_s_merge_is_skipped_if_it_has_no_more_than_the_ranks(self):
        self.trace("s/merged-7.5.trace.json.gz", [span("a", 1, 5), span("b", 1, 5)])
        self.one("s/7.5-TP-0.trace.json.gz", "a", rank=0)
        self.assertIn("may repeat the ranks", self.merge("s").messages)
        self.one("s/7.5-TP-1.trace.json.gz", "b", rank=1)
        self.assertEqual(self.merge("s").names, ["a", "b"])


class EarlierMerges(IdentityTest):
    def nodes(self, name_of):
        """The Slurm recipe, where two nodes lack a file each."""
        os.mkdir("nodes")
        for node, gpus in (("A", "012"), ("B", "12"), ("C", "01")):
            for gpu in gpus:
                self.one(f"local/gpu{gpu}.json", name_of(node, gpu))
            self.merge("local", to=f"nodes/{node}.json")
            shutil.rmtree("local")

    def test_nodes_with_equal_paths_all_count(self):
        self.nodes(lambda node, gpu: node + gpu)
        self.assertEqual(len(self.merge("nodes").names), 7)
        for node in "ABC":
            self.as_first_release(f"nodes/{node}.json")
        self.assertEqual(len(self.merge("nodes").names), 7)

    def test_nodes_with_equal_texts_all_count_but_their_merge_does_not(self):
        self.nodes(lambda node, gpu: gpu)
        self.assertIn("both hold", self.merge("nodes", to="nodes/all.json").messages)
        self.assertEqual(len(self.merge("nodes").names), 7)

    def test_a_merge_whole_or_cut_is_known_after_a_renaming(self):
        for rank in range(2):
            self.trace(f"d/r{rank}.json", [span("a", 1, 1), span("b", 90, 1)], rank=rank)
        self.merge("d", "--offset", "rank 1=3us", to="d/all.json")
        self.merge("d", "--to", "9us", to="d/cut.json")
        os.rename("d", "e")
        self.assertEqual(self.merge("e").names, list("abab"))
        self.as_first_release("e/all.json")
        self.as_first_release("e/cut.json")
        self.assertEqual(self.merge("e").names, list("abab"))

    def test_a_first_release_s_cut_without_ranks_needs_a_shared_instant(self):
        self.trace("d/t.json", [span("a", 10**15 + 10 * n, 1) for n in range(100)])
        self.merge("d", to="d/all.json")
        for window, told in ((["--to", "50us"], "cut.json: skipped"),
                             (["--from", "20us", "--to", "50us"], "cut.json both hold")):
            self.merge("d/t.json", *window, to="d/cut.json")
            self.as_first_release("d/cut.json")
            self.assertIn(told, self.merge("d").messages)

    def test_two_ranks_with_one_text_both_count(self):
        for rank in range(2):
            self.merge(self.one("t.json", "a", rank=0))
            self.write(f"d/{rank}.json",
                       Path("out.json").read_text().replace('"rank":0,', f'"rank":{rank},'))
        self.assertEqual(self.merge("d").names, ["a", "a"])

    def test_a_salvaged_merge_without_its_record_gets_a_warning(self):
        self.merge(self.one("d/a.json", "a"))
        self.write("d/all.json", Path("out.json").read_text().partition('"profkit"')[0])
        self.assertIn("has lost its record", self.merge("d", "--salvage").messages)

    def test_a_whole_merge_stands_in_for_its_parts_but_a_cut_one_does_not(self):
        for rank in range(2):
            self.trace(f"d/r{rank}.json", [span("a", 1, 1), span("b", 90, 1)], rank=rank)
        self.merge("d", "--to", "9us", to="d/0.json")
        self.merge("d", to="d/1.json")
        os.remove("d/r1.json")
        self.assertEqual(self.merge("d").names, list("abab"))
        os.remove("d/1.json")
        self.assertIn("both hold d/r0.json", self.refusal("d"))


class Replacing(IdentityTest):
    def assert_needs_force(self, path, *inputs):
        before = Path(path).read_bytes()
        self.assertIn("--force", self.run_command("prof-merge", *inputs, "-o", path, status=1).err)
        self.assertEqual(Path(path).read_bytes(), before)
        self.assertEqual(self.merge(*inputs, "--force", to=path).names, ["b"])

    def test_a_result_is_replaced_at_both_levels_after_a_new_recording(self):
        os.mkdir("nodes")
        for name in "ab":
            shutil.rmtree("d", ignore_errors=True)
            self.one(f"d/{name}.json", name)
            if name == "b":
                shutil.copy("nodes/A.json", "d/all.json")
            self.assertEqual(self.merge("d", to="d/all.json").names, [name])
            shutil.copy("d/all.json", "nodes/A.json")
            self.assertEqual(self.merge("nodes", to="nodes/all.json").names, [name])

    def test_a_node_s_merge_is_not_replaced(self):
        os.mkdir("nodes")
        for node in "ab":
            self.merge(self.one("local/gpu0.json", node), to=f"nodes/{node}.json")
        self.assert_needs_force("nodes/a.json", "nodes")

    def test_a_rank_s_trace_is_not_replaced_anywhere(self):
        self.one("g/gpu1.json", "b")
        self.assert_needs_force(self.one("elsewhere.json", "a", rank=0), "g/gpu1.json")
        self.assert_needs_force(self.one("g/gpu0.json", "a"), "g/gpu1.json")
        self.assertEqual(self.merge("g/gpu1.json", to=self.one("g/old.json", "a")).names, ["b"])
