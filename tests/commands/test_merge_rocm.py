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


class Rocprofv3(MergeTest):
    def test_records_become_named_slices_with_arrows_from_their_calls(self):
        merged = self.merge(self.write("r.json", results()))
        slices = {(e["pid"], e["tid"], e["ts"]): e for e in merged.events if e["ph"] == "X"
                  and e["cat"] != "marker_api"}
        ends = {(e["id"], e["ph"]): slices[e["pid"], e["tid"], e["ts"]]["name"]
                for e in merged.events if e["ph"] in "sf"}
        self.assertEqual({(ends[id, "s"], ends[id, "f"]) for id, _ in ends},
                         {("hipLaunchKernel", "axpy<float>"), ("hipMemcpy", "HOST_TO_DEVICE")})
        self.assertIn("my range", merged.names)
        kernel = merged.events[0]
        self.assertEqual((merged.absolute_ns(kernel), kernel["dur"]), (T0 + 500, Decimal("0.401")))
        self.assertEqual(merged.processes[kernel["pid"]], "r: GPU 2")

    def test_two_processes_with_the_same_correlation_ids_have_arrows_of_their_own(self):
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
    def test_kernels_get_a_process_per_gpu_and_a_lane_per_queue_beside_a_trace(self):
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

    def test_a_log_without_times_says_so(self):
        self.write("k.csv", "Index,KernelName,gpu-id,queue-id\n0,k,0,3\n")
        self.assertIn("has no times", self.refusal("k.csv"))
