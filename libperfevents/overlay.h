/* SPDX-License-Identifier: MIT */
/* perf-uncore-events-*.csv, whose rows edit a platform's uncore events and derive new ones. */
#pragma once

#include "libperfevents/index.h"

struct pk_ev_overlay {
	struct pk_ev_pool *pool;
	const struct pk_ev_index *index; /* the events that a row may name */
	struct pk_ev_list *events;	 /* gets the derived ones */
};

/* text ends with a NUL after len bytes. */
int pk_ev_apply_overlay(const struct pk_ev_overlay *overlay, const char *text, size_t len,
			const char *name, struct pk_error *err);
