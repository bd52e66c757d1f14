/* SPDX-License-Identifier: MIT */
/* A table of rows of one size in the spool, and a cache through which any row can be read. */
#pragma once

#include "libtrace/io/env.h"

/* A zeroed one is empty. Add all rows, finish it, and then read. */
struct pk_row_table {
	struct pk_spooled bytes;
	uint64_t count;
};

static inline int pk_row_table_add(struct pk_row_table *table, struct pk_spool *spool,
				   const void *row, size_t size, struct pk_error *err)
{
	pk_buf_add(&table->bytes.tail, row, size);
	table->count++;
	return pk_spooled_spill(&table->bytes, spool, err);
}

/* Set the first three fields and zero the rest. */
struct pk_row_cache {
	const struct pk_row_table *table;
	const struct pk_spool *spool;
	size_t row_size;
	size_t slot_count;
	uint64_t *held; /* for each slot, one more than the number of its page */
	char *pages;
	const char *last; /* the page that was asked for last */
	uint64_t last_plus_one;
};

#define PK_ROWS_PER_PAGE 128

int pk_row_cache_turn(struct pk_row_cache *cache, uint64_t page, struct pk_error *err);
void pk_row_cache_free(struct pk_row_cache *cache);

static inline int pk_row_cache_get(struct pk_row_cache *cache, uint64_t number, void *row,
				   size_t size, struct pk_error *err)
{
	uint64_t page = number / PK_ROWS_PER_PAGE;
	int r = page + 1 == cache->last_plus_one ? 0 : pk_row_cache_turn(cache, page, err);

	if (r < 0)
		return r;
	memcpy(row, cache->last + number % PK_ROWS_PER_PAGE * size, size);
	return 0;
}
