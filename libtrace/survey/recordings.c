/* SPDX-License-Identifier: MIT */
/*
 * Two sources are one recording if they have the same events, and chance cannot explain it. The
 * fuller one stays, and the other keeps only what that lacks.
 */
#include <stdlib.h>

#include "common/dir.h"
#include "libtrace/input/input.h"
#include "libtrace/model/file_names.h"
#include "libtrace/survey/clues.h"
#include "libtrace/survey/neighbours.h"
#include "libtrace/survey/same_events.h"

/* A source may draw on many of a lower standing, so it is compared with them all at once. */
enum standing {
	READ_BY_CALLER,
	ORDINARY,
	WITHOUT_RANK, /* beside JSON that has one, it may be another tool's merge of the ranks */
	DERIVED,
	LISTING,
};

struct search {
	const struct pk_env *env;
	struct pk_candidate *candidates; /* from the one that is most preferred */
	size_t count;
	const struct pk_candidate **rivals; /* with which one is about to be compared */
	size_t rival_count;
};

/* SGLang's merge has the rank of its first trace. */
static int64_t rank_of(const struct pk_candidate *of)
{
	return of->standing < DERIVED ? of->source->traces->rank : -1;
}

static bool differ_in_format(const struct pk_source *a, const struct pk_source *b)
{
	return a->format != b->format || a->log.columns != b->log.columns;
}

static bool overlap(struct pk_interval a, struct pk_interval b, pk_wide shift)
{
	return a.start < shift + b.end + PK_COARSEST_NS && shift + b.start - PK_COARSEST_NS < a.end;
}

/* What turns a ts of the other into one of own: by Unix time, or else by the host's clock. */
static pk_wide shift_of(const struct pk_candidate *own, const struct pk_candidate *other)
{
	const struct pk_source *a = own->source, *b = other->source;
	pk_wide shift = (pk_wide)b->base_ns - a->base_ns;

	if (pk_is_on_unix_time(a) == pk_is_on_unix_time(b) ||
	    overlap(own->seen.time, other->seen.time, shift))
		return shift;
	return (pk_wide)a->boot_ns - b->boot_ns;
}

/* Nodes, or the ranks of a simulation, can record the same events. These two cannot be such. */
static bool may_be_one(const struct pk_candidate *own, const struct pk_candidate *other)
{
	const struct pk_source *a = own->source, *b = other->source;
	int64_t size = a->traces->world_size, other_size = b->traces->world_size;

	if (!overlap(own->seen.time, other->seen.time, shift_of(own, other)))
		return false;
	if (rank_of(own) >= 0 && rank_of(other) >= 0)
		return rank_of(own) == rank_of(other) &&
		       (size == other_size || !size || !other_size);
	if (differ_in_format(a, b) || (own->standing >= DERIVED && other->standing < DERIVED))
		return true;
	return pk_is_long(other->seen, b->base_ns) && !pk_paths_are_alike(a->path, b->path);
}

/* Spares most jobs the search: each file has another rank, or all are named alike and have none. */
static int are_plainly_ranks(const struct search *search)
{
	const struct pk_candidate *first = NULL;
	struct pk_names ranks = { 0 };
	int r = 1;

	for (size_t i = 0; r > 0 && i < search->count; i++) {
		const struct pk_candidate *of = &search->candidates[i];
		int64_t rank = rank_of(of);
		size_t known = ranks.count;

		if (of->source->is_merge || of->standing == LISTING)
			continue;
		first = first ? first : of;
		if (rank >= 0 && rank_of(first) >= 0)
			r = pk_names_add(&ranks, &rank, sizeof(rank)) < 0 ? -ENOMEM
									  : ranks.count > known;
		else
			r = rank == rank_of(first) &&
			    !differ_in_format(first->source, of->source) &&
			    pk_paths_are_alike(first->source->path, of->source->path);
	}
	pk_names_free(&ranks);
	return r;
}

static int tell_of_double(struct pk_source *source, const struct pk_source *other,
			  struct pk_error *err)
{
	struct pk_buf note = { 0 };
	bool failed;

	/* The plan tells of equal texts. */
	if (source->fingerprint == other->fingerprint)
		return 0;
	pk_buf_printf(&note, "it repeats events of %s, which now appear twice", other->path);
	failed = note.failed || pk_names_add(&source->notes, note.data, note.len) < 0;
	pk_buf_free(&note);
	return failed ? pk_fail_nomem(err) : 0;
}

static void set_repeat(struct pk_source *source, const struct pk_source *original)
{
	source->original = source->original ? source->original : original;
	source->repeats =
		source->fingerprint == original->fingerprint ? PK_REPEATS_FILE : PK_REPEATS_EVENTS;
}

/* Acts on the finding that they are one recording. */
static int settle(struct pk_comparison *comparison, const struct pk_candidate *own,
		  const struct pk_candidate *rival, struct pk_error *err)
{
	struct pk_source *source = own->source, *other = rival->source;
	bool is_copy = own->standing < DERIVED && !differ_in_format(source, other);

	/* A shell pattern may match a profiler's other formats by accident, but hardly a copy. */
	if (pk_is_insisted_on(comparison->sorter.env, source) || (source->named && is_copy))
		return tell_of_double(source, other, err);
	if (comparison->unshared) {
		source->original = source->original ? source->original : other;
		return pk_hide_shared_events(comparison, err);
	}
	/* Of two copies with the same events, the one with more args stays. */
	if (is_copy && own->standing == rival->standing && !other->named && !source->hidden &&
	    !other->hidden && comparison->shared == comparison->events[1] &&
	    comparison->args[0] > comparison->args[1])
		set_repeat(other, source);
	else
		set_repeat(source, other);
	return 0;
}

/* Compares own with the rivals, and then forgets those. */
static int compare(struct search *search, const struct pk_candidate *own, struct pk_error *err)
{
	const struct pk_candidate *first = search->rival_count ? search->rivals[0] : NULL;
	struct pk_comparison comparison = { own->source, .sorter.env = search->env };
	uint64_t enough;
	int r;

	if (!first)
		return 0;
	/* Formats name kernels and tracks in their own ways, and merges number the tracks anew. */
	comparison.by_name = !differ_in_format(own->source, first->source);
	comparison.by_track =
		comparison.by_name && !own->source->format && own->standing == first->standing;
	r = pk_comparison_add(&comparison, own->source, 0, err);
	for (size_t i = 0; r == 0 && i < search->rival_count; i++)
		r = pk_comparison_add(&comparison, search->rivals[i]->source,
				      shift_of(own, search->rivals[i]), err);
	if (r == 0)
		r = pk_count_shared_events(&comparison, err);
	/* A listing may be all that is left of most ranks. */
	enough = own->standing == LISTING ? 0 : PK_MIN(comparison.events[0], comparison.events[1]);
	if (r == 0 && comparison.shared && 2 * comparison.shared >= enough)
		r = settle(&comparison, own, first, err);
	pk_sorter_free(&comparison.sorter);
	search->rival_count = 0;
	return r;
}

static void add_rival(struct search *search, const struct pk_candidate *rival)
{
	if (!rival->source->repeats)
		search->rivals[search->rival_count++] = rival;
}

/* A listing has too few events of each rank to give a clue. */
static int judge(struct search *search, const struct pk_candidate *own, const struct pk_clue *clues,
		 size_t count, struct pk_error *err)
{
	const struct pk_candidate *all = search->candidates;
	int r;

	for (const struct pk_candidate *of = all; own->standing == LISTING && of < own; of++)
		if (may_be_one(own, of))
			add_rival(search, of);
	for (size_t i = 0; own->standing != LISTING && i < count; i++)
		if (all[clues[i].earlier].standing < own->standing)
			add_rival(search, &all[clues[i].earlier]);
	r = compare(search, own, err);
	for (size_t i = 0; r == 0 && i < count && !own->source->repeats; i++) {
		if (all[clues[i].earlier].standing == own->standing)
			add_rival(search, &all[clues[i].earlier]);
		r = compare(search, own, err);
	}
	return r;
}

static int judge_all(struct search *search, struct pk_error *err)
{
	struct pk_clues clues = { .is_plausible = may_be_one };
	int r = are_plainly_ranks(search);

	if (r <= 0)
		r = r < 0 ? pk_fail_nomem(err)
			  : pk_clues_gather(search->env, search->candidates, search->count, &clues,
					    err);
	for (size_t i = 0, first = 0, end = 0; r >= 0 && i < search->count; i++, first = end) {
		while (end < clues.count && clues.list[end].later == i)
			end++;
		r = judge(search, &search->candidates[i], first < end ? &clues.list[first] : NULL,
			  end - first, err);
	}
	free(clues.list);
	return PK_MIN(r, 0);
}

/* JAX and SGLang give these names to what they write a second time. */
static enum standing standing_of(const struct pk_env *env, const struct pk_source *source,
				 bool has_ranked_json)
{
	const char *name = pk_path_base(source->path);

	if (source->log.is_listing)
		return LISTING;
	if (source->log.is_log && env->opts.each_log)
		return READ_BY_CALLER;
	if (pk_starts_with(name, "perfetto_trace.json") || pk_starts_with(name, "merged-"))
		return DERIVED;
	return has_ranked_json && !source->format && source->traces->rank < 0 ? WITHOUT_RANK
									      : ORDINARY;
}

/* The lower, the more a format keeps of a recording, such as its absolute time or its args. */
static int grade_of(const struct pk_source *source)
{
	extern const struct pk_input_format pk_xspace_format, pk_perfetto_format;

	if (source->format == &pk_xspace_format)
		return 0;
	if (!source->format || source->format->json_key)
		return 1;
	return source->log.is_log ? 4 : source->format == &pk_perfetto_format ? 3 : 2;
}

static int by_preference(const void *a, const void *b)
{
	const struct pk_candidate *left = a, *right = b;
	const struct pk_source *one = left->source, *other = right->source;
	const int orders[] = {
		PK_COMPARE(left->standing, right->standing),
		PK_COMPARE(right->slices, left->slices),
		PK_COMPARE(grade_of(one), grade_of(other)),
		PK_COMPARE(other->log.counters, one->log.counters),
		PK_COMPARE(right->seen.events, left->seen.events),
		PK_COMPARE(other->named, one->named),
		PK_COMPARE(one->is_linked, other->is_linked),
		PK_COMPARE(left->text_size, right->text_size),
	};

	for (size_t i = 0; i < PK_COUNT(orders); i++)
		if (orders[i])
			return orders[i];
	return PK_COMPARE(one->number, other->number);
}

static void line_up(struct search *search, const struct pk_sources *sources)
{
	bool has_ranked_json = false;

	for (size_t i = 0; i < sources->count; i++) {
		struct pk_source *source = sources->list[i];
		struct pk_candidate *of = &search->candidates[search->count];

		if (source->content != PK_CONTENT_TRACE)
			continue;
		*of = (struct pk_candidate){ source, .seen = source->traces->seen };
		for (size_t k = 1; k < source->trace_count; k++)
			pk_activity_add(&of->seen, source->traces[k].seen);
		for (size_t k = 0; k < source->track_keys.count; k++)
			of->slices += source->tracks[k].slices;
		for (size_t k = 0; k < source->block_count; k++)
			of->text_size += source->blocks[k].text_len;
		has_ranked_json |=
			!source->format && !source->is_merge && source->traces->rank >= 0;
		search->count++;
	}
	for (struct pk_candidate *of = search->candidates; of < search->candidates + search->count;
	     of++)
		of->standing = standing_of(search->env, of->source, has_ranked_json);
	qsort(search->candidates, search->count, sizeof(*search->candidates), by_preference);
}

int pk_find_repeats(const struct pk_env *env, const struct pk_sources *sources,
		    struct pk_error *err)
{
	struct search search = { env, calloc(sources->count + 1, sizeof(*search.candidates)),
				 .rivals = calloc(sources->count + 1,
						  sizeof(struct pk_candidate *)) };
	struct pk_places places = { 0 };
	int r = search.candidates && search.rivals ? 0 : pk_fail_nomem(err);
	size_t kept = 0;

	if (r == 0)
		line_up(&search, sources);
	pk_find_workloads(&places, sources);
	for (size_t i = 0; i < search.count; i++) {
		pk_find_same_file(env, &places, search.candidates[i].source);
		if (!search.candidates[i].source->repeats)
			search.candidates[kept++] = search.candidates[i];
	}
	search.count = kept;
	if (r == 0)
		r = judge_all(&search, err);
	pk_join_logs(&places, sources);
	if (r == 0 && places.failed)
		r = pk_fail_nomem(err);
	pk_places_free(&places);
	free(search.candidates);
	free(search.rivals);
	return r;
}
