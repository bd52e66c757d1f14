/* SPDX-License-Identifier: MIT */
/* The stretches of time that a cut keeps. */
#pragma once

#include <stddef.h>

#include "libtrace/model/times.h"

/* Sorted and apart. A zeroed list is empty. Free list when done. */
struct pk_windows {
	struct pk_interval *list;
	size_t count, capacity;
};

/* Adds a window at the end, and joins it with those that it reaches. Returns 0 or -ENOMEM. */
int pk_windows_add(struct pk_windows *windows, struct pk_interval window);
/* The first window that ends at or after time; count if there is none. */
size_t pk_windows_find(const struct pk_windows *windows, int64_t time);
/* Whether a slice overlaps one. One that only touches is outside, but an instant on the edge is
 * not. */
bool pk_windows_overlap(const struct pk_windows *windows, struct pk_interval slice);
/* Whether it overlaps one without reaching so far out as to stretch the view of it. */
bool pk_windows_frame(const struct pk_windows *windows, struct pk_interval slice);
