/* SPDX-License-Identifier: MIT */
/* A set of ids that mostly count upwards, at under a byte each: the ends that flows will have. */
#pragma once

#include <stdbool.h>

#include "common/names.h"

/* A zeroed set is empty. */
struct pk_id_set {
	struct pk_names groups;
	uint64_t *members; /* for each group, a bit for each of its ids */
	size_t capacity;
	uint64_t last_key[2]; /* of the group that was found last, which spares most look-ups */
	size_t last_group_plus_one;
};

/* scope tells apart ids that are unique only within it, as in a process. Returns 0 or -ENOMEM. */
int pk_id_set_add(struct pk_id_set *set, uint64_t scope, uint64_t id);
bool pk_id_set_has(struct pk_id_set *set, uint64_t scope, uint64_t id);
void pk_id_set_free(struct pk_id_set *set);
