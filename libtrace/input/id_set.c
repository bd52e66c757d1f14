/* SPDX-License-Identifier: MIT */
#include "libtrace/input/id_set.h"

#include <errno.h>
#include <stdlib.h>

#define GROUP 64

static ssize_t find_group(struct pk_id_set *set, const uint64_t key[2])
{
	ssize_t group;

	if (set->last_group_plus_one && set->last_key[0] == key[0] && set->last_key[1] == key[1])
		return (ssize_t)set->last_group_plus_one - 1;
	group = pk_names_find(&set->groups, key, sizeof(set->last_key));
	memcpy(set->last_key, key, sizeof(set->last_key));
	set->last_group_plus_one = group < 0 ? 0 : (size_t)group + 1;
	return group;
}

int pk_id_set_add(struct pk_id_set *set, uint64_t scope, uint64_t id)
{
	const uint64_t key[] = { scope, id / GROUP };
	ssize_t group = find_group(set, key);

	if (group < 0) {
		if (PK_GROW(set->members, set->capacity, set->groups.count + 1) < 0)
			return -ENOMEM;
		set->members[set->groups.count] = 0;
		group = pk_names_add(&set->groups, key, sizeof(key));
	}
	if (group < 0)
		return -ENOMEM;
	set->members[group] |= 1ULL << id % GROUP;
	return 0;
}

bool pk_id_set_has(struct pk_id_set *set, uint64_t scope, uint64_t id)
{
	const uint64_t key[] = { scope, id / GROUP };
	ssize_t group = find_group(set, key);

	return group >= 0 && set->members[group] >> id % GROUP & 1;
}

void pk_id_set_free(struct pk_id_set *set)
{
	pk_names_free(&set->groups);
	free(set->members);
	*set = (struct pk_id_set){ 0 };
}
