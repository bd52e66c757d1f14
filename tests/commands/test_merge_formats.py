"""Perfetto's rarer packets, and merges that mix formats."""
import json
import unittest

from databases import EPOCH, HAS_SQLITE, database, kernel, nsys, strings, thread
from protobuf import field, packet, thread_track, track_event, track_slice, xevent, xplane
from traces import MergeTest, span

BEGIN, END = 1, 2
MS = 10**6


def legacy(time, phase, *fields, name="", category="c", track=2):
    return track_event(time, 0, field(23, name), field(22, category),
                       field(6, field(2, ord(phase)), *fields), track=track)


def arg(name, number):
    return field(4, field(10, name), field(3, number))


def snapshot(boot, unix, *fields):
    return packet(field(6, field(1, field(1, 6), field(2, boot)),
                        field(1, field(1, 1), field(2, unix))), *fields)


def start_time(ns):
    return xplane("Task Environment", keys=["profile_start_time"], stats=[(1, ns)])


def rocprofv3_pftrace(start, end):
    return (snapshot(1000, EPOCH) + thread_track()
            + track_slice("from pftrace", start, end, field(22, "kernel_dispatch"),
                          arg("corr_id", 1), arg("agent", 4)))


def rocpd(path, start, end):
    sizes = {f"{what}_{axis}": 1 for what in ("grid", "workgroup") for axis in "xyz"}
    return database(path, "CREATE VIEW kernels AS SELECT * FROM rocpd_kernel_dispatch",
                    rocpd_kernel_dispatch=[{
                        "guid": "a", "pid": 1, "start": start, "end": end, "stack_id": 0,
                        "name": "from rocpd", "agent_type_index": 0, "stream_id": 0, "queue_id": 0,
                        **sizes}])


def ascend(path, start, end):
    return database(path, STRING_IDS=strings("from Ascend"), CANN_API=[{
        "startNs": start, "endNs": end, "globalTid": 1 << 32 | 1, "connectionId": 1, "name": 0}])


class FormatTest(MergeTest):
    def slices(self, merged):
        return sorted((e["name"], merged.absolute_ns(e), int(e["dur"] * 1000))
                      for e in merged.events if e["ph"] == "X")

    def flows(self, merged):
        """The names of the slices at which each flow starts and ends."""
        at = {(e["pid"], e["tid"], e["ts"]): e["name"] for e in merged.events if e["ph"] == "X"}
        ends = {(e["ph"], e["id"]): at[e["pid"], e["tid"], e["ts"]]
                for e in merged.events if e["ph"] in "sf"}
        return sorted((name, ends["f", key]) for (ph, key), name in ends.items() if ph == "s")


class Perfetto(FormatTest):
    def test_legacy_async_spans_pair_by_category_and_id_across_threads(self):
        merged = self.merge(self.write("a", b"".join((
            thread_track(2), thread_track(3), legacy(10, "b", field(6, 1), name="one"),
            legacy(20, "b", field(6, 2), name="two"),
            legacy(25, "b", field(6, 1), name="other", category="d"),
            legacy(30, "e", field(6, 1), track=3), legacy(50, "e", field(6, 2)),
            legacy(70, "e", field(6, 1), category="d")))))
        self.assertEqual(self.slices(merged), [("one", 10, 20), ("other", 25, 45), ("two", 20, 30)])

    def test_legacy_flows_bind_to_the_enclosing_slice_or_the_next(self):
        merged = self.merge(self.write("a", b"".join((
            thread_track(2), thread_track(3), track_slice("from", 10, 20),
            track_slice("around", 30, 40, track=3), track_slice("next", 50, 60, track=3),
            legacy(15, "s", field(6, 1)), legacy(35, "f", field(6, 1), field(12, 1), track=3),
            legacy(16, "s", field(6, 2)), legacy(36, "f", field(6, 2), track=3),
            legacy(17, "s", field(6, 3))))))
        self.assertEqual(self.flows(merged), [("from", "around"), ("from", "next")])

    def test_joined_recordings_keep_their_own_clocks_processes_and_flows(self):
        def recording(name, unix):
            return (snapshot(1000, unix) + packet(field(89, field(1, ord(name)))) + thread_track()
                    + track_slice(f"{name} call", 1100, 1200, field(36, 1))
                    + track_slice(f"{name} work", 1300, 1400, field(36, 1)))

        merged = self.merge(self.write("a", recording("a", EPOCH) + recording("b", EPOCH + 50)))
        self.assertEqual([time - EPOCH for _, time, _ in self.slices(merged)], [100, 300, 150, 350])
        self.assertEqual(self.flows(merged), [("a call", "a work"), ("b call", "b work")])
        self.assertEqual(len(set(merged.column("pid"))), 2)

    def test_machines_keep_their_own_clocks_and_processes(self):
        def machine(number, unix):
            where = field(98, number)
            track = field(60, field(1, number), field(4, field(1, 5), field(2, 5)))
            return snapshot(1000, unix, where) + packet(track, where) + b"".join(
                packet(field(8, time), where,
                       field(11, field(9, kind), field(11, number), field(23, f"on {number}")))
                for time, kind in ((1100, BEGIN), (1200, END)))

        merged = self.merge(self.write("a", machine(1, EPOCH) + machine(2, EPOCH + 50)))
        self.assertEqual(self.slices(merged),
                         [("on 1", EPOCH + 100, 100), ("on 2", EPOCH + 150, 100)])
        self.assertEqual(len(set(merged.column("pid"))), 2)

    def test_an_agents_number_does_not_pass_for_the_gpus(self):
        merged = self.merge(self.write("a", rocprofv3_pftrace(2000, 3000)))
        self.assertEqual(merged.processes[merged.events[0]["pid"]], "a: GPU (agent 4)")


class XSpace(FormatTest):
    def test_a_devices_line_of_steps_serves_to_cut(self):
        events = xevent(1, 0, 9000) + xevent(2, 10000, 9000)
        self.write("a", xplane("/device:TPU:0", events, ["7", "8"], line="Steps")
                   + xplane("/device:TPU:0", events, ["first", "second"], line="XLA Ops"))
        self.assertEqual(self.merge("a", "--step", 8).names, ["8", "second"])

    def test_joined_profiles_are_refused_since_their_times_would_be_wrong(self):
        host = xplane("/host:CPU", xevent(1, 0, 1000), ["e"])
        self.write("a", host + start_time(EPOCH) + host + start_time(EPOCH + 5))
        self.assertIn("several profiles", self.refusal("a"))


class DeviceWork(FormatTest):
    def test_a_graph_computes_without_being_a_kernel_and_rocprofv3s_copy_copies(self):
        self.trace("a", [span("Graph 1", 0, 5, cat="gpu_graph"),
                         span("HOST_TO_DEVICE", 10, 2, cat="memory_copy")])
        summary = json.loads(self.run_command("prof-merge", "a", "--summary", "--json").out)
        device, = summary["ranks"][0]["devices"]
        self.assertEqual((device["compute_ns"], device["exposed_memory_ns"], summary["kernels"]),
                         (5000, 2000, []))

    def test_a_category_or_a_processs_key_alone_tells_the_devices_side(self):
        self.trace("a", [span("by key", 0, 5, pid="GPU 0"), span("call", 0, 5),
                         span("copy", 0, 5, pid=2, cat="memory_copy")])
        self.assertEqual(self.merge("a", "--only", "device").names, ["by key", "copy"])


@unittest.skipUnless(HAS_SQLITE, "configured without SQLite")
class Mixtures(FormatTest):
    def test_rocprofv3s_json_goes_before_its_database_and_that_before_its_pftrace(self):
        self.write("run/1_results.pftrace", rocprofv3_pftrace(2000, 9000))
        self.assertEqual(self.merge("run").names, ["from pftrace"])
        rocpd("run/1_results.db", 2000, 9000)
        self.assertEqual(self.merge("run").names, ["from rocpd"])
        self.write("run/1_results.json", json.dumps({"rocprofiler-sdk-tool": [{
            "buffer_records": {"kernel_dispatch": [{
                "start_timestamp": 2000, "end_timestamp": 9000,
                "dispatch_info": {"kernel_id": 9}}]},
            "kernel_symbols": [{"kernel_id": 9, "formatted_kernel_name": "from JSON"}]}]}))
        self.assertEqual(self.merge("run").names, ["from JSON"])

    def test_a_pftrace_of_another_run_is_kept(self):
        self.write("run/1_results.pftrace", rocprofv3_pftrace(20000, 29000))
        rocpd("run/1_results.db", 2000, 9000)
        self.assertCountEqual(self.merge("run").names, ["from pftrace", "from rocpd"])

    def test_ascends_json_goes_before_its_database(self):
        self.trace("PROF_1/mindstudio_profiler_output/msprof_2.json",
                   [span("from JSON", EPOCH // 1000, 1000)])
        ascend("PROF_1/msprof_1.db", EPOCH, EPOCH + MS)
        self.assertEqual(self.merge("PROF_1").names, ["from JSON"])

    def test_a_folder_of_all_formats_is_one_timeline_that_a_step_cuts(self):
        self.trace("run/torch", [span(f"ProfilerStep#{n}", 1000 * n, 1000) for n in (0, 1)],
                   baseTimeNanoseconds=EPOCH)
        nsys("run/nsys", names=("from nsys",), kernels=[kernel(100, 200)])
        ascend("run/ascend", EPOCH + 300, EPOCH + 400)
        self.write("run/perfetto", rocprofv3_pftrace(1000 + MS + 500, 1000 + MS + 600))
        self.write("run/xspace", xplane("/host:CPU", xevent(1, 1000 * (MS + 700), 100000),
                                        ["from XSpace"]) + start_time(EPOCH))
        self.assertEqual([(name, time - EPOCH) for name, time, _ in self.slices(self.merge("run"))],
                         [("ProfilerStep#0", 0), ("ProfilerStep#1", MS), ("from Ascend", 300),
                          ("from XSpace", MS + 700), ("from nsys", 100),
                          ("from pftrace", MS + 500)])
        self.assertCountEqual(self.merge("run", "--step", 1).names,
                              ["ProfilerStep#1", "from XSpace", "from pftrace"])

    def test_collectives_align_ranks_of_different_formats(self):
        name, ends = "ncclDevKernel_AllReduce_Sum_f32_RING_LL", [n * n * MS for n in range(1, 13)]
        self.trace("run/torch", [span(name, end // 1000 - 50, 50, cat="kernel") for end in ends], 0,
                   baseTimeNanoseconds=EPOCH)
        nsys("run/nsys", names=(name,), MPI_RANKS=[{"globalTid": thread(100, 100), "rank": 1}],
             kernels=[kernel(end + 7 * MS - 50000, end + 7 * MS) for end in ends])
        first, second = self.merge("run", "--align", "auto").offsets
        self.assertEqual(second - first, -7 * MS)
