"""prof-merge --summary on real traces, against an independent script and the vendor's tables."""
import csv
import json
import os
import subprocess
from collections import Counter
from pathlib import Path

from commands import BUILD, REFERENCE, CommandTest

DATA = REFERENCE / "data"
MS = 10**6


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


class Summary(CommandTest):
    def summary(self, *args):
        return json.loads(self.run_command("prof-merge", *args, "--summary", "--json").out)

    def test_device_times_are_those_of_the_reference_script(self):
        paths = [path for pattern in ("traces/kineto-*/*", "traces/msprof/*", "traces/torch-npu/*",
                                      "jobs/**/*.json.gz") for path in DATA.glob(pattern)]
        self.assertGreater(len(paths), 15)
        head, *lines = subprocess.run([REFERENCE / "tools/device-time", *paths], check=True,
                                      capture_output=True, text=True).stdout.splitlines()
        for path, line in zip(paths, lines, strict=True):
            devices = self.summary(path)["ranks"][0]["devices"]
            self.assertEqual([sum(device[f"{key}_ns"] for device in devices)
                              for key in head.split("\t")[1:]],
                             list(map(int, line.split("\t")[1:])), path)

    def test_each_native_file_has_the_summary_of_its_merge(self):
        def essence(value):
            if isinstance(value, list):
                return list(map(essence, value))
            if not isinstance(value, dict):
                return value
            return {key: {each["name"]: each["events"] for each in item} if key == "categories"
                    else essence(item)
                    for key, item in value.items() if key not in ("path", "command")}

        paths = [path for path in DATA.glob("native/*/*") if path.suffix != ".md"]
        self.assertGreater(len(paths), 20)
        for path in paths:
            with self.subTest(path.name):
                Path("all.json").unlink(missing_ok=True)
                self.run_command("prof-merge", path, "-o", "all.json")
                self.assertEqual(essence(self.summary(path)), essence(self.summary("all.json")))

    def test_ascend_s_kernels_add_up_to_the_vendor_s_totals_by_type(self):
        folders = sorted(DATA.glob("jobs/torch-npu-ranks/*/ASCEND_PROFILER_OUTPUT"))
        self.assertEqual(len(folders), 2)
        for folder in folders:
            types = {row["Name"]: row["Type"] for row in rows_of(folder / "kernel_details.csv")}
            calls, totals = Counter(), Counter()
            for kernel in self.summary(folder)["kernels"]:
                calls[types[kernel["name"]]] += kernel["calls"]
                totals[types[kernel["name"]]] += kernel["total_ns"]
            vendor = rows_of(folder / "op_statistic.csv")
            self.assertEqual(calls, {row["OP Type"]: int(row["Count"]) for row in vendor})
            for row in vendor:
                # The vendor rounds the sum, and a trace each call.
                self.assertAlmostEqual(totals[row["OP Type"]], 1000 * float(row["Total Time(us)"]),
                                       delta=int(row["Count"]))

    def test_the_planted_stragglers_are_found(self):
        steps = DATA / "native/nsys/mpi-steps"
        for rank, args in ((1, [DATA / "traces/kineto-gloo"]), (2, [steps]),
                           (2, [steps, "--step-name", "step*"])):
            [straggler] = self.summary(*args)["stragglers"]
            self.assertEqual((straggler["rank"], straggler["cause"]), (rank, "host"))
            self.assertAlmostEqual(straggler["caused_ns"] / 8, 20 * MS, delta=4 * MS)

    def test_the_npu_ranks_wait_as_the_vendor_s_collectives_show(self):
        ranks = self.summary(DATA / "jobs/torch-npu-ranks")["ranks"]
        self.assertAlmostEqual(ranks[0]["waited_ns"], 5.62 * MS, delta=0.01 * MS)

    def test_an_ascend_database_has_one_device(self):
        [rank] = self.summary(DATA / "native/ascend-db/ascend_pytorch_profiler_0.db.gz")["ranks"]
        [device] = rank["devices"]
        self.assertTrue(device["compute_ns"] and device["communication_ns"])

    def test_idle_time_and_operators_are_those_of_the_reference_script(self):
        for name in ("causes/item-sync", "traces/kineto-nvidia/nccl-args",
                     "traces/kineto-nvidia/epoch-ns", "traces/kineto-amd/mi250"):
            path = DATA / f"{name}.json.gz"
            [rank] = json.loads(subprocess.check_output([REFERENCE / "tools/time-budget",
                                                         path]))["ranks"]
            [device] = rank["devices"].values()
            idle, operators = (json.loads(
                self.run_command("prof-merge", path, "--table", table, "--json").out)
                               for table in ("idle", "operators"))
            self.assertEqual(+Counter({row["reason"]: row["total_ns"]
                                       for row in idle}), +Counter(device["reasons_ns"]))
            self.assertEqual(*({row["name"]: row["total_ns"]
                                for row in rows} for rows in (operators, rank["operators"])))

    def test_jobs_with_a_known_cause_lead_with_it(self):
        for name, kind, shown_by in (("causes/resnet50-workers0", "data_loader",
                                      "enumerate(DataLoader)"), ("causes/item-sync", "sync",
                                                                 "aten::to"),
                                     ("traces/kineto-nvidia/nccl-args", "launch", "")):
            first = self.summary(DATA / f"{name}.json.gz")["findings"][0]
            self.assertEqual(first["kind"], kind)
            self.assertIn(shown_by, first["slices"][0])
        stalled = self.summary(DATA / "jobs/serving/sglang-decode.json.gz")
        self.assertEqual((stalled["findings"], stalled["doubts"][0]["kind"]), ([], "work_missing"))

    def test_a_step_lasts_until_its_work_ends(self):
        steps = self.summary(DATA / "traces/kineto-nvidia/epoch-ns.json.gz")["steps"]
        for step in steps:
            self.assertAlmostEqual(step["ranks"][0]["compute_ns"], 93.6 * MS, delta=0.2 * MS)
        self.assertEqual(len(steps), 5)
        self.assertAlmostEqual(
            self.summary(DATA / "jobs/serving/vllm-graph.json.gz")["mean_step_ns"], 10.7 * MS,
            delta=0.05 * MS)

    def test_every_job_with_a_known_fault_is_diagnosed(self):
        scored = subprocess.run(
            [REFERENCE / "tools/score-jobs", DATA / "recorded", REFERENCE / "cases/diagnosis"],
            env={
                **self.env, "PATH": f"{BUILD}:{os.environ['PATH']}"
            }, capture_output=True, text=True)
        self.assertEqual(scored.returncode, 0, scored.stdout)
