/* SPDX-License-Identifier: MIT */
/* Finds the end of each begin, as Perfetto does. */
#pragma once

#include "libtrace/lanes/walk.h"

/* end is NULL if it never comes. An end without a begin is not visited. */
typedef int (*pk_pair_fn)(void *context, const struct pk_item *begin, const struct pk_item *end,
			  struct pk_error *err);

/* Takes a begin or an end as the walk gives it. Its name replaces its field "end". */
int pk_pairs_add(struct pk_sorter *pairs, const struct pk_item *item, const struct pk_facts *facts,
		 struct pk_error *err);
/* It holds in memory the begins that are open at one time on one lane. It may be repeated. */
int pk_pairs_sweep(struct pk_sorter *pairs, pk_pair_fn visit, void *context, struct pk_error *err);

/* The slice that a pair makes. A begin without an end lasts for ever, as it does in Perfetto. */
static inline struct pk_item pk_pair_as_slice(const struct pk_item *begin,
					      const struct pk_item *end)
{
	struct pk_item slice = *begin;

	slice.kind = PK_ITEM_SLICE;
	slice.end = end ? end->time : INT64_MAX;
	return slice;
}
