/* SPDX-License-Identifier: MIT */
/* The inside of struct pk_events. */
#pragma once

#include <profkit/perfevents.h>

#include "libperfevents/record.h"

struct pk_ev_entry {
	struct pk_event event;		   /* first, so that the caller's pointer leads back here */
	const struct pk_ev_record *record; /* in perf's form */
	const char *lower_name;
	const char *meant_terms; /* with every field of the input in force */
	const char *perf_terms;	 /* what reaches perf */
	enum pk_events_kind flaw_kind;
	size_t position; /* in the input */
};

struct pk_events {
	struct pk_ev_pool pool;
	struct pk_ev_entry *entries; /* ordered by pk_ev_compare_entries() and then by position */
	size_t count, capacity;
};

/* By name and PMU, which are what perf knows an event by. */
int pk_ev_compare_entries(const struct pk_ev_entry *a, const struct pk_ev_entry *b);
