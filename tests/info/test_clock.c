/* SPDX-License-Identifier: MIT */
/* Converting between clocks. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/shared.h"
#include "tests/info/fixture.h"
#include "tests/info/suites.h"

#define DEV PK_CLOCK_DEVICE_COUNT
#define HOST PK_CLOCK_HOST_COUNT
#define SAMPLE PK_CLOCK_SAMPLE
#define MONO PK_CLOCK_MONOTONIC
#define UNIX PK_CLOCK_UNIX
#define US PK_CLOCK_MICROSECONDS

static void every_clock_converts_to_every_other(void)
{
	static const char *const same_moment[] = { "1000050", "2100", "1.000", "100000000000001030",
						   "1700000000000001037" };

	write_run(RUN);
	for (int from = 0; pk_clock_name(from); from++)
		for (int to = 0; pk_clock_name(to); to++)
			assert_converts(from, to, 0, same_moment[from], same_moment[to]);
	assert_converts(DEV, UNIX, US, "999999", "1700000000000000.017");
	assert_converts(DEV, SAMPLE, 0, "999999", "-0.020");
}

static void ties_round_to_even_except_where_msprof_truncates(void)
{
	write_run(RUN);
	assert_converts(MONO, DEV, 0, "100000000000000040", "1000000");
	assert_converts(MONO, DEV, 0, "100000000000000060", "1000002");
	assert_converts(MONO, DEV, 0, "100000000000000040.000000000000000001", "1000001");
	assert_converts(MONO, UNIX, US, "0.0005", "1600000000000000.008");
	assert_converts(MONO, UNIX, US, "-0.0005", "1600000000000000.006");
	assert_converts(UNIX, MONO, US, "1600000000000000.0089", "0.001");
	assert_converts(UNIX, MONO, US, "1600000000000000.0051", "-0.001");
	assert_converts(SAMPLE, MONO, 0, "0.0019", "100000000000000031");
}

static void bad_values_and_results_out_of_range_are_refused(void)
{
	write_run(RUN);
	assert_converts(DEV, MONO, 0, "18446744073709551615", "!out of range");
	assert_converts(DEV, MONO, 0, "18446744073709551616", "!out of range");
	assert_converts(DEV, MONO, 0, "-1", "!out of range");
	assert_converts(MONO, DEV, 0, "0", "!out of range");
	assert_converts(MONO, MONO, 0, "-9223372036854775808", "-9223372036854775808");
	assert_converts(MONO, MONO, 0, "9223372036854775808", "!out of range");
	assert_converts(DEV, MONO, 0, "1.000", "!not a count");
	assert_converts(DEV, MONO, 0, "8.1097E+14", "!spreadsheet");
	assert_converts(MONO, UNIX, 0, "1,5", "!not a time");
	assert_converts(MONO, UNIX, 0, "nan", "!not a time");
	assert_converts(MONO, UNIX, 0, "", "!not a time");
}

static void a_host_count_before_boot_is_monotonic_zero(void)
{
	write_run(RUN);
	write_with_done(DEVICE "/host_start.log.0", "clock_monotonic_raw: 1005\ncntvct: 2000\n");
	assert_converts(HOST, MONO, 0, "1900", "5");
	assert_converts(HOST, MONO, 0, "1899", "0");
	assert_converts(HOST, UNIX, 0, "0", "1600000000000000007");
}

static void durations_and_a_host_without_a_rate_need_no_start_log(void)
{
	write_run(RUN);
	write_rates("\"49.999001\"", "\"\"");
	unlink(DEVICE "/host_start.log.0");
	assert_converts(DEV, MONO, US | PK_CLOCK_DURATION, "-49999001", "-1000000.000");
	assert_converts(UNIX, DEV, PK_CLOCK_DURATION, "1000000000", "49999001");
	assert_converts(HOST, UNIX, 0, "5", "1600000000000000012");
	assert_converts(DEV, UNIX, 0, "5", "!device_0/host_start.log.0: missing");
}

static void host_anchors_leave_the_device_counter_with_its_own(void)
{
	write_run(RUN);
	assert_converts(HOST, MONO, PK_CLOCK_HOST_ANCHORS, "2000", "100000000000000000");
	assert_converts(DEV, UNIX, PK_CLOCK_HOST_ANCHORS, "1000000", "1700000000000001037");
	assert_converts(DEV, HOST, PK_CLOCK_HOST_ANCHORS, "1000000", "2003");
	rename(RUN "/host", RUN "/gone");
	assert_converts(MONO, UNIX, PK_CLOCK_HOST_ANCHORS, "0", "!no host folder");
}

static void a_rate_must_be_a_finite_positive_number(void)
{
	static const char *const bad[] = {
		"\"nan\"", "\"inf\"", "\"0\"", "-50", "\"\"", "\"50,5\""
	};

	write_run(RUN);
	for (size_t i = 0; i < PK_COUNT(bad); i++) {
		write_rates(bad[i], "100");
		assert_converts(DEV, MONO, 0, "1", "!info.json.0: hwts_frequency is");
	}
	write_rates("12.5000000", "\"99,5\"");
	assert_converts(DEV, MONO, PK_CLOCK_DURATION, "1", "80");
	assert_converts(HOST, MONO, 0, "1", "!Frequency is '99,5'");
}

static void a_batch_stops_at_its_first_bad_value(void)
{
	int64_t values[] = { 1000000, 1000001, INT64_MAX, 7 };
	struct pk_clock *clock;
	struct pk_error err;

	write_run(RUN);
	clock = open_clock(DEV, SAMPLE, 0);
	CU_ASSERT_EQUAL(pk_clock_convert(clock, values, values, 4, &err), -ERANGE);
	CU_ASSERT_EQUAL(err.line, 3);
	CU_ASSERT(values[0] == 0 && values[1] == 20 && values[2] == INT64_MAX && values[3] == 7);
	pk_clock_free(clock);
}

#define BATCH 200

/* slack is the ticks of `from` in one tick of `to`, or 0 if `to` is the finer clock. */
static void check_round_trip(enum pk_clock_id from, enum pk_clock_id to, unsigned flags,
			     int64_t start, int64_t slack, uint64_t *seed)
{
	struct pk_clock *forth = open_clock(from, to, flags), *back = open_clock(to, from, flags);
	int64_t values[BATCH], results[BATCH], again[BATCH];

	for (size_t i = 0; i < BATCH; i++)
		values[i] = start += (int64_t)(next_random(seed) >> (24 + next_random(seed) % 40));
	REQUIRE(pk_clock_convert(forth, values, results, BATCH, NULL) == 0);
	REQUIRE(pk_clock_convert(back, results, again, BATCH, NULL) == 0);
	for (size_t i = 0; i < BATCH; i++) {
		CU_ASSERT(!i || results[i] >= results[i - 1]);
		CU_ASSERT(llabs(again[i] - values[i]) <= slack);
	}
	pk_clock_free(forth);
	pk_clock_free(back);
}

static void conversions_are_monotonic_and_return_within_one_tick(void)
{
	const int64_t starts[] = { 1100000, 102000, 0, 100000000000000000, 1700000000000000000 };
	uint64_t seed = 3;

	write_run(RUN);
	for (unsigned round = 0; round < 8; round++) {
		int64_t hz[] = { 0, 0, 1000000000, 1000000000, 1000000000 };
		char mhz[2][32];

		for (int i = 0; i < 2; i++) {
			hz[i] = 19200000 + (int64_t)(next_random(&seed) % 200000000);
			snprintf(mhz[i], sizeof(mhz[i]), "\"%" PRId64 ".%06" PRId64 "\"",
				 hz[i] / 1000000, hz[i] % 1000000);
		}
		write_rates(mhz[0], mhz[1]);
		for (int from = 0; pk_clock_name(from); from++)
			for (int to = 0; pk_clock_name(to); to++)
				check_round_trip(from, to, round % 2 ? PK_CLOCK_HOST_ANCHORS : 0,
						 starts[from],
						 hz[from] > hz[to] ? hz[from] / hz[to] : 0, &seed);
	}
}

static void numbers_of_every_length_are_read_and_written_unchanged(void)
{
	char text[PK_CLOCK_TEXT_SIZE], result[PK_CLOCK_TEXT_SIZE];
	struct pk_clock *clock;
	uint64_t seed = 5;

	write_run(RUN);
	clock = open_clock(MONO, MONO, 0);
	for (int i = 0; i < 20000; i++) {
		snprintf(text, sizeof(text), "%" PRId64, (int64_t)next_random(&seed) >> i % 64);
		REQUIRE(pk_clock_convert_text(clock, text, result, NULL) == 0);
		ASSERT_TEXT(result, text);
	}
	pk_clock_free(clock);
}

/* Adds 1600000000000000.007. expected is the output, or "!" and a part of the message. */
static void assert_streams(const char *input, const char *column, const char *expected)
{
	struct pk_clock *clock = open_clock(MONO, UNIX, US);
	struct pk_error err;
	char *output;
	int fd, r;

	write_text("in", input);
	write_text("out", "old");
	fd = open("in", O_RDONLY | O_CLOEXEC);
	r = pk_clock_convert_stream(clock, fd, "in", column, "out", &err);
	CU_ASSERT_EQUAL(r < 0, expected[0] == '!');
	if (r < 0)
		ASSERT_CONTAINS(err.message, expected + 1);
	close(fd);
	pk_clock_free(clock);
	output = read_bytes("out", NULL);
	ASSERT_TEXT(output, r < 0 ? "old" : expected);
	free(output);
}

static void a_stream_skips_blank_lines_and_names_a_bad_one(void)
{
	write_run(RUN);
	assert_streams("\xef\xbb\xbf 1\r\n\r\n2.5\t", NULL,
		       "1600000000000001.007\n1600000000000002.507\n");
	assert_streams("", NULL, "");
	assert_streams("1\n\nx\n", NULL, "!in: line 3: 'x' is not a time");
}

/* Runs of like lines take a faster way than the lines between them. */
static void a_long_stream_gives_what_each_value_gives_alone(void)
{
	static const char *const endings[] = { "\n", "\r\n", " \n\n", "\r" };
	static char input[1 << 19], expected[1 << 19];
	char *line = input, *result = expected;
	struct pk_clock *clock;

	write_run(RUN);
	clock = open_clock(MONO, UNIX, US);
	for (int i = 0; i < 20000; i++) {
		int len = sprintf(line, "%d%s", i * i, i % 1000 ? "" : ".5");

		CU_ASSERT_EQUAL(pk_clock_convert_text(clock, line, result, NULL), 0);
		result = stpcpy(strchr(result, '\0'), "\n");
		line = stpcpy(line + len, endings[i / 333 % PK_COUNT(endings)]);
	}
	pk_clock_free(clock);
	assert_streams(input, NULL, expected);
	assert_streams("10\n11\n12\n1x\n", NULL, "!in: line 4: '1x' is not a time");
	assert_streams("1\n1000000000000000\n9000000000000000\n", NULL, "!line 3: 9000");
}

static void only_the_named_column_of_a_csv_changes(void)
{
	write_run(RUN);
	assert_streams("name,t,z\n\"a,\n\"\"b\"\"\",1\t,2\n\nc,,3\nd,\"2\"", "t",
		       "name,t,z\n\"a,\n\"\"b\"\"\",1600000000000001.007\t,2\n\nc,,3\n"
		       "d,\"1600000000000002.007\"");
	assert_streams("\xef\xbb\xbfTitle;\r\nx;Start\r\n1;1,5\r\n;\r\n", "start",
		       "\xef\xbb\xbfTitle;\r\nx;Start\r\n1;1600000000000001,507\r\n;\r\n");
	assert_streams("T,t\n1,1\n", "t", "T,t\n1,1600000000000001.007\n");
}

static void a_doubtful_csv_is_refused_with_its_line(void)
{
	write_run(RUN);
	assert_streams("a,b\n1,2\n", "t", "!no column is named 't'");
	assert_streams("t,t\n1,2\n", "t", "!line 1: 2 columns are named 't'");
	assert_streams("a,t\n\"x\ny\",1\nb,soon\n", "t", "!line 4: 'soon'");
	assert_streams("a,t\nf(1,2),3\n", "t", "!line 2: the row has 3 columns");
	assert_streams("a,t\n1\n", "t", "!line 2: the row has 1 columns");
	assert_streams("a,t\n\"x,1\ny,2\n", "t", "!line 2: a quote is not closed");
}

const struct test clock_tests[] = {
	TEST(every_clock_converts_to_every_other),
	TEST(ties_round_to_even_except_where_msprof_truncates),
	TEST(bad_values_and_results_out_of_range_are_refused),
	TEST(a_host_count_before_boot_is_monotonic_zero),
	TEST(durations_and_a_host_without_a_rate_need_no_start_log),
	TEST(host_anchors_leave_the_device_counter_with_its_own),
	TEST(a_rate_must_be_a_finite_positive_number),
	TEST(a_batch_stops_at_its_first_bad_value),
	TEST(conversions_are_monotonic_and_return_within_one_tick),
	TEST(numbers_of_every_length_are_read_and_written_unchanged),
	TEST(a_stream_skips_blank_lines_and_names_a_bad_one),
	TEST(a_long_stream_gives_what_each_value_gives_alone),
	TEST(only_the_named_column_of_a_csv_changes),
	TEST(a_doubtful_csv_is_refused_with_its_line),
	END_OF_TESTS,
};
