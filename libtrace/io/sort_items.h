/* SPDX-License-Identifier: MIT */
/* Sorts items in memory. It is quick on what traces hold: a few lanes, each nearly in order. */
#pragma once

#include "libtrace/io/sorter.h"

static inline bool pk_item_precedes(const struct pk_item *a, const struct pk_item *b,
				    bool longest_first)
{
	if (a->key != b->key)
		return a->key < b->key;
	if (a->time != b->time)
		return a->time < b->time;
	if (a->precedence != b->precedence)
		return a->precedence < b->precedence;
	if (longest_first && a->end != b->end)
		return a->end > b->end;
	return a->mark < b->mark;
}

/* The two lists may change places. Returns 0 or -ENOMEM. */
int pk_sort_items(struct pk_items *items, struct pk_items *spare, bool longest_first);
