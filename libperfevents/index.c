/* SPDX-License-Identifier: MIT */
#include "libperfevents/index.h"

#include <stdlib.h>

int pk_ev_index_put(struct pk_ev_index *index, const char *key, struct pk_ev_record *record,
		    struct pk_error *err)
{
	ssize_t number = pk_names_add(&index->keys, key, strlen(key));

	if (number < 0)
		return pk_fail_nomem(err);
	if ((size_t)number == index->records.count)
		return pk_ev_append(&index->records, record, err);
	index->records.items[number] = record;
	return 0;
}

struct pk_ev_record *pk_ev_index_get(const struct pk_ev_index *index, const char *key)
{
	ssize_t number = pk_names_find(&index->keys, key, strlen(key));

	return number < 0 ? NULL : index->records.items[number];
}

void pk_ev_index_free(struct pk_ev_index *index)
{
	pk_names_free(&index->keys);
	free(index->records.items);
	*index = (struct pk_ev_index){ 0 };
}
