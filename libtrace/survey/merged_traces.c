/* SPDX-License-Identifier: MIT */
/* Finds the traces of earlier merges among the other traces. */
#include <stdlib.h>

#include "common/dir.h"
#include "libtrace/survey/neighbours.h"

/* What turns a ts into an absolute time of the file that the trace first came from. */
static pk_wide zero_of(const struct pk_trace *trace)
{
	return (pk_wide)trace->source->base_ns - trace->offset_ns;
}

static bool lies_within(const struct pk_trace *part, const struct pk_trace *whole)
{
	pk_wide shift = zero_of(part) - zero_of(whole);

	return part->source->is_merge && part->seen.events <= whole->seen.events &&
	       part->seen.time.start + shift >= whole->seen.time.start &&
	       part->seen.time.end + shift <= whole->seen.time.end;
}

/*
 * Release 1.0 kept no fingerprints, and a file may have been written anew. But a rank records only
 * one trace at a time, and a file with the same name, span and number of events is no other.
 */
static bool is_of(const struct pk_trace *part, const struct pk_trace *whole)
{
	bool has_rank = whole->rank >= 0;

	if (part->source == whole->source || (has_rank && part->rank != whole->rank) ||
	    !lies_within(part, whole))
		return false;
	if (part->seen.events < whole->seen.events ||
	    pk_length(part->seen.time) < pk_length(whole->seen.time))
		return !part->fingerprint &&
		       (has_rank || (whole->is_distinctive && !strcmp(part->path, whole->path)));
	return (has_rank || !strcmp(pk_path_base(part->path), pk_path_base(whole->path))) &&
	       (part->fingerprint ? pk_is_long(whole->seen, zero_of(whole))
				  : whole->is_distinctive || !whole->source->is_merge);
}

static void find_among(struct pk_trace *trace, struct pk_trace *const *others, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct pk_trace *part = is_of(trace, others[i]) ? trace : others[i];

		if (part != trace && !is_of(part, trace))
			continue;
		part->is_cut |= trace->seen.events != others[i]->seen.events;
		trace->recording = others[i]->recording;
		trace->is_distinctive = others[i]->is_distinctive;
		return;
	}
}

struct numbering {
	struct pk_names keys;
	struct pk_trace **traces; /* first those of files of their own */
	size_t count, capacity, own_count, own_keys;
};

/*
 * Two ranks may have had the same text, so the rank counts too. But a merge may have learnt it from
 * a file beside the trace, as Ascend's do.
 */
static int number_trace(struct numbering *all, struct pk_trace *trace)
{
	uint64_t key[] = { trace->fingerprint, trace->fingerprint ? UINT64_MAX : all->count };
	ssize_t number = pk_names_find(&all->keys, key, sizeof(key));
	bool needs_rank = trace->rank >= 0 && (number < 0 || (size_t)number >= all->own_keys);

	key[1] = trace->fingerprint && needs_rank ? (uint64_t)trace->rank : key[1];
	number = pk_names_add(&all->keys, key, sizeof(key));
	if (number < 0 ||
	    pk_grow(&all->traces, &all->capacity, all->count + 1, sizeof(struct pk_trace *)) < 0)
		return -ENOMEM;
	trace->recording = (size_t)number;
	trace->is_distinctive = needs_rank || pk_is_long(trace->seen, zero_of(trace));
	if (trace->source->is_merge && trace->recording >= all->own_keys && trace->seen.events)
		find_among(trace, all->traces, trace->fingerprint ? all->own_count : all->count);
	all->traces[all->count++] = trace;
	return 0;
}

int pk_number_recordings(const struct pk_sources *sources)
{
	struct numbering all = { 0 };
	int r = 0;

	/* Files of their own come first, then merges with fingerprints, and then the others. */
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < sources->count; i++) {
			struct pk_source *source = sources->list[i];

			for (size_t k = 0; r == 0 && k < source->trace_count; k++)
				if (round ==
				    (source->is_merge ? 1 + !source->traces[k].fingerprint : 0))
					r = number_trace(&all, &source->traces[k]);
		}
		all.own_count = round ? all.own_count : all.count;
		all.own_keys = round ? all.own_keys : all.keys.count;
	}
	pk_names_free(&all.keys);
	free(all.traces);
	return r;
}
