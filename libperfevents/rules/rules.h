/* SPDX-License-Identifier: MIT */
/* What turns Intel's events into perf's, one file at a time. */
#pragma once

#include "libperfevents/pool.h"
#include "libperfevents/record.h"

/* classic.c: the rules of Intel's json-to-perf-json.py. */

struct pk_ev_classic {
	const char *unit; /* for every event; or NULL */
	bool fix;
	const struct pk_hooks *hooks;
};

/* Converts the events of one file in place. */
int pk_ev_apply_classic(const struct pk_ev_classic *rules, struct pk_ev_list *events,
			struct pk_error *err);

/* current.c: the rules of Intel's create_perf_json.py for a single event. */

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

/* platforms.c: where the current rules treat one platform differently from another. */

enum pk_ev_trait {
	PK_EV_NO_COUNTER_FILE = 1 << 0,
	PK_EV_OCCUPANCY_SELECT = 1 << 1,    /* C-state occupancy is chosen by occ_sel, not umask */
	PK_EV_CLIENT_FREE_RUNNING = 1 << 2, /* which free-running counters it has */
	PK_EV_SERVER_FREE_RUNNING = 1 << 3,
	PK_EV_IIO_BANDWIDTH_OUT = 1 << 4, /* other platforms list these events but lack them */
	PK_EV_CLOCK_IN_CBOX = 1 << 5,	  /* the unit of UNC_CLOCK.SOCKET */
	PK_EV_CLOCK_IN_CNCU = 1 << 6,
};

/* The traits of a platform such as "SKL". One that is not listed has none. */
unsigned pk_ev_traits(const char *platform);

/* units.c: units, as event files name them, and the PMUs that they stand for. */

/* True also for NULL, since core events need no unit. */
bool pk_ev_is_core_unit(const char *unit);
/* The kernel's name for the unit's PMU. */
const char *pk_ev_pmu(struct pk_ev_pool *pool, const char *unit);
/* The current rules for events that have a unit: its name, and its special counters. */
int pk_ev_convert_unit(struct pk_ev_record *event, unsigned traits, struct pk_error *err);

/* msrs.c: the registers that some events need besides their counter's. */

struct pk_ev_msr {
	uint64_t first, last;
	const char *term;
	const char *needs; /* the platform that brought it to perf, if Linux 6.1 lacks it */
};

/* NULL if perf has no term for it. */
const struct pk_ev_msr *pk_ev_find_msr(uint64_t index);

/* offcore.c: the names of offcore events, which both rule sets change. Both return other names as
 * they are. */

/* OFFCORE_RESPONSE_0.X becomes OFFCORE_RESPONSE.X. */
const char *pk_ev_offcore_without_index(struct pk_ev_pool *pool, const char *name);
/* OFFCORE_RESPONSE:request=R:response=S becomes OFFCORE_RESPONSE.R.S. */
const char *pk_ev_offcore_with_dots(struct pk_ev_pool *pool, const char *name);

/* topics.c: which file an event goes into. A topic is that file's name, less ".json". */

const char *pk_ev_classic_topic(const char *name);
const char *pk_ev_current_topic(const char *name);
/* The topic of an uncore unit, in any letter case; NULL if the unit is unknown. */
const char *pk_ev_unit_topic(const char *unit);

/* overlay.c: perf-uncore-events-*.csv, whose rows edit a platform's uncore events and derive new
 * ones. */

struct pk_ev_overlay {
	struct pk_ev_pool *pool;
	const struct pk_ev_index *index; /* the events that a row may name */
	struct pk_ev_list *events;	 /* gets the derived ones */
};

/* text ends with a NUL after len bytes. */
int pk_ev_apply_overlay(const struct pk_ev_overlay *overlay, const char *text, size_t len,
			const char *name, struct pk_error *err);

/* latency.c: measured retirement latencies, which perf uses where it cannot sample them. */

/* Adds the file's figures to the events that it names. */
int pk_ev_add_latencies(const struct pk_ev_index *events, const char *path, struct pk_error *err);

/* counters.c: for counter.json, how many counters of each kind a platform's units have. */

/*
 * Counts the counters that a converted event may use. units has a record for each unit, in the
 * form of counter.json. unit_otherwise names the unit of an event that has none.
 */
int pk_ev_count_counters(struct pk_ev_index *units, const struct pk_ev_record *event,
			 const char *unit_otherwise, struct pk_error *err);
