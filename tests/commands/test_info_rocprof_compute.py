"""prof-info kernels on the CSV files of rocprof-compute and of ROCm 7."""
import json
import shutil
from pathlib import Path

from commands import CommandTest

TIMES = "Kernel_Name,Start_Timestamp,End_Timestamp\n"
PASSES = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n"


class CurrentFiles(CommandTest):
    def read(self, text, *keys):
        result = self.run_command("prof-info", "kernels", "--json", "-", stdin=text.encode())
        self.assertEqual(result.err, "")
        return [tuple(kernel.get(key) for key in keys) for kernel in json.loads(result.out)]

    def refusal(self, text):
        return self.run_command("prof-info", "kernels", "-", stdin=text.encode(), status=1).err

    def test_averaged_times_are_rounded_to_a_nanosecond(self):
        text = TIMES + "k,41000000001000.5,41000000007000.499\n"
        for saved in (text, text.replace(",", ";").replace(".", ",")):
            self.assertEqual(self.read(saved, "start_ns", "end_ns"),
                             [(41000000001001, 41000000007000)])

    def test_a_time_that_may_have_a_thousands_separator_is_refused(self):
        self.assertIn("'12.500'", self.refusal(TIMES + "k,12.500,13.500\n"))

    def test_replayed_passes_give_each_dispatch_once_with_all_its_counters(self):
        rows = "1,a,10,20,X,1\n1,a,10,20,Y,2\n2,b,30,40,X,3\n2,b,80,91,Z,4\n1,a,60,71,Z,5\n"
        self.assertEqual(self.read(PASSES + rows, "kernel_name", "end_ns", "counters"),
                         [("a", 20, {"X": 1, "Y": 2, "Z": 5}), ("b", 40, {"X": 3, "Z": 4})])

    def test_an_id_that_comes_again_with_the_same_counters_or_another_name_is_no_replay(self):
        rows = "1,a,10,20,X,1\n1,a,11,21,X,2\n1,b,12,22,Y,3\n1,a,60,70,Y,4\n1,a,61,71,Y,5\n"
        self.assertEqual(self.read(PASSES + rows, "start_ns", "counters"),
                         [(10, {"X": 1, "Y": 4}), (11, {"X": 2, "Y": 5}), (12, {"Y": 3})])

    def test_fields_of_later_passes_and_of_graphs_are_no_counters(self):
        text = "obj_1,wave_size.1,Duration,Graph_Node_Id,TCC_HIT_1," + TIMES + "0x7f,64,1,0,9,k,1,2"
        self.assertEqual(self.read(text, "counters"), [({"TCC_HIT_1": 9},)])

    def test_quotes_in_a_name_need_not_be_doubled(self):
        names = ['step "warm", part 2', 'say "hi"', 'k<N{"a"}, "b", 4>(int)']
        self.assertEqual(self.read(TIMES + "".join(f'"{name}",1,2\n' for name in names),
                                   "kernel_name"), [(name,) for name in names])

    def test_two_rows_that_ran_together_are_not_taken_for_such_a_name(self):
        self.assertIn("columns", self.refusal(TIMES + '"a",1,2,"b",3,4\n'))


class Folders(CommandTest):
    def log(self, path, rows, counter="", start=10**15):
        """rows are the dispatches' ids. A start of None leaves the times out."""
        lines = [["Dispatch_ID", "Kernel_Name", "GPU_ID", counter]]
        lines += [[n, f"k{n % 2}", 2, n + 5 if counter else ""] for n in rows]
        if start is not None:
            lines[0] += ["Start_Timestamp", "End_Timestamp"]
            for line in lines[1:]:
                line += [start + 5001 * line[0], start + 5001 * line[0] + 900]
        self.write(path, "".join(",".join(map(str, line)) + "\n" for line in lines))

    def kernels(self, folder):
        result = self.run_command("prof-info", "kernels", folder, "--json")
        return [(k.get("dispatch_id"), k.get("counters", {})) for k in json.loads(result.out)]

    def assert_merges(self, folder, count):
        self.assertIn(f" {count} events", self.run_command("prof-merge", folder, "-o", "-").err)

    def merged_counters(self, folder):
        events = json.loads(self.run_command("prof-merge", folder, "-o", "-").out)["traceEvents"]
        return [{name: value for name, value in event["args"].items() if name in "ABC"}
                for event in events if event["ph"] == "X"]

    def test_the_passes_of_a_workload_are_joined_whatever_their_times(self):
        self.log("w/pmc_perf.csv", range(2), "A")
        self.log("w/SQ_LEVEL.csv", range(2), "B", start=2 * 10**15)
        self.log("w/SQ_OLD.csv", range(2), "C", start=None)
        self.log("w/timestamps.csv", range(2))
        self.assertEqual(len(self.kernels("w")), 4)
        self.write("w/sysinfo.csv", "hostname\nash\n")
        self.assertEqual(self.kernels("w"), [(n, dict.fromkeys("ABC", n + 5)) for n in range(2)])
        self.assertEqual(self.merged_counters("w"), [dict.fromkeys("ABC", n + 5) for n in range(2)])

    def test_a_filtered_counter_file_adds_its_counters_to_the_full_trace(self):
        self.log("r/1_kernel_trace.csv", range(3))
        for start in (10**15, None):
            self.log("r/1_counter_collection.csv", [1], "A", start)
            self.assertEqual(self.kernels("r"), [(0, {}), (1, {"A": 6}), (2, {})])
            self.assertEqual(self.merged_counters("r"), [{}, {"A": 6}, {}])

    def test_a_dispatch_that_only_the_counter_file_has_is_kept(self):
        self.log("r/1_kernel_trace.csv", range(3))
        self.log("r/1_counter_collection.csv", [2, 3], "A")
        self.assertEqual(len(self.kernels("r")), 4)
        self.assert_merges("r", 4)

    def test_an_archive_of_a_folder_gives_each_dispatch_once(self):
        self.log("r/1_kernel_trace.csv", range(3))
        self.log("r/1_counter_collection.csv", [1], "A")
        for form in "gztar", "zip":
            self.assertEqual(len(self.kernels(shutil.make_archive("all", form, "r"))), 3)

    def test_ranks_with_the_same_dispatches_all_count(self):
        for rank in range(2):
            self.log(f"r/results_{rank}.csv", range(2), "A", start=10**15 + rank)
            self.log(f"u/results_{rank}.csv", range(2), "A", start=None)
        for folder in "ru":
            self.assertEqual(self.kernels(folder), [(0, {"A": 5}), (1, {"A": 6})] * 2)

    def test_a_table_is_not_called_skipped_and_another_tool_s_is(self):
        self.write("r/trace_view.json", json.dumps([
            {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 10, "dur": 5}]))
        self.write("r/kernel_details.csv", "name,Kernel duration,stream\nk,5,7\n")
        self.assertEqual(len(self.kernels("r")), 1)
        Path("r/trace_view.json").rename("r/trace.json")
        self.write("r/kernel_details.csv",
                   "Name,Type,Accelerator Core,Start Time(us),Duration(us)\nm,M,AI_CORE,9.3,5.6\n")
        self.assertEqual(self.run_command("prof-info", "kernels", "r").err, "")
        self.assertEqual(len(self.kernels("r")), 2)
