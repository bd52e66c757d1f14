/* SPDX-License-Identifier: MIT */
#include "libtrace/input/id_set.h"

#include <errno.h>
#include <stdlib.h>

#define GROUP 64

int pk_id_set_add(struct pk_id_set *set, uint64_t scope, uint64_t id)
{
	const uint64_t key[] = { scope, id / GROUP };
	ssize_t group;

	if (PK_GROW(set->members, set->capacity, set->groups.count + 1) < 0)
		return -ENOMEM;
	set->members[set->groups.count] = 0;
	group = pk_names_add(&set->groups, key, sizeof(key));
	if (group < 0)
		return -ENOMEM;
	set->members[group] |= 1ULL << id % GROUP;
	return 0;
}

bool pk_id_set_has(const struct pk_id_set *set, uint64_t scope, uint64_t id)
{
	const uint64_t key[] = { scope, id / GROUP };
	ssize_t group = pk_names_find(&set->groups, key, sizeof(key));

	return group >= 0 && set->members[group] >> id % GROUP & 1;
}

void pk_id_set_free(struct pk_id_set *set)
{
	pk_names_free(&set->groups);
	free(set->members);
	*set = (struct pk_id_set){ 0 };
}
