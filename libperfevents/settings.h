/* SPDX-License-Identifier: MIT */
/* The caller's options, checked. */
#pragma once

#include <stdbool.h>

#include <profkit/perfevents.h>

#include "common/error.h"

/* Which options a call has a use for, beyond those of all calls. */
enum pk_ev_uses {
	PK_EV_USES_NO_MORE,
	PK_EV_USES_UNIT,
	PK_EV_USES_TREE_OPTIONS,
	PK_EV_USES_SOURCE_OPTIONS,
};

struct pk_ev_settings {
	struct pk_events_opts opts; /* an empty unit is NULL here, and units includes unit */
	struct pk_hooks hooks;
	bool fix;
};

int pk_ev_settings_read(struct pk_ev_settings *settings, const struct pk_events_opts *given,
			enum pk_ev_uses uses, struct pk_error *err);
