"""One recording counts once, and two count twice, whatever their paths are."""
import gzip
import json
import os
import random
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

    def test_a_copy_that_was_written_anew_counts_once_unless_it_is_named(self):
        self.trace("d/w.json", [span("é", 1.7e15 + 7.25 * n, 1.5) for n in range(20)], rank=0)
        self.write("d/pretty.json", json.dumps(json.loads(Path("d/w.json").read_text()), indent=1,
                                               sort_keys=True, ensure_ascii=False))
        self.assertEqual([entry["path"] for entry in self.merge("d").inputs], ["d/w.json"])
        both = self.merge("d/w.json", "d/pretty.json")
        self.assertEqual(len(both.names), 40)
        self.assertIn("appear twice", both.messages)

    def test_the_copy_with_more_args_stays(self):
        self.trace("d/a.json", [span("a", 1, 1)], rank=0)
        self.trace("d/b.json", [span("a", 1, 1, args={"n": 1})], rank=0)
        self.assertEqual(self.merge("d").column("args"), [{"n": 1}])

    def test_ranks_that_run_in_step_are_no_copies(self):
        for rank in range(3):
            events = [span("a", 10**15 + n, 1, args={"n": rank}) for n in range(100)]
            self.trace(f"named/w{rank}.json", events)
            self.trace(f"ranked/{'xyz'[rank]}.json", events, rank=rank)
            self.trace(f"pids/{'xyz'[rank]}.json", [{**e, "pid": rank} for e in events])
            self.trace(f"same/rank{rank}/t.json", [{**e, "args": {}} for e in events])
            self.trace(f"jobs/{'xyz'[rank]}.json", events,
                       distributedInfo={"rank": 0, "world_size": rank + 1})
        for folder in ("named", "ranked", "pids", "same", "jobs"):
            self.assertEqual(len(self.merge(folder).names), 300)

    def test_a_part_is_found_among_many_files_whatever_its_name_and_place(self):
        for n in range(40):
            events = [span("a", 10**15 + 100 * k + 2 * n, 1) for k in range(100)]
            self.trace(f"d/gpu{n}.json", events)
        self.trace("d/a/part.json", events[30:60])
        self.assertEqual(len(self.merge("d").names), 4000)

    def test_a_copy_is_found_among_many_files_so_dense_that_half_their_starts_agree(self):
        chance = random.Random(1)
        for name in "abcdefghijklmnopqrst":
            self.trace(f"d/{name}.json", [span(name, 10**15 + 2 * n + chance.randrange(2), 1)
                                          for n in range(100)])
        for copy in "ABCDEFGHIJ":
            shutil.copy("d/t.json", f"d/z{copy}.json")
        self.assertEqual(len(self.merge("d").names), 2000)

    def test_a_fingerprint_never_changes(self):
        self.write("a.json", '[{"ph":"i","ts":1,"name":"' + "abc" * 30000 + '"}]')
        self.assertEqual(self.merge("a.json").inputs[0]["fingerprint"], "dccc23b3a4247205")


class OtherForms(IdentityTest):
    def test_a_log_is_known_in_a_trace_that_cuts_its_times_to_microseconds(self):
        self.trace("p/results.json", [span("call", 4000, 9), span("k", 5000, 90, cat="kernel")])
        log = "KernelName,BeginNs,EndNs\nk.kd,{},{}\n"
        self.write("p/results.csv", log.format(5000731, 5091210))
        self.assertEqual(self.merge("p").names, ["call", "k"])
        self.assertEqual(self.merge("p/results.csv", "p/results.json").names, ["call", "k"])
        self.write("p/results.csv", log.format(5002000, 5092000))
        self.assertCountEqual(self.merge("p").names, ["call", "k", "k.kd"])

    def test_jax_s_copy_is_skipped_only_beside_its_original(self):
        self.trace("j/host.trace.json.gz", [span("a", 1, 5)], metadata={})
        self.one("j/perfetto_trace.json.gz", "a")
        self.one("j/other/perfetto_trace.json.gz", "b")
        self.assertEqual(self.merge("j").names, ["a", "b"])
        named = [*Path("j").glob("*.gz"), self.one("ranked.json", "c", rank=0)]
        self.assertCountEqual(self.merge(*named).names, ["a", "c"])

    def test_sglang_s_merge_adds_only_what_the_ranks_lack(self):
        self.trace("s/merged-7.5.trace.json.gz",
                   [span("a", 1, 5, pid="[TP00] 1"), span("b", 2, 5, pid="[TP01] 1")], rank=0)
        self.one("s/7.5-TP-0.trace.json.gz", "a", rank=0)
        self.assertEqual(self.merge("s").names, ["a", "b"])
        self.one("s/7.5-TP-1.trace.json.gz", "b", rank=1, ts=2)
        self.assertEqual(self.merge("s").labels, ["rank 0", "rank 1"])

    def test_a_merge_of_many_ranks_by_another_tool_is_skipped(self):
        events = [span("a", 10 * rank, 5, pid=rank) for rank in range(40)]
        for rank, event in enumerate(events):
            self.trace(f"s/TP-{rank}.json", [event], rank=rank)
        self.trace("s/merged-1.json", events, rank=0)
        self.assertEqual(len(self.merge("s").inputs), 40)


class SharedEvents(IdentityTest):
    def test_each_event_of_overlapping_parts_comes_once(self):
        chance = random.Random(1)
        for trial in range(12):
            events = [span(f"k{n}", 10 * (n // 2), 3, tid=n % 2, cat="kernel") for n in range(40)]
            parts = [chance.sample(events, chance.randint(30, 40)) for _ in range(3)]
            for name, part in zip("abc", parts):
                self.trace(f"{trial}/{name}.json", part, rank=0)
            expected = {e["name"] for part in parts for e in part}
            for options in ([], ["--from", "0ns"]):
                merged = self.merge(trial, *options)
                self.assertCountEqual(merged.names, expected)
            self.run_command("prof-merge", trial, "-o", "out.pftrace")
            self.assertCountEqual(self.merge("out.pftrace").names, expected)
            kernels = json.loads(self.run_command("prof-info", "kernels", trial, "--json").out)
            self.assertEqual(len(kernels), len(expected))

    def test_an_event_that_one_copy_has_twice_stays_twice(self):
        a, b, c = (span(name, 1, 1) for name in "abc")
        self.trace("d/x.json", [a, b, c, c], rank=0)
        self.trace("d/y.json", [a, a, b], rank=0)
        self.assertCountEqual(self.merge("d").names, "aabcc")

    def test_an_edited_copy_is_no_further_rank_of_a_summary(self):
        events = [span("k", 10 * n, 3, cat="kernel") for n in range(9)]
        self.trace("d/w.json", events, rank=0)
        self.trace("d/edited.json", [*events[2:], span("note", 1, 1)], rank=0)
        summary = json.loads(self.run_command("prof-merge", "d", "--summary", "--json").out)
        self.assertEqual(len(summary["ranks"]), 1)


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

    def test_a_first_release_s_cut_without_ranks_is_known_by_its_events(self):
        self.trace("d/t.json", [span("a", 10**15 + 10 * n, 1) for n in range(100)])
        self.merge("d/t.json", "--from", "20us", "--to", "50us", to="d/cut.json")
        self.as_first_release("d/cut.json")
        self.assertEqual(len(self.merge("d").names), 100)

    def test_a_merge_is_known_though_it_took_its_ranks_from_other_files(self):
        for rank, name in enumerate("ab"):
            self.one(f"d/{name}_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", name)
            self.write(f"d/{name}_ascend_pt/profiler_info_{rank}.json", f'{{"rank_id": {rank}}}')
        self.assertEqual(self.merge("d", to="d/all.json").labels, ["rank 0", "rank 1"])
        self.assertEqual(self.merge("d").names, ["a", "b"])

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
        self.assert_needs_force(self.one("g/old.json", "a"), "g/gpu1.json")

    def assert_refused(self, path, *args):
        before = Path(path).read_bytes()
        self.assertIn("--force", self.run_command("prof-merge", *args, status=1).err)
        self.assertEqual(Path(path).read_bytes(), before)

    def test_no_kind_of_output_replaces_a_recording_or_a_user_s_file(self):
        self.one("d/a.json", "a")
        files = (self.write("r.nsys-rep", "NVIDIA Tegra Profiler Report"),
                 self.write("log.json", "Kernel_Name,GPU_ID\nk,0\n"),
                 self.write("notes.txt", "mine\n"), self.write("config.json", '{"lr": 1}'),
                 self.write("index.html", "<p>mine"))
        for option in ("-o", "--html", "--report"):
            for path in files:
                self.assert_refused(path, "d", "--summary", option, path)
        self.merge("d", to="all.json.gz")
        for option in ("--html", "--report"):
            self.assert_refused("all.json.gz", "d", "--summary", option, "all.json.gz")
        for _ in range(2):
            self.merge("d", "--html", "page", "--report", "report", to="merged")

    def test_a_merge_is_replaced_only_while_its_traces_can_be_had(self):
        chance = random.Random(1)

        def record(ranks):
            for rank in ranks:
                self.trace(f"d/w{rank}.json",
                           [span(chance.randbytes(20).hex(), n, 1) for n in range(2000)], rank=rank)

        for path in ("d/all.json", "all.json", "all.json.gz", "all.pftrace"):
            for _ in range(2):
                record(range(3))
                self.run_command("prof-merge", "d", "-o", path)
            self.run_command("prof-merge", "d/w0.json", "d/w2.json", "-o", path)
            os.remove("d/w2.json")
            self.assert_refused(path, "d", "-o", path)
            os.remove(path)

    def test_a_merge_of_nodes_is_not_replaced_once_a_node_is_gone(self):
        os.mkdir("nodes")
        for node in "abc":
            self.merge(self.one("local/gpu0.json", node), to=f"nodes/{node}.json")
        self.merge("nodes", to="all.json")
        self.assert_refused("nodes/a.json", "-o", "nodes/a.json", "nodes/b.json", "nodes/c.json")
        os.remove("nodes/c.json")
        self.assert_refused("all.json", "nodes", "-o", "all.json")
