/* SPDX-License-Identifier: MIT */
/* Keeping a join's result and its log off the inputs, and off each other. */
#pragma once

#include "libslices/set.h"

/* Refuses to write path if that would change these inspected streams or their neighbours. */
int pk_slices_guard_inputs(const struct pk_slices *set, const struct stream *streams, size_t count,
			   const char *path, struct pk_error *err);
/* Refuses an output that is also the set's log. */
int pk_slices_guard_log(const struct pk_slices *set, const char *output, struct pk_error *err);
