/* SPDX-License-Identifier: MIT */
/* Finds the end of each begin, as Perfetto does. */
#include <stdlib.h>

#include "libtrace/timeline/builder.h"

/* How far an end looks for a begin of its name. The bound keeps stray ends cheap. */
#define SEARCH_DEPTH 64

struct pairing {
	struct pk_builder *builder;
	struct pk_entry *open; /* the begins of one track or async id, innermost last */
	size_t count, capacity;
};

int pk_add_async_span(struct pk_builder *builder, const struct pk_entry *span, uint64_t name_hash,
		      uint32_t end_track, struct pk_error *err)
{
	struct pk_async_span row;

	memset(&row, 0, sizeof(row));
	row.slice = pk_slice_of(span);
	row.id = span->item.tag;
	row.name_hash = name_hash;
	row.end_track = end_track;
	return pk_row_table_add(&builder->source->timeline.async_spans, builder->env->spool, &row,
				sizeof(row), err);
}

static int add_pair(const struct pairing *pairing, struct pk_entry slice, const struct pk_item *end,
		    struct pk_error *err)
{
	const struct pk_trace *trace = pk_trace_of(pairing->builder->source, slice.item.track);
	uint64_t name_hash = slice.name_hash;

	slice.item.end = end ? end->time : PK_MAX(trace->seen.time.end, slice.item.time);
	slice.item.flags |= PK_ENTRY_PAIRED;
	slice.end_mark = end ? end->mark : PK_NO_MARK;
	if (slice.item.key & PK_ASYNC_ID)
		return pk_add_async_span(pairing->builder, &slice, name_hash,
					 end ? end->track : slice.item.track, err);
	return pk_add_to_track(pairing->builder, &slice, err);
}

static int add_unfinished(struct pairing *pairing, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < pairing->count; i++)
		r = add_pair(pairing, pairing->open[i], NULL, err);
	pairing->count = 0;
	return r;
}

/* An end with a name closes the innermost begin of that name. */
static size_t find_begin(const struct pairing *pairing, uint64_t name)
{
	for (size_t depth = 1; name && depth <= PK_MIN(pairing->count, SEARCH_DEPTH); depth++)
		if (pairing->open[pairing->count - depth].name_hash == name)
			return pairing->count - depth;
	return pairing->count - 1;
}

static int close_pair(struct pairing *pairing, const struct pk_entry *end, struct pk_error *err)
{
	size_t at = find_begin(pairing, end->name_hash);
	struct pk_entry *begin = &pairing->open[at];
	int r = add_pair(pairing, *begin, &end->item, err);

	memmove(begin, begin + 1, (--pairing->count - at) * sizeof(*begin));
	return r;
}

static int take_half(void *context, const struct pk_item *item, struct pk_error *err)
{
	const struct pk_entry *half = (const struct pk_entry *)item;
	struct pairing *pairing = context;
	int r = pairing->count && pairing->open->item.key != item->key
			? add_unfinished(pairing, err)
			: 0;

	if (r < 0)
		return r;
	if (item->flags & PK_ENTRY_IS_END)
		return pairing->count ? close_pair(pairing, half, err) : 0;
	if (PK_GROW(pairing->open, pairing->capacity, pairing->count + 1) < 0)
		return pk_fail_nomem(err);
	pairing->open[pairing->count++] = *half;
	return 0;
}

int pk_pair_halves(struct pk_builder *builder, struct pk_error *err)
{
	struct pairing pairing = { .builder = builder };
	int r = pk_sorter_drain(&builder->halves, take_half, &pairing, err);

	if (r == 0)
		r = add_unfinished(&pairing, err);
	free(pairing.open);
	return r < 0 ? r
		     : pk_row_table_finish(&builder->source->timeline.async_spans,
					   builder->env->spool, err);
}
