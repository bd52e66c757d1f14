/* SPDX-License-Identifier: MIT */
#include "libtrace/input/protobuf/stash.h"

#define CHUNKS_IN_MEMORY 32
#define LEAST_READ ((size_t)4096)

/* A record's place is that of its bytes, which follow their length. */
int pk_stash_put(struct pk_stash *stash, struct pk_span record, uint64_t *place,
		 struct pk_error *err)
{
	struct pk_buf *tail = &stash->records.tail;

	pk_buf_add(tail, &record.len, sizeof(record.len));
	*place = stash->records.size + tail->len;
	pk_buf_add(tail, record.at, record.len);
	if (tail->len < CHUNKS_IN_MEMORY * stash->env->tuning.chunk_size && !tail->failed)
		return 0;
	return pk_spooled_finish(&stash->records, stash->env->spool, err);
}

static int view(struct pk_stash *stash, uint64_t place, size_t len, const char **bytes,
		struct pk_error *err)
{
	const struct pk_spooled *records = &stash->records;
	struct pk_buf *window = &stash->window;
	int r = 0;

	if (place >= records->size && records->tail.len) {
		*bytes = records->tail.data + (place - records->size);
		return 0;
	}
	if (place < stash->window_place || place + len > stash->window_place + window->len) {
		size_t size = PK_MIN(PK_MAX(len, LEAST_READ), records->size - place);

		window->len = 0;
		if (!pk_buf_reserve(window, size))
			return pk_fail_nomem(err);
		window->len = size;
		stash->window_place = place;
		r = pk_spooled_read(records, stash->env->spool, window->data, size, place, err);
	}
	*bytes = window->data + (place - stash->window_place);
	return r;
}

int pk_stash_get(struct pk_stash *stash, uint64_t place, struct pk_span *record,
		 struct pk_error *err)
{
	const char *length;
	int r = view(stash, place - sizeof(record->len), sizeof(record->len), &length, err);

	if (r < 0)
		return r;
	memcpy(&record->len, length, sizeof(record->len));
	return view(stash, place, record->len, &record->at, err);
}

void pk_stash_free(struct pk_stash *stash)
{
	pk_spooled_free(&stash->records);
	pk_buf_free(&stash->window);
	*stash = (struct pk_stash){ .env = stash->env };
}
