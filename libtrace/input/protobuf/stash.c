/* SPDX-License-Identifier: MIT */
#include "libtrace/input/protobuf/stash.h"

#include <stdlib.h>

#include "libtrace/io/deflate.h"

#define PIECES_PER_CHUNK 8

static size_t piece_size(const struct pk_stash *stash)
{
	return stash->env->tuning.chunk_size / PIECES_PER_CHUNK;
}

static int end_piece(struct pk_stash *stash, struct pk_error *err)
{
	const struct pk_span piece = { stash->newest.data, stash->newest.len };
	struct pk_spooled *packed = &stash->packed;

	if (!stash->deflater)
		stash->deflater = pk_deflater_new(PK_QUICKEST_LEVEL);
	if (!stash->deflater ||
	    PK_GROW(stash->pieces, stash->piece_capacity, stash->piece_count + 1) < 0 ||
	    pk_deflate_member(stash->deflater, piece, &packed->tail) < 0)
		return pk_fail_nomem(err);
	stash->pieces[stash->piece_count++] =
		(struct pk_stash_piece){ packed->size + packed->tail.len, piece.len };
	stash->newest.len = 0;
	return pk_spooled_spill(packed, stash->env->spool, err);
}

/* A place is a piece's number and an offset in it: that of the bytes, which follow their length. */
int pk_stash_put(struct pk_stash *stash, struct pk_span record, uint64_t *place,
		 struct pk_error *err)
{
	pk_buf_add(&stash->newest, &record.len, sizeof(record.len));
	*place = (uint64_t)stash->piece_count << 32 | stash->newest.len;
	pk_buf_add(&stash->newest, record.at, record.len);
	if (stash->newest.failed)
		return pk_fail_nomem(err);
	return stash->newest.len < piece_size(stash) ? 0 : end_piece(stash, err);
}

static int load_piece(struct pk_stash *stash, size_t number, struct pk_stash_slot *slot,
		      struct pk_error *err)
{
	const struct pk_stash_piece *piece = &stash->pieces[number];
	uint64_t start = number ? piece[-1].end : 0;
	size_t len = piece->end - start;
	char *member = pk_buf_reserve(&stash->scratch, len);
	char *text = pk_buf_reserve(&slot->bytes, piece->len);
	int r = member && text ? pk_spooled_finish(&stash->packed, stash->env->spool, err)
			       : pk_fail_nomem(err);

	if (r == 0)
		r = pk_spooled_read(&stash->packed, stash->env->spool, member, len, start, err);
	if (r == 0)
		r = pk_inflate_spooled((struct pk_span){ member, len }, text, piece->len, err);
	slot->piece_plus_one = r == 0 ? number + 1 : 0;
	return r;
}

int pk_stash_get(struct pk_stash *stash, uint64_t place, struct pk_span *record,
		 struct pk_error *err)
{
	size_t number = place >> 32;
	const char *bytes = stash->newest.data;

	if (number < stash->piece_count) {
		struct pk_stash_slot *slot = stash->pieces[number].len > 2 * piece_size(stash)
						     ? &stash->long_slot
						     : &stash->slots[number % PK_STASH_SLOTS];
		int r = slot->piece_plus_one == number + 1 ? 0
							   : load_piece(stash, number, slot, err);

		if (r < 0)
			return r;
		bytes = slot->bytes.data;
	}
	record->at = bytes + (uint32_t)place;
	memcpy(&record->len, record->at - sizeof(record->len), sizeof(record->len));
	return 0;
}

void pk_stash_free(struct pk_stash *stash)
{
	pk_spooled_release(&stash->packed, stash->env->spool, stash->packed.size, 0);
	pk_spooled_free(&stash->packed);
	pk_buf_free(&stash->newest);
	pk_buf_free(&stash->scratch);
	pk_buf_free(&stash->long_slot.bytes);
	for (size_t i = 0; i < PK_STASH_SLOTS; i++)
		pk_buf_free(&stash->slots[i].bytes);
	pk_deflater_free(stash->deflater);
	free(stash->pieces);
	*stash = (struct pk_stash){ .env = stash->env };
}
