"""prof-merge on the databases of rocprofv3 and of rocmProfileData."""
import json
import unittest
from pathlib import Path

from databases import HAS_SQLITE, database
from traces import MergeTest

SECRET = "hunter2"
TABLE_OF_VIEW = {"kernels": "rocpd_kernel_dispatch", "memory_copies": "rocpd_memory_copy",
                 "regions": "rocpd_region", "samples": "rocpd_sample"}
RPD_VIEWS = """CREATE VIEW api AS SELECT * FROM rocpd_api;
               CREATE VIEW op AS SELECT * FROM rocpd_op;"""


def row(start, end, stack_id, **columns):
    return {"guid": "a", "pid": 41, "start": start, "end": end, "stack_id": stack_id, **columns}


def kernel(start, end, stack_id=0, **columns):
    sizes = {f"{what}_{axis}": 2 for what in ("grid", "workgroup") for axis in "xyz"}
    return row(start, end, stack_id, **{"name": "gemm", "agent_type_index": 0, "stream_id": 3,
                                        "queue_id": 1, **sizes, **columns})


def region(start, end, stack_id, name="hipLaunchKernel", **columns):
    return row(start, end, stack_id, **{"name": name, "tid": 41, "extdata": "{}",
                                        "category": "HIP_RUNTIME_API_EXT", **columns})


def process(guid="a", **environment):
    return {"guid": guid, "environment": json.dumps({"TOKEN": SECRET, **environment}),
            "command": f"app --token={SECRET}", "extdata": json.dumps({"path": SECRET})}


def rocpd(path="in", where="", **tables):
    Path(path).unlink(missing_ok=True)
    views = "".join(f"CREATE VIEW {view} AS SELECT * FROM {table} {where};"
                    for view, table in TABLE_OF_VIEW.items() if view in tables)
    return database(path, views, **{TABLE_OF_VIEW.get(name, name): rows
                                    for name, rows in tables.items()})


def places(merged):
    """Each slice's process and track."""
    tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in merged.metadata("thread_name")}
    return [(merged.processes[e["pid"]], tracks.get((e["pid"], e["tid"]), e["tid"]))
            for e in merged.events if e["ph"] == "X"]


def flows(merged):
    """The starts of the two slices that each flow joins."""
    starts = {e["id"]: merged.absolute_ns(e) for e in merged.events if e["ph"] == "s"}
    return sorted((starts[e["id"]], merged.absolute_ns(e)) for e in merged.events if e["ph"] == "f")


@unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
class Rocpd(MergeTest):
    def test_kernels_and_copies_are_on_their_gpus_streams_with_flows_from_their_calls(self):
        copy = row(70, 80, 2, name="D2H", src_agent_type_index=1, dst_agent_type="CPU",
                   dst_agent_type_index=0, stream_id=5, size=64)
        calls = [region(10, 20, 1), region(20, 30, 2), region(30, 35, 3)]
        merged = self.merge(rocpd(kernels=[kernel(50, 60, 1), kernel(59, 65, 9)],
                                  memory_copies=[copy], regions=calls))
        self.assertEqual(places(merged)[:4],
                         [("in: GPU 0", "stream 3"), ("in: GPU 0", "stream 3 (2)"),
                          ("in: GPU 1", "stream 5"), ("in: CPU (pid 41)", 41)])
        self.assertEqual([(e["cat"], e["args"]["correlation"]) for e in merged.events
                          if e["ph"] == "X"][:4],
                         [("kernel", 1), ("kernel", 9), ("gpu_memcpy", 2), ("cuda_runtime", 1)])
        self.assertEqual(flows(merged), [(10, 50), (20, 70)])
        self.assertEqual(merged.column("ph").count("s"), 2)

    def test_work_names_its_device_and_stream_and_the_metadata_its_model(self):
        merged = self.merge(rocpd(kernels=[kernel(1, 2)], rocpd_info_agent=[
            {"type": kind, "type_index": 0, "product_name": name}
            for kind, name in (("CPU", "Xeon"), ("GPU", "MI300X"))]))
        self.assertEqual([merged.events[0]["args"][key] for key in ("device", "stream")], [0, 3])
        self.assertEqual(merged.inputs[0]["metadata"]["deviceProperties"],
                         [{"id": 0, "name": "MI300X"}])

    def test_ranges_marks_and_renamed_kernels_have_the_users_text(self):
        text = {"category": "MARKER_CORE_RANGE_API", "extdata": '{"message": "step \\"1\\""}'}
        merged = self.merge(rocpd(kernels=[kernel(5, 6, 1, region="solver"),
                                           kernel(7, 8, region="")],
                                  regions=[region(1, 9, 1, "roctxThreadRangeA", **text),
                                           region(2, 3, 2, extdata="not JSON")],
                                  samples=[region(0, 0, 3, timestamp=4, **text)]))
        self.assertEqual(list(zip(merged.column("ph"), merged.names)),
                         [("X", "solver"), ("X", "gemm"), ("X", 'step "1"'),
                          ("X", "hipLaunchKernel"), ("i", 'step "1"')])

    def test_of_the_environment_only_the_innermost_launchers_rank_is_read(self):
        for environment, rank in (({"SLURM_PROCID": "1", "RANK": "5"}, 5), ({"PMI_RANK": 2}, 2),
                                  ({"RANK": SECRET}, None)):
            merged = self.merge(rocpd(kernels=[kernel(1, 2)],
                                      rocpd_info_process=[process(**environment)]),
                                "--report", "report.json")
            self.assertEqual(merged.inputs[0].get("rank"), rank)
            self.assertNotIn(SECRET, Path("out.json").read_text() + merged.messages +
                             Path("report.json").read_text())

    def two_processes(self, *processes):
        return rocpd(kernels=[kernel(50, 60, 1), kernel(55, 65, 1, guid="b", pid=77)],
                     regions=[region(10, 20, 1), region(15, 25, 1, guid="b", pid=77)],
                     rocpd_info_process=processes)

    def test_the_processes_of_a_merged_database_keep_their_own_gpus_and_flows(self):
        merged = self.merge(self.two_processes(process("a"), process("b")))
        self.assertEqual([name for name, _ in places(merged)[:2]],
                         ["in: GPU 0", "in #2: GPU 0"])
        self.assertEqual(flows(merged), [(10, 50), (15, 55)])

    def test_each_rank_of_a_merged_database_is_a_trace(self):
        path = self.two_processes(process("a", RANK="1"), process("b", RANK="0"))
        self.assertEqual(list(self.merge(path).processes.values()),
                         ["rank 0: CPU (pid 77)", "rank 0: GPU 0",
                          "rank 1: CPU (pid 41)", "rank 1: GPU 0"])
        self.assertEqual(flows(self.merge(path, "--ranks", "1")), [(10, 50)])

    def test_rows_that_are_not_shown_are_counted(self):
        rocpd(where="WHERE start = 1", kernels=[kernel(1, 2), kernel(3, 4)],
              rocpd_memory_allocate=[{"size": 1}] * 3)
        self.assertIn("rows of rocpd_kernel_dispatch", self.refusal("in"))
        merged = self.merge("in", "--salvage", status=None)
        self.assertIn("memory allocations (3)", merged.messages)
        self.assertRegex(merged.messages, r"rows of rocpd_kernel_dispatch that lack [^(]*\(1\)")

    def test_an_unusable_row_fails_the_merge_or_is_lost(self):
        rocpd(kernels=[kernel(9, 8, grid_x=7), kernel(1, 2)])
        self.assertRegex(self.refusal("in"), "ends before it starts.*--salvage")
        self.assertEqual([e["args"]["grid_size_x"] for e in self.merge("in", "--salvage").events],
                         [2])

    def test_a_database_without_its_views_is_refused(self):
        self.assertIn("kernels", self.refusal(rocpd(rocpd_kernel_dispatch=[kernel(1, 2)])))

    def test_a_database_is_read_in_place_of_its_csv(self):
        self.write("run/41_kernel_trace.csv",
                   "Kernel_Name,Start_Timestamp,End_Timestamp\ncsv,1,9\n")
        rocpd("run/41_results.db", kernels=[kernel(1, 9)])
        self.assertEqual(self.merge("run").names, ["gemm"])


def operation(number, start, kind, description=""):
    return {"id": number, "start": start, "end": start + 5, "gpuId": 2, "queueId": 0,
            "opType": kind, "description": description}


def call(number, start, name, args="", pid=41):
    return {"id": number, "start": start, "end": start + 5, "pid": pid, "tid": pid,
            "apiName": name, "args": args}


@unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
class Rpd(MergeTest):
    def convert(self, operations, calls, links):
        return self.merge(database("in", RPD_VIEWS, rocpd_op=operations, rocpd_api=calls,
                                   rocpd_api_ops=[{"api_id": a, "op_id": o} for a, o in links]))

    def test_operations_have_their_kinds_and_flows_from_their_calls(self):
        graph = 2**32 + 1
        merged = self.convert(
            [operation(1, 100, "Task", "gemm"), operation(2, 110, "CopyHostToDevice"),
             operation(3, 120, "FillBuffer"), operation(4, 130, "Barrier")],
            [call(graph, 10, "hipGraphLaunch"), call(7, 20, "UserMarker", "aten::mm")],
            [(graph, 1), (graph, 2), (graph, 2), (99, 3)])
        self.assertCountEqual([(e["cat"], e["name"]) for e in merged.events if e["ph"] == "X"], [
            ("kernel", "gemm"), ("gpu_memcpy", "CopyHostToDevice"), ("gpu_memset", "FillBuffer"),
            ("gpu_op", "Barrier"), ("cuda_runtime", "hipGraphLaunch"),
            ("user_annotation", "aten::mm")])
        self.assertEqual(flows(merged), [(10, 100), (10, 110)])

    def test_rows_whose_text_is_gone_get_a_stand_in_and_copies_their_size(self):
        views = """
            CREATE VIEW api AS SELECT r.*, a.string apiName, b.string args FROM rocpd_api r
                JOIN rocpd_string a ON a.id = apiName_id JOIN rocpd_string b ON b.id = args_id;
            CREATE VIEW op AS SELECT r.*, a.string opType, b.string description FROM rocpd_op r
                JOIN rocpd_string a ON a.id = opType_id
                JOIN rocpd_string b ON b.id = description_id;"""
        texts = "", "CopyHostToDevice", "KernelExecution", "hipMemcpy", "UserMarker"
        merged = self.merge(database(
            "in", views, rocpd_string=[{"id": n, "string": text} for n, text in enumerate(texts)],
            rocpd_op=[{"id": n, "start": 50 + n, "end": 51 + n, "gpuId": 2, "queueId": 1,
                       "opType_id": n, "description_id": name} for n, name in ((1, 0), (2, 77))],
            rocpd_api=[{"id": n, "start": n, "end": n + 1, "pid": 1, "tid": 1, "apiName_id": name,
                        "args_id": args} for n, name, args in ((1, 3, 0), (2, 88, 0), (3, 4, 99))],
            rocpd_api_ops=[{"api_id": n, "op_id": n} for n in (1, 2)],
            rocpd_copyapi=[{"api_ptr_id": 1, "size": 64}]))
        self.assertEqual([e["name"] for e in merged.events if e["ph"] == "X"],
                         ["CopyHostToDevice", "string 77", "hipMemcpy", "string 88", "string 99"])
        self.assertEqual(merged.events[0]["args"],
                         {"device": 2, "stream": 1, "bytes": 64, "correlation": 1})
        self.assertEqual(flows(merged), [(1, 51), (2, 52)])
        self.assertIn("some names are missing", merged.messages)

    def test_links_without_a_declared_type_cost_no_more_than_the_file_allows(self):
        numbers = range(1, 4001)
        merged = self.convert([operation(n, 10 * n + 5, "Task", "k") for n in numbers],
                              [call(n, 10 * n, "launch") for n in numbers], zip(numbers, numbers))
        self.assertEqual(flows(merged), [(10 * n, 10 * n + 5) for n in numbers])

    def test_processes_that_share_a_file_have_queues_of_their_own(self):
        merged = self.convert([operation(1, 100, "Task", "a"), operation(2, 101, "Task", "b")],
                              [call(1, 10, "launch"), call(2, 10, "launch", pid=77)],
                              [(1, 1), (2, 2)])
        self.assertEqual(places(merged)[:2], [("in: GPU 2", "queue 0 of pid 41"),
                                              ("in: GPU 2", "queue 0 of pid 77")])
