/* SPDX-License-Identifier: MIT */
#include "libtrace/io/row_table.h"

#include <stdlib.h>

/* Readers follow a few dozen tracks at a time. A prime keeps tracks of equal length apart. */
#define MOST_SLOTS 127

int pk_row_table_add_page(struct pk_row_table *table, struct pk_spool *spool, const void *rows,
			  size_t count, size_t size, struct pk_error *err)
{
	struct pk_buf *tail = &table->bytes.tail;
	char *to = pk_buf_reserve(tail, PK_PACKED_ROOM(size));

	if (!to || PK_GROW(table->page_ends, table->page_capacity, table->page_count + 1) < 0)
		return pk_fail_nomem(err);
	tail->len += pk_pack_page(rows, count, size, to);
	table->count = (uint64_t)table->page_count * PK_ROWS_PER_PAGE + count;
	table->page_ends[table->page_count++] = table->bytes.size + tail->len;
	return pk_spooled_spill(&table->bytes, spool, err);
}

int pk_row_table_end_page(struct pk_row_table *table, struct pk_spool *spool, struct pk_error *err)
{
	size_t count = table->count - (uint64_t)table->page_count * PK_ROWS_PER_PAGE;
	size_t len = table->last_page.len;

	if (table->last_page.failed)
		return pk_fail_nomem(err);
	table->last_page.len = 0;
	return len ? pk_row_table_add_page(table, spool, table->last_page.data, count, len / count,
					   err)
		   : 0;
}

int pk_row_table_finish(struct pk_row_table *table, struct pk_spool *spool, struct pk_error *err)
{
	int r = pk_row_table_end_page(table, spool, err);

	pk_buf_free(&table->last_page);
	return r < 0 ? r : pk_spooled_finish(&table->bytes, spool, err);
}

static uint64_t page_start(const struct pk_row_table *table, size_t page)
{
	return page ? table->page_ends[page - 1] : 0;
}

int pk_row_table_read_page(const struct pk_row_table *table, const struct pk_spool *spool,
			   size_t page, void *rows, size_t size, struct pk_error *err)
{
	size_t count = PK_MIN(table->count - (uint64_t)page * PK_ROWS_PER_PAGE, PK_ROWS_PER_PAGE);
	uint64_t start = page_start(table, page);
	char packed[PK_PACKED_ROOM(PK_MAX_ROW_SIZE)];
	int r = pk_spooled_read(&table->bytes, spool, packed, table->page_ends[page] - start, start,
				err);

	if (r < 0)
		return r;
	pk_unpack_page(packed, count, size, rows);
	return (int)count;
}

void pk_row_table_release(const struct pk_row_table *table, struct pk_spool *spool, size_t first,
			  size_t end)
{
	uint64_t start = page_start(table, first);

	/* After a failure, some pages have not reached the spool. */
	if (page_start(table, end) <= table->bytes.size)
		pk_spooled_release(&table->bytes, spool, page_start(table, end) - start, start);
}

void pk_row_table_free(struct pk_row_table *table)
{
	pk_spooled_free(&table->bytes);
	pk_buf_free(&table->last_page);
	free(table->page_ends);
	*table = (struct pk_row_table){ 0 };
}

static int make_room(struct pk_row_cache *cache)
{
	cache->slot_count = PK_MIN(cache->table->count / PK_ROWS_PER_PAGE + 1, MOST_SLOTS);
	if (!cache->held)
		cache->held = calloc(cache->slot_count, sizeof(*cache->held));
	if (cache->held)
		cache->pages = malloc(cache->slot_count * PK_ROWS_PER_PAGE * cache->row_size);
	return cache->pages ? 0 : -ENOMEM;
}

int pk_row_cache_turn(struct pk_row_cache *cache, uint64_t page, struct pk_error *err)
{
	size_t slot;
	char *bytes;

	if (page >= cache->table->page_count)
		return pk_fail(err, -ERANGE, "a row past the end of a table was asked for");
	if (!cache->pages && make_room(cache) < 0)
		return pk_fail_nomem(err);
	slot = page % cache->slot_count;
	bytes = cache->pages + slot * PK_ROWS_PER_PAGE * cache->row_size;
	if (cache->held[slot] != page + 1) {
		int r = pk_row_table_read_page(cache->table, cache->spool, page, bytes,
					       cache->row_size, err);

		cache->held[slot] = r < 0 ? 0 : page + 1;
		cache->last_plus_one = 0;
		if (r < 0)
			return r;
	}
	cache->last = bytes;
	cache->last_plus_one = page + 1;
	return 0;
}

void pk_row_cache_free(struct pk_row_cache *cache)
{
	free(cache->held);
	free(cache->pages);
}
