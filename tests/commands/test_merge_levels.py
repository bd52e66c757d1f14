"""Merging each node's traces first changes no answer."""
import json
import os

from large_job import LargeJob
from traces import MergeTest, load, span


class Levels(MergeTest):
    def merge_nodes(self, nodes, ending):
        os.mkdir(f"nodes{ending}")
        for node in nodes:
            self.run_command("prof-merge", node, "-o", f"nodes{ending}/{node.name}{ending}")
        return f"nodes{ending}"

    def findings(self, folder):
        """The summary and the alignment, without what names the inputs."""
        text = self.run_command("prof-merge", folder, "--summary", "--json").out
        summary = json.loads(text.replace(f"prof-merge {folder} ", "prof-merge INPUT "))
        # A merge changes the digits of pids and times, and a .pftrace gains launch flows.
        summary["categories"] = {row["name"]: row["events"] for row in summary["categories"]
                                 if row["name"] != "launch"}
        self.run_command("prof-merge", folder, "--align", "auto", "--report", "report.json",
                         "-o", "all.json")
        return summary, [(entry["label"], entry["offset_ns"], entry["alignment"])
                         for entry in load("report.json")["inputs"]]

    def test_summary_and_alignment_over_nodes_equal_those_over_raw_traces(self):
        job = LargeJob(64, slow=21)
        nodes = job.write("run")
        summary, alignment = self.findings("run")
        self.assertEqual([(s["rank"], s["cause"]) for s in summary["stragglers"]],
                         [(21, "compute")])
        for rank, (_, offset, _) in enumerate(alignment):
            self.assertAlmostEqual(offset, job.offset_of(0) - job.offset_of(rank), delta=5000)
        for ending in ".json.gz", ".pftrace":
            with self.subTest(ending):
                self.assertEqual(self.findings(self.merge_nodes(nodes, ending)),
                                 (summary, alignment))

    def test_the_rank_is_found_after_any_list_of_ranks(self):
        lists = [[0, 1, 2], [0, "]", 2], [0, [1], 2], [0, {}, {"a": [1]}]]
        for rank, ranks in enumerate(lists):
            self.trace(f"run/{9 - rank}.json", [span("a", 1, 2)],
                       distributedInfo={"pg_config": [{"ranks": ranks}], "rank": rank})
        self.assertEqual(self.merge("run").labels, [f"rank {rank}" for rank in range(4)])

    def test_equal_paths_without_ranks_are_labelled_by_node_and_stay_so(self):
        os.mkdir("nodes")
        for node in "a.json.gz", "b.pftrace":
            for gpu in "01":
                self.trace(f"local/gpu{gpu}.json", [span(node + gpu, 1, 2)])
            self.run_command("prof-merge", "local", "-o", f"nodes/{node}")
        labels = ["a/gpu0", "a/gpu1", "b/gpu0", "b/gpu1"]
        self.assertEqual(self.merge("nodes", to="all.json").labels, labels)
        self.assertEqual(self.merge("all.json").labels, labels)
