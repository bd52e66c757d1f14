/* SPDX-License-Identifier: MIT */
/* From a pmu-events entry to perf's event string and the bits of perf_event_attr. */
#pragma once

#include <profkit/perfevents.h>

#include "libperfevents/lookup/terms.h"
#include "libperfevents/record.h"

enum pk_ev_vendor {
	PK_EV_INTEL,
	PK_EV_AMD,
	PK_EV_ARM,
	PK_EV_OTHER_VENDOR, /* its events get a string, but no raw config */
};

/*
 * Fills in the event's terms, period, configs and flaw as perf would make them of the record, and
 * gives the flaw's kind. It fails only on a value that is no number.
 */
int pk_ev_encode(const struct pk_ev_record *record, enum pk_ev_vendor vendor,
		 struct pk_event *event, enum pk_events_kind *flaw_kind, struct pk_error *err);

/*
 * Fills in the same fields from a list of terms, for an event on the PMU that it names. A term
 * that a core PMU lacks is a flaw here.
 */
void pk_ev_encode_terms(struct pk_ev_pool *pool, const struct pk_ev_terms *list,
			enum pk_ev_vendor vendor, struct pk_event *event);
/* Where a term stands in an event string: 0 for the event's code, and higher for later ones. */
size_t pk_ev_term_rank(const char *name);
bool pk_ev_is_config1_term(const char *name);
