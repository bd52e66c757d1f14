/* SPDX-License-Identifier: MIT */
#include "libinfo/run/anchors.h"

#define MIN_RATE INT64_C(1000000)
#define MAX_RATE INT64_C(100000000000000)
#define HOST_RATE_KEY "info.CPU.0.Frequency"

bool pk_run_parse_rate(const char *mhz, int64_t *rate)
{
	struct decimal number;

	if (!pk_info_decimal_parse(pk_span_trim(pk_span_of(mhz)), '.', 9, &number) ||
	    number.fraction || number.whole < MIN_RATE || number.whole > MAX_RATE)
		return false;
	*rate = (int64_t)number.whole;
	return true;
}

int pk_run_device_rate(struct pk_run *run, const char *key, int64_t *rate, struct pk_error *err)
{
	int r = pk_run_read_text(run, key, err);

	if (r == 0 && !pk_run_parse_rate(run->text.data, rate))
		return pk_run_refuse_value(run, key, RATE_FORM, err);
	return r;
}

/* Whether the text is a positive number of some form, even one that is no usable rate. */
static bool claims_a_rate(const char *text)
{
	struct pk_span trimmed = pk_span_trim(pk_span_of(text));

	return pk_span_digits(trimmed) && strpbrk(text, "123456789");
}

int pk_run_host_rate(struct pk_run *run, int64_t *rate, struct pk_error *err)
{
	struct json_object *cpu;
	int r = pk_run_find(run, "info.CPU.0", &cpu, err);

	if (r < 0)
		return r;
	*rate = RATE_OF_NS;
	r = pk_run_read_text(run, HOST_RATE_KEY, err);
	if (r == 0 && !pk_run_parse_rate(run->text.data, rate) && claims_a_rate(run->text.data))
		return pk_run_refuse_value(run, HOST_RATE_KEY, RATE_FORM, err);
	return r == -ENODATA ? 0 : r;
}

int pk_run_vet_host_rate(struct pk_run *run, struct pk_error *err)
{
	int r = pk_run_read_text(run, HOST_RATE_KEY, NULL);

	if (r == 0 && run->text.len && !claims_a_rate(run->text.data))
		run->files[FILE_INFO].doubt =
			"the CPU's Frequency is no positive number, so host counts are taken as ns";
	return r == -ENOMEM ? pk_fail_nomem(err) : 0;
}

int pk_run_log_value(const struct pk_run *run, enum run_file_kind kind, enum start_log_key key,
		     int128 *value, struct pk_error *err)
{
	const struct pk_run_file *file = &run->files[kind];
	int r = kind == FILE_DEVICE_LOG ? pk_run_need_device(run, err) : 0;

	*value = 0;
	if (r == 0)
		r = pk_run_need_file(run, kind, err);
	if (r < 0)
		return r;
	if (!file->log.has[key])
		return pk_fail(err, -ENODATA, "%s: it gives no %s", file->path,
			       pk_run_log_key(key));
	*value = file->log.values[key];
	return 0;
}

int pk_run_anchor_ns(struct pk_run *run, int64_t host_rate, int128 *ns, struct pk_error *err)
{
	/* The delay between reading the host's clock and the device's. Older logs have none. */
	int128 delay = run->files[FILE_HOST_LOG].log.values[LOG_COUNT_DIFF], remainder;
	int r = pk_run_log_value(run, FILE_HOST_LOG, LOG_MONOTONIC, ns, err);

	if (r == 0 && delay && !host_rate)
		r = pk_run_host_rate(run, &host_rate, err);
	if (r < 0 || !delay)
		return r;
	delay = divide_down(delay * TICK_NS_TIMES_RATE, host_rate, &remainder);
	*ns += round_half_even(delay, remainder, host_rate);
	if (!fits_int64(*ns))
		return pk_fail(err, -EBADMSG, "%s: its time is beyond 2^63 ns",
			       run->files[FILE_HOST_LOG].path);
	return 0;
}

int pk_run_unix_offset(struct pk_run *run, enum run_file_kind kind, int128 *ns,
		       struct pk_error *err)
{
	bool start = kind == FILE_START;
	int64_t unix_us = 0, monotonic_ns = 0;
	int r = pk_run_read_integer(
		run, start ? "start.collectionTimeBegin" : "end.collectionTimeEnd", &unix_us, err);

	if (r == 0)
		r = pk_run_read_integer(run,
					start ? "start.clockMonotonicRaw" : "end.clockMonotonicRaw",
					&monotonic_ns, err);
	*ns = (int128)unix_us * 1000 - monotonic_ns;
	return r;
}
