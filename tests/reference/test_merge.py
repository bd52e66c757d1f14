"""prof-merge on real traces, judged by the independent checker and by Perfetto itself."""
import gzip
import json
import os
import subprocess

from commands import BUILD, REFERENCE
from traces import MergeTest, load

TRACES = REFERENCE / "data/traces"
DLRM = sorted(TRACES.glob("kineto-nvidia/dlrm-rank*"))
CHROME_FORMAT = sorted(path for path in TRACES.glob("*/*") if path.parent.name != "rocprof-v3")

# Each flow by its two slices: their processes, names, durations and distance.
FLOWS = """select pa.name, pb.name, a.name, b.name, a.dur, b.dur, b.ts - a.ts from flow
    join slice a on a.id = slice_out join thread_track ta on ta.id = a.track_id
    join thread ha on ha.utid = ta.utid join process pa on pa.upid = ha.upid
    join slice b on b.id = slice_in join thread_track tb on tb.id = b.track_id
    join thread hb on hb.utid = tb.utid join process pb on pb.upid = hb.upid"""
COUNTS = """select (select count(*) from slice where name != ''), (select count(*) from flow),
    (select count(*) from stats where severity in ('error', 'data_loss') and value > 0)"""


def tool(name, *args, interpreter=()):
    result = subprocess.run([*interpreter, REFERENCE / "tools" / name, *args], capture_output=True,
                            text=True)
    if result.returncode:
        raise AssertionError(result.stderr)
    return result.stdout


def query(trace, sql):
    # Optimising Perfetto's WebAssembly takes longer than one query does.
    rows = tool("perfetto-sql", trace, sql, interpreter=["node", "--liftoff-only"])
    return [tuple(row.split("\t")) for row in rows.splitlines()[1:]]


def counts(trace):
    """Named slices, flows and error statistics."""
    return tuple(map(int, query(trace, COUNTS)[0]))


class Checker(MergeTest):
    def test_every_trace_passes_alone(self):
        self.assertGreater(len(CHROME_FORMAT), 30)
        for path in CHROME_FORMAT:
            with self.subTest(path.name):
                self.run_command("prof-merge", path, "-o", "out.json")
                self.assertIn("all agree", tool("check-merge", "out.json", path))

    def test_all_traces_pass_together(self):
        self.run_command("prof-merge", *CHROME_FORMAT, "-o", "out.json.gz")
        # JAX wrote that one as a second form of the trace beside it.
        recordings = [path for path in CHROME_FORMAT if path.name != "perfetto_trace.json.gz"]
        self.assertIn("all agree", tool("check-merge", "out.json.gz", *recordings))

    def test_two_levels_pass_as_one_merge_of_the_ranks(self):
        self.merge(*DLRM[::2], to="even.json.gz")
        self.merge(*DLRM[1::2], to="odd.json.gz")
        self.merge("odd.json.gz", "even.json.gz")
        self.assertIn("all agree", tool("check-merge", "out.json", *DLRM))


class Perfetto(MergeTest):
    def test_four_ranks_keep_their_slices_and_no_flow_crosses_ranks(self):
        self.merge(*DLRM, to="out.json.gz")
        self.assertEqual(counts("out.json.gz"), (9996, 1058, 0))
        flows = query("out.json.gz", FLOWS)
        self.assertEqual(len(flows), 1058)
        self.assertEqual([row for row in flows if row[0][:6] != row[1][:6]], [])

    def test_rocprof_s_flows_appear(self):
        self.merge(TRACES / "rocprof-v1/kokkos-a.json")
        self.assertEqual(counts("out.json")[1:], (42, 0))

    def test_rocprofv3_s_kernels_appear(self):
        self.run_command("prof-merge", TRACES / "rocprof-v3", "-o", "out.json")
        self.assertEqual(counts("out.json"), (43915, 0, 0))

    def test_a_cut_has_no_errors_and_no_new_flows(self):
        steps = [TRACES / "kineto-nvidia/nccl-args.json.gz"]
        for inputs, cuts in ((DLRM, (["--from", "5ms", "--to", "12ms"], ["--drop-cat", "cpu_op"],
                                     ["--to", "9.5ms", "--ranks", "1-2", "--strip-args"])),
                             (steps, (["--step", "5"],))):
            self.run_command("prof-merge", *inputs, "-o", "full.json")
            full = set(query("full.json", FLOWS))
            for options in cuts:
                with self.subTest(options):
                    self.run_command("prof-merge", *inputs, *options, "-o", "cut.json")
                    flows = set(query("cut.json", FLOWS))
                    self.assertTrue(flows and flows <= full)
                    self.assertEqual(counts("cut.json")[2], 0)


class Steps(MergeTest):
    def test_a_step_has_every_kernel_that_it_launched(self):
        for name, step in (("nccl-args", 5), ("resnet50-2021", 7)):
            path = TRACES / f"kineto-nvidia/{name}.json.gz"
            events = [e for e in load(path)["traceEvents"] if e["ph"] == "X"]
            host = next(e for e in events if e["name"] == f"ProfilerStep#{step}")
            called = {e["args"]["correlation"] for e in events if "runtime" in e["cat"].lower()
                      and host["ts"] <= e["ts"] < host["ts"] + host["dur"]}
            before, after = ({e["args"]["correlation"] for e in listed
                              if e.get("cat", "").lower() == "kernel"}
                             for listed in (events, self.merge(path, "--step", step).events))
            self.assertTrue(before & called)
            self.assertEqual(after & called, before & called)


class Clocks(MergeTest):
    def skewed(self, path, us):
        document = json.loads(gzip.decompress(path.read_bytes()))
        for event in document["traceEvents"]:
            event["ts"] += us
        return self.write(path.stem, json.dumps(document))

    def test_injected_skews_are_recovered_within_10_us(self):
        for skews in ((0, 50, -50, 700), (0, 10**7, -30000, 10**6)):
            merged = self.merge(*map(self.skewed, DLRM, skews), "--align", "collectives")
            for offset, skew in zip(merged.offsets, skews, strict=True):
                self.assertAlmostEqual(offset, -1000 * skew, delta=10000)

    def test_the_gloo_straggler_is_named(self):
        merged = self.merge(TRACES / "kineto-gloo", "--align", "collectives", "--report", "r.json")
        self.assertLess(abs(merged.offsets[1]), 500000)
        report = load("r.json")
        self.assertEqual(report["straggler"], "rank 1")
        self.assertAlmostEqual(report["inputs"][1]["alignment"]["late_ns"], 20e6, delta=1e6)

    def test_the_msprof_pair_s_one_call_moves_no_clock_of_their_host(self):
        merged = self.merge(*TRACES.glob("msprof/*-iter2.json.gz"), "--align", "collectives",
                            "--report", "r.json")
        alignment = load("r.json")["inputs"][1]["alignment"]
        self.assertEqual((merged.offsets, alignment["matches"]), ([0, 0], 1))

    def test_msprof_s_iterations_stay_apart(self):
        merged = self.merge(TRACES / "msprof", "--align", "auto")
        self.assertLess(max(map(abs, merged.offsets)), 100000)

    def test_torch_npu_s_ranks_are_found_and_agree(self):
        job = REFERENCE / "data/jobs/torch-npu-ranks"
        merged = self.merge(job, "--align", "auto", "--ranks", "1", "--report", "r.json")
        self.assertEqual(merged.labels, ["rank 1"])
        self.assertLess(load("r.json")["inputs"][0]["alignment"]["spread_ns"], 2000)

    def test_simulated_jobs_are_all_aligned(self):
        subprocess.run([REFERENCE / "tools/simulate-jobs", "align", "1", "2", "3", "4", "5"],
                       env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}, check=True,
                       capture_output=True)

    def test_unrelated_traces_are_refused(self):
        for other in ("kineto-gloo/rank-1.json.gz", "kineto-nvidia/nccl-args.json.gz",
                      "clang/clang-14.json"):
            self.assertIn("cannot be aligned",
                          self.refusal(DLRM[0], TRACES / other, "--align", "collectives"))
