"""A wrong guess at the command leads to one that works."""
import re

from commands import SOURCE, CommandTest

SAMPLES = SOURCE / "docs/samples"
TRACE = ('{"traceEvents": [{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7,'
         ' "ts": 5, "dur": 1}]}')


class WrongCommand(CommandTest):
    def follow_advice(self, *guess, status=1):
        """Runs each command that the guess is told to run, and returns them."""
        advice = re.findall(", run: (.*)", self.run_command(*guess, status=status).err)
        for command in advice:
            self.run_command(*command.replace("MODEL", "demo").split())
        return advice

    def test_the_help_starts_with_the_summary(self):
        self.assertEqual(re.search(r"prof-\w+ \w+ \S+", self.run_command("profkit", "-h").out)[0],
                         "prof-merge RUN --summary")

    def test_traces_lead_to_the_summary(self):
        self.write("run/a.json", TRACE)
        for *guess, status in [("prof-info", "run", 1), ("prof-info", "check", "run", 1),
                               ("prof-info", "run/a.json", 1), ("prof-events", "run", 1),
                               ("profkit", "run", 2)]:
            self.assertEqual(self.follow_advice(*guess, status=status)[0],
                             f"prof-merge {guess[-1]} --summary")
        self.assertEqual(self.follow_advice("prof-join", "run", "--all", "-o", "out"),
                         ["prof-merge run -o all.pftrace"])

    def test_a_kernel_csv_leads_to_its_sums(self):
        self.write("k.csv", "Index,KernelName,BeginNs,EndNs\n0,gemm,1,2\n")
        self.assertEqual(self.follow_advice("prof-info", "k.csv"),
                         ["prof-info kernels k.csv --stats"])
        self.assertIn("'prof-info kernels' has",
                      self.run_command("prof-info", "k.csv", "--stats", status=2).err)

    def test_a_folder_of_events_leads_to_tree_or_list(self):
        self.copy_tree(SAMPLES / "perfevents", "perfmon")
        self.assertEqual(self.follow_advice("prof-events", "perfmon")[0],
                         "prof-events tree perfmon -o DIR")
        self.assertEqual(self.follow_advice("prof-events", "DIR/demo"),
                         ["prof-events list DIR/demo"])

    def test_a_word_of_another_command_leads_to_it(self):
        self.assertIn("run: profkit merge RUN --summary",
                      self.run_command("profkit", "summary", "run", status=2).err)

    def test_a_path_that_a_shell_would_run_is_not_offered(self):
        self.write("$(id)/a.json", TRACE)
        self.assertIn("run: prof-merge PATH --summary",
                      self.run_command("prof-info", "$(id)", status=1).err)
