"""prof-merge when the machine fails it."""
import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

from commands import command_line, heed_signals, limit
from traces import MergeTest, span


class Failures(MergeTest):
    def setUp(self):
        super().setUp()
        self.trace("in.json", [span("earlier", 1, 1)])
        self.merge("in.json")
        self.earlier = Path("out.json").read_text()
        self.trace("in.json", [span("x" * 200, n, 1) for n in range(2000)])

    def assert_nothing_changed(self):
        self.assertEqual(self.files(), ["in.json", "out.json"])
        self.assertEqual(Path("out.json").read_text(), self.earlier)

    def test_a_full_disk_leaves_the_earlier_output(self):
        for size, place in ((200000, "cannot write out.json"), (1000, "temporary file")):
            result = self.run_command("prof-merge", "in.json", "-o", "out.json", status=1,
                                      preexec_fn=limit(resource.RLIMIT_FSIZE, size))
            self.assertIn(place, result.err)
            self.assert_nothing_changed()

    def test_a_report_that_cannot_be_written_fails_the_whole_merge(self):
        self.run_command("prof-merge", "in.json", "-o", "out.json", "--report", "/dev/full",
                         status=1)
        self.assert_nothing_changed()

    def test_a_closed_pipe_is_a_failure(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.run_command("prof-merge", "in.json", "-o", "-", "--report", "report.json",
                         stdout=writer, status=1)
        os.close(writer)
        self.assert_nothing_changed()

    def test_an_unreadable_file_is_named(self):
        # Root may read any file, but no one can open a link to itself.
        os.symlink("loop.json", "loop.json")
        self.assertIn("loop.json: Too many levels", self.refusal("in.json", "loop.json"))

    def test_a_signal_in_mid_merge_leaves_no_file(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            # The merge cannot finish before its output is read.
            with subprocess.Popen(
                    command_line("prof-merge", "-j1", "in.json", "-o", "-", "--report", "r.json"),
                    env=self.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                    preexec_fn=heed_signals) as merge:
                merge.stdout.read(1)
                self.assertEqual(len(self.files()), 3)
                merge.send_signal(number)
                merge.stdout.read()
            self.assertEqual(merge.returncode, -number)
            self.assert_nothing_changed()

    def test_a_terminal_gets_a_progress_bar(self):
        terminal, line = self.open_terminal()
        with subprocess.Popen(command_line("prof-merge", "-", "-o", "out.json"), stderr=line,
                              stdin=subprocess.PIPE, env=self.env, bufsize=0) as merge:
            os.set_blocking(terminal, False)
            shown, deadline = b"", time.monotonic() + 60
            while b"reading" not in shown and time.monotonic() < deadline:
                merge.stdin.write(b'{"ph":"i","ts":1}\n')
                time.sleep(0.02)
                with contextlib.suppress(BlockingIOError):
                    shown += os.read(terminal, 4096)
        os.close(terminal)
        os.close(line)
        self.assertIn(b"\rreading", shown)
