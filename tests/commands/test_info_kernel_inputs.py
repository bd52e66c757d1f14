"""prof-info kernels on Ascend's tables, on traces and on folders."""
import gzip
import json
import os

from commands import SOURCE, CommandTest

DETAILS = "Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes\n"
SUMMARY = ("Device_id,Task ID,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),"
           "Task Duration(us)\n")
TASKS = "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us)\n"
RUN = {"Conv1": (1, 53741), "Conv2": (1, 6500)}


def details(second=1736408883):
    return (DETAILS + f'5,Conv1,Conv,AI_CORE,{second}704643.212\t,53.741,"""3,4"""\n'
            f"5,hcom_allReduce__1_0_1,hcom_allReduce_,HCCL,{second}704700.000\t,900.0,N/A\n"
            f"5,Conv2,Conv,AI_CORE,{second}704801.156\t,6.5,N/A\n")


def summary():
    return (SUMMARY + "3,7,2,Conv1,Conv,AI_CORE,1736408883704643.212\t,53.741\n"
            "3,8,2,Conv2,Conv,AI_CORE,1736408883704801.156\t,6.5\n")


def tasks():
    return (TASKS + "3,N/A,PROFILING_ENABLE,0,2,0.02,1736408883704000.000\t\n"
            "3,Conv1,KERNEL_AICORE,2,7,53.741,1736408883704643.242\t\n"
            "3,Conv2,KERNEL_AICORE,2,8,6.500,1736408883704801.186\t\n")


def trace(*kernels):
    events = [{"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": 100 * i,
               "dur": us} for i, (name, us) in enumerate(kernels)]
    host = {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 9, "tid": 9, "ts": 0, "dur": 99}
    return json.dumps({"traceEvents": [host, *events]}, indent=1)


class Inputs(CommandTest):
    def kernels(self, *args, **options):
        return self.run_command("prof-info", "kernels", *args, **options)

    def sums(self, *args, key="kernel_name", **options):
        self.result = self.kernels(*args, "--stats", "--json", **options)
        return {row[key]: (row["calls"], row["total_ns"]) for row in json.loads(self.result.out)}

    def test_each_table_gives_the_kernels_without_collectives_or_other_tasks(self):
        for table in details(), summary(), tasks():
            self.assertEqual(self.sums("-", stdin=table), RUN)

    def test_a_table_s_times_keep_every_nanosecond(self):
        first = json.loads(self.kernels("-", "--json", stdin=summary()).out)[0]
        self.assertEqual([first[key] for key in ("gpu", "stream_id", "start_ns", "end_ns")],
                         ["3", 2, 1736408883704643212, 1736408883704696953])

    def test_a_table_reads_the_same_as_people_save_it(self):
        for table in ("\ufeffMy run\r\n\r\n" + summary().replace("\n", "\r\n\r\n"),
                      summary().replace(",", ";").replace(".", ","),
                      summary().replace(SUMMARY, SUMMARY.upper()),
                      SUMMARY + summary()):
            self.assertEqual(self.sums("-", stdin=table), RUN)

    def test_a_damaged_row_is_an_error_with_its_line(self):
        for table, cause in ((summary()[:-30], "line 3: the row has 6 columns"),
                             (summary().replace("Duration(us)", "X"), "kernel's duration"),
                             (summary().replace("53.741", "N/A"), "line 2: the kernel has no"),
                             (summary().replace("53.741", '"53,741"'), "line 2: the duration is"),
                             (summary().replace("1736408883704643.212", "1.7E+15"), "rounded")):
            result = self.kernels("-", "--stats", stdin=table, status=1)
            self.assertIn(cause, result.err)
            self.assertEqual(result.out, "")

    def test_kernels_are_grouped_by_type_only_where_they_have_one(self):
        self.assertEqual(self.sums("-", "--by", "type", key="type", stdin=details()),
                         {"Conv": (2, 60241)})
        self.assertIn("has no type", self.kernels("-", "--by=type", stdin=tasks(), status=1).err)

    def test_a_run_counts_once_whatever_it_holds(self):
        self.write("job/a/ASCEND_PROFILER_OUTPUT/kernel_details.csv", details())
        self.write("job/a/ASCEND_PROFILER_OUTPUT/trace_view.json", trace(("Conv1", 53.741)))
        self.write("job/a/PROF_1/mindstudio_profiler_output/op_summary_1.csv", summary())
        self.write("job/a/PROF_1/mindstudio_profiler_output/task_time_1.csv", tasks())
        os.symlink(".", "job/loop")
        for path in "job", "job/a/", "job/a/ASCEND_PROFILER_OUTPUT/", "job/a/PROF_1":
            self.assertEqual(self.sums(path), RUN)

    def test_repeated_exports_count_once_and_other_runs_count_too(self):
        self.write("all/op_summary_1.csv", summary())
        self.write("all/op_summary_2.csv.gz", gzip.compress(summary().encode()))
        self.write("all/task_time_2.csv", tasks())
        self.write("all/msprof_2.json", trace(("Conv1", 53.741)))
        self.assertEqual(self.sums("all", "--by", "type", key="type"), {"Conv": (2, 60241)})
        self.assertIn("op_summary_1.csv is left out", self.result.err)
        self.write("all/kernel_details.csv", details(second=1736409999))
        self.assertEqual(self.sums("all")["Conv1"], (2, 2 * 53741))

    def test_a_folder_may_mix_tables_traces_and_notes(self):
        self.write("job/a/ASCEND_PROFILER_OUTPUT/kernel_details.csv", details())
        self.write("job/README", "notes\n")
        self.assertEqual(self.sums("job"), RUN)
        self.assertNotIn("no events", self.result.err)
        self.write("job/a/ASCEND_PROFILER_OUTPUT/trace_view.json", trace(("Conv1", 53.741)))
        self.write("job/b/gpu.json", trace(("gemm", 2)))
        self.assertEqual(self.sums("job"), {**RUN, "gemm": (1, 2000)})

    def test_a_folder_of_notes_alone_is_an_error(self):
        self.write("job/README", "notes\n")
        self.assertIn("no traces were found", self.kernels("job", status=1).err)

    def test_warnings_suggest_no_option_of_prof_merge(self):
        for number in range(5):
            self.write(f"job/notes{number}", "notes\n")
            os.symlink("a.json", f"job/link{number}.json")
        self.write("job/a.json", trace(("gemm", 2)))
        self.write("job/b.json", trace(("gemm", 2)).replace('"ts": 0', '"ts": 5000'))
        said = self.kernels("job", "--stats").err
        for warning in "do not overlap", "text; likewise 4 more", "a.json; likewise 4 more":
            self.assertIn(warning, said)
        self.assertNotIn("--", said)

    def test_a_run_s_empty_table_is_an_error(self):
        self.write("job/a/ASCEND_PROFILER_OUTPUT/kernel_details.csv", details())
        self.write("job/b/ASCEND_PROFILER_OUTPUT/kernel_details.csv", "")
        self.assertIn("it is empty", self.kernels("job", "--stats", status=1).err)

    def test_a_trace_gives_its_kernels_and_no_other_slices(self):
        self.write("run/a.json", trace(("gemm", 10), ("gemm", 30.5), ("relu", 1)))
        self.write("run/b.json.gz", gzip.compress(trace(("gemm", 2)).encode()))
        self.assertEqual(self.sums("run"), {"gemm": (3, 42500), "relu": (1, 1000)})
        rows = json.loads(self.kernels("run/a.json", "--json").out)
        self.assertEqual([row["duration_ns"] for row in rows], [10000, 30500, 1000])

    def test_a_folder_s_dispatch_logs_are_read(self):
        log = SOURCE / "docs/samples/info/results.csv"
        self.write("run/results.csv", log.read_bytes())
        self.assertEqual(self.sums("run"), self.sums(log))

    def test_a_cut_trace_fails_unless_it_is_salvaged(self):
        self.write("t.json", trace(("gemm", 10), ("relu", 1))[:-40])
        self.assertEqual(self.kernels("t.json", "--stats", status=1).out, "")
        self.assertEqual(self.sums("t.json", "--salvage"), {"gemm": (1, 10000)})

    def test_a_trace_never_counts_as_an_empty_golden_log(self):
        self.write("t.json", trace(("gemm", 10)))
        self.write("empty", "")
        self.assertIn("JSON trace", self.kernels("empty", "--expect", "t.json", status=1).err)
        self.assertIn("count", self.kernels("t.json", "--expect", "empty", status=1).out)

    def test_a_merge_takes_no_table_for_a_second_trace(self):
        self.write("run/kernel_details.csv", details())
        self.write("run/trace_view.json", trace(("gemm", 1)))
        self.assertNotIn("Conv1", self.run_command("prof-merge", "run", "-o", "-").out)
