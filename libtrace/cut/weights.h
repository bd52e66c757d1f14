/* SPDX-License-Identifier: MIT */
/* Finds how long a slice must be for a given number to fit, exactly and in bounded memory. */
#pragma once

#include "libtrace/io/env.h"

/* A slice's weight is its duration, plus this if it is a step or a collective. */
#define PK_LANDMARK_WEIGHT ((uint64_t)1 << 63)
/* So that one more is still a duration. */
#define PK_LONGEST_DURATION (INT64_MAX - 1)

/* Call pk_spooled_finish() after the last. */
int pk_weights_add(const struct pk_env *env, struct pk_spooled *list, uint64_t weight,
		   struct pk_error *err);
/* Finds the lowest weight that no more than "most" slices of the lists reach. */
int pk_weights_find_least(const struct pk_env *env, const struct pk_spooled *lists, size_t count,
			  uint64_t most, uint64_t *least, struct pk_error *err);
