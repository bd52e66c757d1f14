/* SPDX-License-Identifier: MIT */
#include "tests/info/fixture.h"

#include <stdio.h>
#include <string.h>

void write_with_done(const char *path, const char *text)
{
	char done[256], size[64];

	snprintf(done, sizeof(done), "%s.done", path);
	snprintf(size, sizeof(size), "filesize:%zu\n", strlen(text));
	write_text(path, text);
	write_text(done, size);
}

static void write_info(const char *path, const char *device_mhz, const char *host_mhz)
{
	char text[1024];

	snprintf(
		text, sizeof(text),
		"{\"version\":\"1.0\",\"devices\":\"0\",\"pid\":\"42\",\"rank_id\":3,\"drvVersion\":467473,"
		"\"cannVersion\":\"9.12.T106\",\"netCardNums\":0,\"netCard\":[{\"speed\":10}],"
		"\"CPU\":[{\"Frequency\":%s}],\"DeviceInfo\":[{\"id\":0,\"hwts_frequency\":%s}]}",
		host_mhz, device_mhz);
	write_with_done(path, text);
}

void write_rates(const char *device_mhz, const char *host_mhz)
{
	write_info(DEVICE "/info.json.0", device_mhz, host_mhz);
}

void write_run(const char *run)
{
	static const char *const files[][2] = {
		{ "device_0/sample.json",
		  "{\"devices\":\" 0, 12,\",\"profLevel\":\"\",\"prof_level\":\"level0\","
		  "\"instr_profiling_freq\":1000,\"dataTypeConfig\":13835058058033629255}" },
		{ "device_0/start_info.0",
		  "{\"collectionTimeBegin\":\"1700000000000000\",\"clockMonotonicRaw\":\"99999999999999993\"}" },
		{ "device_0/end_info.0",
		  "{\"collectionTimeEnd\":\"1700000001000002\",\"clockMonotonicRaw\":\"100000000999999993\"}" },
		{ "device_0/host_start.log.0",
		  "[Device0]\nclock_monotonic_raw: 100000000000000000\ncntvct: 2000\ncntvct_diff: 3\n" },
		{ "device_0/dev_start.log.0", "clock_monotonic_raw: 500\ncntvct: 1000000\n" },
		{ "host/info.json",
		  "{\"version\":\"1.0\",\"CPU\":[{\"Frequency\":\"100\"}],\"DeviceInfo\":[]}" },
		{ "host/start_info",
		  "{\"collectionTimeBegin\":\"1700000000000001\",\"clockMonotonicRaw\":\"99999999999999993\"}" },
		{ "host/host_start.log",
		  "[Host]\nclock_monotonic_raw: 99999999999990000\ncntvct: 1000\ncntvct_diff: 0\n" },
	};
	char path[256];

	for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++) {
		snprintf(path, sizeof(path), "%s/%s", run, files[i][0]);
		write_with_done(path, files[i][1]);
	}
	snprintf(path, sizeof(path), "%s/device_0/info.json.0", run);
	write_info(path, "\"50\"", "\"100.000000\"");
}

struct pk_run *open_run(const char *path)
{
	struct pk_run *run;

	REQUIRE(pk_run_open(path, NULL, &run, NULL) == 0);
	return run;
}

static int try_clock(enum pk_clock_id from, enum pk_clock_id to, unsigned flags,
		     struct pk_clock **clock, struct pk_error *err)
{
	const struct pk_clock_opts opts = { .size = sizeof(opts), .flags = flags };
	struct pk_run *run = open_run(DEVICE);
	int r = pk_clock_open(run, from, to, &opts, clock, err);

	pk_run_free(run);
	return r;
}

struct pk_clock *open_clock(enum pk_clock_id from, enum pk_clock_id to, unsigned flags)
{
	struct pk_clock *clock;

	REQUIRE(try_clock(from, to, flags, &clock, NULL) == 0);
	return clock;
}

static void assert_outcome(int r, const char *result, const struct pk_error *err,
			   const char *expected)
{
	CU_ASSERT_EQUAL(r < 0, expected[0] == '!');
	if (r < 0)
		ASSERT_CONTAINS(err->message, expected + 1);
	else
		ASSERT_TEXT(result, expected);
}

void assert_converts(enum pk_clock_id from, enum pk_clock_id to, unsigned flags, const char *value,
		     const char *expected)
{
	char result[PK_CLOCK_TEXT_SIZE];
	struct pk_clock *clock;
	struct pk_error err;
	int r = try_clock(from, to, flags, &clock, &err);

	if (r == 0)
		r = pk_clock_convert_text(clock, value, result, &err);
	assert_outcome(r, result, &err, expected);
	pk_clock_free(clock);
}

void assert_fact(const char *key, const char *expected)
{
	struct pk_run *run = open_run(DEVICE);
	const struct pk_run_value *value;
	struct pk_error err;
	int r = pk_run_get(run, key, &value, &err);

	assert_outcome(r, value ? value->text : NULL, &err, expected);
	pk_run_free(run);
}
