"""rocprofv3's results and dispatch logs as inputs of a merge."""
import json
from decimal import Decimal

from traces import MergeTest, span

T0 = 810970000000001
CSV = ("Index,KernelName,gpu-id,queue-id,pid,BeginNs,EndNs\n"
       f'0,"k<int, 2>(float*)",0,3,77,{T0},{T0 + 1501}\n'
       f"1,other,1,4,77,{T0 + 2000},{T0 + 2001}\n")


def record(correlation, start, end, **fields):
    return {"correlation_id": {"internal": correlation}, "thread_id": 55,
            "start_timestamp": T0 + start, "end_timestamp": T0 + end, **fields}


def results():
    dispatch = {"kernel_id": 9, "agent_id": {"handle": 42}, "queue_id": {"handle": 3}}
    return json.dumps({"rocprofiler-sdk-tool": [{
        "buffer_records": {
            "kernel_dispatch": [record(1, 500, 901, dispatch_info=dispatch)],
            "hip_api": [record(1, 0, 100, kind=0, operation=1), record(2, 200, 300, kind=0),
                        record(4, 310, 320, kind=0)],
            "marker_api": [record(3, 0, 400, kind=0)],
            "memory_copy": [record(2, 1000, 1100, kind=1, bytes=64, src_agent_id={"handle": 41},
                                   dst_agent_id={"handle": 42})]},
        "metadata": {"pid": 77},
        "agents": [{"id": {"handle": 41}, "type": 1, "node_id": 0},
                   {"id": {"handle": 42}, "type": 2, "node_id": 2}],
        "kernel_symbols": [{"kernel_id": 9, "formatted_kernel_name": "axpy<float>"}],
        "strings": {"buffer_records": [{"operations": ["hipMemcpy", "hipLaunchKernel"]},
                                       {"operations": ["HOST_TO_DEVICE"]}],
                    "marker_api": [{"key": 3, "value": "my range"}]}}]})


def counted(**times):
    values = [{"counter_id": {"handle": handle}, "value": value}
              for handle, value in ((1, 4.0), (2, 0.125), (1, 1e14))]
    return {"records": values, "dispatch_data": {
        "correlation_id": {"internal": 1}, "dispatch_info": {"kernel_id": 9}, **times}}


class Rocprofv3(MergeTest):
    def setUp(self):
        super().setUp()
        self.process = json.loads(results())["rocprofiler-sdk-tool"][0]

    def kernels(self):
        self.write("r.json", json.dumps({"rocprofiler-sdk-tool": [self.process]}))
        self.merged = self.merge("r.json")
        return [e for e in self.merged.events if e["cat"] == "kernel"]

    def test_a_dispatch_with_counters_is_shown_once_whether_or_not_it_was_traced(self):
        self.process["counters"] = [{"id": {"handle": 1}, "name": "SQ_WAVES"}]
        self.process["callback_records"] = {"counter_collection": [
            counted(start_timestamp=T0 + 500, end_timestamp=T0 + 901)]}
        for _ in range(2):
            kernel, = self.kernels()
            self.assertEqual((kernel["name"], kernel["dur"]), ("axpy<float>", Decimal("0.401")))
            self.assertEqual((kernel["args"]["SQ_WAVES"], kernel["args"]["counter 2"]),
                             (10**14 + 4, 0.125))
            self.assertEqual(self.merged.column("ph").count("f"), 2)
            self.process["buffer_records"]["kernel_dispatch"] = []

    def test_records_that_are_not_shown_are_counted(self):
        self.process["buffer_records"].update(memory_allocation=[{}, {}], scratch_memory=[])
        self.process["callback_records"] = {"counter_collection": [counted()]}
        self.assertEqual(len(self.kernels()), 1)
        self.assertIn("r.json: records that are not shown: memory_allocation (2), "
                      "counter_collection without times (1)\n", self.merged.messages)

    def test_a_renamed_kernel_has_its_new_name(self):
        self.process["strings"]["correlation_id"] = {"external": [{"key": 6, "value": "solver"}]}
        self.process["buffer_records"]["kernel_dispatch"][0]["correlation_id"]["external"] = 6
        kernel, = self.kernels()
        self.assertEqual((kernel["name"], kernel["args"]["kernel_name"]), ("solver", "axpy<float>"))

    def test_a_step_keeps_the_kernel_and_the_copy_that_it_launched(self):
        self.write("r.json", results().replace("my range", "ProfilerStep#1"))
        self.assertLessEqual({"axpy<float>", "HOST_TO_DEVICE"},
                             set(self.merge("r.json", "--step", "1").names))

    def test_the_command_line_stays_out_of_the_merge(self):
        self.process["metadata"].update(command=["app", "--token=hunter2"],
                                        config={"output_path": "/hunter2"})
        self.kernels()
        self.assertEqual(self.merged.inputs[0]["metadata"], {"metadata": {"pid": 77}})
        self.assertNotIn("hunter2", str(self.merged.document))

    def test_records_become_named_slices_with_flows_from_their_calls(self):
        merged = self.merge(self.write("r.json", results()))
        slices = {(e["pid"], e["tid"], e["ts"]): e for e in merged.events if e["ph"] == "X"
                  and e["cat"] != "user_annotation"}
        ends = {(e["id"], e["ph"]): slices[e["pid"], e["tid"], e["ts"]]["name"]
                for e in merged.events if e["ph"] in "sf"}
        self.assertEqual({(ends[id, "s"], ends[id, "f"]) for id, _ in ends},
                         {("hipLaunchKernel", "axpy<float>"), ("hipMemcpy", "HOST_TO_DEVICE")})
        self.assertIn("my range", merged.names)
        kernel = merged.events[0]
        self.assertEqual((merged.absolute_ns(kernel), kernel["dur"]), (T0 + 500, Decimal("0.401")))
        self.assertEqual(merged.processes[kernel["pid"]], "r: GPU 2")
        self.assertEqual(kernel["args"], {"correlation": 1, "device": 2, "stream": 3})
        self.assertEqual([e["cat"] for e in slices.values() if e["args"]["correlation"] == 1],
                         ["kernel", "cuda_runtime"])

    def test_two_processes_with_the_same_correlation_ids_have_flows_of_their_own(self):
        processes = [json.loads(results())["rocprofiler-sdk-tool"][0] for _ in range(2)]
        processes[1]["metadata"]["pid"] = 78
        merged = self.merge(self.write("r.json", json.dumps({"rocprofiler-sdk-tool": processes})))
        starts, ends = ([e["id"] for e in merged.events if e["ph"] == ph] for ph in "sf")
        self.assertEqual(len(set(starts)), 4)
        self.assertCountEqual(starts, ends)

    def test_a_copy_is_shown_under_the_gpu_in_either_direction(self):
        for source, target in ((41, 42), (42, 41)):
            document = json.loads(results())
            copy, = document["rocprofiler-sdk-tool"][0]["buffer_records"]["memory_copy"]
            copy.update(src_agent_id={"handle": source}, dst_agent_id={"handle": target})
            merged = self.merge(self.write("r.json", json.dumps(document)))
            self.assertEqual([merged.processes[e["pid"]] for e in merged.events
                              if e.get("cat") == "memory_copy"], ["r: GPU 2"])

    def test_a_cut_file_fails_or_is_salvaged(self):
        self.write("r.json", results()[:results().index('"marker_api"')])
        self.assertIn("cut short", self.refusal("r.json"))
        self.assertIn("kernel 9", self.merge("r.json", "--salvage").names)


class DispatchLogs(MergeTest):
    def test_kernels_get_a_process_per_gpu_and_a_track_per_queue_beside_a_trace(self):
        self.write("run/k.csv", CSV)
        self.trace("run/t.json", [span("host", T0 // 1000, 5)])
        merged = self.merge("run")
        self.assertEqual(merged.names, ["k<int, 2>(float*)", "other", "host"])
        self.assertEqual((merged.absolute_ns(merged.events[0]), merged.events[0]["dur"]),
                         (T0, Decimal("1.501")))
        self.assertEqual(list(merged.processes.values())[:2], ["k.csv: GPU 0", "k.csv: GPU 1"])
        self.assertEqual([e["args"]["name"] for e in merged.metadata("thread_name")],
                         ["queue 3", "queue 4"])

    def test_an_unusable_dispatch_is_a_loss_with_its_line(self):
        for row in ("2,k,0,3,77,9,8\n", "2,k,0,3,77,8.1097E+14,8.1097E+14\n", "2,k,0,3,77,x,y\n"):
            self.write("k.csv", CSV + row)
            self.assertRegex(self.refusal("k.csv"), "k.csv: line 4: .*--salvage")
            self.assertEqual(len(self.merge("k.csv", "--salvage").events), 2)

    def test_each_process_of_an_exported_database_has_its_own_gpus(self):
        self.write("k.csv", "Guid,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
                            "aa,GPU 0,k,1,3\nbb,GPU 0,k,2,4\naa,GPU 0,k,5,6\n")
        self.assertEqual(list(self.merge("k.csv").processes.values()),
                         ["k.csv: GPU 0", "k.csv: GPU 0 of bb"])

    def test_a_log_without_times_says_so(self):
        self.write("k.csv", "Index,KernelName,gpu-id,queue-id\n0,k,0,3\n")
        self.assertIn("has no times", self.refusal("k.csv"))
