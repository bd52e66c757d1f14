/* SPDX-License-Identifier: MIT */
/* Sorts any number of items in bounded memory, through the spool. */
#pragma once

#include "libtrace/io/env.h"

/* Ordered by key, time, precedence and mark. The other fields are the user's. */
struct pk_item {
	uint64_t key;
	int64_t time;
	uint64_t mark;
	int64_t end;
	uint64_t tag;
	uint32_t track;
	uint8_t precedence;
	uint8_t kind;
	uint16_t flags;
};

/* A list in memory. A zeroed one is empty. Free list when done. */
struct pk_items {
	struct pk_item *list;
	size_t count, capacity;
};

static inline int pk_items_push(struct pk_items *items, const struct pk_item *item,
				struct pk_error *err)
{
	if (items->count == items->capacity &&
	    PK_GROW(items->list, items->capacity, items->count + 1) < 0)
		return pk_fail_nomem(err);
	items->list[items->count++] = *item;
	return 0;
}

#define PK_MAX_RECORD_SIZE 96

/* Records in memory, each of which starts with an item. */
struct pk_records {
	char *bytes;
	size_t count, capacity;
};

/* A zeroed sorter with its env set is empty. */
struct pk_sorter {
	const struct pk_env *env;
	size_t extra;		 /* bytes that follow each item, in a struct of the user's */
	bool longest_first;	 /* a later end decides before mark does */
	struct pk_records items; /* the run being gathered */
	struct pk_records spare; /* room to sort it */
	bool is_sorted;		 /* it is the only run, and stays in memory */
	struct pk_row_table *runs;
	size_t run_count, run_capacity;
	size_t joined_count; /* the first runs, each of which was made of many */
};

static inline size_t pk_record_size(const struct pk_sorter *sorter)
{
	return sizeof(struct pk_item) + sorter->extra;
}

typedef int (*pk_item_fn)(void *context, const struct pk_item *item, struct pk_error *err);

int pk_sorter_add(struct pk_sorter *sorter, const struct pk_item *item, struct pk_error *err);
/* Visits every item in order. It may be called again, but nothing may be added after it. */
int pk_sorter_sweep(struct pk_sorter *sorter, pk_item_fn visit, void *context,
		    struct pk_error *err);
/* The last sweep, which frees the sorter. Its room in the spool can be used again on the way. */
int pk_sorter_drain(struct pk_sorter *sorter, pk_item_fn visit, void *context,
		    struct pk_error *err);
/* Leaves the sorter empty. */
void pk_sorter_free(struct pk_sorter *sorter);
