/* SPDX-License-Identifier: MIT */
#include "libtrace/input/id_map.h"

#include <errno.h>
#include <stdlib.h>

int pk_id_map_set(struct pk_id_map *map, uint64_t first, uint64_t second, int64_t value)
{
	const uint64_t key[] = { first, second };
	ssize_t number = PK_GROW(map->values, map->capacity, map->keys.count + 1);

	if (number == 0)
		number = pk_names_add(&map->keys, key, sizeof(key));
	if (number < 0)
		return -ENOMEM;
	map->values[number] = value;
	return 0;
}

int64_t pk_id_map_get(const struct pk_id_map *map, uint64_t first, uint64_t second)
{
	const uint64_t key[] = { first, second };
	ssize_t number = pk_names_find(&map->keys, key, sizeof(key));

	return number < 0 ? -1 : map->values[number];
}

void pk_id_map_free(struct pk_id_map *map)
{
	pk_names_free(&map->keys);
	free(map->values);
	*map = (struct pk_id_map){ 0 };
}
