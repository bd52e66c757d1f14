"""prof-info show, get, check and convert, as a user runs them."""
import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from commands import SOURCE, CommandTest, command_line, heed_signals, limit

SAMPLES = SOURCE / "docs/samples/info"
TO_UNIX = ("convert", "PROF_1", "--from", "device-count", "--to", "unix")
ANCHOR = "250000000000\n"


class Info(CommandTest):
    def setUp(self):
        super().setUp()
        self.copy_run("PROF_1")

    def copy_run(self, path):
        self.copy_tree(SAMPLES / "PROF_demo", path)

    def info(self, *args, **options):
        return self.run_command("prof-info", *args, **options)

    def test_one_run_is_a_summary_and_several_are_a_table(self):
        summary = self.info("PROF_1").out
        for line in ("Process   train, pid 4242, rank 0", "Lasted    2.5 s", "State     complete",
                     "Counters  device 49.999001 MHz, host 100 MHz"):
            self.assertIn(line + "\n", summary)
        self.copy_run("PROF_2")
        os.remove("PROF_2/device_0/end_info.0")
        rows = [line.split() for line in self.info("show", ".").out.splitlines()]
        self.assertEqual([row[-2:] for row in rows], [["STATE", "FOLDER"],
                                                      ["complete", "./PROF_1/device_0"],
                                                      ["interrupted", "./PROF_2/device_0"]])

    def test_an_offset_that_moved_over_1_ms_either_way_is_a_warning(self):
        for shift_us, severity in ((1000, "note"), (1001, "warning"),
                                   (-1000, "note"), (-1001, "warning")):
            self.write("PROF_1/device_0/end_info.0",
                       json.dumps({"collectionTimeEnd": str(1767225602500000 + shift_us),
                                   "clockMonotonicRaw": "5002499000000"}))
            folder, = json.loads(self.info("check", "--json", "PROF_1/device_0").out)
            self.assertEqual([finding["severity"] for finding in folder["findings"]
                              if finding["kind"] == "offset-shift"], [severity])

    def test_only_the_first_section_of_a_start_log_counts(self):
        os.remove("PROF_1/device_0/host_start.log.0.done")
        with open("PROF_1/device_0/host_start.log.0", "a") as log:
            log.write("[Device1]\nclock_monotonic_raw: 7\ncntvct: 8\n")
        self.assertEqual(self.info("get", "PROF_1", "anchor_monotonic_ns").out, "5000000000000\n")

    def test_json_has_typed_facts_and_the_manual_has_every_key(self):
        device, host = json.loads(self.info("--json", "PROF_1").out)
        self.assertEqual((device["unix_offset_ns"], device["net_cards"][0]["speed"]),
                         (1767220600001000000, 10000))
        self.assertIs(host["is_host"], True)
        self.assertNotIn("hwts_hz", host)
        manual = (SOURCE / "docs/prof-info.md").read_text()
        for key in json.loads(self.info("keys", "--json").out):
            self.assertIn(f"`{key}`", manual)

    def test_a_damaged_file_is_named_once_where_its_facts_are_left_out(self):
        self.assertEqual(self.info("--json", "PROF_1").err, "")
        self.write("PROF_1/device_0/end_info.0", "{")
        result = self.info("--json", "PROF_1")
        self.assertNotIn("end_utc", json.loads(result.out)[0])
        self.assertEqual(result.err.count("end_info.0: line 1: not valid JSON"), 1)

    def test_get_prints_one_value_or_fails(self):
        self.assertEqual(self.info("get", "PROF_1", "hwts_hz").out, "49999001\n")
        self.assertEqual(self.info("get", "--host", "PROF_1/device_0", "devices").out, "64\n")
        self.assertIn("no device", self.info("get", "PROF_1/host", "hwts_hz", status=1).err)
        self.assertIn("keys", self.info("get", "PROF_1", "colour", status=2).err)

    def test_names_stay_text_on_a_terminal(self):
        info = Path("PROF_1/device_0/info.json.0")
        info.write_text(info.read_text().replace("train", "a\\u001b[2J"))
        self.assertIn("a\\x1b[2J", self.info("PROF_1").out)

    def test_check_fails_when_times_cannot_be_converted(self):
        os.remove("PROF_1/device_0/end_info.0")
        out = self.info("check", "PROF_1").out
        self.assertIn("the run was interrupted", out)
        self.assertIn("differs from the host's by 4.000 us", out)
        os.truncate("PROF_1/device_0/dev_start.log.0", 52)
        device, host = json.loads(self.info("check", "--json", "PROF_1", status=1).out)
        self.assertEqual((device["convertible"], host["convertible"]), (False, True))
        self.assertIn("dev_start.log.0: cut short", device["findings"][0]["message"])
        self.assertEqual(self.info(*TO_UNIX, "1", status=1).out, "")

    def test_values_come_from_arguments_or_standard_input(self):
        expected = "1767225600001000.000\n1767225601001000.000\n"
        self.assertEqual(self.info(*TO_UNIX, "--unit", "us", 250000000000, 250049999001).out,
                         expected)
        self.assertEqual(self.info(*TO_UNIX, "--unit=us", stdin=ANCHOR + "250049999001").out,
                         expected)
        self.assertEqual(self.info(*TO_UNIX, "--host", stdin=ANCHOR).out, "1767225600000996000\n")

    def test_a_rate_can_be_overridden_and_a_duration_negative(self):
        self.assertEqual(self.info(*TO_UNIX, "--duration", "--device-freq", "12.5", "-3").out,
                         "-240\n")

    def test_a_bad_value_names_its_place(self):
        result = self.info(*TO_UNIX, stdin=ANCHOR + "\nsoon\n", status=1)
        self.assertIn("standard input: line 3: 'soon'", result.err)
        result = self.info(*TO_UNIX, "1", "soon", status=1)
        self.assertEqual((result.out, "value 2: 'soon'" in result.err), ("", True))

    def test_each_result_comes_before_the_next_value_is_read(self):
        with subprocess.Popen(command_line("prof-info", *TO_UNIX), stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(ANCHOR.encode())
            self.assertEqual(process.stdout.readline(), b"1767225600001000000\n")

    def test_a_column_is_converted_but_never_over_its_input(self):
        shutil.copyfile(SAMPLES / "tasks.csv", "in.csv")
        self.info(*TO_UNIX, "--column", "start", "in.csv", "-o", "in.csv", status=1)
        self.info(*TO_UNIX, "--column", "start", "in.csv", "-o", "out.csv")
        self.assertEqual(Path("out.csv").read_text(),
                         "task,start\nmatmul,1767225600002000020\nrelu,1767225601001000000\n")

    def test_usage_errors_have_status_2(self):
        for args in ((), TO_UNIX[:4], (*TO_UNIX, "--unit", "ms"), (*TO_UNIX, "--host-freq", "0"),
                     ("check", "--stats", "PROF_1")):
            self.assertIn("--help", self.info(*args, status=2).err)

    def test_an_unreadable_file_is_named(self):
        os.remove("PROF_1/device_0/info.json.0")
        os.mkdir("PROF_1/device_0/info.json.0")
        self.assertIn("info.json.0: not a regular file", self.info("PROF_1", status=1).err)
        self.assertIn("absent: No such file", self.info("check", "absent", status=1).err)

    def test_an_endless_line_is_refused(self):
        with open("/dev/zero") as zeros:
            result = subprocess.run(command_line("prof-info", *TO_UNIX), stdin=zeros,
                                    capture_output=True, text=True, timeout=60)
        self.assertEqual((result.returncode, "limit" in result.stderr), (1, True))

    def test_the_output_never_replaces_a_file_of_the_run(self):
        for name in ("device_0/dev_start.log.0", "device_0/host_start.log.0.done",
                     "host/host_start.log"):
            path = Path("PROF_1", name)
            before = path.read_bytes()
            result = self.info(*TO_UNIX, "--host", "-o", path, stdin=ANCHOR, status=1)
            self.assertIn("is also an input", result.err)
            self.assertEqual(path.read_bytes(), before)

    def test_a_full_disk_leaves_nothing(self):
        before = self.files()
        result = self.info(*TO_UNIX, "-o", "out", stdin=ANCHOR * 1000, status=1,
                           preexec_fn=limit(resource.RLIMIT_FSIZE, 4096))
        self.assertIn("cannot write out", result.err)
        self.assertEqual(self.files(), before)
        with open("/dev/full", "w") as full:
            self.assertIn("No space", self.info("PROF_1", stdout=full, status=1).err)

    def test_a_closed_pipe_is_a_silent_failure(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(self.info(*TO_UNIX, stdin=ANCHOR, stdout=writer, status=1).err, "")

    def test_a_signal_leaves_nothing(self):
        before = self.files()
        for number in signal.SIGINT, signal.SIGTERM:
            with subprocess.Popen(command_line("prof-info", *TO_UNIX, "-o", "out"),
                                  stdin=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  preexec_fn=heed_signals) as child:
                while self.files() == before and child.poll() is None:
                    time.sleep(0.005)
                child.send_signal(number)
                self.assertEqual(child.wait(60), -number)
            self.assertEqual(self.files(), before)
