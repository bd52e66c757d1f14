/* SPDX-License-Identifier: MIT */
/* Building the list of findings that a check or a comparison gives. */
#pragma once

#include "libperfevents/lookup/entries.h"

struct pk_events_report {
	struct pk_ev_pool pool; /* its flag also tells of a finding that could not be added */
	struct pk_events_finding *findings;
	size_t count, capacity;
};

/* detail must last as long as the report. other may be NULL. */
void pk_ev_report_add(struct pk_events_report *report, enum pk_events_kind kind,
		      const struct pk_ev_entry *entry, const struct pk_ev_entry *other,
		      const char *detail);
/* Takes a report that started zeroed, orders it and hands it to the library's caller. */
int pk_ev_report_finish(struct pk_events_report *report, struct pk_events_report **out,
			struct pk_error *err);

/* metrics.c: adds a finding for each metric whose formula names what the model lacks. */
void pk_ev_check_metrics(const struct pk_events *events, struct pk_events_report *report);
