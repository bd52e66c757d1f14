/* SPDX-License-Identifier: MIT */
#pragma once

#include <profkit/base.h>

/*
 * Copies a caller's size-first options, or NULL, into this release's struct. Fields that the caller
 * does not know become zero. Fields that only the caller knows must be zero, since ignoring an
 * option would give a silently different result. The copy has our size, so it can be passed on.
 */
int pk_options_copy(void *ours, size_t our_size, const void *theirs, struct pk_error *err);
