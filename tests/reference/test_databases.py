"""prof-merge on the real databases of each vendor, beside the figures in their SOURCES.md."""
import re
from collections import Counter

from commands import REFERENCE
from test_merge import counts
from traces import MergeTest

NSYS = REFERENCE / "data/native/nsys"
ASCEND = REFERENCE / "data/native/ascend-db"
NSYS_KINDS = {"kernel": "kernel", "gpu_memcpy": "copy", "gpu_memset": "memset",
              "gpu_graph": "graph", "cuda_runtime": "api", "cuda_driver": "api",
              "user_annotation": "range", "mpi": "range", "os_runtime": "osrt"}
ASCEND_KINDS = {"kernel": "kernel", "npu_task": "task", "gpu_memcpy": "task", "hccl_task": "task",
                "cuda_runtime": "api", "cpu_op": "torch", "task_queue": "torch",
                "python_function": "torch", "user_annotation": "torch", "hccl": "collective",
                "step": "step"}
ROCM_KINDS = {"kernel": "kernel", "gpu_memcpy": "copy", "gpu_memset": "copy", "cuda_runtime": "api",
              "api": "api", "user_annotation": "range"}
ROW = r"(?m)^\| `(\S+)` \| ([\w, ]+) \| (\d+) \| (\d+) \| (\d+) \| (\d+) \|$"


def expected(folder):
    """Each file, its slices by kind, and its flows, first start, last end and kernel time."""
    for name, kinds, *figures in re.findall(ROW, (folder / "SOURCES.md").read_text()):
        yield (folder / name, {kind: int(n) for kind, n in re.findall(r"(\w+) (\d+)", kinds)},
               tuple(map(int, figures)))


def duration_ns(event):
    return int(1000 * event.get("dur", 0))


def forward_flows(events):
    """An NPU's clock may put a task just before its call, and Perfetto draws no flow backwards."""
    starts = {e["id"]: e["ts"] for e in events if e["ph"] == "s"}
    return sum(e["ts"] >= starts[e["id"]] for e in events if e["ph"] == "f")


class Samples(MergeTest):
    def check(self, folder, kind_of):
        samples = list(expected(folder))
        self.assertEqual({path for path, _, _ in samples}, set(folder.rglob("*.gz")))
        for path, kinds, figures in samples:
            with self.subTest(str(path.relative_to(folder))):
                merged = self.merge(path)
                slices = [e for e in merged.events if e["ph"] in "Xi" and e["name"] != "[memory]"]
                launches = [e for e in merged.events if e["ph"] == "f" and e["name"] == "launch"]
                self.assertEqual(Counter("mark" if e["ph"] == "i" else kind_of[e["cat"]]
                                         for e in slices), kinds)
                self.assertEqual(
                    (len(launches), min(map(merged.absolute_ns, slices)),
                     max(merged.absolute_ns(e) + duration_ns(e) for e in slices),
                     sum(duration_ns(e) for e in slices if e["cat"] == "kernel")), figures)
        slice_count = sum(sum(kinds.values()) for _, kinds, _ in samples)
        whole = self.merge(folder)
        self.assertEqual(counts("out.json"), (slice_count + whole.names.count("[memory]"),
                                              forward_flows(whole.events), 0))

    def test_nsys_exports_give_their_figures_and_perfetto_shows_all(self):
        self.check(NSYS, NSYS_KINDS)

    def test_ascend_databases_give_their_figures_and_perfetto_shows_all(self):
        self.check(ASCEND, ASCEND_KINDS)

    def test_rocpd_databases_give_their_figures_and_perfetto_shows_all(self):
        self.check(REFERENCE / "data/native/rocpd", ROCM_KINDS)

    def test_rpd_databases_give_their_figures_and_perfetto_shows_all(self):
        self.check(REFERENCE / "data/native/rpd", ROCM_KINDS)


class Ranks(MergeTest):
    def ranks(self, *inputs):
        return [entry.get("rank") for entry in self.merge(*inputs).inputs]

    def test_mpi_gives_the_ranks_of_files_and_of_processes(self):
        self.assertEqual(self.ranks(NSYS / "mpi-steps"), [0, 1, 2, 3])
        merged = self.merge(NSYS / "mpi-one-file.sqlite.gz")
        self.assertEqual({entry["rank"]: re.search(r"pid (\d+)", merged.processes[pid])[1]
                          for entry in merged.inputs if "rank" in entry for pid in entry["pids"]},
                         {0: "200", 1: "201", 2: "202", 3: "205"})

    def test_ascend_databases_know_their_ranks(self):
        self.assertEqual(self.ranks(*ASCEND.glob("ascend_*")), [0, 1])
        self.assertEqual(self.ranks(ASCEND / "msprof.db.gz"), [None])

    def test_nine_ranks_on_three_hosts_are_labelled_and_aligned(self):
        merged = self.merge(NSYS / "nccl-3x3", "--align", "auto")
        self.assertEqual(merged.labels, [f"rank {n}" for n in range(9)])
        self.assertIn("aligned 9 of 9", merged.messages)

    def test_mpi_calls_show_the_rank_that_computed_longer(self):
        for job in "mpi-steps", "mpi-one-file.sqlite.gz":
            self.assertIn("straggler is rank 2", self.merge(NSYS / job, "--align", "auto").messages)

    def test_hccl_operations_bring_a_moved_rank_back(self):
        inputs = sorted(ASCEND.glob("ascend_*"))
        self.merge(inputs[1], "--offset", "rank 1=5s", to="late.json")
        offsets = self.merge(inputs[0], "late.json", "--align", "collectives").offsets
        self.assertLess(abs(offsets[1] - offsets[0]), 1_000_000)

    def test_a_mark_lies_just_after_the_clock_that_the_program_read(self):
        merged = self.merge(NSYS / "mpi-steps")
        marks = [merged.absolute_ns(e) for e in merged.events if e["name"] == "clock"]
        read = [1798278167049952515, 1798278167050229033, 1798278167053766780, 1798278167050656175]
        for mark, clock in zip(marks, read, strict=True):
            self.assertLess(abs(mark - clock), 1000)
