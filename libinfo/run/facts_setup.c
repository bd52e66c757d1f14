/* SPDX-License-Identifier: MIT */
/* The facts on what was profiled, where, and with which versions and options. */
#include "common/text.h"
#include "libinfo/run/facts.h"

#define MATCHING_VERSION "1.0"
#define ALL_EXPORT_DRIVER 0x072211

static int length(struct pk_run *run, const char *source, struct pk_error *err)
{
	struct json_object *list;
	int r = pk_run_find(run, source, &list, err);

	if (r == 0 && json_object_is_type(list, json_type_array))
		return pk_run_give_integer(run, json_object_array_length(list), err);
	r = pk_run_read_text(run, source, err);
	return r < 0 ? r : pk_run_refuse_value(run, source, "a list", err);
}

/* Identity and versions */

static int own_path(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return pk_run_give_text(run, run->path, err);
}

static int is_host(struct pk_run *run, const char *source, struct pk_error *err)
{
	(void)source;
	return pk_run_give_boolean(run, !run->device, err);
}

static int device_id(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_need_device(run, err);

	return r < 0 ? r : pk_run_stored_integer(run, source, err);
}

static int rank(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_stored_integer(run, source, err);

	return r == -ENODATA ? pk_run_give_integer(run, -1, err) : r;
}

static int device_list(struct pk_run *run, const char *source, struct pk_error *err)
{
	struct pk_buf list = { 0 };
	int r = pk_run_read_text(run, source, err);

	for (const char *at = run->text.data; r == 0 && *at; at += *at == ',') {
		size_t len = strcspn(at, ",");
		struct pk_span id = pk_span_trim((struct pk_span){ at, len });

		if (pk_span_digits(id) != id.len)
			r = pk_run_refuse_value(run, source, "a list of device ids", err);
		else if (id.len)
			pk_buf_printf(&list, "%s%.*s", list.len ? "," : "", (int)id.len, id.at);
		at += len;
	}
	if (r == 0 && list.failed)
		r = pk_fail_nomem(err);
	if (r == 0)
		r = list.len ? pk_run_give_text(run, list.data, err)
			     : pk_run_refuse_value(run, source, "a list of device ids", err);
	pk_buf_free(&list);
	return r;
}

static int version_matched(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_read_text(run, source, err);

	if (r < 0 && r != -ENODATA)
		return r;
	return pk_run_give_boolean(run, r == 0 && strcmp(run->text.data, MATCHING_VERSION) == 0,
				   err);
}

/* The drivers that state no version are older than any that does. */
static int all_export(struct pk_run *run, const char *source, struct pk_error *err)
{
	int64_t version = 0;
	int r = pk_run_read_integer(run, source, &version, err);

	return r < 0 && r != -ENODATA ? r
				      : pk_run_give_boolean(run, version >= ALL_EXPORT_DRIVER, err);
}

static int version_part(struct pk_run *run, const char *source, bool minor, struct pk_error *err)
{
	int r = pk_run_read_text(run, source, err);
	uint64_t first, second;
	struct pk_span rest;
	size_t digits;

	if (r < 0)
		return r;
	rest = pk_span_of(run->text.data);
	digits = pk_span_digits(rest);
	if (!pk_parse_u64(rest.at, digits, &first) || rest.at[digits] != '.' ||
	    !pk_parse_u64(rest.at + digits + 1, pk_span_digits(pk_span_from(rest, digits + 1)),
			  &second))
		return pk_run_refuse_value(run, source, "a version such as 9.0.0", err);
	return pk_run_give_integer(run, minor ? second : first, err);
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
	int r = pk_run_stored_text(run, source, err);

	return r == -ENODATA || (r == 0 && !run->text.len)
		       ? pk_run_stored_text(run, "sample.prof_level", err)
		       : r;
}

static int is_level0(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = level(run, source, err);

	if (r < 0)
		return r;
	return pk_run_give_boolean(
		run, !strcmp(run->text.data, "l0") || !strcmp(run->text.data, "level0"), err);
}

static int instruction_rate(struct pk_run *run, const char *source, struct pk_error *err)
{
	int r = pk_run_stored_integer(run, source, err);

	if (r == -ENODATA) {
		source = "sample.instr_profiling_freq";
		r = pk_run_stored_integer(run, source, err);
	}
	if (r == 0 && run->value.integer <= 0)
		return pk_run_refuse_value(run, source, "a positive number", err);
	return r;
}

/* clang-format off */
static const struct pk_run_fact facts[] = {
	{ { "path", "the folder that these facts come from" }, own_path, NULL },
	{ { "is_host", "whether that is a host folder" }, is_host, NULL },
	{ { "device_id", "the folder's device" }, device_id, "info.devices" },
	{ { "devices", "the profiled devices; 64 is the host" }, device_list, "sample.devices" },
	{ { "rank", "the rank, or -1" }, rank, "info.rank_id" },
	{ { "job", "the job's label" }, pk_run_stored_text, "info.jobInfo" },
	{ { "pid", "the profiled process" }, pk_run_stored_integer, "info.pid" },
	{ { "pid_name", "its name" }, pk_run_stored_text, "info.pid_name" },
	{ { "hostname", "the machine's name" }, pk_run_stored_text, "info.hostname" },
	{ { "os", "its system" }, pk_run_stored_text, "info.OS" },
	{ { "arch", "its architecture" }, pk_run_stored_text, "info.hwtype" },
	{ { "chip", "msprof's code for the chip" }, pk_run_stored_text, "info.platform_version" },
	{ { "version", "the version of the files" }, pk_run_stored_text, "info.version" },
	{ { "version_matched", "whether that is " MATCHING_VERSION },
	  version_matched, "info.version" },
	{ { "driver_version", "the driver's version" }, pk_run_stored_integer, "info.drvVersion" },
	{ { "all_export", "whether the driver can export everything" },
	  all_export, "info.drvVersion" },
	{ { "cann_version", "CANN's version" }, pk_run_stored_text, "info.cannVersion" },
	{ { "cann_major", "its first number" }, major_version, "info.cannVersion" },
	{ { "cann_minor", "its second number" }, minor_version, "info.cannVersion" },
	{ { "cpu_name", "the host CPU's name" }, pk_run_stored_text, "info.CPU.0.Name" },
	{ { "cpu_count", "the host's CPUs" }, pk_run_stored_integer, "info.cpuNums" },
	{ { "scheduler_hz", "scheduler ticks in a second" },
	  pk_run_stored_integer, "info.sysClockFreq" },
	{ { "memory_kib", "the host's memory" }, pk_run_stored_integer, "info.memoryTotal" },
	{ { "net_card_count", "how many network cards are listed" }, length, "info.netCard" },
	{ { "net_cards", "their names and speeds, as JSON" }, pk_run_stored_value, "info.netCard" },
	{ { "ai_core_count", "the device's AI cores" },
	  pk_run_stored_integer, "device.ai_core_num" },
	{ { "level", "the profiling level" }, level, "sample.profLevel" },
	{ { "is_level0", "whether that is level 0" }, is_level0, "sample.profLevel" },
	{ { "ai_core_mode", "how AI cores were profiled" },
	  pk_run_stored_text, "sample.ai_core_profiling_mode" },
	{ { "instr_profiling_freq", "the instruction sampling setting" }, instruction_rate,
	  "sample.instrProfilingFreq" },
	{ { "qos_events", "the QoS events" }, pk_run_stored_text, "sample.qosEvents" },
};
/* clang-format on */

const struct pk_run_fact *pk_run_setup_facts(size_t *count)
{
	*count = PK_COUNT(facts);
	return facts;
}
