"""prof-info kernels, as a user runs it."""
import csv
import io
import json
import os
import resource
import signal
import subprocess
import sys

from commands import SOURCE, CommandTest, command_line, heed_signals, limit

RESULTS = SOURCE / "docs/samples/info/results.csv"
GOLDEN = SOURCE / "docs/samples/info/golden.txt"
HEADER = "Index,KernelName,BeginNs,EndNs\n"

# Prints a dispatch for its argument if a profiler is "loaded", and exits with $STATUS.
APPLICATION = """
import os, sys
print("hello, world")
if os.environ.get("HSA_TOOLS_LIB") == "tool.so":
    print(f'dispatch[0], gpu-id(0), kernel-name("{sys.argv[1]}"), time(1,2,3,4)')
sys.exit(int(os.environ.get("STATUS", 0)))
"""


class Kernels(CommandTest):
    def kernels(self, *args, **options):
        return self.run_command("prof-info", "kernels", *args, **options)

    def test_the_table_keeps_every_digit_and_whole_names(self):
        heading, _, row, _ = self.kernels(RESULTS).out.splitlines()
        self.assertEqual(heading.split()[4:7], ["start_ns", "end_ns", "duration_ns"])
        self.assertEqual(row.split(None, 9)[4:], [
            "9007199254750001", "9007199254770002", "20001", "1048576", "256",
            "void axpy<float, 4>(float*, float const*) [clone .kd]"])

    def test_several_logs_share_the_union_of_their_columns(self):
        rows = list(csv.DictReader(io.StringIO(self.kernels("--csv", RESULTS, GOLDEN).out)))
        self.assertEqual([(row["log"], row["tid"], row["SQ_WAVES"]) for row in rows[2:4]],
                         [(str(RESULTS), "4242", ""), (str(GOLDEN), "", "1024.000000")])

    def test_equal_totals_keep_the_order_in_which_their_names_appeared(self):
        log = HEADER + "0,m,1,2\n1,z,3,4\n2,long,5,9\n3,a,10,11\n"
        totals = json.loads(self.kernels("--stats", "--json", "-", stdin=log).out)
        self.assertEqual([total["kernel_name"] for total in totals], ["long", "m", "z", "a"])

    def test_a_repeated_counter_is_not_lost(self):
        log = 'dispatch[0], kernel-name("k")\n  A (1)\n  A (2)\n  A (18446744073709551615)\n'
        records = json.loads(self.kernels("--json", "-", stdin=log * 2).out)
        self.assertEqual([record["counters"] for record in records],
                         [{"A": 1, "A#2": 2, "A#3": 2**64 - 1}] * 2)

    def test_names_stay_text_in_every_output(self):
        self.write("log", HEADER.encode() + b'0,"=cmd|""x""\x1b[2J\xff",1,2\n')
        for stats in (), ("--stats",):
            self.assertIn('=cmd|"x"\\x1b[2J\\xff', self.kernels("log", *stats).out)
            self.assertIn('"\'=cmd|""x""\\x1b[2J\\xff"', self.kernels("log", "--csv", *stats).out)
            rows = json.loads(self.kernels("log", "--json", *stats).out)
            self.assertEqual(rows[0]["kernel_name"], '=cmd|"x"\x1b[2J\ufffd')

    def test_a_csv_listing_serves_as_a_golden_log(self):
        self.write("log", HEADER + '0,"@f(""a"", b)",1,2\n')
        self.write("golden", self.kernels("log", "--csv").out)
        self.kernels("log", "--expect", "golden")

    def test_stats_have_the_columns_and_digits_of_rocprof(self):
        self.assertEqual(self.kernels("-", "--stats", "--csv",
                                      stdin=HEADER + "0,a,0,1\n1,b,0,2\n2,b,0,3\n").out,
                         '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n'
                         f'"b",2,5,2,{500 / 6}\n"a",1,1,1,{100 / 6}\n')

    def test_stats_invent_no_duration(self):
        for rows, cause in (("0,a,8.1E+14,8.2E+14\n", "rounded"), ("0,a,,\n", "no start and end"),
                            ("0,a,5,4\n", "before its start"),
                            (f"0,a,0,{2**63}\n" * 2, "more than 2^64")):
            result = self.kernels("-", "--stats", stdin=HEADER + rows, status=1)
            self.assertEqual(result.out, "")
            self.assertIn(cause, result.err)

    def test_a_bad_record_fails_unless_the_rest_is_salvaged(self):
        self.write("log", HEADER + "0,a,1\n1,b,1,2\n2,c,x,2\n")
        result = self.kernels("log", status=1)
        self.assertEqual(result.out, "")
        self.assertRegex(result.err, "(?s)log: line 2: .*log: line 4: .*--salvage")
        result = self.kernels("log", "--salvage", "--json")
        self.assertEqual([record["kernel_name"] for record in json.loads(result.out)], ["b"])
        self.assertIn("left out 2 bad records", result.err)

    def test_a_difference_from_the_golden_log_is_printed_and_fails(self):
        self.assertEqual(self.kernels(RESULTS, "--expect", GOLDEN).out, "")
        lines = RESULTS.read_text().splitlines(keepends=True)
        self.write("turned", lines[0] + "".join(lines[:0:-1]))
        self.assertRegex(self.kernels("turned", "--expect", GOLDEN, status=1).out,
                         "^order    dispatch 1 is 'void axpy")
        self.kernels("turned", "--expect", GOLDEN, "--unordered")
        report = json.loads(self.kernels(RESULTS, RESULTS, "--expect", GOLDEN, "--json",
                                         status=1).out)
        self.assertEqual((report["expected"], report["actual"]), (3, 6))

    def test_the_application_runs_without_a_shell_and_its_failure_counts(self):
        name = "$(touch x); *"
        self.write("golden", f"{HEADER}0,{name}.kd,,\n")
        self.env["HSA_TOOLS_LIB"] = "inherited.so"
        tool = ("--expect", "golden", "--env", "HSA_TOOLS_LIB=tool.so")
        command = ("--", sys.executable, "-c", APPLICATION, name)
        self.kernels(*tool, *command)
        self.assertIn("expected 1 dispatch, got 0", self.kernels(*tool[:2], *command, status=1).out)
        self.assertIn("failed with status 3",
                      self.kernels(*tool, "--env", "STATUS=3", *command, status=1).err)
        self.assertEqual(self.files(), ["golden"])

    def test_an_application_that_dies_fails_even_against_an_empty_log(self):
        self.write("empty", "")
        self.kernels("--expect", "empty", "--", "true")
        result = self.kernels("--expect", "empty", "--", "sh", "-c", "kill -PIPE $$", status=1)
        self.assertIn("ended by signal 13", result.err)
        # Under qemu-user a failed exec shows only as the child's status.
        self.assertRegex(self.kernels("--expect", "empty", "--", "./absent", status=1).err,
                         "cannot run ./absent|status 127")

    def test_a_signal_ends_the_application_too(self):
        command = command_line("prof-info", "kernels", "--expect", GOLDEN, "--", "sh", "-c",
                               "echo $$ >&2; exec sleep 60")
        for number in signal.SIGINT, signal.SIGTERM:
            with subprocess.Popen(command, stderr=subprocess.PIPE, env=self.env,
                                  preexec_fn=heed_signals) as child:
                application = int(child.stderr.readline())
                child.send_signal(number)
                self.assertEqual(child.wait(30), -number)
            self.assertFalse(os.path.exists(f"/proc/{application}"))

    def test_files_that_are_no_logs_and_wrong_options_are_refused(self):
        self.write("notes", "hello\n")
        self.assertIn("notes: not a dispatch log", self.kernels("notes", status=1).err)
        self.assertIn("no traces were found", self.kernels(".", status=1).err)
        for args in (), ("notes", "--unordered"), ("--env", "A", "--", "true"):
            self.kernels(*args, status=2)

    def test_a_full_disk_or_closed_pipe_is_a_clean_failure(self):
        self.write("log", HEADER + "0,a,1,2\n" * 1000)
        result = self.kernels("log", status=1, preexec_fn=limit(resource.RLIMIT_FSIZE, 4096))
        self.assertEqual((result.out, "TMPDIR" in result.err), ("", True))
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(self.kernels("log", stdout=writer, status=1).err, "")
        self.assertEqual(self.files(), ["log"])
