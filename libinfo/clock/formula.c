/* SPDX-License-Identifier: MIT */
/* Derives a conversion's formula from a run's anchors. */
#include <stdlib.h>

#include "common/options.h"
#include "libinfo/clock/clock.h"
#include "libinfo/run/anchors.h"

#define ALL_FLAGS (PK_CLOCK_DURATION | PK_CLOCK_HOST_ANCHORS | PK_CLOCK_MICROSECONDS)
/* Terms stay below this, so that two of them add up without overflow. */
#define MAX_TERM ((int128)1 << 125)
#define LOWEST_VALUE (-MAX_TERM)

/* A clock read `value` at the host's monotonic time at_ns, and makes `ticks` in every `ns`. */
struct axis {
	int128 value, at_ns;
	int128 ticks, ns;
	bool stops_at_zero;
};

struct sources {
	struct pk_run *own;
	struct pk_run *host;		/* the same, unless the host folder's anchors are wanted */
	int64_t device_rate, host_rate; /* 0 for the stated one */
	bool is_duration;
};

const char *pk_clock_name(enum pk_clock_id id)
{
	static const char names[][16] = { "device-count", "host-count", "sample", "monotonic",
					  "unix" };

	return (unsigned)id < PK_COUNT(names) ? names[id] : NULL;
}

static int128 magnitude(int128 value)
{
	return value < 0 ? -value : value;
}

static int128 gcd(int128 a, int128 b)
{
	return b ? gcd(b, a % b) : magnitude(a);
}

static void set_rate(struct axis *axis, int64_t rate)
{
	int128 common = gcd(rate, TICK_NS_TIMES_RATE);

	axis->ticks = rate / common;
	axis->ns = TICK_NS_TIMES_RATE / common;
}

/* The device's count was read with its own folder's host time, so no other can stand in. */
static int device_axis(const struct sources *from, struct axis *axis, struct pk_error *err)
{
	int64_t rate = from->device_rate;
	int r = rate ? pk_run_need_device(from->own, err)
		     : pk_run_device_rate(from->own, "device.hwts_frequency", &rate, err);

	if (r < 0)
		return r;
	set_rate(axis, rate);
	if (from->is_duration)
		return 0;
	r = pk_run_log_value(from->own, FILE_DEVICE_LOG, LOG_COUNT, &axis->value, err);
	return r < 0 ? r : pk_run_anchor_ns(from->own, from->host_rate, &axis->at_ns, err);
}

static int host_axis(const struct sources *from, struct axis *axis, struct pk_error *err)
{
	int64_t rate = from->host_rate;
	int r = rate ? 0 : pk_run_host_rate(from->host, &rate, err);

	if (r < 0)
		return r;
	set_rate(axis, rate);
	if (from->is_duration || rate == RATE_OF_NS)
		return 0;
	axis->stops_at_zero = true;
	r = pk_run_log_value(from->host, FILE_HOST_LOG, LOG_COUNT, &axis->value, err);
	return r < 0 ? r : pk_run_anchor_ns(from->host, rate, &axis->at_ns, err);
}

static int find_axis(const struct sources *from, enum pk_clock_id id, struct axis *axis,
		     struct pk_error *err)
{
	*axis = (struct axis){ .ticks = 1, .ns = 1 };
	if (id == PK_CLOCK_DEVICE_COUNT)
		return device_axis(from, axis, err);
	if (id == PK_CLOCK_HOST_COUNT)
		return host_axis(from, axis, err);
	if (id == PK_CLOCK_MONOTONIC || from->is_duration)
		return 0;
	if (id == PK_CLOCK_SAMPLE)
		return pk_run_anchor_ns(from->host, from->host_rate, &axis->at_ns, err);
	return pk_run_unix_offset(from->host, FILE_START, &axis->value, err);
}

/* msprof gives a host count from before the machine started the monotonic time 0. */
static void hold_at_zero(struct pk_clock *clock, const struct axis *from, const struct axis *to)
{
	int128 remainder, whole;

	clock->first_value =
		from->value - divide_down(from->at_ns * from->ticks, from->ns, &remainder);
	whole = to->value + divide_down(-to->at_ns * to->ticks, to->ns, &remainder);
	clock->first_result = round_half_even(whole, remainder, to->ns);
}

static int join_axes(struct pk_clock *clock, const struct axis *from, const struct axis *to,
		     struct pk_error *err)
{
	int128 apart = from->at_ns - to->at_ns, ticks = from->ticks * to->ticks, common;

	if (magnitude(apart) > MAX_TERM / ticks)
		return pk_fail(err, -ERANGE,
			       "the host's and the device's anchors are too far apart");
	clock->origin = from->value;
	clock->base = to->value;
	clock->factor = from->ns * to->ticks;
	clock->addend = apart * ticks;
	clock->divisor = from->ticks * to->ns;
	common = gcd(gcd(clock->factor, clock->divisor), clock->addend);
	clock->factor /= common;
	clock->addend /= common;
	clock->divisor /= common;
	clock->reach = MAX_TERM / clock->factor;
	clock->first_value = LOWEST_VALUE;
	if (from->stops_at_zero && !to->stops_at_zero)
		hold_at_zero(clock, from, to);
	return 0;
}

static struct clock_form form_of(enum pk_clock_id id, unsigned flags)
{
	bool is_count = id == PK_CLOCK_DEVICE_COUNT || id == PK_CLOCK_HOST_COUNT;

	return (struct clock_form){
		is_count, id == PK_CLOCK_SAMPLE || (!is_count && (flags & PK_CLOCK_MICROSECONDS))
	};
}

static int derive(struct pk_clock *clock, const struct sources *sources, enum pk_clock_id from,
		  enum pk_clock_id to, struct pk_error *err)
{
	struct axis from_axis, to_axis;
	int r = find_axis(sources, from, &from_axis, err);

	if (r >= 0)
		r = find_axis(sources, to, &to_axis, err);
	/* These are the conversions in which msprof drops a fraction of a ns rather than round. */
	clock->truncates =
		!sources->is_duration && ((from == PK_CLOCK_UNIX && to == PK_CLOCK_MONOTONIC) ||
					  (from == PK_CLOCK_SAMPLE && to > PK_CLOCK_SAMPLE));
	return r < 0 ? r : join_axes(clock, &from_axis, &to_axis, err);
}

static int read_override(const char *mhz, int64_t *rate, struct pk_error *err)
{
	if (mhz && !pk_run_parse_rate(mhz, rate))
		return pk_fail(err, -EINVAL, "'%s' is not " RATE_FORM, mhz);
	return 0;
}

static int note_sources(struct pk_clock *clock, const struct pk_run *run, struct pk_error *err)
{
	if (run && run->packed) {
		clock->source_count +=
			stat(run->packed->path, &clock->sources[clock->source_count]) == 0;
		return 0;
	}
	for (size_t kind = 0; run && kind < FILE_KINDS; kind++) {
		const char *path = run->files[kind].path;
		char *done;

		if (!path)
			continue;
		done = pk_format("%s.done", path);
		if (!done)
			return pk_fail_nomem(err);
		clock->source_count += stat(path, &clock->sources[clock->source_count]) == 0;
		clock->source_count += stat(done, &clock->sources[clock->source_count]) == 0;
		free(done);
	}
	return 0;
}

static int set_up(struct pk_clock *clock, struct pk_run *run, enum pk_clock_id from,
		  enum pk_clock_id to, const struct pk_clock_opts *opts, struct pk_error *err)
{
	struct sources sources = { run, run, 0, 0, opts->flags & PK_CLOCK_DURATION };
	struct pk_run *host = NULL;
	int r = read_override(opts->device_mhz, &sources.device_rate, err);

	clock->hooks = (struct pk_hooks){ opts->warn, opts->progress, opts->user, NULL };
	clock->is_duration = sources.is_duration;
	clock->from = form_of(from, opts->flags);
	clock->to = form_of(to, opts->flags);
	if (r == 0)
		r = read_override(opts->host_mhz, &sources.host_rate, err);
	if (r == 0 && (opts->flags & PK_CLOCK_HOST_ANCHORS) && run->device) {
		r = pk_run_open_host(run, &clock->hooks, &host, err);
		sources.host = host;
	}
	if (r == 0)
		r = derive(clock, &sources, from, to, err);
	if (r == 0)
		r = note_sources(clock, run, err);
	if (r == 0)
		r = note_sources(clock, host, err);
	pk_run_free(host);
	return r;
}

int pk_clock_open(struct pk_run *run, enum pk_clock_id from, enum pk_clock_id to,
		  const struct pk_clock_opts *opts, struct pk_clock **out, struct pk_error *err)
{
	struct pk_clock_opts ours;
	struct pk_clock *clock;
	int r = pk_options_copy(&ours, sizeof(ours), opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	if (!pk_clock_name(from) || !pk_clock_name(to) || (ours.flags & ~(unsigned)ALL_FLAGS))
		return pk_fail(err, -EINVAL, "unknown clock or flags");
	clock = calloc(1, sizeof(*clock));
	if (!clock)
		return pk_fail_nomem(err);
	r = set_up(clock, run, from, to, &ours, err);
	if (r < 0)
		free(clock);
	else
		*out = clock;
	return r;
}

void pk_clock_free(struct pk_clock *clock)
{
	free(clock);
}
