/* SPDX-License-Identifier: MIT */
/*
 * Moves the slices that overlap to further rows of their lanes. Which those are is known only at
 * the end, so each slice is written to its own lane and noted in a log. The log gives the moves,
 * through a sorter for the lanes that came out of order, and the moves edit the spooled text.
 */
#include <stdlib.h>

#include "libtrace/input/emit.h"
#include "libtrace/input/rows.h"
#include "libtrace/io/bounds.h"
#include "libtrace/io/sorter.h"

#define SLICES_PER_READ 512

struct logged_slice {
	int64_t start, end;
	uint64_t offset; /* of its line in the text */
	uint32_t lane, is_kernel;
};

struct nesting {
	struct pk_emitter *emitter;
	struct pk_rows *rows; /* for each lane */
	size_t row_count;     /* of all lanes */
	struct pk_sorter unordered;
	struct pk_sorter moves; /* key is a line's offset, and tag its row */

	/* The piece of the text that is being edited, and how much of it is done. */
	size_t piece, copied;
	struct pk_buf old;
	struct pk_spooled edited;
};

int pk_emit_log_slice(struct pk_emitter *emitter, const struct pk_new_event *slice,
		      struct pk_error *err)
{
	struct pk_new_lane *lane = &emitter->lanes.list[slice->lane];
	const struct logged_slice logged = {
		slice->start_ns, slice->end_ns, emitter->last_offset, (uint32_t)slice->lane,
		slice->category.len == strlen("kernel") &&
			pk_span_has_prefix(slice->category, "kernel")
	};

	lane->is_unordered |=
		slice->start_ns < lane->last.start ||
		(slice->start_ns == lane->last.start && slice->end_ns > lane->last.end);
	lane->last = (struct pk_interval){ slice->start_ns, slice->end_ns };
	pk_buf_add(&emitter->slices.tail, &logged, sizeof(logged));
	return pk_spooled_spill(&emitter->slices, emitter->env->spool, err);
}

static int place(struct nesting *n, const struct logged_slice *slice, struct pk_error *err)
{
	struct pk_new_lane *lane = &n->emitter->lanes.list[slice->lane];
	int row = pk_rows_place(&n->rows[slice->lane], slice->start, slice->end,
				slice->is_kernel || lane->is_flat);

	if (row <= 0)
		return row < 0 ? pk_fail_nomem(err) : 0;
	if ((uint32_t)row > lane->extra_rows) {
		lane->extra_rows++;
		if (++n->row_count > PK_MAX_LANES)
			return pk_fail(err, -E2BIG,
				       "%s: its overlapping slices pass the limit of %d lanes",
				       n->emitter->source->path, PK_MAX_LANES);
	}
	return pk_sorter_add(
		&n->moves,
		&(struct pk_item){ .key = slice->offset, .tag = row, .lane = slice->lane }, err);
}

/* Flipping the sign bit keeps the order of starts, and the complement reverses that of ends. */
static struct pk_item item_of(const struct logged_slice *slice)
{
	return (struct pk_item){ .key = (uint64_t)slice->start ^ (1ULL << 63),
				 .time = ~slice->end,
				 .mark = slice->offset,
				 .lane = slice->lane,
				 .kind = (uint8_t)slice->is_kernel };
}

static int place_item(void *context, const struct pk_item *item, struct pk_error *err)
{
	const struct logged_slice slice = { (int64_t)(item->key ^ (1ULL << 63)), ~item->time,
					    item->mark, item->lane, item->kind };

	return place(context, &slice, err);
}

static int place_or_sort(struct nesting *n, const struct logged_slice *slice, struct pk_error *err)
{
	struct pk_item item;

	if (!n->emitter->lanes.list[slice->lane].is_unordered)
		return place(n, slice, err);
	item = item_of(slice);
	return pk_sorter_add(&n->unordered, &item, err);
}

static int find_moves(struct nesting *n, struct pk_error *err)
{
	struct pk_spooled *log = &n->emitter->slices;
	struct pk_spool *spool = n->emitter->env->spool;
	struct logged_slice slices[SLICES_PER_READ];
	int r = pk_spooled_finish(log, spool, err);

	for (uint64_t at = 0; r == 0 && at < log->size; at += sizeof(slices)) {
		size_t size = PK_MIN(sizeof(slices), log->size - at);

		r = pk_spooled_read(log, spool, slices, size, at, err);
		for (size_t i = 0; r == 0 && i < size / sizeof(*slices); i++)
			r = place_or_sort(n, &slices[i], err);
	}
	return r < 0 ? r : pk_sorter_sweep(&n->unordered, place_item, n, err);
}

static uint64_t piece_start(const struct pk_spooled *text, size_t piece)
{
	return piece ? text->pieces[piece - 1].end : 0;
}

static void copy_up_to(struct nesting *n, size_t end)
{
	pk_buf_add(&n->edited.tail, n->old.data + n->copied, end - n->copied);
	n->copied = end;
}

/* A piece that has no move stays where it is in the spool. */
static int leave_piece(struct nesting *n, struct pk_error *err)
{
	const struct pk_spooled *text = &n->emitter->trace;
	struct pk_spooled *edited = &n->edited;
	size_t piece = n->piece++;

	if (n->old.len) {
		copy_up_to(n, n->old.len);
		n->old.len = n->copied = 0;
		return pk_spooled_finish(edited, n->emitter->env->spool, err);
	}
	if (PK_GROW(edited->pieces, edited->piece_capacity, edited->piece_count + 1) < 0)
		return pk_fail_nomem(err);
	edited->size += text->pieces[piece].end - piece_start(text, piece);
	edited->pieces[edited->piece_count++] =
		(struct pk_piece){ text->pieces[piece].offset, edited->size };
	return 0;
}

static int load_piece_at(struct nesting *n, uint64_t offset, struct pk_error *err)
{
	const struct pk_spooled *text = &n->emitter->trace;
	uint64_t start;
	int r = 0;

	while (r == 0 && text->pieces[n->piece].end <= offset)
		r = leave_piece(n, err);
	if (r < 0 || n->old.len)
		return r;
	start = piece_start(text, n->piece);
	if (!pk_buf_reserve(&n->old, text->pieces[n->piece].end - start))
		return pk_fail_nomem(err);
	n->old.len = text->pieces[n->piece].end - start;
	return pk_spooled_read(text, n->emitter->env->spool, n->old.data, n->old.len, start, err);
}

/* The start of the next line if that is an arrow, or else 0. */
static size_t next_arrow(const struct pk_buf *text, size_t line)
{
	const char *end = memchr(text->data + line, '\n', text->len - line);

	if (!end || !pk_phase_is(end[1 + PK_EMIT_PHASE_AT], PK_PHASE_FLOW))
		return 0;
	return end + 1 - text->data;
}

static int apply_move(void *context, const struct pk_item *move, struct pk_error *err)
{
	struct nesting *n = context;
	size_t tid_end = PK_EMIT_PLACE_AT + n->emitter->lanes.list[move->lane].place_len, line;
	int r = load_piece_at(n, move->key, err);

	if (r < 0)
		return r;
	line = move->key - piece_start(&n->emitter->trace, n->piece);
	do {
		copy_up_to(n, line + tid_end);
		pk_add_row_suffix(&n->edited.tail, (uint32_t)move->tag);
	} while ((line = next_arrow(&n->old, line)));
	return 0;
}

static int apply_moves(struct nesting *n, struct pk_error *err)
{
	struct pk_spooled *text = &n->emitter->trace;
	int r = pk_spooled_finish(text, n->emitter->env->spool, err);

	if (r == 0)
		r = pk_sorter_sweep(&n->moves, apply_move, n, err);
	while (r == 0 && n->piece < text->piece_count)
		r = leave_piece(n, err);
	if (r < 0)
		return r;
	pk_spooled_free(text);
	*text = n->edited;
	n->edited = (struct pk_spooled){ 0 };
	return 0;
}

int pk_emit_nest(struct pk_emitter *emitter, struct pk_error *err)
{
	size_t lanes = emitter->lanes.keys.count;
	struct nesting n = { emitter, calloc(lanes + 1, sizeof(*n.rows)), lanes,
			     .unordered.env = emitter->env, .moves.env = emitter->env };
	int r = n.rows ? find_moves(&n, err) : pk_fail_nomem(err);

	pk_sorter_free(&n.unordered);
	if (r == 0 && n.row_count > lanes)
		r = apply_moves(&n, err);
	for (size_t i = 0; n.rows && i < lanes; i++)
		pk_rows_free(&n.rows[i]);
	free(n.rows);
	pk_sorter_free(&n.moves);
	pk_buf_free(&n.old);
	pk_spooled_free(&n.edited);
	return r;
}
