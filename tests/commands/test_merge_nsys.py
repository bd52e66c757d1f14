"""prof-merge on Nsight Systems' exports."""
import shlex
import struct
import unittest
from pathlib import Path

from databases import EPOCH, HAS_SQLITE, gpu_row, kernel, nsys, thread
from traces import MergeTest

SECRET = "hunter2"


def call(start, end, pid=100, correlation=None, **columns):
    return {"start": start, "end": end, "globalTid": thread(pid, pid), "nameId": 1,
            "correlationId": correlation, "eventClass": 0, **columns}


def nvtx(kind, text, start=0, end=None, pid=100, **columns):
    return {"start": start, "end": end, "globalTid": thread(pid, pid), "eventType": kind,
            "text": text, **columns}


def environment(text):
    return [{"name": "DeviceEnvironment", "value": text}]


class RawReports(MergeTest):
    REPORT = "NVIDIA Tegra Profiler Report 2024.5\0"

    def test_a_raw_report_gets_the_command_that_exports_it(self):
        path = "my run/it's $1.nsys-rep"
        self.write(path, self.REPORT)
        for name in path, "my run":
            command = self.refusal(name).split("export it with: ")[1].splitlines()[0]
            self.assertEqual(shlex.split(command), ["nsys", "export", "--type", "sqlite", path])

    def test_a_report_that_was_exported_points_to_its_export(self):
        self.write("a.sqlite", "")
        self.assertIn("beside it", self.refusal(self.write("a.nsys-rep", self.REPORT)))

    def test_nsyss_own_json_is_not_taken_for_a_trace(self):
        self.write("a.json", '{"data":["[Unknown]","gemm"]}\n{"Type":79}\n')
        self.assertIn("nsys export --type sqlite", self.refusal("a.json"))


@unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
class Nsys(MergeTest):
    def export(self, **tables):
        Path("in").unlink(missing_ok=True)
        return self.merge(nsys("in", **tables), "--report", "report.json")

    def ranks(self, **tables):
        return [entry.get("rank") for entry in self.export(**tables).inputs]

    def test_gpu_work_has_pytorchs_categories_on_a_stream_of_its_gpu(self):
        shape = {"gridX": 4, "gridY": 2, "gridZ": 1, "blockX": 32, "blockY": 1, "blockZ": 1,
                 "staticSharedMemory": 16, "dynamicSharedMemory": 48}
        merged = self.export(kernels=[kernel(0, 5, **shape)],
                             CUPTI_ACTIVITY_KIND_MEMCPY=[gpu_row(10, 15, bytes=8, copyKind=2,
                                                                 srcKind=2, dstKind=0)],
                             TARGET_INFO_GPU=[{"id": 1, "cuDevice": 0, "name": "H100"}],
                             CUPTI_ACTIVITY_KIND_MEMSET=[gpu_row(20, 25, bytes=9)],
                             CUPTI_ACTIVITY_KIND_GRAPH_TRACE=[gpu_row(30, 35, graphId=3)])
        place = {"device": 0, "stream": 7}
        self.assertEqual([(e["cat"], e["name"], e["args"]) for e in merged.events], [
            ("kernel", "gemm",
             {"grid": [4, 2, 1], "block": [32, 1, 1], "shared memory": 64, **place}),
            ("gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", {"bytes": 8, **place}),
            ("gpu_memset", "Memset", {"bytes": 9, **place}), ("gpu_graph", "Graph 3", place)])
        self.assertEqual(merged.inputs[0]["metadata"]["deviceProperties"],
                         [{"id": 0, "name": "H100"}])
        self.assertRegex("".join(merged.processes.values()), "GPU 0$")
        self.assertEqual([e["args"]["name"] for e in merged.metadata("thread_name")], ["stream 7"])

    def test_times_are_unix_times_whether_or_not_the_export_normalised_them(self):
        for start in -40, EPOCH - 40:
            merged = self.export(kernels=[kernel(start, start + 100)])
            self.assertEqual([(merged.absolute_ns(e), e["dur"] * 1000) for e in merged.events],
                             [(EPOCH - 40, 100)])

    def test_a_flow_joins_a_call_to_its_own_processs_work(self):
        merged = self.export(
            kernels=[kernel(1000, 1100, 100, 5), kernel(2000, 2100, 100, 5),
                     kernel(3000, 3100, 200, 5), kernel(4000, 4100, 200, 6)],
            CUPTI_ACTIVITY_KIND_RUNTIME=[
                call(0, 90, 100, 5), call(0, 90, 100, 5, eventClass=67),
                call(10, 20, 100, 5, eventClass=1), call(100, 190, 100, 6), call(200, 290, 200, 6)])
        flows = {}
        for e in merged.events:
            if e["ph"] in "sf":
                flows.setdefault(e["id"], set()).add((e["ph"], merged.absolute_ns(e) - EPOCH))
        self.assertCountEqual(flows.values(), [{("s", 0), ("f", 1000), ("f", 2000)},
                                               {("s", 200), ("f", 4000)}])
        links = [e["args"]["correlation"] for e in merged.events if e["cat"] == "kernel"]
        self.assertEqual(len(set(links)), 3)
        self.assertEqual(merged.names.count("cudaLaunchKernel"), 4)
        self.assertEqual(sum("GPU 0" in name for name in set(merged.processes.values())), 2)

    def test_nvtx_gives_ranges_marks_and_names(self):
        merged = self.export(
            names=("MPI_Barrier",), ANALYSIS_DETAILS=[{"duration": 9000}],
            NVTX_EVENTS=[nvtx(59, 'a "b"\n', 0, 5000, int64Value=-3, domainId=2),
                         nvtx(59, None, 1000, 2000, textId=0, domainId=1), nvtx(34, "mark", 3000),
                         nvtx(60, "free", 4000, 7000), nvtx(59, "open", 6000), nvtx(39, "trainer"),
                         nvtx(75, "MPI", domainId=1), nvtx(75, "solver", domainId=2)])
        self.assertEqual([(e["name"], e["cat"], e.get("dur"), e["tid"] == 100, e.get("args"))
                          for e in merged.events], [
            ('a "b"\n', "user_annotation", 5, True, {"domain": "solver", "payload": -3}),
            ("MPI_Barrier", "mpi", 1, True, {}), ("mark", "user_annotation", None, True, None),
            ("free", "user_annotation", 3, False, {}),
            ("open", "user_annotation", 3, True, {"unfinished": True})])
        self.assertIn("trainer", [e["args"]["name"] for e in merged.metadata("thread_name")])

    def test_mpi_tables_give_calls_and_several_ranks_to_a_file(self):
        merged = self.export(
            names=("gemm", "MPI_Allreduce"), kernels=[kernel(0, 1, 100), kernel(0, 1, 200)],
            MPI_RANKS=[{"globalTid": thread(100, 100), "rank": 1},
                       {"globalTid": thread(200, 200), "rank": 0}],
            MPI_COLLECTIVES_EVENTS=[call(0, 9, pid, textId=1, size=pid) for pid in (100, 200)],
            TARGET_INFO_SYSTEM_ENV=environment("SLURM_PROCID=7"))
        self.assertEqual([(entry["rank"], len(entry["pids"]),
                           [e["args"] for e in merged.events
                            if e["pid"] in entry["pids"] and e["name"] == "MPI_Allreduce"])
                          for entry in merged.inputs],
                         [(0, 2, [{"bytes": 200}]), (1, 2, [{"bytes": 100}])])

    def test_an_mpi_call_is_one_slice_with_its_group_and_its_global_peers(self):
        merged = self.export(
            names=("MPI_Waitall", "MPI_Sendrecv", "MPI_Send"),
            MPI_COMMUNICATORS=[
                {"commUid": 1, "size": 4, "rank": 2, "localRank": 2, "parentHandle": 0},
                {"commUid": 6, "size": 2, "rank": 2, "localRank": 0, "parentHandle": 5}],
            MPI_START_WAIT_EVENTS=[call(start, start + 5, textId=0) for start in (0, 0, 0, 5)],
            MPI_P2P_EVENTS=[call(20, 20, textId=1, commUid=1, remoteRank=3),
                            call(20, 29, textId=1, commUid=1, remoteRank=1),
                            call(30, 39, textId=2, commUid=6, remoteRank=1)])
        self.assertEqual([(e["name"], e["dur"] * 1000, e["args"]) for e in merged.events], [
            ("MPI_Sendrecv", 9, {"Process Group Name": "1", "Group size": 4, "peer": 1,
                                 "Dst Rank": 3, "Src Rank": 1}),
            ("MPI_Send", 9, {"Process Group Name": "6", "Group size": 2, "peer": 1}),
            ("MPI_Waitall", 5, {}), ("MPI_Waitall", 5, {})])
        self.assertEqual(merged.inputs[0]["world_size"], 4)

    def test_nccls_payloads_give_a_range_its_group_and_size(self):
        group = 2**64 - 5
        fields = ((1, None, 18, "NCCL communicator ID"), (1, 8, 5, "No. of ranks"),
                  (2, None, 18, "NCCL communicator ID"), (2, 8, 22, "Message size [bytes]"))
        payloads = ({"binaryData": struct.pack("<5Qii", 1, 1, 16, 48, group, 8, 3)},
                    {"binaryData": struct.pack("<6Q", 1, 2, 16, 48, group, 2**33)},
                    {"jsonText": f'{{"NCCL communicator ID":{group},"Message size [bytes]":7}}'},
                    {"binaryData": struct.pack("<4Q", 1, 2, 16, 48), "jsonText": '{"Root":'})
        merged = self.export(
            NVTX_PAYLOAD_SCHEMA_ENTRIES=[dict(zip(("schemaId", "offset", "type", "name"), row))
                                         for row in fields],
            NVTX_EVENTS=[nvtx(75, "NCCL", domainId=1)] + [
                nvtx(59, "nccl", n, n + 1, domainId=1, **p) for n, p in enumerate(payloads)])
        known = {"domain": "NCCL", "Process Group Name": str(group), "Group size": 8}
        self.assertEqual(merged.column("args"), [known, {**known, "bytes": 2**33},
                                                 {**known, "bytes": 7}, {"domain": "NCCL"}])

    def test_allocations_add_up_in_the_order_of_time_for_each_device(self):
        merged = self.export(CUDA_GPU_MEMORY_USAGE_EVENTS=[
            gpu_row(start, 0, deviceId=device, bytes=size, memKind=kind, memoryOperationType=frees)
            for start, device, size, kind, frees in ((3, 0, 10, 2, 1), (1, 0, 10, 2, 0),
                                                     (2, 0, 5, 2, 0), (4, 1, 7, 2, 0),
                                                     (5, 0, 9, 1, 0))])
        self.assertEqual([(e["args"]["Device Id"], e["args"]["Total Reserved"])
                          for e in sorted(merged.events, key=lambda e: e["ts"])],
                         [(0, 10), (0, 15), (0, 5), (1, 7), (-1, 9)])

    def test_a_threads_mpi_name_gives_the_rank_though_it_is_renamed(self):
        self.assertEqual(self.ranks(NVTX_EVENTS=[nvtx(39, "MPI Rank 3"), nvtx(39, "trainer"),
                                                 nvtx(34, "mark")]), [3])

    def test_the_launchers_variable_gives_the_rank_of_a_single_worker(self):
        one = [kernel(0, 1)]
        for text, work, rank in (("A=1;SLURM_PROCID=3", one, 3), ("A=1\0PMI_RANK=4\0B=2", one, 4),
                                 ("SLURM_PROCID=0;LOCAL_RANK=1;RANK=9", one, 9),
                                 ("MY_PMI_RANK=4;PMI_RANK=x", one, None),
                                 ("SLURM_PROCID=3", one + [kernel(0, 1, 200)], None)):
            self.assertEqual(self.ranks(kernels=work, TARGET_INFO_SYSTEM_ENV=environment(text)),
                             [rank], text)

    def test_workers_without_a_rank_are_traces_of_their_own_if_they_run_collectives(self):
        def pids(*kernels):
            merged = self.export(names=("gemm", "cudaFree", "ncclDevKernel_AllReduce_Sum"),
                                 kernels=list(kernels),
                                 CUPTI_ACTIVITY_KIND_RUNTIME=[call(0, 1, pid) for pid in (1, 2, 3)])
            self.assertEqual({entry.get("rank") for entry in merged.inputs}, {None})
            return [len(entry["pids"]) for entry in merged.inputs]

        worker = kernel(0, 1, 2, demangledName=2)
        self.assertEqual(pids(worker, kernel(0, 1, 3, demangledName=2)), [1, 2, 2])
        self.assertEqual(pids(worker, kernel(0, 1, 3)), [5])

    def test_environments_command_lines_and_output_stay_out_of_the_merge(self):
        command = f"/home/{SECRET}/python --key=/{SECRET}"
        merged = self.export(
            names=("gemm", "cudaFree", command, f"printed {SECRET}", f"worker --key={SECRET}"),
            kernels=[kernel(0, 1)],
            CUPTI_ACTIVITY_KIND_RUNTIME=[call(0, 1), call(0, 1, globalTid=thread(100, 101))],
            TARGET_INFO_SYSTEM_ENV=environment(f"TOKEN={SECRET};PMI_RANK=2"),
            META_DATA_CAPTURE=[{"name": "PROCESS_0:ARGUMENT_0", "value": SECRET}],
            META_DATA_EXPORT=[{"name": "EXPORT_USER", "value": SECRET}],
            ProcessStreams=[{"globalPid": thread(100), "contentId": 3}],
            DIAGNOSTIC_EVENT=[{"timestamp": 0, "text": SECRET}],
            PROCESSES=[{"globalPid": thread(100), "name": command},
                       {"globalPid": thread(300), "name": SECRET}],
            ThreadNames=[{"globalTid": thread(100, 100), "nameId": 2},
                         {"globalTid": thread(100, 101), "nameId": 4},
                         {"globalTid": thread(300, 301), "nameId": 3}])
        self.assertEqual(merged.inputs[0]["rank"], 2)
        self.assertIn("python (pid 100)", "".join(merged.processes.values()))
        for text in Path("out.json").read_text(), Path("report.json").read_text(), merged.messages:
            self.assertNotIn(SECRET, text)

    def test_records_that_are_not_shown_are_counted(self):
        merged = self.export(kernels=[kernel(0, 1)], SCHED_EVENTS=[{"start": 1}] * 3,
                             NVTX_EVENTS=[nvtx(200, "new")], ENUM_THINGS=[{"label": "x"}])
        self.assertIn("not shown: other NVTX events (1), SCHED_EVENTS (3)\n", merged.messages)

    def test_more_names_than_are_cached_keep_their_slices(self):
        names = [f"k{n}" for n in range(9000)]
        ids = [n * 4096 % 9000 for n in range(9000)]
        merged = self.export(names=names, kernels=[kernel(n, n + 1, demangledName=name)
                                                   for n, name in enumerate(ids)])
        self.assertEqual(merged.names, [names[name] for name in ids])
