/* SPDX-License-Identifier: MIT */
/* The rules of Intel's create_perf_json.py for a single event. */
#pragma once

#include "libperfevents/record.h"

struct pk_ev_current {
	unsigned traits;	  /* enum pk_ev_trait */
	const char *default_unit; /* or NULL */
	bool fix;
};

/* Makes perf's form of an Intel event, in the same pool. */
int pk_ev_apply_current(const struct pk_ev_current *rules, struct pk_ev_record *input,
			struct pk_ev_record **out, struct pk_error *err);
/* Gives a converted event its topic, or refuses one that has no place in perf's tree. */
int pk_ev_admit(struct pk_ev_record *event, struct pk_error *err);
/* True if the converted event is of no use without a filter that perf cannot set. */
bool pk_ev_needs_unknown_filter(const struct pk_ev_record *event);
/* Turns the placeholder "Filter1" into the event's own filter value. */
const char *pk_ev_expand_filter(const struct pk_ev_record *event, const char *filter);
