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
    return merged.labels, merged.offsets, [
        (merged.processes[e["pid"]], e["name"], merged.absolute_ns(e), e["dur"], e["args"])
        for e in merged.events]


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

    def assert_equals_flat_merge(self, align="auto"):
        cluster.output_of("prof-merge", "-q", "run", "--align", align, "-o", "flat.json")
        self.assertEqual(timeline("all.json.gz"), timeline("flat.json"))

    def test_a_batch_job_with_a_task_for_each_rank_merges_each_node_once(self):
        self.run_script("sbatch", "--wait", "--output=log", ALL_NODES, "--ntasks-per-node=2")
        said = Path("log").read_text()
        self.assertEqual(sorted(re.findall(r"into nodes/(\w+)", said)), list(NODES))
        self.assertIn("aligned 6 of 6", said)
        self.assertIn("the straggler is rank 3", said)
        self.assert_equals_flat_merge()

    def test_clocks_stay_as_they_are_without_align(self):
        self.run_script("salloc", ALL_NODES, script=RECIPE.replace("--align auto", ""))
        self.assert_equals_flat_merge("clock")

    def test_traces_without_ranks_are_told_apart_by_node(self):
        self.forget_ranks()
        self.run_script("salloc", ALL_NODES, "--ntasks=6")
        self.assertEqual(Merged("all.json.gz").labels[1:3], ["node1/gpu1", "node2/gpu0"])
        self.assert_equals_flat_merge()

    def test_a_failing_node_stops_the_recipe_and_a_rerun_completes_it(self):
        os.truncate(self.traces_of("node2") / "gpu0.json", 999)
        said = self.run_script("salloc", ALL_NODES, succeeds=False)
        self.assertRegex(said, "srun: error: node2")
        self.assertEqual(sorted(os.listdir("nodes")), ["node1.json.gz", "node3.json.gz"])
        self.assertFalse(Path("all.json.gz").exists())
        self.assertIn("ranks 2-3 of 6 are absent", self.run_script(script=WITHOUT_MKDIR[-1]))
        self.distribute()
        self.run_script("salloc", ALL_NODES, script="".join(WITHOUT_MKDIR))
        self.assert_equals_flat_merge()

    def test_a_later_job_on_fewer_nodes_takes_no_files_of_an_earlier_one(self):
        self.run_script("salloc", ALL_NODES)
        self.record(steps=3)
        self.assertIn("File exists", self.run_script("salloc", "--nodes=1", succeeds=False))

    def test_outside_a_job_it_does_not_settle_for_one_node(self):
        self.assertIn("SLURM_JOB_NUM_NODES", self.run_script(succeeds=False))
        self.assertFalse(Path("all.json.gz").exists())


if __name__ == "__main__":
    unittest.main()
