/* SPDX-License-Identifier: MIT */
#include "libtrace/io/row_table.h"

#include <stdlib.h>

/* Readers follow a few dozen tracks at a time. A prime keeps tracks of equal length apart. */
#define MOST_SLOTS 127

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
	uint64_t first = page * PK_ROWS_PER_PAGE;
	size_t slot;
	char *bytes;

	if (first >= cache->table->count)
		return pk_fail(err, -ERANGE, "a row past the end of a table was asked for");
	if (!cache->pages && make_room(cache) < 0)
		return pk_fail_nomem(err);
	slot = page % cache->slot_count;
	bytes = cache->pages + slot * PK_ROWS_PER_PAGE * cache->row_size;
	if (cache->held[slot] != page + 1) {
		size_t rows = PK_MIN(cache->table->count - first, PK_ROWS_PER_PAGE);
		int r = pk_spooled_read(&cache->table->bytes, cache->spool, bytes,
					rows * cache->row_size, first * cache->row_size, err);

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
