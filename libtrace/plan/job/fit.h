/* SPDX-License-Identifier: MIT */
/* Estimates a clock from matched calls, in a way that a minority of wrong ones does not disturb. */
#pragma once

#include <stddef.h>

#include "libtrace/model/times.h"

/* Many profilers write whole microseconds. */
#define PK_CLOCK_RESOLUTION_NS 1000
/* The fastest that NTP steers a clock. */
#define PK_MOST_DRIFT_PPB 500000

/* What matched calls say of a clock, against another. */
struct pk_clock_estimate {
	pk_wide offset; /* at the drift's pivot */
	struct pk_drift drift;
	uint64_t matches;
	int64_t spread;	     /* the median distance of a match from the estimate */
	int64_t flat_spread; /* the same if the drift is left out */
	int64_t swing;	     /* how far the drift moves the trace's ends */
	int64_t noise;	     /* how far off the estimate may be, if the right calls were paired */
	int64_t doubt;	     /* what more it may be off, for lack of evidence */
	bool by_order;	     /* nothing confirms the pairing */
};

/* Times stay so far within their type that sums and differences of a few need no check. */
static inline int64_t pk_job_clamp(pk_wide time)
{
	const int64_t most = INT64_MAX / 32;

	return (int64_t)PK_MAX(PK_MIN(time, most), -most);
}

struct pk_match {
	int64_t time; /* our end */
	int64_t lead; /* their end, less ours */
	uint32_t trace;
};

/* Reorders the values, and returns the one that would be at place if they were sorted. */
int64_t pk_select(int64_t *values, size_t count, size_t place);
void pk_sort_values(int64_t *values, size_t count);
bool pk_sorted_values_have(const int64_t *values, size_t count, int64_t value);
size_t pk_square_root(size_t number);
int64_t pk_median(int64_t *values, size_t count);

/*
 * Needs at least one match, and room for count values in scratch. extent is the time for which the
 * estimate must hold.
 */
void pk_fit_clock(const struct pk_match *matches, size_t count, struct pk_interval extent,
		  int64_t *scratch, struct pk_clock_estimate *clock);
/* The median of how far the matches are from the estimate, with their signs. */
int64_t pk_fit_bias(const struct pk_match *matches, size_t count, int64_t *scratch,
		    const struct pk_clock_estimate *clock);
