/* SPDX-License-Identifier: MIT */
/* counter.json: how many counters of each kind a platform's units have. */
#pragma once

#include "libperfevents/index.h"

/*
 * Counts the counters that a converted event may use. units has a record for each unit, in the
 * form of counter.json. unit_otherwise names the unit of an event that has none.
 */
int pk_ev_count_counters(struct pk_ev_index *units, const struct pk_ev_record *event,
			 const char *unit_otherwise, struct pk_error *err);
