"""The files of a folder that are no traces: which are passed over, and which are lost ranks."""
import json
import os
import subprocess
import tarfile
from pathlib import Path

from commands import command_line
from traces import MergeTest, span


class Neighbours(MergeTest):
    def setUp(self):
        super().setUp()
        self.trace("d/node0/r0.json", [span("a", 1, 1)], rank=0)

    def test_leftovers_and_empty_files_of_other_kinds_do_not_block_a_folder(self):
        self.merge("d")
        self.write("d/.profkit-0123456789abcdef.tmp", Path("out.json").read_bytes()[:-40])
        for name in ("metrics.jsonl", "info.json.done"):
            self.write(f"d/{name}", "")
        self.write("d/node0/._r0.json", b"\0\5\x16\7\0\2\0\0Mac OS X")
        self.write("d/node0/r1.json", '{"loss": 3}')
        os.symlink("gone", "d/latest")
        self.write("d/old.zip", b"PK\3\4")
        merged = self.merge("d")
        self.assertEqual(merged.names, ["a"])
        self.assertIn("likewise 5 more files", merged.messages)
        self.assertIn("old.zip: skipped: not a trace: it looks like a zip", merged.messages)
        self.assertEqual(merged.messages.count("warning"), 2)

    def test_a_dead_link_to_a_trace_or_a_node_is_a_loss(self):
        for link in ("d/trace.json.gz", "d/node1"):
            os.symlink("gone", link)
            self.assertRegex(self.refusal("d"), f"{link}: .*--salvage")
            self.assertIn("data is lost", self.merge("d", "--salvage").messages)
            os.remove(link)

    def test_a_damaged_head_is_a_loss_whose_events_can_be_salvaged(self):
        text = json.dumps({"traceEvents": [span("b", 1, 1), span("c", 2, 1)]}).encode()
        for head in (bytes(8), b"garbage!"):
            self.write("d/worker.json", head + text[8:])
            self.assertIn("worker.json: byte", self.refusal("d"))
            self.assertEqual(self.merge("d", "--salvage").names, ["a", "b", "c"])

    def test_garbage_that_is_named_like_a_rank_is_a_loss(self):
        self.write("d/node0/r1.json.gz", b"\x1e\x8b\x08\0\1\2")
        self.assertIn("r1.json.gz: is named like the traces beside it", self.refusal("d"))
        self.assertIn("would replace this input",
                      self.run_command("prof-merge", "d", "-o", "d/node0/r1.json.gz", status=1).err)

    def test_an_ascend_run_that_was_not_exported_gets_one_message(self):
        for name in ("host/start_info", "host/sample.json", "device_0/start_info.0"):
            self.write(f"d/PROF_1/{name}", "{}")
        self.assertRegex(self.refusal("d/PROF_1"),
                         r"\A[^\n]*not exported.* --export=on --output=d/PROF_1\n\Z")
        self.assertIn("not exported", self.merge("d").messages)
        self.trace("d/PROF_1/mindstudio_profiler_output/msprof_1.json", [span("b", 1, 1)])
        self.assertNotIn("not exported", self.merge("d").messages)

    def test_advice_is_given_only_where_it_works(self):
        self.write("a.cpuprofile", '{"nodes": [{"id": 1}], "samples": [1, 1]}')
        self.assertRegex(self.refusal("a.cpuprofile"), "not a trace: [^;]*$")
        self.assertNotIn("salvage", self.refusal("mistyped"))
        self.assertIn("x.zip: this will be JSON", self.merge("d", to="x.zip").messages)

    def test_a_summary_may_be_redirected_into_its_folder(self):
        with open("d/summary.json", "w") as summary:
            self.run_command("prof-merge", "d", "--summary", "--json", stdout=summary)
        self.assertIn("rank 0", Path("d/summary.json").read_text())

    def test_standard_error_may_be_redirected_into_the_folder(self):
        with open("d/log.json", "w") as log:
            subprocess.run(command_line("prof-merge", "d", "-o", "out.json"), stderr=log,
                           check=True)
        self.assertIn("merged 1 input", Path("d/log.json").read_text())

    def test_an_empty_file_that_is_named_like_the_ranks_is_a_loss_in_any_format(self):
        self.trace("d/rank1.sqlite", [span("b", 1, 1)])
        self.write("d/rank2.sqlite", "")
        self.assertIn("rank2.sqlite: is named like the traces beside it", self.refusal("d"))
        self.assertCountEqual(self.merge("d", "--salvage").names, ["a", "b"])

    def test_a_merge_of_the_folder_s_earlier_job_is_not_merged_in_silence(self):
        self.merge("d", to="d/all.json")
        self.assertNotIn("earlier job", self.merge("d").messages)
        self.trace("d/node0/r0.json", [span("b", 1, 1)], rank=0)
        merged = self.merge("d")
        self.assertEqual(sorted(merged.names), ["a", "b"])
        self.assertRegex(merged.messages, "d/all.json: .*earlier job")
        self.assertNotIn("earlier job", self.merge("d/all.json", "d/node0").messages)

    def kernel_names(self, folder):
        listed = self.run_command("prof-info", "kernels", folder, "--json").out
        return sorted(kernel["kernel_name"] for kernel in json.loads(listed))

    def test_figures_leave_out_the_results_of_the_folder_s_earlier_job(self):
        self.trace("d/node0/r0.json", [span("old", 5000, 1, cat="kernel")], rank=0)
        self.write("d/k.csv", self.run_command("prof-info", "kernels", "d", "--csv").out)
        self.merge("d", to="d/all.json")
        os.remove("d/node0/r0.json")
        self.assertEqual(self.kernel_names("d"), ["old"])
        self.trace("d/node0/r0.json", [span("new", 9000, 1, cat="kernel")], rank=0)
        os.rename("d/k.csv", "k.csv")
        self.assertEqual(self.kernel_names("d"), ["new"])
        os.rename("k.csv", "d/k.csv")
        self.assertEqual(self.kernel_names("d"), ["new"])
        os.remove("d/all.json")
        self.assertEqual(self.kernel_names("d"), ["new"])

    def test_a_listing_gives_the_kernels_of_a_rank_that_is_gone(self):
        for rank in range(3):
            self.trace(f"j/r{rank}.json", [span(f"k{rank}", 9 * rank + 1, 1, cat="kernel")], rank)
        self.write("j/k.csv", self.run_command("prof-info", "kernels", "j", "--csv").out)
        for gone in "12":
            os.remove(f"j/r{gone}.json")
            self.assertCountEqual(self.merge("j", to=f"{gone}.json").names, ["k0", "k1", "k2"])
            self.assertEqual(self.kernel_names("j"), ["k0", "k1", "k2"])

    def assert_first_is_spared(self, paths):
        before = Path(paths[0]).read_bytes()
        self.assertIn("--force", self.run_command("prof-merge", "-o", *paths, status=1).err)
        self.assertEqual(Path(paths[0]).read_bytes(), before)

    def test_a_forgotten_output_name_spares_a_trace_without_rank_or_number(self):
        paths = [self.trace(f"{host}.json", [span(host, 1, 1)]) for host in ("ash", "elm", "oak")]
        self.assert_first_is_spared(paths)
        for _ in range(2):
            self.assertEqual(self.merge(*paths, to="all.json").names, ["ash", "elm", "oak"])

    def test_a_forgotten_output_name_spares_an_archive(self):
        for path in ("a.tgz", "b.tgz"):
            with tarfile.open(path, "w:gz") as archive:
                archive.add("d")
        self.assert_first_is_spared(["a.tgz", "b.tgz"])

    def test_a_forgotten_output_name_spares_a_node_s_merge(self):
        for ending in ("json.gz", "pftrace"):
            paths = [f"node{n}.{ending}" for n in (1, 2)]
            for path in paths:
                self.run_command("prof-merge", self.trace("gpu.json", [span(path, 1, 1)]),
                                 "-o", path)
            self.assert_first_is_spared(paths)
            for _ in range(2):
                self.run_command("prof-merge", *paths, "-o", f"node0.{ending}")

    def test_a_saved_listing_of_kernels_does_not_double_them(self):
        self.trace("d/node0/r0.json", [span("k", 5000, 1, cat="kernel")], rank=0)
        with open("d/k.csv", "w") as listing:
            self.run_command("prof-info", "kernels", "d", "--csv", stdout=listing)
        self.assertEqual(self.merge("d").names, ["k"])
        self.trace("d/node0/r0.json", [span("k", 9000, 1, cat="kernel")], rank=0)
        self.assertEqual(self.merge("d").names, ["k", "k"])

    def test_saved_results_of_many_ranks_are_skipped(self):
        for rank in range(40):
            self.trace(f"j/r{rank}.json", [*(span("op", 10 * n, 1) for n in range(9)),
                                           span("k", 99 + rank, 1, cat="kernel")], rank=rank)
        for path, *command in (("k.csv", "prof-info", "kernels", "j", "--csv"),
                               ("k.json", "prof-info", "kernels", "j", "--json"),
                               ("s.json", "prof-merge", "j", "--summary", "--json")):
            self.write(f"j/{path}", self.run_command(*command).out)
        self.assertEqual(len(self.merge("j").names), 400)
        self.assertEqual(self.run_command("prof-info", "kernels", "j", "--csv").out,
                         Path("j/k.csv").read_text())

    def test_an_event_without_a_time_in_an_old_merge_is_told_of_its_own_rank(self):
        inputs = [{"label": f"rank {n}", "rank": n, "pids": [n + 1]} for n in (0, 1)]
        self.trace("old.json", [span("a", 10**10, 1), span("b", 10**10, 1, pid=2),
                                span("lost", 0, 0, pid=2)],
                   profkit={"version": 1, "inputs": inputs})
        self.assertIn("rank 1 has 1 event without a time", self.merge("old.json").messages)
