/* SPDX-License-Identifier: MIT */
/* A table of rows of one size, packed in the spool, and a cache through which any can be read. */
#pragma once

#include "libtrace/io/env.h"
#include "libtrace/io/page_packing.h"

/* A zeroed one is empty. Add all rows, finish it, and then read. */
struct pk_row_table {
	struct pk_spooled bytes;
	uint64_t count;
	struct pk_buf last_page; /* its rows, until it is full or the table finished */
	uint64_t *page_ends;	 /* in bytes */
	size_t page_count, page_capacity;
};

/* In place of pk_row_table_add(), for rows that lie ready. Only the last page may be short. */
int pk_row_table_add_page(struct pk_row_table *table, struct pk_spool *spool, const void *rows,
			  size_t count, size_t size, struct pk_error *err);
int pk_row_table_end_page(struct pk_row_table *table, struct pk_spool *spool, struct pk_error *err);

static inline int pk_row_table_add(struct pk_row_table *table, struct pk_spool *spool,
				   const void *row, size_t size, struct pk_error *err)
{
	pk_buf_add(&table->last_page, row, size);
	return ++table->count % PK_ROWS_PER_PAGE ? 0 : pk_row_table_end_page(table, spool, err);
}

int pk_row_table_finish(struct pk_row_table *table, struct pk_spool *spool, struct pk_error *err);
/* Returns how many rows it has. */
int pk_row_table_read_page(const struct pk_row_table *table, const struct pk_spool *spool,
			   size_t page, void *rows, size_t size, struct pk_error *err);
/* Gives the room of the pages from first up to end back to the spool. */
void pk_row_table_release(const struct pk_row_table *table, struct pk_spool *spool, size_t first,
			  size_t end);
void pk_row_table_free(struct pk_row_table *table);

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
