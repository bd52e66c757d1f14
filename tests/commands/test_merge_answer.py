"""What prof-merge --summary and --table print. test_merge_summary.py checks the figures."""
import csv
import io
import json
import shlex
import subprocess
from pathlib import Path

from commands import BUILD, EMULATOR, command_line
from jobs import MS, Job
from traces import MergeTest, span
from training import MODEL, record

TABLES = ["steps", "idle", "operators", "collectives", "memory", "work"]


def command_in(text):
    return next(line.split(":  ")[1] for line in text.splitlines() if "To see it" in line)


class Terminal(MergeTest):
    def text(self, *args, **options):
        return self.run_command("prof-merge", *args, "--summary", **options).out

    def test_the_finding_comes_before_the_budget_and_both_have_one_base(self):
        text = self.text(record("run", loader=121000))
        self.assertRegex(text, r"(?s)^1 GPU \(Tesla V100\).* 200 ms a step.*\n1\. "
                               r"[^\n]*data loader[^\n]*121 ms a step \(6[01]%\).*To see it:.*\n"
                               r"A STEP   compute 39%   idle 6[01]%\nIDLE     data loader 6[01]%\n")
        self.assertNotIn("OPERATOR", text)
        self.assertNotIn("CATEGORY", text)

    def test_a_device_that_computes_shows_its_operators_or_else_its_kernels(self):
        self.assertRegex(self.text(record("a")), r"OPERATOR\n40.0 ms +50% +1  aten::conv2d\n")
        record("b", [(None, kernel, time) for _, kernel, time in MODEL])
        self.assertRegex(self.text("b"), r"KERNEL\n40.0 ms +50% +1  conv_a\n")

    def test_it_fits_a_screen_for_many_ranks(self):
        delays = {(rank, step): 30000 + rank for rank in range(3, 200, 9) for step in range(5)}
        lines = self.text(record("run", ranks=200, steps=4, loader=30000,
                                 delays=delays)).splitlines()
        self.assertLessEqual(len(lines), 30)
        self.assertLessEqual(max(map(len, lines)), 100)
        self.assertEqual(sum(line.startswith("rank ") for line in lines), 4)

    def test_no_line_breaks_between_a_number_and_its_unit(self):
        record("new")
        for length in range(50, 56):
            record(str(length), gpu="x" * length + " 80 GB")
            text = self.run_command("prof-merge", "new", "--baseline", length).out
            self.assertIn("80 GB", text)

    def test_a_doubt_comes_before_the_findings(self):
        record("run", ranks=3, loader=50000)
        Path("run/1.json").unlink()
        self.assertRegex(self.text("run"), r"(?s)\nDoubt: .*\n1\. ")

    def test_a_device_whose_work_is_missing_is_not_called_idle(self):
        document = json.loads(Path(record("run"), "0.json").read_text())
        self.trace("lossy.json", [event for event in document["traceEvents"]
                                  if event["name"] not in ("gemm", "conv_a")])
        text = self.text("lossy.json", "--html", "page.html")
        self.assertRegex(text, r"not recorded or idle 8\d%")
        self.assertNotIn("IDLE", text)
        self.assertNotIn("Idle because of", Path("page.html").read_text())

    def test_a_recording_without_steps_has_no_gain_a_step(self):
        self.assertRegex(self.text(record("run", loader=50000, marker=None)),
                         r"data loader: up to \d+ ms in all")

    def test_each_kind_of_step_has_a_line(self):
        record("run", lambda step: [("aten::mm", "gemm", 4000 if step > 2 else 99000)], steps=9,
               marker=lambda step: "step[DECODE bs=8]" if step > 2
               else "step[EXTEND bs=1 toks=900]")
        text = self.text("run")
        self.assertRegex(text, r"\n\S.* 2 +100 ms +(8999|9000) +compute 99%")
        self.assertRegex(text, r"\n\S.* 7 +5.01 ms +1597 +compute 80%")

    def test_each_of_several_jobs_is_summed_up(self):
        text = self.text(record("a", ranks=2), record("b", ranks=3, loader=90000))
        self.assertRegex(text, r"(?s)Doubt: .*\nJob 1: .*\nJob 2: .*data loader")

    def test_the_command_runs_under_the_name_that_was_called(self):
        record("run", loader=50000)
        Path("my-profkit").symlink_to(BUILD / "profkit")
        text = subprocess.check_output([*EMULATOR, "./my-profkit", "merge", "run", "--summary"],
                                       text=True)
        command = command_in(text)
        self.assertRegex(command, "^./my-profkit merge run --step ")
        subprocess.run([*EMULATOR, *shlex.split(command), "-q"], check=True)
        self.assertTrue(Path(command.split()[-1]).exists())

    def test_the_command_cuts_the_worst_step_out_whatever_the_inputs_are_called(self):
        folder = Job(6, stalls={(2, 5): 200 * MS}).write("-it's $(a) \x1b \u202e run")
        text = self.text("--step-name", "Profiler*", "./" + folder)
        self.assertNotIn("\x1b", text)
        command = command_in(text)
        self.assertIn("--step-name 'Profiler*' --step 5 ", command)
        program = shlex.join(command_line("prof-merge"))
        subprocess.run(["bash", "-c", command.replace("prof-merge", program + " -q", 1)],
                       check=True)
        steps = json.loads(self.text("step5.pftrace", "--json"))["steps"]
        self.assertEqual([step["step"] for step in steps], [5])

    def test_names_cannot_steer_the_terminal(self):
        self.trace("a.json", [span("k\x1b[2J\x9b", 1, 2, cat="kernel")])
        self.assertIn(r"k\x1b[2J", self.text("a.json"))
        self.assertTrue(self.text("a.json", "--json").isascii())

    def test_a_merge_may_be_written_beside_it_but_not_into_it(self):
        Job(8).write()
        self.assertIn("A STEP", self.text("job", "-o", "out.json"))
        self.merge("job", to="plain.json")
        self.assertEqual(Path("out.json").read_bytes(), Path("plain.json").read_bytes())
        self.text("job", "-o", "-", status=2)
        self.assertIn("--json needs --summary", self.refusal("job", "--json", status=2))

    def test_the_page_replaces_no_trace(self):
        Job(9).write()
        self.merge("job", to="job/all.json")
        for victim in "job/cycle0/worker0.json", "job/all.json":
            before = Path(victim).read_bytes()
            self.text("job", "--html", victim, status=1)
            self.assertEqual(Path(victim).read_bytes(), before)
        self.refusal("job", "--html", "refused.json", status=2)


class Tables(MergeTest):
    def table(self, name, *args):
        return self.run_command("prof-merge", "run", "--table", name, *args).out

    def test_text_csv_and_json_have_the_same_rows(self):
        record("run", ranks=2)
        for name in TABLES:
            rows = json.loads(self.table(name, "--json"))
            self.assertEqual(bool(rows), name != "memory")
            self.assertEqual(list(csv.DictReader(io.StringIO(self.table(name, "--csv")))),
                             [{key: "" if value is None else str(value) for key,
                               value in row.items()}
                              for row in rows])
            self.assertEqual(len(self.table(name).splitlines()), len(rows) + 1)

    def test_a_cut_applies_and_text_has_units(self):
        record("run", delays={(0, 3): 20000})
        self.assertEqual([line.split()[:6]
                          for line in self.table("steps", "--step", "3").splitlines()],
                         [["RANK", "STEP", "DURATION", "COMPUTE", "TRANSFER", "WAIT"],
                          ["0", "3", "100", "ms", "79.0", "ms"]])

    def test_a_long_table_has_every_row_under_one_heading(self):
        record("run", [(f"op{number}", "k", 30) for number in range(1300)], steps=2)
        lines = self.table("work").splitlines()
        self.assertEqual((len(lines), sum("DURATION" in line for line in lines)), (2601, 1))

    def test_names_stay_text(self):
        name = '=cmd|"a,b"\n\x1b[2J'
        record("run", [(name, "k", 1000)])
        [row] = csv.DictReader(io.StringIO(self.table("operators", "--csv")))
        self.assertEqual(row["name"], '\'=cmd|"a,b"\\x0a\\x1b[2J')
        self.assertIn(r"\x0a\x1b[2J", self.table("operators"))
        self.assertEqual(json.loads(self.table("operators", "--json"))[0]["name"], name)

    def test_a_doubt_is_told_beside_a_table(self):
        record("run", ranks=3)
        Path("run/1.json").unlink()
        self.assertIn("doubt: ", self.run_command("prof-merge", "run", "--table", "steps").err)

    def test_an_unknown_name_lists_the_tables_before_anything_is_read(self):
        self.assertIn(", ".join(TABLES[:-1]) + " or work",
                      self.run_command("prof-merge", "gone", "--table", "ops", status=2).err)
        for args in ("--csv", "--json"), ("-o", "out.json"), ("--baseline", "old"):
            self.run_command("prof-merge", "gone", "--table", "steps", *args, status=2)

    def test_a_failed_write_is_a_failure(self):
        record("run")
        with open("/dev/full", "w") as full:
            self.run_command("prof-merge", "run", "--table", "work", "--csv", stdout=full, status=1)
