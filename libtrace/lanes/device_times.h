/* SPDX-License-Identifier: MIT */
/*
 * When a device worked for the chosen steps. It lags the host, so this is where to look for what
 * no launch is known of: annotations, the parts of a collective, and Ascend's tasks without arrows.
 */
#pragma once

#include "libtrace/lanes/cut.h"

/* Sets cut->times. This and the next two return 0 or -ENOMEM. */
int pk_device_times_open(struct pk_cut *cut);
/* Learns of work on a lane, and whether a chosen step launched it. */
int pk_device_times_note(struct pk_cut *cut, const struct pk_item *work, int64_t launch_time,
			 bool is_chosen);
/* Call this once all launches are noted, and before the next. */
int pk_device_times_finish(struct pk_cut *cut);
const struct pk_windows *pk_device_windows(const struct pk_cut *cut, const struct pk_item *item);
void pk_device_times_close(struct pk_cut *cut);
