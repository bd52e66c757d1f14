/* SPDX-License-Identifier: MIT */
/* The inside of struct pk_events. */
#pragma once

#include <profkit/perfevents.h>

#include "libperfevents/lookup/encoding.h"

#define PK_EV_MAX_CODES 4

struct pk_ev_entry {
	struct pk_event event;		   /* first, so that the caller's pointer leads back here */
	const struct pk_ev_record *record; /* in perf's form */
	const char *lower_name;
	const char *meant_terms; /* with every field of the input in force */
	const char *perf_terms;	 /* what reaches perf */
	enum pk_events_kind flaw_kind;
	enum pk_ev_vendor vendor;
	size_t position; /* in the input */
	/*
	 * An offcore event has a code, or a umask, for each of its MSRs. Each of these is the bits
	 * of config in which one differs from the first, or 0.
	 */
	uint16_t code_changes[PK_EV_MAX_CODES];
};

struct pk_events {
	struct pk_ev_pool pool;
	struct pk_ev_entry *entries; /* ordered by pk_ev_compare_entries() and then by position */
	size_t count, capacity;
	const char *model;	   /* or NULL */
	struct pk_events *metrics; /* NULL unless asked for, and for Intel's files */
	/* In lower case, "name" and "pmu/name" of all that a metric may use, whatever its unit. */
	struct pk_names known;
	bool is_whole_model; /* and not a single file of one */
};

/* Copies the entry. */
int pk_ev_add_entry(struct pk_events *events, const struct pk_ev_entry *entry,
		    struct pk_error *err);
void pk_ev_sort_entries(struct pk_events *events);
/* Gives the events to the library's caller if result is 0, else frees them. Returns the result. */
int pk_ev_hand_over(struct pk_events *events, int result, struct pk_events **out,
		    struct pk_error *err);

/* By name and PMU, which are what perf knows an event by. */
int pk_ev_compare_entries(const struct pk_ev_entry *a, const struct pk_ev_entry *b);

/* select.c: adds a copy of the entry with modifiers applied, and named after them. */
int pk_ev_add_modified(struct pk_events *events, const struct pk_ev_entry *entry,
		       const char *modifiers, struct pk_error *err);
/* search.c: whether the event has that raw config, and config1 unless that is NULL. */
bool pk_ev_has_configs(const struct pk_event *event, uint64_t config, const uint64_t *config1);
/* search.c: whether it is still the same event after these bits of its config are flipped. */
bool pk_ev_has_code_change(const struct pk_ev_entry *entry, uint64_t change);
