"""One verdict on a run, and runs and CSVs as people pack them."""
import gzip
import json
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

from commands import SOURCE, CommandTest

SAMPLES = SOURCE / "docs/samples"
CLOCKS = ("--from", "device-count", "--to", "unix")
LOST = "PROF_1/device_0/data/aging.events.slice_1"
TWO_COLUMNS = "name,start,stop\nrelu,250000000000,250049999001\n"
CONVERTED = "name,start,stop\nrelu,1767225600001000000,1767225601001000000\n"


class RunTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.copy_tree(SAMPLES / "info/PROF_demo", "PROF_1")
        self.copy_tree(SAMPLES / "slices", "PROF_1/device_0")

    def info(self, *args, **options):
        return self.run_command("prof-info", *args, **options)

    def lose_a_slice(self):
        os.remove(LOST)
        os.remove(LOST + ".done")

    def findings(self, path, status=0):
        return [(finding["severity"], finding["kind"])
                for folder in json.loads(self.info("check", "--json", path, status=status).out)
                for finding in folder["findings"] if finding["severity"] != "note"]


class Verdict(RunTest):
    def test_a_whole_run_passes_and_ends_with_a_total(self):
        self.assertRegex(self.info("check", "PROF_1").out,
                         r"\ntotal +1 run, 0 failed; 5 streams, 0 broken; 0 warnings\n$")

    def test_a_lost_slice_is_named_and_fails_its_run_alone(self):
        self.copy_tree(Path("PROF_1"), "PROF_2")
        self.lose_a_slice()
        out = self.info("check", ".", status=1).out
        self.assertRegex(out, r"FAILED +./PROF_1/device_0: .*1 of 4 streams broken")
        self.assertIn(f"{LOST} is missing", out)
        self.assertIn("2 runs, 1 failed; 10 streams, 1 broken", out)
        self.assertRegex(self.info("PROF_1").out, "State +broken slices")

    def test_a_cut_slice_of_the_host_is_told_once_and_shows_in_the_device_s_row(self):
        os.truncate("PROF_1/host/data/aging.api_event.data.slice_0", 3)
        self.assertEqual(self.findings("PROF_1", status=1), [("error", "size")])
        self.assertRegex(self.info("PROF_1").out, "State +broken slices")

    def test_a_host_without_data_is_a_warning(self):
        shutil.rmtree("PROF_1/host/data")
        self.assertEqual(self.findings("PROF_1"), [("warning", "no-data")])
        self.assertRegex(self.info("PROF_1/host").out, "State +no slices")

    def test_a_device_that_recorded_nothing_fails_whatever_its_host_has(self):
        shutil.rmtree("PROF_1/device_0/data")
        for _ in "no folder", "an empty slice":
            self.assertEqual(self.findings("PROF_1", status=1), [("error", "no-data")])
            self.assertRegex(self.info("PROF_1").out, "State +the device recorded nothing")
            self.write("PROF_1/device_0/data/aging.events.slice_0", "")
            self.write("PROF_1/device_0/data/aging.events.slice_0.done", "filesize:0\n")

    def test_prof_join_gives_the_same_verdict_on_slices_alone(self):
        self.run_command("prof-join", "PROF_1", "--check")
        self.lose_a_slice()
        self.assertEqual(self.run_command("prof-join", "PROF_1", "--check", status=1).out,
                         f"error  {LOST} is missing\ntotal  5 streams, 1 broken; 0 warnings\n")
        self.run_command("prof-join", "PROF_1", "stars_soc", "--check")
        os.mkdir("empty")
        self.run_command("prof-join", "empty", "--check", status=1)

    def test_prof_join_finds_a_stream_that_is_unique_in_the_run(self):
        self.assertEqual(self.run_command("prof-join", "PROF_1", "api_event", "-o", "-").out,
                         "launch 1\nlaunch 2\n")
        self.copy_tree(Path("PROF_1/device_0"), "PROF_1/device_1")
        self.assertIn("device_0/data/aging.events, device_1/data/aging.events",
                      self.run_command("prof-join", "PROF_1", "aging.events", status=1).err)


class Archives(RunTest):
    def test_an_archive_gets_the_report_of_its_folders(self):
        for name in "PROF_10", "PROF_2":
            self.copy_tree(Path("PROF_1"), f"job/{name}")
        self.lose_a_slice()
        os.rename("PROF_1", "job/PROF_1")
        os.mkdir("job/PROF_2/device_1")
        os.truncate("job/PROF_10/device_0/dev_start.log.0", 52)
        expected = self.info("check", "job", status=1).out
        self.assertIn("3 runs, 3 failed", expected)
        for kind in "tar", "gztar", "zip":
            name = Path(shutil.make_archive("a", kind, base_dir="job")).name
            self.assertEqual(self.info("check", name, status=1).out.replace(name + ":", ""),
                             expected)

    def test_a_run_among_several_is_named_after_a_colon(self):
        self.copy_tree(Path("PROF_1"), "PROF_2")
        self.write("PROF_2/host/sample.json", '{"app": "second"}')
        with tarfile.open("12:30.tar", "w") as archive:
            archive.add("PROF_1", "./PROF_1")
            archive.add("PROF_2", "./PROF_2")
        self.assertIn("such as 12:30.tar:PROF_1", self.info("get", "12:30.tar", "pid",
                                                            status=1).err)
        self.assertEqual(self.info("get", "--host", "12:30.tar:./PROF_2/device_0/",
                                   "sample.app").out, "second\n")
        self.assertIn("No such file", self.info("12:30.tar:PROF_3", status=1).err)

    def test_a_clock_comes_from_an_archive_with_no_top_folder_and_never_replaces_it(self):
        shutil.make_archive("a", "gztar", root_dir="PROF_1")
        job = ("convert", "a.tar.gz", *CLOCKS, "--host")
        self.assertEqual(self.info(*job, 250000000000).out, "1767225600000996000\n")
        self.assertIn("also an input", self.info(*job, "-o", "a.tar.gz", status=1).err)

    def test_a_hard_link_has_its_target_s_text_and_a_later_member_counts(self):
        os.remove("PROF_1/host/sample.json")
        os.link("PROF_1/device_0/sample.json", "PROF_1/host/sample.json")
        with tarfile.open("a.tar", "w") as archive:
            archive.add("PROF_1")
            archive.add(self.write("new", '{"pid": "7"}'), "PROF_1/device_0/info.json.0")
        self.assertEqual(self.info("get", "a.tar:PROF_1/host", "devices").out, "0\n")
        self.assertEqual(self.info("get", "a.tar", "pid").out, "7\n")

    def test_a_cut_archive_gets_no_verdict(self):
        name = shutil.make_archive("a", "gztar", base_dir="PROF_1")
        os.truncate(name, os.path.getsize(name) - 6)
        result = self.info("check", name, status=1)
        self.assertEqual((result.out, "cut short" in result.err), ("", True))

    def test_an_oversized_metadata_file_is_refused(self):
        self.write("PROF_1/device_0/info.json.0", " " * (5 << 20))
        name = shutil.make_archive("a", "zip", base_dir="PROF_1")
        self.assertIn("limit", self.info("get", name, "pid", status=1).err)


class Columns(RunTest):
    def convert(self, *columns, file="-", **options):
        return self.info("convert", "PROF_1", *CLOCKS, *(f"--column={name}" for name in columns),
                         file, **options)

    def test_every_column_is_converted_once_in_any_order(self):
        self.assertEqual(self.convert("stop", "start", "STOP", stdin=TWO_COLUMNS).out, CONVERTED)

    def test_the_column_that_is_absent_is_named(self):
        result = self.convert("start", "end", stdin=TWO_COLUMNS, status=1)
        self.assertEqual((result.out, "named 'end'" in result.err), ("", True))

    def test_counts_from_pandas_are_read_and_gaps_stay(self):
        self.assertEqual(self.convert("t", stdin="n,t\na,250000000000.0\nb,N/A\nc,nan\n").out,
                         "n,t\na,1767225600001000000\nb,N/A\nc,nan\n")
        self.convert("t", stdin=f"t\n{2**53 - 1}.0\n")
        self.assertIn("2^53", self.convert("t", stdin=f"t\n{2**53}.0\n", status=1).err)
        self.convert("t", stdin="t\n250.000\n", status=1)

    def test_a_csv_may_be_gzipped_or_alone_in_an_archive(self):
        packed = gzip.compress(TWO_COLUMNS[:20].encode()) + gzip.compress(TWO_COLUMNS[20:].encode())
        self.assertEqual(self.convert("start", "stop", stdin=packed).out, CONVERTED)
        self.write("csv/t.csv", TWO_COLUMNS)
        for kind in "tar", "gztar", "zip":
            name = shutil.make_archive("a", kind, base_dir="csv")
            self.assertEqual(self.convert("start", "stop", file=name).out, CONVERTED)

    def test_an_archive_of_several_files_is_read_as_a_folder_but_is_no_golden_log(self):
        with zipfile.ZipFile("a.zip", "w") as archive:
            for name in "a.csv", "b.csv":
                archive.write(SAMPLES / "info/results.csv", name)
        one = json.loads(self.info("kernels", SAMPLES / "info/results.csv", "--json").out)
        self.assertEqual(len(json.loads(self.info("kernels", "a.zip", "--json").out)), 2 * len(one))
        result = self.info("kernels", SAMPLES / "info/results.csv", "--expect", "a.zip", status=1)
        self.assertEqual((result.out, "several files" in result.err), ("", True))

    def test_a_gzipped_log_reads_alike_and_a_cut_one_yields_only_whole_records(self):
        text = (SAMPLES / "info/results.csv").read_bytes()
        whole = self.info("kernels", "--json", "-", stdin=text).out
        packed = gzip.compress(text, compresslevel=0)
        self.assertEqual(self.info("kernels", "--json", "-", stdin=packed).out, whole)
        self.assertIn("cut short", self.info("kernels", "-", stdin=packed[:-11], status=1).err)
        kept = self.info("kernels", "--json", "--salvage", "-", stdin=packed[:-11]).out
        self.assertEqual(json.loads(kept), json.loads(whole)[:-1])
