/* SPDX-License-Identifier: MIT */
/* The facts on when a run was recorded, and on its clocks. */
#include <time.h>

#include "libinfo/run/anchors.h"
#include "libinfo/run/facts.h"

/* Collection times */

static int utc(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t us;
	int r = pk_run_read_integer(run, source, &us, err);
	struct tm t;

	if (r < 0)
		return r;
	if (us < 0 || !gmtime_r(&(time_t){ us / 1000000 }, &t))
		return pk_run_refuse_value(run, source, "a Unix time", err);
	pk_buf_free(&run->text);
	pk_buf_printf(&run->text, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", t.tm_year + 1900,
		      t.tm_mon + 1, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec, (int)(us % 1000000));
	return pk_run_give(run, PK_RUN_TEXT, 0, err);
}

static int since_start(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t start = 0, end = 0;
	int r = pk_run_read_integer(run, "start.clockMonotonicRaw", &start, err);

	if (r == 0)
		r = pk_run_read_integer(run, source, &end, err);
	return r < 0 ? r : pk_run_give_integer(run, (int128)end - start, err);
}

static int interrupted(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return pk_run_give_boolean(run, run->files[FILE_END].failure.code == -ENODATA, err);
}

/* Clocks */

static int give_hertz(struct pk_run *run, int64_t rate, struct pk_error *err)
{
	int r = pk_run_give_integer(run, rate / 1000, err);

	if (r < 0 || rate % 1000 == 0)
		return r;
	pk_buf_printf(&run->text, ".%03d", (int)(rate % 1000));
	return pk_run_give(run, PK_RUN_JSON, 0, err);
}

static int host_hertz(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t rate;
	int r = pk_run_host_rate(run, &rate, err);

	(void)source;
	return r < 0 ? r : give_hertz(run, rate, err);
}

static int device_hertz(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t rate;
	int r = pk_run_device_rate(run, source, &rate, err);

	return r < 0 ? r : give_hertz(run, rate, err);
}

static int log_value(struct pk_run *run, enum run_file_kind kind, enum start_log_key key,
		     struct pk_error *err)
{
	int128 value;
	int r = pk_run_log_value(run, kind, key, &value, err);

	return r < 0 ? r : pk_run_give_integer(run, value, err);
}

static int anchor_host_count(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return log_value(run, FILE_HOST_LOG, LOG_COUNT, err);
}

static int anchor_device_count(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return log_value(run, FILE_DEVICE_LOG, LOG_COUNT, err);
}

static int anchor_device_ns(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return log_value(run, FILE_DEVICE_LOG, LOG_MONOTONIC, err);
}

static int anchor_ns(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 ns;
	int r = pk_run_anchor_ns(run, 0, &ns, err);

	(void)source;
	return r < 0 ? r : pk_run_give_integer(run, ns, err);
}

static int device_delta(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 device_ns, host_ns = 0;
	int r = pk_run_log_value(run, FILE_DEVICE_LOG, LOG_MONOTONIC, &device_ns, err);

	(void)source;
	if (r == 0)
		r = pk_run_anchor_ns(run, 0, &host_ns, err);
	return r < 0 ? r : pk_run_give_integer(run, host_ns - device_ns, err);
}

/* msprof's formula, which unlike a conversion counts from cntvct even where records hold ns. */
static int start_host_count(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 anchor, count = 0, remainder;
	int64_t start = 0, rate = 0;
	int r = pk_run_anchor_ns(run, 0, &anchor, err);

	if (r == 0)
		r = pk_run_log_value(run, FILE_HOST_LOG, LOG_COUNT, &count, err);
	if (r == 0)
		r = pk_run_host_rate(run, &rate, err);
	if (r == 0)
		r = pk_run_read_integer(run, source, &start, err);
	if (r < 0)
		return r;
	count += divide_down((start - anchor) * rate, TICK_NS_TIMES_RATE, &remainder);
	return pk_run_give_integer(run, round_toward_zero(count, remainder), err);
}

static int unix_offset(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 ns;
	int r = pk_run_unix_offset(run, FILE_START, &ns, err);

	(void)source;
	return r < 0 ? r : pk_run_give_integer(run, ns, err);
}

static int offset_shift(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 start, end = 0;
	int r = pk_run_unix_offset(run, FILE_START, &start, err);

	(void)source;
	if (r == 0)
		r = pk_run_unix_offset(run, FILE_END, &end, err);
	return r < 0 ? r : pk_run_give_integer(run, end - start, err);
}

static int offset_gap(struct pk_run *run, const char *source, struct pk_error *err)
{
	struct pk_run *host = NULL;
	int128 own = 0, hosts = 0;
	int r = pk_run_need_device(run, err);

	(void)source;
	if (r == 0)
		r = pk_run_unix_offset(run, FILE_START, &own, err);
	if (r == 0)
		r = pk_run_open_host(run, &(struct pk_hooks){ 0 }, &host, err);
	if (r == 0)
		r = pk_run_unix_offset(host, FILE_START, &hosts, err);
	pk_run_free(host);
	return r < 0 ? r : pk_run_give_integer(run, own - hosts, err);
}

static int convertible(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = 0;

	(void)source;
	for (int id = run->device ? PK_CLOCK_DEVICE_COUNT : PK_CLOCK_HOST_COUNT;
	     r == 0 && id < PK_CLOCK_UNIX; id++) {
		struct pk_clock *clock;

		r = pk_clock_open(run, id, PK_CLOCK_UNIX, NULL, &clock, err);
		pk_clock_free(clock);
	}
	return r == -ENOMEM ? r : pk_run_give_boolean(run, r == 0, err);
}

/* clang-format off */
static const struct pk_run_fact facts[] = {
	{ { "host_hz", "the rate of the host counter" }, host_hertz, NULL },
	{ { "hwts_hz", "the rate of the device counter" }, device_hertz, "device.hwts_frequency" },
	{ { "aic_hz", "the rate of the AI cores" }, device_hertz, "device.aic_frequency" },
	{ { "aiv_hz", "the rate of the vector cores" }, device_hertz, "device.aiv_frequency" },
	{ { "start_utc", "the start of collection, in ISO 8601" },
	  utc, "start.collectionTimeBegin" },
	{ { "start_unix_us", "the same in Unix time" },
	  pk_run_stored_integer, "start.collectionTimeBegin" },
	{ { "start_monotonic_ns", "the same in monotonic time" },
	  pk_run_stored_integer, "start.clockMonotonicRaw" },
	{ { "start_host_count", "the same by the host's cntvct" }, start_host_count,
	  "start.clockMonotonicRaw" },
	{ { "start_date", "the same in local time, as stored" },
	  pk_run_stored_text, "start.collectionDateBegin" },
	{ { "end_utc", "the end of collection, in ISO 8601" }, utc, "end.collectionTimeEnd" },
	{ { "end_unix_us", "the same in Unix time" },
	  pk_run_stored_integer, "end.collectionTimeEnd" },
	{ { "end_monotonic_ns", "the same in monotonic time" },
	  pk_run_stored_integer, "end.clockMonotonicRaw" },
	{ { "end_date", "the same in local time, as stored" },
	  pk_run_stored_text, "end.collectionDateEnd" },
	{ { "duration_ns", "from start to end" }, since_start, "end.clockMonotonicRaw" },
	{ { "interrupted", "whether end_info is missing" }, interrupted, NULL },
	{ { "convertible", "whether all the folder's clocks can be converted" },
	  convertible, NULL },
	{ { "anchor_monotonic_ns", "the host's monotonic time at the anchor" }, anchor_ns, NULL },
	{ { "anchor_host_count", "the host counter then" }, anchor_host_count, NULL },
	{ { "anchor_device_count", "the device counter then" }, anchor_device_count, NULL },
	{ { "anchor_device_ns", "the device's monotonic time then" }, anchor_device_ns, NULL },
	{ { "device_delta_ns", "the host's monotonic time less the device's" },
	  device_delta, NULL },
	{ { "unix_offset_ns", "Unix time less monotonic time, at the start" }, unix_offset, NULL },
	{ { "offset_shift_ns", "how far that had moved by the end" }, offset_shift, NULL },
	{ { "offset_gap_ns", "this folder's offset less the host folder's" }, offset_gap, NULL },
};
/* clang-format on */

const struct pk_run_fact *pk_run_time_facts(size_t *count)
{
	*count = PK_COUNT(facts);
	return facts;
}
