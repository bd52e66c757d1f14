/* SPDX-License-Identifier: MIT */
/* Tells a device's processes from the host's by their names, for which a pid may stand in. */
#pragma once

#include "libtrace/model/source.h"

enum pk_process_kind {
	PK_PROCESS_OTHER, /* the host's, or a device's that only its events give away */
	PK_PROCESS_DEVICE,
	PK_PROCESS_COLLECTIVES, /* Ascend's: collectives on some lanes, and their parts on others */
};

/* The source must be complete. */
enum pk_process_kind pk_process_kind(const struct pk_source *source,
				     const struct pk_process *process);

/* Whether the lane shows what a device did. The survey must have noted facts. */
bool pk_is_device_lane(const struct pk_source *source, const struct pk_lane *lane);
