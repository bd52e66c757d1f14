"""prof-merge on the databases of msprof and torch_npu."""
import unittest
from pathlib import Path

from databases import EPOCH, HAS_SQLITE, database, strings
from traces import MergeTest

NAMES = ("KERNEL_AICORE", "MatMul", "MEMCPY_ASYNC", "aclrtLaunch", "hcom_allReduce__210_0_1",
         "192.0.2.1%eth0_60000", "Notify_Wait", "ProfilerStep#5", "aten::mm", "PTA", "PTA+GE",
         "192.0.2.1%eth0_60001")
ID = {name: number for number, name in enumerate(NAMES)}
THREAD = 100 << 32 | 101


def times(start, end, kind=int):
    return {"startNs": kind(EPOCH + start), "endNs": kind(EPOCH + end)}


def task(number, start, end, kind="KERNEL_AICORE", **columns):
    return {**times(start, end), "globalTaskId": number, "deviceId": 0, "streamId": 2,
            "connectionId": number, "taskType": ID[kind], **columns}


@unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
class Ascend(MergeTest):
    def profile(self, **tables):
        return self.merge(database("in", STRING_IDS=strings(*NAMES), **tables))

    def slices(self, merged):
        tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in merged.metadata("thread_name")}
        return [(merged.processes[e["pid"]].split(": ")[-1], tracks.get((e["pid"], e["tid"])),
                 e["cat"], e["name"], merged.absolute_ns(e) - EPOCH)
                for e in merged.events if e["ph"] == "X"]

    def test_only_a_compute_task_is_a_kernel_and_a_call_points_to_it(self):
        merged = self.profile(
            TASK=[task(1, 100, 200), task(2, 300, 400, "MEMCPY_ASYNC")],
            COMPUTE_TASK_INFO=[{"globalTaskId": 1, "name": ID["MatMul"]}],
            CANN_API=[{**times(n, n + 1), "globalTid": THREAD, "connectionId": n,
                       "name": ID["aclrtLaunch"]} for n in (1, 9)],
            SESSION_TIME_INFO=[{"startTimeNs": EPOCH - 5}],
            RANK_DEVICE_MAP=[{"rankId": -1, "deviceId": 0}])
        self.assertEqual(self.slices(merged)[:3], [
            ("NPU 0", "stream 2", "kernel", "MatMul", 100),
            ("NPU 0", "stream 2", "gpu_memcpy", "MEMCPY_ASYNC", 300),
            ("CANN (pid 100)", None, "cuda_runtime", "aclrtLaunch", 1)])
        self.assertEqual([(e["ph"], merged.absolute_ns(e) - EPOCH)
                          for e in merged.events if e["ph"] in "sf"], [("f", 100), ("s", 1)])
        self.assertNotIn("rank", merged.inputs[0])

    def test_a_collectives_parts_go_to_their_planes_and_its_address_nowhere(self):
        group = ID["192.0.2.1%eth0_60000"]
        merged = self.profile(
            TASK=[task(1, 10, 50), task(2, 20, 60)],
            COMMUNICATION_TASK_INFO=[{"globalTaskId": n, "planeId": n, "groupName": group,
                                      "taskType": ID["Notify_Wait"]} for n in (1, 2, 2)],
            COMMUNICATION_OP=[{**times(10, 60), "opName": 4, "groupName": group}],
            META_DATA=[{"name": "ENV_VARIABLES", "value": '{"TOKEN": "hunter2"}'}])
        self.assertEqual(self.slices(merged), [
            ("HCCL", "group 1 (plane 1)", "hccl_task", "Notify_Wait", 10),
            ("HCCL", "group 1 (plane 2)", "hccl_task", "Notify_Wait", 20),
            ("HCCL", "group 1 (collectives)", "hccl", "hcom_allReduce__210_0_1", 10)])
        self.assertNotRegex(Path("out.json").read_text(), r"192\.0\.2|hunter2")

    def test_pytorchs_times_are_exact_though_stored_as_text(self):
        merged = self.profile(
            PYTORCH_API=[{**times(start, 99, str), "globalTid": THREAD, "type": 50001,
                          "name": ID[name]}
                         for start, name in ((1, "ProfilerStep#5"), (3, "aten::mm"))],
            STEP_TIME=[{**times(1, 99), "id": 5}], HBM=[{"timestampNs": 1}],
            RANK_DEVICE_MAP=[{"rankId": 6, "deviceId": 0}])
        self.assertEqual([row[2:] for row in self.slices(merged)], [
            ("user_annotation", "ProfilerStep#5", 1), ("cpu_op", "aten::mm", 3),
            ("step", "Step 5", 1)])
        self.assertEqual([entry["rank"] for entry in merged.inputs], [6])
        self.assertIn("not shown: HBM (1)", merged.messages)

    def test_each_device_of_a_file_is_its_own_rank(self):
        merged = self.profile(TASK=[task(1, 0, 1), task(2, 0, 1, deviceId=1)],
                              RANK_DEVICE_MAP=[{"rankId": 9, "deviceId": 0},
                                               {"rankId": 8, "deviceId": 1}])
        self.assertEqual([(entry["rank"], merged.processes[entry["pids"][0]][-5:])
                          for entry in merged.inputs], [(8, "NPU 1"), (9, "NPU 0")])

    def test_collectives_tell_their_whole_group_and_their_size(self):
        merged = self.profile(TASK=[task(1, 0, 1)], COMMUNICATION_OP=[
            {**times(n, n + 1), "opName": 4, "groupName": ID[f"192.0.2.1%eth0_6000{group}"],
             "count": 9, "dataType": 11, "rankSize": 8} for n, group in enumerate((0, 1, 0))])
        first, other, again = merged.column("args")[1:]
        self.assertEqual(first, again)
        self.assertNotEqual(first.pop("Process Group Name"), other["Process Group Name"])
        self.assertEqual(first, {"Group size": 8, "dtype": "BFloat16", "In msg nelems": 9})

    def test_a_flow_leads_from_an_operator_to_its_task(self):
        merged = self.profile(
            TASK=[task(7, 100, 200), task(8, 300, 400)],
            CONNECTION_IDS=[{"id": 0, "connectionId": 7}, {"id": 1, "connectionId": 8}],
            PYTORCH_API=[{**times(n, n + 1), "globalTid": THREAD, "type": kind, "connectionId": n,
                          "name": ID["aten::mm"]} for n, kind in enumerate((50001, 50002))])
        self.assertEqual([(e["ph"], merged.absolute_ns(e) - EPOCH)
                          for e in merged.events if e["ph"] in "sf"], [("f", 100), ("s", 0)])

    def test_memory_is_the_sum_of_the_allocators_and_collections_are_slices(self):
        merged = self.profile(
            TASK=[task(1, 0, 1)], GC_RECORD=[{**times(2, 3), "globalTid": THREAD}],
            NPU_INFO=[{"id": 0, "name": "Ascend910B"}],
            MEMORY_RECORD=[{"timestamp": EPOCH + 5, "component": ID[name], "deviceId": 0,
                            "totalAllocated": size, "totalReserved": 99}
                           for name, size in (("PTA", 10), ("PTA+GE", 30))])
        self.assertEqual([(e["cat"], e["name"], e["args"]) for e in merged.events[1:]], [
            ("GC", "GC", {}),
            ("cpu_instant_event", "[memory]",
             {"Device Type": 20, "Device Id": 0, "Total Allocated": 30, "Total Reserved": 99})])
        self.assertEqual(merged.inputs[0]["metadata"]["deviceProperties"],
                         [{"id": 0, "name": "Ascend910B"}])
