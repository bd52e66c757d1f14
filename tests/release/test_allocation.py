"""Each command when one of its allocations fails, those inside json-c's parser aside."""
import json
import os
import random
import re
import shutil
from pathlib import Path

from commands import SOURCE, CommandTest
from databases import HAS_SQLITE, kernel, nsys
from jobs import MS, Job
from samples import CC, IS_STATIC, JOBS, SAMPLES, output_of
from traces import event, span
from training import record

# Raise it to fail every allocation in turn.
TRIES = int(os.environ.get("TRIES", "150"))


class Allocation(CommandTest):
    def setUp(self):
        if IS_STATIC:
            self.skipTest("nothing can be preloaded into a static program")
        super().setUp()
        output_of(*CC, "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", "f.so",
                  SOURCE / "tests/release/fail_allocation.c")
        self.env["LD_PRELOAD"] = os.path.abspath("f.so")

    def attempt(self, program, job, doomed):
        Path("out").mkdir()
        self.env["FAIL_ALLOCATION"] = str(doomed)
        result = self.run_command(program, *job, status=None)
        result.files = {path: Path(path).read_bytes() for path in self.files() if path != "f.so"}
        shutil.rmtree("out")
        self.assertIn(result.returncode, (0, 1), result.err)
        result.made, result.live = map(int, re.search(r"(\d+) made, (-?\d+) live",
                                                      result.err).groups())
        return result

    def check(self, program, *job, libc_leaks=False):
        """A run gives the right result, or says that it failed and leaves no part of one."""
        # What an idle run makes and keeps is libc's own.
        idle = self.attempt(program, ["--version"], 0)
        whole = self.attempt(program, job, 0)
        self.assertEqual((whole.returncode, whole.live), (0, idle.live), whole.err)
        failures = 0
        numbers = range(idle.made, whole.made + 1)
        for doomed in random.Random(1).sample(numbers, min(len(numbers), TRIES)):
            with self.subTest(doomed=doomed):
                result = self.attempt(program, job, doomed)
                if not libc_leaks:
                    self.assertLessEqual(result.live, idle.live, result.err)
                if result.returncode == 0:
                    self.assertEqual((result.out, result.files), (whole.out, whole.files))
                else:
                    failures += 1
                    self.assertRegex(result.err, f"{program}: .*memory")
                    self.assertIn(result.files, ({}, whole.files))
        self.assertGreater(failures, 0)

    def test_merging(self):
        self.check("prof-merge", *JOBS["prof-merge"], "-j1", "--step", "3", "--report", "out/r")

    def test_writing_protobuf(self):
        self.check("prof-merge", SOURCE / "docs/samples/ranks", "-j1", "-o", "out/all.pftrace",
                   SOURCE / "tests/trace/stored/version-2.pftrace")

    def test_summing_up(self):
        job = Job(1, steps=3, slow={1: 1.5}, stalls={(2, 2): 90 * MS}).write("../job")
        self.check("prof-merge", job, "-j1", "--step", "1-3", "--summary", "--html", "out/page")

    def test_comparing_with_a_stored_summary(self):
        job = record("../job", ranks=2, steps=3, delays={(1, step): 30000 for step in range(4)})
        self.check("prof-merge", job, "-j1", "--html", "out/page", "--baseline",
                   SOURCE / "tests/trace/stored/summary-1.2.json")

    def test_printing_a_table(self):
        self.check("prof-merge", record("../job", steps=2), "-j1", "--table", "work")

    def test_moving_overlaps_and_splitting_flows(self):
        events = [e for ts in (0, 5, 7) for e in (span("a", ts, 10), event("s", ts, id=1),
                                                  event("f", ts + 1, id=1, bp="e"))]
        self.check("prof-merge", self.write("../tangled.json", json.dumps(events)), "-j1", "-o",
                   "out/all.json")

    def test_cutting_by_side_process_and_size(self):
        self.check("prof-merge", *JOBS["prof-merge"], "-j1", "--only", "device", "--max-slices",
                   "3", "--drop-process", "rank 1: *")

    def test_merging_on_threads_with_a_dispatch_log_and_an_earlier_merge(self):
        self.check("prof-merge", SAMPLES / "info/results.csv", "-j2", "-o", "out/all.json",
                   SOURCE / "tests/trace/stored/version-1.json")

    def test_merging_a_database(self):
        if not HAS_SQLITE:
            self.skipTest("configured without SQLite")
        self.check("prof-merge", nsys("../in", kernels=[kernel(0, 1, registersPerThread=8)]),
                   "-o", "out/all.json")

    def test_summing_up_and_cutting_converted_files(self):
        merged = SOURCE / "tests/trace/stored/version-2.pftrace"
        self.check("prof-merge", merged, "-j1", "--html", "out/page")
        self.check("prof-merge", merged, "-j1", "--only", "device", "-o", "out/all.json")

    def test_converting_a_clock(self):
        self.check("prof-info", *JOBS["prof-info"])

    def test_showing_a_run(self):
        self.check("prof-info", "--json", SAMPLES / "info/PROF_demo")

    def test_checking_a_run(self):
        self.check("prof-info", "check", SAMPLES / "info/PROF_demo")

    def test_summing_kernels(self):
        self.check("prof-info", "kernels", SAMPLES / "info/results.csv", "--stats", "--json")

    def test_comparing_kernel_times(self):
        runs = SAMPLES / "info/ascend"
        self.check("prof-info", "kernels", runs / "new", "--baseline", runs / "old", "--json")

    def test_summing_the_kernels_of_traces(self):
        self.check("prof-info", "kernels", SAMPLES / "ranks/rank-0.json.gz", "--stats")

    def test_joining(self):
        self.check("prof-join", *JOBS["prof-join"], "--json")

    def test_looking_events_up(self):
        tree = SAMPLES / "perfevents"
        # glibc's regular expressions leak when memory runs out, and may then say "no match".
        self.check("prof-events", "encode", tree, "--cpu", "GenuineIntel-6-F0", "br*",
                   libc_leaks=True)
        self.check("prof-events", "encode", tree, "--cpu", "demo", "br*:cmask=1")
        self.check("prof-events", "decode", tree / "DEMO", "event=0xc4,cmask=1")
        self.check("prof-events", "diff", tree, tree)

    def test_converting_events(self):
        self.check("prof-events", *JOBS["prof-events"], "-j1")
