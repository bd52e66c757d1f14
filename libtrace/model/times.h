/* SPDX-License-Identifier: MIT */
/* Times, and stretches of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/shared.h"

/* Wide enough for any sum of a few times. */
__extension__ typedef __int128 pk_wide;

/* The nearest time that fits. */
static inline int64_t pk_narrow(pk_wide time)
{
	return (int64_t)PK_MAX(PK_MIN(time, INT64_MAX), INT64_MIN);
}

/* Times in nanoseconds on the source's own clock, unless said otherwise. */
struct pk_interval {
	int64_t start, end;
};
#define PK_NO_INTERVAL ((struct pk_interval){ INT64_MAX, INT64_MIN })

static inline bool pk_interval_exists(struct pk_interval interval)
{
	return interval.start <= interval.end;
}

static inline int64_t pk_sum(int64_t a, int64_t b)
{
	int64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? pk_narrow((pk_wide)a + b) : sum;
}

/* 0 if the interval does not exist. */
static inline int64_t pk_length(struct pk_interval time)
{
	return time.start < time.end
		       ? (int64_t)PK_MIN((uint64_t)time.end - (uint64_t)time.start, INT64_MAX)
		       : 0;
}

static inline struct pk_interval pk_interval_overlap(struct pk_interval a, struct pk_interval b)
{
	return (struct pk_interval){ PK_MAX(a.start, b.start), PK_MIN(a.end, b.end) };
}

static inline struct pk_interval pk_interval_hull(struct pk_interval a, struct pk_interval b)
{
	return (struct pk_interval){ PK_MIN(a.start, b.start), PK_MAX(a.end, b.end) };
}

struct pk_activity {
	uint64_t events;
	struct pk_interval time;
};
#define PK_NO_ACTIVITY ((struct pk_activity){ 0, PK_NO_INTERVAL })

static inline void pk_activity_add(struct pk_activity *sum, struct pk_activity more)
{
	sum->events += more.events;
	sum->time.start = PK_MIN(sum->time.start, more.time.start);
	sum->time.end = PK_MAX(sum->time.end, more.time.end);
}

static inline int64_t pk_end_after(int64_t ts, int64_t duration)
{
	int64_t end;

	return __builtin_add_overflow(ts, PK_MAX(duration, 0), &end) ? INT64_MAX : end;
}

/* How much faster than a trace's own clock another runs. A zeroed one is no drift. */
struct pk_drift {
	int64_t ppb;
	int64_t pivot; /* the time at which it adds nothing */
};
#define PK_BILLION 1000000000

static inline pk_wide pk_drift_at(struct pk_drift drift, pk_wide time)
{
	return drift.ppb ? (time - drift.pivot) * drift.ppb / PK_BILLION : 0;
}
