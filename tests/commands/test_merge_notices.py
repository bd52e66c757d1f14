"""A warning that a whole job repeats is given once."""
import json
import unittest

from databases import HAS_SQLITE, kernel, nsys
from traces import MergeTest, load, span

RANKS = range(5)


class Notices(MergeTest):
    def lines(self, merged, words):
        return [line for line in merged.messages.splitlines() if words in line]

    @unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
    def test_records_that_are_not_shown_are_summed_over_the_inputs(self):
        paths = [nsys(f"r{n}", kernels=[kernel(n, 9)], SCHED_EVENTS=[{"start": 1}] * (n + 1),
                      **({"GPU_METRICS": [{"timestamp": 1}]} if n == 3 else {})) for n in RANKS]
        line, = self.lines(self.merge(*paths), "not shown")
        self.assertTrue(line.endswith("r0 and 4 more files: records that are not shown: "
                                      "SCHED_EVENTS (15), GPU_METRICS (1)"), line)

    def test_a_note_names_its_first_file_and_counts_only_those_that_have_it(self):
        paths = [self.trace(f"{n}.json", [span("e", n, 9)], n,
                            **({"systemTraceEvents": "x"} if n % 2 else {})) for n in RANKS]
        line, = self.lines(self.merge(*paths), "systemTraceEvents")
        self.assertIn("1.json and 1 more file: ", line)

    def test_a_few_skipped_files_are_named_and_many_share_a_line(self):
        for n in RANKS:
            for folder in "a", "b":
                self.trace(f"job/{folder}/{n}.json", [span("e", n, 9)], n)
            if n == 2:
                self.assertEqual(len(self.lines(self.merge("job"), "is the same as")), 3)
        line, = self.lines(self.merge("job", "--report", "report.json"), "is the same as")
        self.assertIn("likewise 4 more files", line)
        self.assertEqual(len(load("report.json")["skipped"]), 5)

    def test_only_the_first_hundred_losses_of_a_job_get_a_line(self):
        for n in range(130):
            self.write(f"job/{n:03}.json", json.dumps({"traceEvents": [span("e", n, 9)] * 2})[:-9])
        merged = self.merge("--salvage", "job", status=None)
        self.assertEqual(len(self.lines(merged, "is lost")), 100)
        self.assertIn("job/100.json and 29 more files: 30 more losses", merged.messages)
