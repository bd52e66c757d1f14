/* SPDX-License-Identifier: MIT */
/* A number for each pair of ids. */
#pragma once

#include "common/names.h"

/* A zeroed map is empty. */
struct pk_id_map {
	struct pk_names keys;
	int64_t *values;
	size_t capacity;
};

/* Returns 0 or -ENOMEM. */
int pk_id_map_set(struct pk_id_map *map, uint64_t first, uint64_t second, int64_t value);
/* The value, or -1 if there is none. */
int64_t pk_id_map_get(const struct pk_id_map *map, uint64_t first, uint64_t second);
void pk_id_map_free(struct pk_id_map *map);
