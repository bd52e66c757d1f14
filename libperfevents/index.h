/* SPDX-License-Identifier: MIT */
/* Finds a record by a text. */
#pragma once

#include "common/names.h"
#include "libperfevents/record.h"

/* A zeroed index is empty. */
struct pk_ev_index {
	struct pk_names keys;
	struct pk_ev_list records; /* in the order of their keys' arrival */
};

/* Replaces the record that the key had. */
int pk_ev_index_put(struct pk_ev_index *index, const char *key, struct pk_ev_record *record,
		    struct pk_error *err);
/* NULL if there is none. */
struct pk_ev_record *pk_ev_index_get(const struct pk_ev_index *index, const char *key);
void pk_ev_index_free(struct pk_ev_index *index);
