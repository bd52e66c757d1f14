/* SPDX-License-Identifier: MIT */
/* Sorts items in memory. It is quick on what traces hold: a few tracks, each nearly in order. */
#pragma once

#include "libtrace/io/sorter.h"

static inline bool pk_item_precedes(const void *left, const void *right, bool longest_first)
{
	const struct pk_item *a = left, *b = right;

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

/* Two copies of a fixed size, which may overlap, cost less than a call of memcpy(). */
static inline void pk_copy_record(void *to, const void *from, size_t size)
{
	size_t extra = size - sizeof(struct pk_item);

	memcpy(to, from, sizeof(struct pk_item));
	if (extra)
		memcpy((char *)to + extra, (const char *)from + extra, sizeof(struct pk_item));
}

_Static_assert(PK_MAX_RECORD_SIZE <= 2 * sizeof(struct pk_item), "two copies cover a record");

/* Sorts the sorter's items, which may change places with its spare room. Returns 0 or -ENOMEM. */
int pk_sort_items(struct pk_sorter *sorter);
