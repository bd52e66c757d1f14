/* SPDX-License-Identifier: MIT */
/* Reading dispatch logs. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include <profkit/info.h>

#include "common/buf.h"
#include "tests/info/suites.h"

static void describe(struct pk_buf *text, const struct pk_kernel *kernel)
{
	const char *key;

	pk_buf_printf(text, "<%s>", kernel->name);
	for (int field = 0; (key = pk_kernel_field_name(field)); field++) {
		if (field == PK_KERNEL_GPU && pk_kernel_has(kernel, field))
			pk_buf_printf(text, " gpu=%s", kernel->gpu);
		else if (pk_kernel_has(kernel, field))
			pk_buf_printf(text, " %s=%" PRIu64, key, pk_kernel_get(kernel, field));
	}
	for (const char *const *counter = kernel->counters; *counter; counter += 2)
		pk_buf_printf(text, " %s:%s", counter[0], counter[1]);
	pk_buf_puts(text, "\n");
}

static void note_warning(void *user, const struct pk_error *what)
{
	pk_buf_printf(user, "warning: %s\n", what->message);
}

/* expected has a line for each record, bad record and warning. */
static void assert_reads(const char *content, const char *expected)
{
	struct pk_buf text = { 0 };
	const struct pk_kernels_opts opts = { sizeof(opts), note_warning, NULL, &text, 0 };
	const struct pk_kernel *kernel;
	struct pk_kernels *log;
	struct pk_error err;
	int r;

	write_text("log", content);
	pk_buf_puts(&text, "");
	REQUIRE(pk_kernels_open("log", &opts, &log, &err) == 0);
	while ((r = pk_kernels_next(log, &kernel, &err)) > 0 || r == -EBADMSG) {
		if (r > 0)
			describe(&text, kernel);
		else
			pk_buf_printf(&text, "bad %" PRIu64 "\n", err.line);
	}
	CU_ASSERT_EQUAL(r, 0);
	ASSERT_TEXT(text.data, expected);
	pk_kernels_free(log);
	pk_buf_free(&text);
}

static void assert_refused(const char *content, int code, const char *cause)
{
	struct pk_kernels *log;
	struct pk_error err;

	write_text("log", content);
	CU_ASSERT_EQUAL(pk_kernels_open("log", NULL, &log, &err), code);
	CU_ASSERT_EQUAL(err.code, code);
	CU_ASSERT_PTR_NULL(log);
	ASSERT_CONTAINS(err.message, cause);
}

static void v1_text_takes_the_middle_times_and_the_counter_lines(void)
{
	assert_reads(
		"dispatch[0], gpu-id(2), queue-id(1), queue-index(4), pid(7), tid(8), grd(64), "
		"wgr(32), fbar(9), sig(0x0), obj(0x1F), kernel-name(\"f<a, b>(int) [clone .kd]\"), "
		"time(1,18446744073709551614,18446744073709551615,4)\n"
		"  SQ_WAVES (16)\n  TA_BUSY[0] (0.5)\n  step (3) done\n  LATE (1)\n"
		"dispatch[1], gpu-id(2), kernel-name(\"g\")",
		"<f<a, b>(int) [clone .kd]> dispatch_id=0 gpu=2 queue_id=1 queue_index=4 pid=7 tid=8 "
		"object=31 start_ns=18446744073709551614 end_ns=18446744073709551615 grid_size=64 "
		"workgroup_size=32 SQ_WAVES:16 TA_BUSY[0]:0.5\n<g> dispatch_id=1 gpu=2\n");
}

static void v2_text_is_found_among_other_output(void)
{
	assert_reads(
		"dispatch[3] is next\n"
		"dispatch[2], gpu_id(0), obj(99), kernel-name(\"a\"), start_time(5), end_time(6)\n"
		", A (1), B (2)\n"
		"dispatch[2], timestamp(5), gpu_id(0), pc-sample(0x10), se(0)\n"
		"Record_ID(8), Domain(HIP_API_DOMAIN), Function(hipFree)\n"
		"50%\rworking...Dispatch_ID(1), GPU_ID(4), Kernel_Name(\"q(\"x\"), y\"), "
		"Begin_Timestamp(7), End_Timestamp(9), C(3.000000)\n"
		"Record_ID(2), GPU_ID(4), Kernel_Name(\"dispatch[abi:cxx11]()\")\n",
		"<a> dispatch_id=2 gpu=0 object=99 start_ns=5 end_ns=6 A:1 B:2\n"
		"<q(\"x\"), y> dispatch_id=1 gpu=4 start_ns=7 end_ns=9 C:3.000000\n"
		"<dispatch[abi:cxx11]()> dispatch_id=2 gpu=4\n");
}

static void a_bad_text_record_names_its_line_and_reading_goes_on(void)
{
	assert_reads(
		"Dispatch_ID(1), GPU_ID(4), Kernel_Name(\"cut\n"
		"Dispatch_ID(x), GPU_ID(4), Kernel_Name(\"a\")\n"
		"Dispatch_ID(3), GPU_ID(4)\n"
		"Dispatch_ID(4), Kernel_Name(\"a\")Dispatch_ID(5), Kernel_Name(\"b\")\n"
		"dispatch[6], kernel-name(\"a\"), time(1,2,3)\n"
		"dispatch[7], kernel-name(\"a\"), time(1,18446744073709551616)\n"
		"dispatch[8], kernel-name(\"a\"), start_time(1)\n"
		"dispatch[9], kernel-name(\"good\")\n"
		"dispatch[1",
		"bad 1\nbad 2\nbad 3\nbad 4\nbad 5\nbad 6\nbad 7\n<good> dispatch_id=9\nbad 9\n");
}

static void csv_reads_alike_however_it_was_saved(void)
{
	static const char *const forms[] = {
		"Index,KernelName,W,BeginNs,EndNs\n0,\"f(a, b; \"\"c\"\")\",1.5,10,20\n",
		"\xef\xbb\xbfIndex,KernelName,W,BeginNs,EndNs\r\n\r\n0,\"f(a, b; \"c\")\",1.5,10,20",
		"Kernel times;;\n;;\nINDEX;kernel name;W;begin_ns;END-NS;\n0;\"f(a, b; \"\"c\"\")\";1,5;10;20;\n;;;;\n",
		"End_Timestamp\tStart_Timestamp\tW\tKernel_Name\tDispatch_ID\r20\t10\t1.5\tf(a, b; \"c\")\t0\r",
		",Index, KernelName, W, BeginNs, EndNs, Note\n7, \"0\", \"f(a, b; \"\"c\"\")\" , 1.5, 10.0, 20.0, \n",
	};

	for (size_t i = 0; i < PK_COUNT(forms); i++)
		assert_reads(forms[i],
			     "<f(a, b; \"c\")> dispatch_id=0 start_ns=10 end_ns=20 W:1.5\n");
}

static void a_bad_row_names_its_line_and_joined_files_keep_their_columns(void)
{
	assert_reads("Index,KernelName,BeginNs\n0,a,None\n1,f(a, b),5\n2,\"cut\n3,a,-1\n4,,1\n5\n"
		     "PASSED\nKernel_Name;Dispatch_ID\nb;6\n",
		     "<a> dispatch_id=0\nbad 3\nbad 4\nbad 5\nbad 6\nbad 7\n<b> dispatch_id=6\n");
}

static void v3_sizes_are_multiplied_and_other_kinds_skipped(void)
{
	assert_reads(
		"\"Kind\",\"Agent_Id\",\"Kernel_Name\",\"Grid_Size_X\",\"Grid_Size_Y\",\"Grid_Size_Z\"\n"
		"\"KERNEL_DISPATCH\",\"Agent 4\",\"k\",2,3,4\n\"MEMORY_COPY\",1,\"c\",0,0,0\n",
		"<k> gpu=Agent 4 grid_size=24 grid_size_x=2 grid_size_y=3 grid_size_z=4\n");
}

static void v3_counter_rows_of_one_dispatch_make_one_record(void)
{
	assert_reads("Dispatch_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value\n"
		     "1,5,k,A,1\n\n1,5,k,B,2e3\n1,6,k,A,3\n2,6\n2,6,k,A,4\n",
		     "<k> dispatch_id=1 pid=5 A:1 B:2e3\n<k> dispatch_id=1 pid=6 A:3\nbad 6\n"
		     "<k> dispatch_id=2 pid=6 A:4\n");
}

static void rounded_times_are_left_out_with_one_warning(void)
{
	assert_reads(
		"Index;KernelName;BeginNs;EndNs\n0;a;8.1097E+14;8.1097E+14\n"
		"1;a;8,1E+14;9007199254740994.0\n",
		"warning: log: line 2: a spreadsheet rounded the times, as in 8.1097E+14; they "
		"are left out, so use the file that the profiler wrote\n"
		"<a> dispatch_id=0\n<a> dispatch_id=1\n");
}

static void a_counter_that_is_no_number_is_left_out_with_one_warning(void)
{
	assert_reads("Index,KernelName,A\n0,a,\n1,a,#DIV/0!\n2,a,\"1,000\"\n3,a,7\n",
		     "<a> dispatch_id=0\nwarning: log: line 3: A is '#DIV/0!', not a plain number; "
		     "such counter values are left out\n"
		     "<a> dispatch_id=1\n<a> dispatch_id=2\n<a> dispatch_id=3 A:7\n");
}

static void padding_and_a_data_frames_decimals_change_no_label(void)
{
	assert_reads("KernelName,gpu-id\n\" a \",2.0\nb,2.5\n", "<a> gpu=2\n<b> gpu=2.5\n");
}

static void a_log_without_records_differs_from_no_log(void)
{
	assert_reads("Index,KernelName\n", "");
	assert_reads("ROCProfilerV2: Collecting the following counters:\n- GRBM_COUNT\n", "");
	assert_refused("", -ENOMSG, "log: not a dispatch log: it is empty");
	assert_refused("Name,Calls\nkernel,1\n", -ENOMSG, "not a dispatch log");
	assert_refused("Dispatch_ID,Timestamp\n1,2\n", -ENOMSG, "not a dispatch log");
	assert_refused("\xff\xfeI", -ENOMSG, "UTF-16");
	assert_refused("\x1f\x8b\x08", -EBADMSG, "cut short");
	assert_refused("KernelName,BeginNs,Start_Timestamp\n", -EBADMSG, "line 1: the column");
}

static void a_descriptor_stays_the_callers(void)
{
	const struct pk_kernel *kernel;
	struct pk_kernels *log;
	struct pk_error err;
	uint64_t ns;
	int fd;

	write_text("log", "Index,KernelName,BeginNs,EndNs\n0,a,9,5\n");
	fd = open("log", O_RDONLY | O_CLOEXEC);
	REQUIRE(pk_kernels_open_fd(fd, "run.tar:log", NULL, &log, NULL) == 0);
	REQUIRE(pk_kernels_next(log, &kernel, NULL) == 1);
	CU_ASSERT_EQUAL(pk_kernel_duration(kernel, &ns, &err), -EBADMSG);
	ASSERT_TEXT(err.message,
		    "run.tar:log: line 2: the dispatch ends at 5, before its start at 9");
	pk_kernels_free(log);
	CU_ASSERT_EQUAL(close(fd), 0);
}

static void assert_past_limit(const char *head, const char *piece, size_t count, const char *cause)
{
	struct pk_buf text = { 0 };
	const struct pk_kernel *kernel;
	struct pk_kernels *log;
	struct pk_error err;

	pk_buf_puts(&text, head);
	while (count--)
		pk_buf_puts(&text, piece);
	write_bytes("log", text.data, text.len);
	pk_buf_free(&text);
	REQUIRE(pk_kernels_open("log", NULL, &log, &err) == 0);
	for (int attempt = 0; attempt < 2; attempt++) {
		CU_ASSERT_EQUAL(pk_kernels_next(log, &kernel, &err), -E2BIG);
		ASSERT_CONTAINS(err.message, cause);
	}
	pk_kernels_free(log);
}

static void input_past_a_limit_ends_the_reading(void)
{
	assert_past_limit("Index,KernelName\n0,", "12345678", 1 << 17, "line 2: longer than");
	assert_past_limit("Index,KernelName\n0,a", ",", 16384, "16384 columns");
	assert_past_limit("dispatch[0], kernel-name(\"a\")\n",
			  "  A_COUNTER_WITH_A_LONG_NAME_OF_ITS_OWN (12345678901234567890)\n", 80000,
			  "counters of one dispatch");
}

static void line_numbers_hold_when_a_crlf_straddles_two_reads(void)
{
	for (int padding = 65533; padding < 65538; padding++) {
		char *content = pk_format("%*s\r\ndispatch[1], cut\r\n", padding, "");

		REQUIRE(content);
		assert_reads(content, "bad 2\n");
		free(content);
	}
}

static int stop(void *user, const struct pk_progress *progress)
{
	(void)user, (void)progress;
	return 1;
}

static void reading_can_be_cancelled(void)
{
	const struct pk_kernels_opts opts = { .size = sizeof(opts), .progress = stop };
	struct pk_kernels *log;

	write_text("log", "Index,KernelName\n");
	CU_ASSERT_EQUAL(pk_kernels_open("log", &opts, &log, NULL), -ECANCELED);
}

const struct test kernel_tests[] = {
	TEST(v1_text_takes_the_middle_times_and_the_counter_lines),
	TEST(v2_text_is_found_among_other_output),
	TEST(a_bad_text_record_names_its_line_and_reading_goes_on),
	TEST(csv_reads_alike_however_it_was_saved),
	TEST(a_bad_row_names_its_line_and_joined_files_keep_their_columns),
	TEST(v3_sizes_are_multiplied_and_other_kinds_skipped),
	TEST(v3_counter_rows_of_one_dispatch_make_one_record),
	TEST(rounded_times_are_left_out_with_one_warning),
	TEST(a_counter_that_is_no_number_is_left_out_with_one_warning),
	TEST(padding_and_a_data_frames_decimals_change_no_label),
	TEST(a_log_without_records_differs_from_no_log),
	TEST(a_descriptor_stays_the_callers),
	TEST(input_past_a_limit_ends_the_reading),
	TEST(line_numbers_hold_when_a_crlf_straddles_two_reads),
	TEST(reading_can_be_cancelled),
	END_OF_TESTS,
};
