"""prof-info on real Ascend runs and real ROCm logs."""
import csv
import io
import itertools
import json
import re
import struct
from fractions import Fraction

from commands import REFERENCE, CommandTest

ASCEND = REFERENCE / "data/ascend"
KERNELS = REFERENCE / "data/kernels"

# The key of each of msprof's methods that takes no value, and how many of ours make its unit.
KEYS = {
    "load_info": ("path", 1),
    "get_host_freq": ("host_hz", 1),
    "get_start_timestamp": ("anchor_device_ns", 1),
    "get_dev_cnt": ("anchor_device_count", 1),
    "get_delta_time": ("device_delta_ns", 10**9),
    "get_local_time_offset": ("unix_offset_ns", 1000),
    "trans_from_start_info_raw_time_into_host_cnt": ("start_host_count", 1),
}
# The clocks of the others, the unit if the name gives none, and whether msprof's result is in us.
CONVERSIONS = {
    "time_from_syscnt": ("device-count", "monotonic", None, False),
    "trans_syscnt_into_local_time": ("device-count", "unix", "us", True),
    "duration_from_syscnt": ("device-count", "monotonic", None, False),
    "time_from_host_syscnt": ("host-count", "monotonic", None, False),
    "get_host_duration": ("host-count", "monotonic", None, False),
    "get_host_syscnt_from_dev_time": ("monotonic", "host-count", "ns", False),
    "get_host_time_by_sampling_timestamp": ("sample", "monotonic", "us", True),
    "trans_into_local_time": ("monotonic", "unix", None, True),
    "trans_from_local_time_into_dev_raw_time": ("unix", "monotonic", "us", False),
}


class Ascend(CommandTest):
    def check_fact(self, folder, method, options, row):
        key, scale = KEYS.get(method) or (f"{options[0]}_hz", 1)
        refused = row["exact"].startswith("error:")
        result = self.run_command("prof-info", "get", folder, key,
                                  *["--host"] * ("host" in options), status=int(refused))
        if not refused:
            self.assertEqual(Fraction(int(result.out), scale), Fraction(row["exact"]), row)

    def check_conversion(self, folder, method, options, rows):
        source, target, unit, gives_us = CONVERSIONS[method]
        gives_us = gives_us or (not unit and options[0] == "us")
        unit = unit or options[0]
        command = ["prof-info", "convert", folder, "--from", source, "--to", target, "--unit", unit,
                   *["--host"] * ("host" in options), *["--duration"] * ("duration" in method)]
        expected = []
        for row in rows:
            # In ns or ticks. round() on a Fraction is half to even.
            exact = row["exact"]
            value = None if "error" in exact else round(Fraction(exact) * (1000 if gives_us else 1))
            if value is None or abs(value) >= 2**63:
                self.assertEqual(self.run_command(*command, row["input"], status=1).out, "")
            else:
                expected.append((row["input"], value))
        if expected:
            out = self.run_command(*command, *(value for value, _ in expected)).out.split()
            self.assertEqual([Fraction(text) * (1000 if unit == "us" else 1) for text in out],
                             [value for _, value in expected], command)

    def test_every_expected_value_agrees_or_is_refused(self):
        def group(row):
            return row["directory"], row["operation"]

        with open(ASCEND / "expected.tsv") as file:
            table = sorted(csv.DictReader(file, delimiter="\t"), key=group)
        self.assertEqual(len(table), 2475)
        for (folder, operation), rows in itertools.groupby(table, group):
            method, *options = re.findall(r"\w+", operation)
            if method in CONVERSIONS:
                self.check_conversion(ASCEND / folder, method, options, rows)
            else:
                for row in rows:
                    self.check_fact(ASCEND / folder, method, options, row)

    def test_the_2026_exports_agree_within_1_ns(self):
        compared = 0
        for export in ASCEND.glob("2026-*/PROF_*/*_output/task_time_*.csv"):
            run = export.parents[1]
            data = b"".join(path.read_bytes() for path in sorted(
                run.glob("device_0/data/stars_soc.data.0.slice_*[0-9]")))
            starts = [record for record in struct.iter_unpack("<HHHHQ48x", data)
                      if record[0] % 64 == 0]
            times = self.run_command("prof-info", "convert", run, "--from", "device-count", "--to",
                                     "unix", *(record[4] for record in starts)).out.split()
            ours = {(record[2], record[3]): int(time) for record, time in zip(starts, times)}
            for row in csv.DictReader(io.StringIO(export.read_text())):
                theirs = Fraction(row["task_start(us)"].strip()) * 1000
                self.assertLessEqual(abs(ours[int(row["stream_id"]), int(row["task_id"])] - theirs),
                                     1, row)
                compared += 1
        self.assertEqual(compared, 781)

    def test_only_the_runs_without_anchors_or_data_fail_the_check(self):
        report = json.loads(self.run_command("prof-info", "check", "--json", ASCEND, status=1).out)
        self.assertEqual(len(report), 17)
        for folder in report:
            kinds = {item["kind"] for item in folder["findings"] if item["severity"] == "warning"}
            old = bool(re.search("/202[03]-", folder["path"]))
            self.assertEqual(folder["convertible"], not old, folder)
            if not old:
                loss = "no_done" if folder["path"].endswith("host") else "no-data"
                expected = {"interrupted", loss} if "interrupted" in folder["path"] else set()
                self.assertEqual((kinds, folder["ok"]), (expected - {"no-data"},
                                                         "no-data" not in expected))


class Kernels(CommandTest):
    def test_every_sample_gives_its_record_count(self):
        counts = re.findall(r"^\| `(\S+)` \| (\d+) \|", (KERNELS / "SOURCES.md").read_text(), re.M)
        self.assertEqual(len(counts), 20)
        for name, count in counts:
            records = self.run_command("prof-info", "kernels", "--json", KERNELS / name).out
            self.assertEqual(len(json.loads(records)), int(count), name)

    def test_every_sample_reads_back_from_its_csv_listing(self):
        for log in KERNELS.glob("v[123]-*"):
            if "stats" not in log.name:
                listing = self.run_command("prof-info", "kernels", "--csv", log).out
                again = self.run_command("prof-info", "kernels", "--csv", "-", stdin=listing).out
                self.assertEqual(again, listing, log)

    def test_stats_equal_those_of_rocprof_byte_for_byte(self):
        result = self.run_command("prof-info", "kernels", "--stats", "--csv",
                                  KERNELS / "v1-results.csv")
        self.assertEqual(result.out, (KERNELS / "v1-results.stats.csv").read_text())

    def test_golden_files_compare_across_dialects(self):
        for golden, run, status in (("bracket-mpi", "named-mpi", 0),
                                    ("named-hello", "record-id", 0),
                                    ("named-no-kernels", "named-no-kernels", 0),
                                    ("named-hello", "named-vectoradd", 1),
                                    ("named-end-before-start", "named-end-before-start", 1)):
            self.run_command("prof-info", "kernels", KERNELS / f"v2-{run}.txt", "--expect",
                             KERNELS / f"v2-{golden}.txt", status=status)
