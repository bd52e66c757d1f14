"""prof-merge --summary on real traces, against an independent script and the vendor's tables."""
import csv
import json
import subprocess
from collections import Counter

from commands import REFERENCE, CommandTest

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
