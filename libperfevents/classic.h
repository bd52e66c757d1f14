/* SPDX-License-Identifier: MIT */
/* The rules of Intel's json-to-perf-json.py. */
#pragma once

#include "libperfevents/record.h"

struct pk_ev_classic {
	const char *unit; /* for every event; or NULL */
	bool fix;
	const struct pk_hooks *hooks;
};

/* Converts the events of one file in place. */
int pk_ev_apply_classic(const struct pk_ev_classic *rules, struct pk_ev_list *events,
			struct pk_error *err);
