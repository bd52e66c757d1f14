/* SPDX-License-Identifier: MIT */
/* Units, as event files name them, and the PMUs that they stand for. */
#pragma once

#include "libperfevents/record.h"

/* True also for NULL, since core events need no unit. */
bool pk_ev_is_core_unit(const char *unit);
/* The kernel's name for the unit's PMU. */
const char *pk_ev_pmu(struct pk_ev_pool *pool, const char *unit);
/* The current rules for events that have a unit: its name, and its special counters. */
int pk_ev_convert_unit(struct pk_ev_record *event, unsigned traits, struct pk_error *err);
