/* SPDX-License-Identifier: MIT */
/* Counts by name, in the order in which the names came. A zeroed tally is empty. */
#pragma once

#include <stdint.h>

#include "common/names.h"

struct pk_tally {
	struct pk_names names;
	uint64_t *counts; /* numbered as the names are */
	size_t capacity;
};

/* Returns the number of the name, or -ENOMEM. */
ssize_t pk_tally_add(struct pk_tally *tally, const char *name, uint64_t count);
void pk_tally_free(struct pk_tally *tally);
