"""Closed descriptors, stalled pipes and the output's mode."""
import os
import select
import signal
import subprocess

from commands import command_line, heed_signals
from traces import MergeTest, event, load


class Streams(MergeTest):
    def test_no_warning_lands_in_the_output_when_standard_error_is_closed(self):
        self.trace("run/a.json", [event()])
        self.write("run/b.json", '[{"ph":"i","ts":1,"args":{"v":inf}}]')
        self.run_command("prof-merge", "run", "-o", "out.json", preexec_fn=lambda: os.close(2))
        self.assertEqual(len(load("out.json")["profkit"]["inputs"]), 2)

    def test_a_closed_standard_output_fails(self):
        self.run_command("prof-merge", self.trace("a.json", [event()]), "-o", "-", status=1,
                         preexec_fn=lambda: os.close(1))

    def test_a_signal_ends_a_write_to_a_stalled_pipe(self):
        self.trace("a.json", [event()] * 30000)
        before = self.files()
        for args in ("-o", "/dev/stdout"), ("-o", "-", "--report", "report.json"):
            with subprocess.Popen(command_line("prof-merge", "-q", "-j4", "a.json", *args),
                                  stdout=subprocess.PIPE, preexec_fn=heed_signals) as merge:
                self.addCleanup(merge.kill)
                select.select([merge.stdout], [], [], 60)
                with self.assertRaises(subprocess.TimeoutExpired):
                    merge.wait(0.3)
                merge.terminate()
                self.assertEqual(merge.wait(60), -signal.SIGTERM)
            self.assertEqual(self.files(), before)

    def test_a_replaced_file_keeps_its_mode_whatever_the_umask(self):
        self.merge(self.trace("a.json", [event()]))
        os.chmod("out.json", 0o664)
        self.merge("a.json", preexec_fn=lambda: os.umask(0o077))
        self.assertEqual(os.stat("out.json").st_mode & 0o777, 0o664)
