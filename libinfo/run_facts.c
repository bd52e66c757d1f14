/* SPDX-License-Identifier: MIT */
/* The named facts of a run. */
#include <inttypes.h>
#include <time.h>

#include "common/text.h"
#include "libinfo/anchors.h"

#define MATCHING_VERSION "1.0"
#define ALL_EXPORT_DRIVER 0x072211

/* Sets run->value. source is the fact's own argument: mostly the key of a stored value. */
typedef int fact_fn(struct pk_run *run, const char *source, struct pk_error *err);

/* Publishes what run->text holds. */
static int give(struct pk_run *run, enum pk_run_type type, int64_t integer, struct pk_error *err)
{
	run->value = (struct pk_run_value){ type, run->text.data, integer };
	return run->text.failed ? pk_fail_nomem(err) : 0;
}

static int give_text(struct pk_run *run, const char *text, struct pk_error *err)
{
	pk_buf_free(&run->text);
	pk_buf_puts(&run->text, text);
	return give(run, PK_RUN_TEXT, 0, err);
}

static int give_integer(struct pk_run *run, int128 value, struct pk_error *err)
{
	if (!fits_int64(value))
		return pk_fail(err, -ERANGE, "%s: the value is beyond 2^63", run->path);
	pk_buf_free(&run->text);
	pk_buf_printf(&run->text, "%" PRId64, (int64_t)value);
	return give(run, PK_RUN_INTEGER, (int64_t)value, err);
}

static int give_boolean(struct pk_run *run, bool value, struct pk_error *err)
{
	int r = give_text(run, value ? "true" : "false", err);

	return r < 0 ? r : give(run, PK_RUN_BOOLEAN, value, err);
}

static int give_hertz(struct pk_run *run, int64_t rate, struct pk_error *err)
{
	int r = give_integer(run, rate / 1000, err);

	if (r < 0 || rate % 1000 == 0)
		return r;
	pk_buf_printf(&run->text, ".%03d", (int)(rate % 1000));
	return give(run, PK_RUN_JSON, 0, err);
}

/* Facts as they are stored */

static int text(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_read_text(run, source, err);

	return r < 0 ? r : give(run, PK_RUN_TEXT, 0, err);
}

static int integer(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t value;
	int r = pk_run_read_integer(run, source, &value, err);

	return r < 0 ? r : give_integer(run, value, err);
}

static int stored(struct pk_run *run, const char *source, struct pk_error *err)
{
	struct json_object *found;
	int r = pk_run_find(run, source, &found, err);

	if (r == 0)
		r = text(run, source, err);
	if (r < 0 || json_object_is_type(found, json_type_string))
		return r;
	if (json_object_is_type(found, json_type_boolean))
		return give_boolean(run, json_object_get_boolean(found), err);
	if (json_object_is_type(found, json_type_int) && json_object_get_uint64(found) <= INT64_MAX)
		return give_integer(run, json_object_get_int64(found), err);
	return give(run, PK_RUN_JSON, 0, err);
}

static int length(struct pk_run *run, const char *source, struct pk_error *err)
{
	struct json_object *list;
	int r = pk_run_find(run, source, &list, err);

	if (r == 0 && json_object_is_type(list, json_type_array))
		return give_integer(run, json_object_array_length(list), err);
	r = pk_run_read_text(run, source, err);
	return r < 0 ? r : pk_run_refuse_value(run, source, "a list", err);
}

/* Identity and versions */

static int own_path(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return give_text(run, run->path, err);
}

static int is_host(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return give_boolean(run, !run->device, err);
}

static int device_id(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_need_device(run, err);

	return r < 0 ? r : integer(run, source, err);
}

static int rank(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = integer(run, source, err);

	return r == -ENODATA ? give_integer(run, -1, err) : r;
}

static int device_list(struct pk_run *run, const char *source, struct pk_error *err)
{
	struct pk_buf list = { 0 };
	int r = pk_run_read_text(run, source, err);

	for (const char *at = run->text.data; r == 0 && *at; at += *at == ',') {
		size_t len = strcspn(at, ",");
		struct slice id = slice_trim((struct slice){ at, len });

		if (slice_digits(id) != id.len)
			r = pk_run_refuse_value(run, source, "a list of device ids", err);
		else if (id.len)
			pk_buf_printf(&list, "%s%.*s", list.len ? "," : "", (int)id.len, id.text);
		at += len;
	}
	if (r == 0 && list.failed)
		r = pk_fail_nomem(err);
	if (r == 0)
		r = list.len ? give_text(run, list.data, err)
			     : pk_run_refuse_value(run, source, "a list of device ids", err);
	pk_buf_free(&list);
	return r;
}

static int version_matched(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_read_text(run, source, err);

	if (r < 0 && r != -ENODATA)
		return r;
	return give_boolean(run, r == 0 && strcmp(run->text.data, MATCHING_VERSION) == 0, err);
}

/* The drivers that state no version are older than any that does. */
static int all_export(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t version = 0;
	int r = pk_run_read_integer(run, source, &version, err);

	return r < 0 && r != -ENODATA ? r : give_boolean(run, version >= ALL_EXPORT_DRIVER, err);
}

static int version_part(struct pk_run *run, const char *source, bool minor, struct pk_error *err)
{
	int r = pk_run_read_text(run, source, err);
	uint64_t first, second;
	struct slice rest;
	size_t digits;

	if (r < 0)
		return r;
	rest = slice_of(run->text.data);
	digits = slice_digits(rest);
	if (!pk_parse_u64(rest.text, digits, &first) || rest.text[digits] != '.' ||
	    !pk_parse_u64(rest.text + digits + 1, slice_digits(slice_from(rest, digits + 1)),
			  &second))
		return pk_run_refuse_value(run, source, "a version such as 9.0.0", err);
	return give_integer(run, minor ? second : first, err);
}

static int major_version(struct pk_run *run, const char *source, struct pk_error *err)
{
	return version_part(run, source, false, err);
}

static int minor_version(struct pk_run *run, const char *source, struct pk_error *err)
{
	return version_part(run, source, true, err);
}

/* Collection options, some of which msprof has renamed */

static int level(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = text(run, source, err);

	return r == -ENODATA || (r == 0 && !run->text.len) ? text(run, "sample.prof_level", err)
							   : r;
}

static int is_level0(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = level(run, source, err);

	if (r < 0)
		return r;
	return give_boolean(run, !strcmp(run->text.data, "l0") || !strcmp(run->text.data, "level0"),
			    err);
}

static int instruction_rate(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = integer(run, source, err);

	if (r == -ENODATA) {
		source = "sample.instr_profiling_freq";
		r = integer(run, source, err);
	}
	if (r == 0 && run->value.integer <= 0)
		return pk_run_refuse_value(run, source, "a positive number", err);
	return r;
}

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
	return give(run, PK_RUN_TEXT, 0, err);
}

static int since_start(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t start = 0, end = 0;
	int r = pk_run_read_integer(run, "start.clockMonotonicRaw", &start, err);

	if (r == 0)
		r = pk_run_read_integer(run, source, &end, err);
	return r < 0 ? r : give_integer(run, (int128)end - start, err);
}

static int interrupted(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return give_boolean(run, run->files[FILE_END].failure.code == -ENODATA, err);
}

/* Clocks */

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

	return r < 0 ? r : give_integer(run, value, err);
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
	return r < 0 ? r : give_integer(run, ns, err);
}

static int device_delta(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 device_ns, host_ns = 0;
	int r = pk_run_log_value(run, FILE_DEVICE_LOG, LOG_MONOTONIC, &device_ns, err);

	(void)source;
	if (r == 0)
		r = pk_run_anchor_ns(run, 0, &host_ns, err);
	return r < 0 ? r : give_integer(run, host_ns - device_ns, err);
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
	return give_integer(run, round_toward_zero(count, remainder), err);
}

static int unix_offset(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 ns;
	int r = pk_run_unix_offset(run, FILE_START, &ns, err);

	(void)source;
	return r < 0 ? r : give_integer(run, ns, err);
}

static int offset_shift(struct pk_run *run, const char *source, struct pk_error *err)
{
	int128 start, end = 0;
	int r = pk_run_unix_offset(run, FILE_START, &start, err);

	(void)source;
	if (r == 0)
		r = pk_run_unix_offset(run, FILE_END, &end, err);
	return r < 0 ? r : give_integer(run, end - start, err);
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
	return r < 0 ? r : give_integer(run, own - hosts, err);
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
	return r == -ENOMEM ? r : give_boolean(run, r == 0, err);
}

/* clang-format off */
static const struct fact {
	struct pk_run_key key;
	fact_fn *get;
	const char *source;
} facts[] = {
	{ { "path", "the folder that these facts come from" }, own_path, NULL },
	{ { "is_host", "whether that is a host folder" }, is_host, NULL },
	{ { "device_id", "the folder's device" }, device_id, "info.devices" },
	{ { "devices", "the profiled devices; 64 is the host" }, device_list, "sample.devices" },
	{ { "rank", "the rank, or -1" }, rank, "info.rank_id" },
	{ { "job", "the job's label" }, text, "info.jobInfo" },
	{ { "pid", "the profiled process" }, integer, "info.pid" },
	{ { "pid_name", "its name" }, text, "info.pid_name" },
	{ { "hostname", "the machine's name" }, text, "info.hostname" },
	{ { "os", "its system" }, text, "info.OS" },
	{ { "arch", "its architecture" }, text, "info.hwtype" },
	{ { "chip", "msprof's code for the chip" }, text, "info.platform_version" },
	{ { "version", "the version of the files" }, text, "info.version" },
	{ { "version_matched", "whether that is " MATCHING_VERSION }, version_matched, "info.version" },
	{ { "driver_version", "the driver's version" }, integer, "info.drvVersion" },
	{ { "all_export", "whether the driver can export everything" }, all_export, "info.drvVersion" },
	{ { "cann_version", "CANN's version" }, text, "info.cannVersion" },
	{ { "cann_major", "its first number" }, major_version, "info.cannVersion" },
	{ { "cann_minor", "its second number" }, minor_version, "info.cannVersion" },
	{ { "cpu_name", "the host CPU's name" }, text, "info.CPU.0.Name" },
	{ { "cpu_count", "the host's CPUs" }, integer, "info.cpuNums" },
	{ { "scheduler_hz", "scheduler ticks in a second" }, integer, "info.sysClockFreq" },
	{ { "memory_kib", "the host's memory" }, integer, "info.memoryTotal" },
	{ { "net_card_count", "how many network cards are listed" }, length, "info.netCard" },
	{ { "net_cards", "their names and speeds, as JSON" }, stored, "info.netCard" },
	{ { "ai_core_count", "the device's AI cores" }, integer, "device.ai_core_num" },
	{ { "host_hz", "the rate of the host counter" }, host_hertz, NULL },
	{ { "hwts_hz", "the rate of the device counter" }, device_hertz, "device.hwts_frequency" },
	{ { "aic_hz", "the rate of the AI cores" }, device_hertz, "device.aic_frequency" },
	{ { "aiv_hz", "the rate of the vector cores" }, device_hertz, "device.aiv_frequency" },
	{ { "level", "the profiling level" }, level, "sample.profLevel" },
	{ { "is_level0", "whether that is level 0" }, is_level0, "sample.profLevel" },
	{ { "ai_core_mode", "how AI cores were profiled" }, text, "sample.ai_core_profiling_mode" },
	{ { "instr_profiling_freq", "the instruction sampling setting" }, instruction_rate,
	  "sample.instrProfilingFreq" },
	{ { "qos_events", "the QoS events" }, text, "sample.qosEvents" },
	{ { "start_utc", "the start of collection, in ISO 8601" }, utc, "start.collectionTimeBegin" },
	{ { "start_unix_us", "the same in Unix time" }, integer, "start.collectionTimeBegin" },
	{ { "start_monotonic_ns", "the same in monotonic time" }, integer, "start.clockMonotonicRaw" },
	{ { "start_host_count", "the same by the host's cntvct" }, start_host_count,
	  "start.clockMonotonicRaw" },
	{ { "start_date", "the same in local time, as stored" }, text, "start.collectionDateBegin" },
	{ { "end_utc", "the end of collection, in ISO 8601" }, utc, "end.collectionTimeEnd" },
	{ { "end_unix_us", "the same in Unix time" }, integer, "end.collectionTimeEnd" },
	{ { "end_monotonic_ns", "the same in monotonic time" }, integer, "end.clockMonotonicRaw" },
	{ { "end_date", "the same in local time, as stored" }, text, "end.collectionDateEnd" },
	{ { "duration_ns", "from start to end" }, since_start, "end.clockMonotonicRaw" },
	{ { "interrupted", "whether end_info is missing" }, interrupted, NULL },
	{ { "convertible", "whether all the folder's clocks can be converted" }, convertible, NULL },
	{ { "anchor_monotonic_ns", "the host's monotonic time at the anchor" }, anchor_ns, NULL },
	{ { "anchor_host_count", "the host counter then" }, anchor_host_count, NULL },
	{ { "anchor_device_count", "the device counter then" }, anchor_device_count, NULL },
	{ { "anchor_device_ns", "the device's monotonic time then" }, anchor_device_ns, NULL },
	{ { "device_delta_ns", "the host's monotonic time less the device's" }, device_delta, NULL },
	{ { "unix_offset_ns", "Unix time less monotonic time, at the start" }, unix_offset, NULL },
	{ { "offset_shift_ns", "how far that had moved by the end" }, offset_shift, NULL },
	{ { "offset_gap_ns", "this folder's offset less the host folder's" }, offset_gap, NULL },
};
/* clang-format on */

const struct pk_run_key *pk_run_get_key(size_t index)
{
	return index < PK_COUNT(facts) ? &facts[index].key : NULL;
}

int pk_run_get(struct pk_run *run, const char *key, const struct pk_run_value **value,
	       struct pk_error *err)
{
	const struct fact *fact = facts, *end = facts + PK_COUNT(facts);
	int r;

	while (fact < end && strcmp(fact->key.name, key) != 0)
		fact++;
	r = fact < end ? fact->get(run, fact->source, err) : stored(run, key, err);
	*value = r < 0 ? NULL : &run->value;
	return r;
}

int pk_run_get_integer(struct pk_run *run, const char *key, int64_t *value, struct pk_error *err)
{
	const struct pk_run_value *found;
	int r = pk_run_get(run, key, &found, err);

	*value = 0;
	if (r < 0)
		return r;
	if (found->type != PK_RUN_INTEGER && found->type != PK_RUN_BOOLEAN)
		return pk_fail(err, -EINVAL, "%s: %s is '%.60s', not an integer", run->path, key,
			       found->text);
	*value = found->integer;
	return 0;
}
