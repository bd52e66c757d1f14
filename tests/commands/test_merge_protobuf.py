"""prof-merge on XSpace and Perfetto files."""
import gzip
import json
import tarfile
import zlib
from pathlib import Path

from protobuf import field, packet, thread_track, track_event, track_slice, xevent, xplane, zstd
from traces import MergeTest

START = 1700000000123456789
XSPACE = (xplane("/host:CPU", xevent(1, 1000, 2000, [(1, 9)]) + xevent(1, 4000, 1000, [(1, 8)]),
                 ["launch"], ["correlation_id"])
          + xplane("/device:GPU:0", b"".join(xevent(1, at, 3000, [(1, 9), (2, "regs:1")])
                                             for at in (5000, 9000)),
                   ["gemm"], ["correlation_id", "kernel_details"])
          + xplane("Task Environment", keys=["profile_start_time", "command_line_args"],
                   stats=[(1, START), (2, "SECRET")]))
PERFETTO = (packet(field(60, field(1, 1), field(3, field(1, 5), field(2, "SECRET"))))
            + track_slice("late", 300, 400, field(36, 1))
            + track_slice("early", 100, 200, field(36, 1), field(36, 2)) + thread_track())


def slices(merged):
    return sorted((e["name"], merged.absolute_ns(e), int(e["dur"] * 1000))
                  for e in merged.events if e["ph"] == "X")


def flows(merged):
    ends = {(e["ph"], e["id"]): merged.absolute_ns(e) for e in merged.events if e["ph"] in "sf"}
    return sorted((time, ends["f", key]) for (ph, key), time in ends.items() if ph == "s")


class Protobuf(MergeTest):
    def test_xspace_has_unix_times_and_a_flow_to_each_kernel(self):
        merged = self.merge(self.write("a", XSPACE))
        self.assertEqual(slices(merged), [("gemm", START + 5, 3), ("gemm", START + 9, 3),
                                          ("launch", START + 1, 2), ("launch", START + 4, 1)])
        self.assertEqual(flows(merged), [(START + 1, START + 5), (START + 1, START + 9)])
        self.assertEqual(merged.column("cat").count("kernel"), 2)

    def test_xspace_gives_copies_memory_and_models_under_kinetos_names(self):
        merged = self.merge(self.write("a", (
            xplane("/device:GPU:2", xevent(1, 0, 1000, [(1, "kind_src:pinned size:112 dest:0")]),
                   ["copy"], ["memcpy_details", "gpu_device_name"], [(2, "H100")])
            + xplane("/host:CPU", b"".join(xevent(1, 0, 0, [(1, 64), (2, allocator)])
                                           for allocator in ("GPU_2_bfc", "gpu_host_bfc")),
                     ["MemoryAllocation"], ["bytes_allocated", "allocator_name"]))))
        copy, *changes = merged.column("args")
        self.assertEqual((copy["device"], copy["stream"], copy["bytes"]), (2, 4, 112))
        self.assertEqual([(a["Device Type"], a["Device Id"], a["Total Allocated"])
                          for a in changes], [(1, 2, 64), (0, -1, 64)])
        self.assertEqual(merged.inputs[0]["metadata"]["deviceProperties"],
                         [{"id": 2, "name": "H100"}])

    def test_rocprofv3s_agent_is_a_number_or_text(self):
        def rocm(category, at, *agent):
            return track_slice("e", at, at + 5, field(22, category),
                               field(4, field(10, "corr_id"), field(3, at)),
                               field(4, field(10, "agent"), *agent))

        merged = self.merge(self.write("a", (
            rocm("kernel_dispatch", 10, field(3, 1)) + rocm("hip_api", 20, field(3, 0))
            + rocm("kernel_dispatch", 30, field(6, "Agent-2")))))
        self.assertEqual([(e["cat"], e["args"].get("device")) for e in merged.events],
                         [("kernel", 1), ("cuda_runtime", None), ("kernel", 2)])
        self.assertEqual(merged.processes[merged.events[2]["pid"]], "a: GPU (agent 2)")

    def test_perfetto_is_paired_in_the_order_of_time(self):
        merged = self.merge(self.write("a", PERFETTO))
        self.assertEqual(slices(merged), [("early", 100, 100), ("late", 300, 100)])
        self.assertEqual(flows(merged), [(100, 300)])

    def test_any_container_gives_the_same_and_no_command_line(self):
        for data in XSPACE, PERFETTO:
            plain = slices(self.merge(self.write("a", data)))
            self.assertNotIn("SECRET", Path("out.json").read_text())
            with tarfile.open("a.tar", "w") as archive:
                archive.add("a")
            self.assertEqual(slices(self.merge("a.tar")), plain)
            self.assertEqual(slices(self.merge("-", stdin=gzip.compress(data))), plain)

    def test_a_cut_file_fails_or_is_salvaged(self):
        for data, count in (XSPACE, 4), (PERFETTO, 2):
            self.assertIn("truncated", self.refusal(self.write("a", data[:-3])))
            self.assertEqual(len(slices(self.merge("--salvage", "a", status=None))), count)

    def test_json_may_start_with_a_line_end(self):
        self.write("a", '\n[{"ph":"X","name":"e","pid":1,"tid":1,"ts":1,"dur":1}]' + " " * 99)
        self.assertEqual(self.merge("a").names, ["e"])

    def test_compressed_packets_with_interned_names_and_a_delta_clock(self):
        clocks = field(6, field(1, field(1, 1), field(2, START)),
                       field(1, field(1, 64), field(2, 7), field(3, 1), field(4, 1000)))
        packets = (packet(field(13, 1), clocks, field(59, field(58, 64)),
                          field(12, field(2, field(1, 1), field(2, "name"))))
                   + track_event(2, 1, field(10, 1)) + track_event(3, 2) + packet(field(52, "")))
        merged = self.merge(self.write("a", field(1, field(50, zlib.compress(packets)))))
        self.assertEqual(slices(merged), [("name", START + 2000, 3000)])
        self.assertIn("GPU counter packets (1)", merged.messages)

    def test_packets_may_be_compressed_with_zstd(self):
        merged = self.merge(self.write("a", field(1, field(133, zstd(PERFETTO)))))
        self.assertEqual(slices(merged), [("early", 100, 100), ("late", 300, 100)])
        self.assertIn("damaged",
                      self.refusal(self.write("a", field(1, field(133, zstd(PERFETTO)[:-9])))))

    def test_a_packet_that_names_no_clock_is_on_the_primary_one(self):
        clocks = [field(1, field(1, clock), field(2, ns))
                  for clock, ns in ((6, 9000), (3, 1000), (1, START))]
        merged = self.merge(self.write(
            "a", packet(field(6, *clocks, field(2, 3))) + track_slice("e", 1500, 1600)))
        self.assertEqual(slices(merged), [("e", START + 500, 100)])

    def test_an_event_past_the_limit_once_its_strings_are_expanded_is_refused(self):
        text = "n" * 2**20
        perfetto = (packet(field(13, 1), field(12, field(29, field(1, 1), field(2, text))))
                    + track_event(1, 3, field(4, field(10, "k"), field(12, field(17, 1)) * 3000)))
        xspace = xplane("/host:CPU", xevent(1, 0, 1, [(1, 1)] * 3000), ["e"], [text])
        for data in perfetto, xspace:
            self.assertIn("an event is larger than the limit of 64 MiB",
                          self.refusal(self.write("a", data)))

    def test_a_gpu_stage_is_a_kernel_with_its_launch(self):
        stage = packet(field(8, 50), field(12, field(1000, field(1, 1), field(2, "gemm"))),
                       field(53, field(1, 4), field(2, 30), field(11, 3), field(19, 1)))
        merged = self.merge(self.write(
            "a", stage + track_slice("launch", 10, 20, field(3000, field(1, 4)))))
        kernel, = (e for e in merged.events if e["cat"] == "kernel")
        self.assertEqual((kernel["name"], kernel["args"]),
                         ("gemm", {"correlation": 4, "device": 3, "stream": 0}))
        self.assertRegex(merged.processes[kernel["pid"]], "GPU 3$")
        self.assertEqual(flows(merged), [(10, 50)])

    def test_a_perfetto_file_with_a_record_is_a_merge(self):
        record = json.dumps({"version": 1, "inputs": [
            {"path": f"{pid}.json", "label": f"node {pid}", "label_given": True, "pids": [pid]}
            for pid in (1, 2)]})
        merged = self.merge(self.write("a", b"".join(
            thread_track(pid, pid) + track_slice("e", pid, 9, track=pid) for pid in (1, 2))
            + packet(field(5, field(2, field(1, "profkit"), field(2, record))))))
        self.assertEqual(merged.labels, ["node 1", "node 2"])
