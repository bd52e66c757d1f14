/* SPDX-License-Identifier: MIT */
/* From a pmu-events entry to perf's event string and the bits of perf_event_attr. */
#pragma once

#include <profkit/perfevents.h>

#include "libperfevents/record.h"

enum pk_ev_vendor {
	PK_EV_INTEL,
	PK_EV_AMD,
};

/*
 * Fills in the event's terms, period, configs and flaw as perf would make them of the record, and
 * gives the flaw's kind. It fails only on a value that is no number.
 */
int pk_ev_encode(const struct pk_ev_record *record, enum pk_ev_vendor vendor,
		 struct pk_event *event, enum pk_events_kind *flaw_kind, struct pk_error *err);
