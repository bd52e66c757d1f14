"""The manual's recipe, as it stands there, under a real Slurm."""
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from cluster import NODES, Cluster
from commands import BUILD, SOURCE
from jobs import Job
from large_job import without_inputs
from traces import Merged

RECIPE, = (block for block in re.findall(r"^```bash\n(.*?)^```",
                                         (SOURCE / "docs/large-jobs.md").read_text(), re.M | re.S)
           if "srun" in block)
_, *WITHOUT_MKDIR = RECIPE.splitlines(keepends=True)
ALL_NODES = f"--nodes={len(NODES)}"
cluster = Cluster(BUILD / "prof-merge")


def setUpModule():
    unittest.addModuleCleanup(cluster.stop)
    cluster.start()


def timeline(path):
    merged = Merged(path)
    return merged.labels, merged.offsets, {
        (merged.processes[e["pid"]], e["name"], merged.absolute_ns(e)): (e["dur"], e["args"])
        for e in merged.events}, len(merged.events)


class Recipe(unittest.TestCase):
    def setUp(self):
        os.chdir(tempfile.mkdtemp(dir=cluster.top))
        self.record()

    def traces_of(self, node):
        return cluster.disk_of(node) / "traces"

    def record(self, **options):
        """Leaves two ranks on each node's disk, and a copy of all in run/."""
        Job(1, rows=len(NODES), slow={3: 1.5}, **options).write()
        for number, node in enumerate(NODES):
            Path("run", node).mkdir(parents=True, exist_ok=True)
            for gpu in range(2):
                os.replace(f"job/cycle0/worker{2 * number + gpu}.json", f"run/{node}/gpu{gpu}.json")
        self.distribute()

    def distribute(self):
        for node in NODES:
            shutil.copytree(f"run/{node}", self.traces_of(node), dirs_exist_ok=True)

    def forget_ranks(self):
        for path in Path("run").rglob("*.json"):
            path.write_text(json.dumps({**json.loads(path.read_text()), "distributedInfo": {}}))
        self.distribute()

    def run_script(self, *launcher, script=RECIPE, succeeds=True):
        Path("script").write_text("#!/bin/bash\n" + script)
        Path("script").chmod(0o755)
        result = subprocess.run([*launcher, "./script"], env=cluster.env, text=True, timeout=120,
                                stdin=subprocess.DEVNULL, capture_output=True)
        self.assertEqual(result.returncode == 0, succeeds, result.stderr)
        return result.stderr

    def summary_of(self, folder):
        return without_inputs(json.loads(
            cluster.output_of("prof-merge", "-q", folder, "--summary", "--json")))

    def assert_nodes_stand_for_the_ranks(self):
        self.assertEqual(self.summary_of("nodes"), self.summary_of("run"))
        for align in "clock", "auto":
            for folder in "nodes", "run":
                cluster.output_of("prof-merge", "-q", folder, "--align", align, "--force",
                                  "-o", f"{folder}.json")
            self.assertEqual(timeline("nodes.json"), timeline("run.json"))

    def test_a_batch_job_with_a_task_for_each_rank_is_diagnosed_from_one_file_a_node(self):
        self.run_script("sbatch", "--wait", "--output=log", ALL_NODES, "--ntasks-per-node=2")
        said = Path("log").read_text()
        self.assertEqual(sorted(re.findall(r"into nodes/(\w+)", said)), list(NODES))
        self.assertRegex(said, r"(?m)^1\. Rank 3 ")
        self.assertIn("Rank 3 ", Path("summary.html").read_text())
        self.assert_nodes_stand_for_the_ranks()

    def test_the_command_of_a_finding_works_on_what_the_nodes_passed_on(self):
        self.run_script("salloc", ALL_NODES)
        summary = json.loads(cluster.output_of("prof-merge", "-q", "nodes", "--summary", "--json"))
        command = summary["findings"][0]["command"]
        self.run_script(script=command)
        self.assertTrue(Path(command.split()[-1]).exists())

    def test_traces_without_ranks_are_told_apart_by_node(self):
        self.forget_ranks()
        self.run_script("salloc", ALL_NODES, "--ntasks=6")
        self.assert_nodes_stand_for_the_ranks()
        self.assertEqual(Merged("nodes.json").labels[1:3], ["node1/gpu1", "node2/gpu0"])

    def test_a_failing_node_stops_the_recipe_and_a_rerun_completes_it(self):
        os.truncate(self.traces_of("node2") / "gpu0.json", 999)
        said = self.run_script("salloc", ALL_NODES, succeeds=False)
        self.assertRegex(said, "srun: error: node2")
        self.assertEqual(sorted(os.listdir("nodes")), ["node1.pftrace", "node3.pftrace"])
        self.assertFalse(Path("summary.html").exists())
        self.assertIn("ranks 2-3 of 6 are absent", self.run_script(script=WITHOUT_MKDIR[-1]))
        self.distribute()
        self.run_script("salloc", ALL_NODES, script="".join(WITHOUT_MKDIR))
        self.assert_nodes_stand_for_the_ranks()

    def test_a_later_job_on_fewer_nodes_takes_no_files_of_an_earlier_one(self):
        self.run_script("salloc", ALL_NODES)
        self.record(steps=3)
        self.assertIn("File exists", self.run_script("salloc", "--nodes=1", succeeds=False))

    def test_outside_a_job_it_does_not_settle_for_one_node(self):
        self.assertIn("SLURM_JOB_NUM_NODES", self.run_script(succeeds=False))
        self.assertFalse(Path("summary.html").exists())


if __name__ == "__main__":
    unittest.main()
