/* SPDX-License-Identifier: MIT */
/* Finding, opening, questioning and checking Ascend runs. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/buf.h"
#include "tests/info/fixture.h"
#include "tests/info/suites.h"

static void assert_device_time(const char *expected)
{
	assert_converts(PK_CLOCK_DEVICE_COUNT, PK_CLOCK_UNIX, 0, "1000000", expected);
}

/* expected is the folder that is opened, or a part of the message. */
static void assert_opens(const char *path, unsigned flags, unsigned device, int code,
			 const char *expected)
{
	const struct pk_run_opts opts = { .size = sizeof(opts), .flags = flags, .device = device };
	const struct pk_run_value *value = NULL;
	struct pk_error err;
	struct pk_run *run;

	CU_ASSERT_EQUAL(pk_run_open(path, &opts, &run, &err), code);
	if (run)
		pk_run_get(run, "path", &value, &err);
	ASSERT_CONTAINS(value ? value->text : err.message, expected);
	pk_run_free(run);
}

static void facts_are_exact_and_never_defaults(void)
{
	static const char *const facts[][2] = {
		{ "device_id", "0" },
		{ "devices", "0,12" },
		{ "rank", "3" },
		{ "pid", "42" },
		{ "all_export", "true" },
		{ "cann_major", "9" },
		{ "cann_minor", "12" },
		{ "net_card_count", "1" },
		{ "net_cards", "[{\"speed\":10}]" },
		{ "is_level0", "true" },
		{ "instr_profiling_freq", "1000" },
		{ "hwts_hz", "50000000" },
		{ "start_utc", "2023-11-14T22:13:20.000000Z" },
		{ "start_host_count", "1996" },
		{ "duration_ns", "1000000000" },
		{ "anchor_monotonic_ns", "100000000000000030" },
		{ "device_delta_ns", "99999999999999530" },
		{ "unix_offset_ns", "1600000000000000007" },
		{ "offset_shift_ns", "2000" },
		{ "offset_gap_ns", "-1000" },
		{ "sample.dataTypeConfig", "13835058058033629255" },
		{ "info.CPU.0.Frequency", "100.000000" },
		{ "device.id", "0" },
		{ "info.CPU.1", "!it gives no CPU.1" },
		{ "memory_kib", "!info.json.0: it gives no memoryTotal" },
		{ "nonsense", "!unknown key" },
	};

	write_run(RUN);
	for (size_t i = 0; i < PK_COUNT(facts); i++)
		assert_fact(facts[i][0], facts[i][1]);
	write_rates("49.9990015", "1000");
	assert_fact("hwts_hz", "49999001.500");
}

static void a_missing_or_cut_anchor_is_named_and_other_facts_remain(void)
{
	static const char *const anchors[] = { DEVICE "/dev_start.log.0",
					       DEVICE "/host_start.log.0", DEVICE "/start_info.0" };

	for (size_t i = 0; i < PK_COUNT(anchors); i++) {
		char expected[128];
		struct stat st;

		write_run(RUN);
		REQUIRE(stat(anchors[i], &st) == 0);
		snprintf(expected, sizeof(expected), "!%s: cut short", anchors[i]);
		while (st.st_size--) {
			REQUIRE(truncate(anchors[i], st.st_size) == 0);
			assert_device_time(expected);
		}
		unlink(anchors[i]);
		snprintf(expected, sizeof(expected), "!%s: missing", anchors[i]);
		assert_device_time(expected);
		assert_fact("pid", "42");
		assert_fact("convertible", "false");
	}
}

static void files_that_an_editor_saved_read_alike(void)
{
	write_run(RUN);
	write_text(DEVICE "/start_info.0",
		   "\xef\xbb\xbf{\r\n  \"collectionTimeBegin\": 1700000000000000,\r\n"
		   "  \"clockMonotonicRaw\": 99999999999999993\r\n}\r\n");
	write_text(DEVICE "/dev_start.log.0", "\xef\xbb\xbf"
					      "clock_monotonic_raw: 500\r\ncntvct: 1000000\r\n");
	write_with_done(
		DEVICE "/host_start.log.0",
		"CNTVCT_DIFF = 3\n\ncntvct_diff:3\nnote\nClock_Monotonic_Raw=100000000000000000");
	write_rates("50.0", "100");
	assert_device_time("1700000000000000037");
	/* Its carriage returns make up for the lost bytes, so that the size is as stated. */
	write_text(DEVICE "/dev_start.log.0", "clock_monotonic_raw: 500\r\ncntvct: 1000000");
	assert_device_time("!cut short");
}

static void a_start_log_that_contradicts_itself_or_lacks_a_key_is_refused(void)
{
	write_run(RUN);
	write_with_done(DEVICE "/dev_start.log.0", "cntvct: 1\ncntvct: 2\n");
	assert_device_time("!dev_start.log.0: line 2: cntvct is given again");
	write_with_done(DEVICE "/dev_start.log.0", "cntvct: 1e6\n");
	assert_device_time("!line 1: cntvct is '1e6'");
	write_with_done(DEVICE "/dev_start.log.0", "clock_monotonic_raw: 500\n");
	assert_device_time("!it gives no cntvct");
}

static void only_this_folders_own_file_names_count(void)
{
	write_run(RUN);
	write_text(DEVICE "/dev_start.log.0.bak", "cntvct: 5\n");
	write_text(DEVICE "/dev_start.log.12", "cntvct: 6\n");
	assert_device_time("1700000000000000037");
	rename(DEVICE "/dev_start.log.0", DEVICE "/dev_start.log");
	assert_device_time("1700000000000000037");
	unlink(DEVICE "/dev_start.log");
	assert_device_time("!dev_start.log.0: missing");
	rename(DEVICE "/info.json.0", DEVICE "/info.json.bak");
	assert_opens(DEVICE, 0, 0, -ENODATA, "info.json.0: missing");
}

static void a_path_must_lead_to_one_folder(void)
{
	write_run("all/" RUN);
	assert_opens("all", 0, 0, 0, "all/" DEVICE);
	assert_opens("all/" DEVICE "/.", PK_RUN_HOST, 0, 0, RUN "/host");
	write_text("all/" RUN "/device_12/info.json.12", "{\"DeviceInfo\":[{}]}");
	assert_opens("all", 0, 0, -EINVAL, "2 devices");
	assert_opens("all", PK_RUN_DEVICE, 12, 0, "device_12");
	assert_opens("all", PK_RUN_DEVICE, 1, -ENODATA, "no folder device_1");
	assert_opens("all", PK_RUN_HOST, 0, 0, "host");
	write_run("all/PROF_2");
	assert_opens("all", 0, 0, -EINVAL, "several runs");
	write_text("other/info.json", "{}");
	assert_opens("other", 0, 0, -ENODATA, "no run here");
}

static void runs_are_listed_once_in_natural_order(void)
{
	const struct pk_run_folder *folder;
	struct pk_buf text = { 0 };
	struct pk_runs *runs;

	write_run("all/rank10/PROF_1");
	write_run("all/rank2/PROF_1");
	REQUIRE(symlink("..", "all/rank2/loop") == 0);
	REQUIRE(pk_runs_open("all", NULL, &runs, NULL) == 0);
	for (size_t i = 0; (folder = pk_runs_get(runs, i)); i++)
		pk_buf_printf(&text, "%s:%d ", folder->run, (int)folder->device);
	ASSERT_TEXT(text.data, "all/rank2/PROF_1:0 all/rank2/PROF_1:-1 all/rank10/PROF_1:0 "
			       "all/rank10/PROF_1:-1 ");
	pk_runs_free(runs);
	pk_buf_free(&text);
}

static void two_open_runs_keep_their_own_rates(void)
{
	struct pk_run *first, *second;
	int64_t hz;

	write_run(RUN);
	write_run("PROF_2");
	write_rates("50", "47.999001");
	first = open_run(RUN);
	second = open_run("PROF_2");
	CU_ASSERT(pk_run_get_integer(first, "host_hz", &hz, NULL) == 0 && hz == 47999001);
	CU_ASSERT(pk_run_get_integer(second, "host_hz", &hz, NULL) == 0 && hz == 100000000);
	CU_ASSERT_EQUAL(pk_run_get_integer(first, "version", &hz, NULL), -EINVAL);
	pk_run_free(first);
	pk_run_free(second);
}

static void assert_findings(int errors, const char *expected)
{
	struct pk_run *run = open_run(DEVICE);
	const struct pk_run_finding *finding;
	struct pk_buf text = { 0 };

	CU_ASSERT_EQUAL(pk_run_check(run, NULL), errors);
	for (size_t i = 0; (finding = pk_run_get_finding(run, i)); i++)
		pk_buf_printf(&text, "%c:%s ", "NWE"[finding->severity], finding -> kind);
	ASSERT_TEXT(text.data, expected);
	pk_buf_free(&text);
	pk_run_free(run);
}

static void a_check_tells_each_fault_once(void)
{
	write_run(RUN);
	assert_findings(0, "N:offset-gap N:offset-shift ");
	write_with_done(
		DEVICE "/end_info.0",
		"{\"collectionTimeEnd\":1700000000002000,\"clockMonotonicRaw\":99999999999999993}");
	write_text(DEVICE "/data/a.slice_0", "abc");
	write_text(DEVICE "/data/a.slice_0.done", "filesize:4\nstarttime:0\n");
	assert_findings(0, "W:size N:offset-gap W:offset-shift ");

	write_run(RUN);
	write_text(DEVICE "/data/a.slice_0", "abcd");
	unlink(DEVICE "/end_info.0");
	unlink(DEVICE "/host_start.log.0");
	write_text(DEVICE "/dev_start.log.0", "cntvct: 1");
	write_with_done(
		DEVICE "/info.json.0",
		"{\"version\":\"2.0\",\"CPU\":[{}],\"DeviceInfo\":[{\"hwts_frequency\":\"50\"}]}");
	assert_findings(2, "E:anchor E:anchor W:interrupted W:version N:offset-gap ");
}

static void an_anchor_that_cannot_be_verified_is_a_warning(void)
{
	write_run(RUN);
	unlink(DEVICE "/dev_start.log.0.done");
	assert_findings(0, "N:offset-gap N:offset-shift ");
	write_text(DEVICE "/dev_start.log.0", "cntvct: 1000");
	assert_findings(0, "W:file N:offset-gap N:offset-shift ");
}

static void an_oversized_file_or_a_fifo_is_refused_unread(void)
{
	write_run(RUN);
	REQUIRE(truncate(DEVICE "/dev_start.log.0", 1LL << 32) == 0);
	assert_device_time("!larger than the limit");
	unlink(DEVICE "/dev_start.log.0");
	REQUIRE(mkfifo(DEVICE "/dev_start.log.0", 0600) == 0);
	assert_device_time("!not a regular file");
}

const struct test folder_tests[] = {
	TEST(facts_are_exact_and_never_defaults),
	TEST(a_missing_or_cut_anchor_is_named_and_other_facts_remain),
	TEST(files_that_an_editor_saved_read_alike),
	TEST(a_start_log_that_contradicts_itself_or_lacks_a_key_is_refused),
	TEST(only_this_folders_own_file_names_count),
	TEST(a_path_must_lead_to_one_folder),
	TEST(runs_are_listed_once_in_natural_order),
	TEST(two_open_runs_keep_their_own_rates),
	TEST(a_check_tells_each_fault_once),
	TEST(an_anchor_that_cannot_be_verified_is_a_warning),
	TEST(an_oversized_file_or_a_fifo_is_refused_unread),
	END_OF_TESTS,
};
