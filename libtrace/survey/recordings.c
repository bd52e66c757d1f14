/* SPDX-License-Identifier: MIT */
/*
 * Two traces are one recording if they have the same events, and chance cannot explain it. The
 * fuller one stays, and the other keeps only what that lacks. Since comparing means reading both
 * again, only traces that a clue brings together are compared.
 */
#include <stdlib.h>

#include "libtrace/input/input.h"
#include "libtrace/model/marks.h"
#include "libtrace/survey/clues.h"
#include "libtrace/survey/neighbours.h"

/* Two recordings do not agree on so many readings of a clock that did not start with them. */
#define MANY_EVENTS 100
#define RUNNING_CLOCK_NS ((int64_t)3600 * 1000 * 1000 * 1000)

/* Of two traces that are one recording, the one that comes first here stays. */
enum standing {
	READ_BY_CALLER,
	ORDINARY,
	WITHOUT_RANK, /* beside JSON that has one, it may be another tool's merge of the ranks */
	NAMED_AS_REPEAT,
	LISTING,
	MERGED,
	MERGED_WITHOUT_FINGERPRINT,
};

struct search {
	const struct pk_env *env;
	struct pk_candidate *candidates; /* source by source */
	struct pk_candidate **order;
	size_t count;
	struct pk_clues clues;
};

static bool overlap(const struct pk_comparison *comparison, struct pk_interval a,
		    struct pk_interval b)
{
	pk_wide shift = comparison->sides[1].zero - comparison->sides[0].zero;

	return a.start < shift + b.end + PK_COARSEST_NS && shift + b.start - PK_COARSEST_NS < a.end;
}

/* A profiler may tie one of its formats to Unix time, and leave the others on its own clock. */
static bool share_time(struct pk_comparison *comparison, const struct pk_trace *a,
		       const struct pk_trace *b)
{
	comparison->sides[0].zero = pk_zero_of(a);
	comparison->sides[1].zero = pk_zero_of(b);
	if (!pk_interval_exists(a->seen.time) || !pk_interval_exists(b->seen.time))
		return false;
	if (overlap(comparison, a->seen.time, b->seen.time))
		return true;
	comparison->sides[0].zero = -(pk_wide)a->source->boot_ns;
	comparison->sides[1].zero = -(pk_wide)b->source->boot_ns;
	return !a->source->is_merge &&
	       (a->source->base_ns || a->source->boot_ns) !=
		       (b->source->base_ns || b->source->boot_ns) &&
	       overlap(comparison, a->seen.time, b->seen.time);
}

/* Nodes, or the ranks of a simulation, can record the same events. Would these two be such? */
static bool could_be_chance(const struct pk_trace *own, const struct pk_trace *other)
{
	if (pk_has_own_rank(own) && pk_has_own_rank(other))
		return own->rank != other->rank;
	if (own->source->is_merge)
		return !other->is_distinctive &&
		       (own->fingerprint || pk_hash_of_name(own) != pk_hash_of_name(other));
	if (pk_differ_in_format(own->source, other->source) ||
	    pk_is_named_as_repeat(own) != pk_is_named_as_repeat(other))
		return false;
	return !other->is_distinctive || (other->rank >= 0 && !own->is_distinctive) ||
	       (own->fingerprint != other->fingerprint &&
		pk_paths_are_alike(own->path, other->path));
}

/* A shell pattern may match a profiler's other formats by accident, but hardly a copy. */
static bool is_wanted(const struct pk_env *env, const struct pk_source *source,
		      const struct pk_source *other)
{
	return pk_is_insisted_on(env, source) ||
	       (source->named && !pk_differ_in_format(source, other) &&
		!pk_is_named_as_repeat(source->traces));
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

/* The same events with more args, where nothing else speaks for the other. */
static bool tells_more(const struct pk_comparison *comparison, const struct pk_candidate *own,
		       const struct pk_candidate *other)
{
	const struct pk_compared *sides = comparison->sides;

	return comparison->shared == sides[1].events && !comparison->unshared &&
	       sides[0].args > sides[1].args && own->standing == other->standing &&
	       sides[1].source->trace_count == 1 && !sides[0].source->hidden &&
	       !sides[1].source->hidden && !sides[1].source->named &&
	       !pk_differ_in_format(sides[0].source, sides[1].source);
}

/* Acts on the finding that two are one recording. Returns 1 if that settles the first, else 0. */
static int settle(const struct pk_env *env, struct pk_comparison *comparison,
		  struct pk_candidate *own, struct pk_candidate *other, struct pk_error *err)
{
	struct pk_source *source = own->place.source;

	if (source->is_merge) {
		if (comparison->unshared)
			return 0;
		own->trace->recording = other->trace->recording;
		own->trace->is_distinctive = other->trace->is_distinctive;
		own->trace->is_cut |= comparison->shared < comparison->sides[1].events;
		return own->is_repeat = true;
	}
	if (is_wanted(env, source, other->place.source))
		return tell_of_double(source, other->place.source, err) < 0 ? -ENOMEM : 1;
	if (tells_more(comparison, own, other)) {
		other->is_repeat = true;
		other->place.source->original = source;
		return 1;
	}
	source->original = source->original ? source->original : other->place.source;
	if (comparison->one_is_enough || (!comparison->unshared && source->trace_count == 1))
		return own->is_repeat = true;
	own->is_repeat = !comparison->unshared;
	return pk_hide_shared_events(comparison, err) < 0 ? err->code : own->is_repeat;
}

static int compare(const struct pk_env *env, struct pk_candidate *own, struct pk_candidate *other,
		   struct pk_error *err)
{
	const struct pk_source *a = own->place.source, *b = other->place.source;
	struct pk_comparison comparison = { { own->place, other->place }, .sorter.env = env };
	int r;

	if (a == b || other->is_repeat || (b->is_merge && own->trace->fingerprint) ||
	    could_be_chance(own->trace, other->trace) ||
	    !share_time(&comparison, own->trace, other->trace))
		return 0;
	/* Formats name kernels and tracks in their own ways, and merges number the tracks anew. */
	comparison.by_name = a->is_merge || a->log.is_listing || !pk_differ_in_format(a, b);
	comparison.by_track = !a->is_merge && !a->format && !b->format &&
			      own->trace->rank == other->trace->rank &&
			      !pk_is_named_as_repeat(own->trace);
	/* A saved listing has the kernels of all ranks, and none of their other events. */
	comparison.one_is_enough = a->log.is_listing && !b->log.is_listing;
	r = pk_compare_events(&comparison, err);
	if (r > 0)
		r = settle(env, &comparison, own, other, err);
	pk_sorter_free(&comparison.sorter);
	return r;
}

/* Spares each trace of an old merge a reading of all the others. */
static int find_blocks(const struct pk_env *env, struct pk_candidate *first, struct pk_error *err)
{
	const struct pk_source *source = first->place.source;
	struct pk_mark *marks = NULL;
	size_t capacity = 0;
	int r = 0;

	for (size_t i = 0; i < source->trace_count; i++)
		first[i].place.end_block = 0;
	for (size_t i = 0; r == 0 && i < source->block_count; i++) {
		r = PK_GROW(marks, capacity, (size_t)source->blocks[i].mark_count + 1) < 0
			    ? pk_fail_nomem(err)
			    : pk_load_marks(env, source, &source->blocks[i], marks, 0, err);
		for (size_t k = 0; r == 0 && k < source->blocks[i].mark_count; k++) {
			struct pk_compared *place =
				&pk_candidate_of(first, source, marks[k].lane)->place;

			if (marks[k].flags & PK_MARK_METADATA)
				continue;
			place->first_block = place->end_block ? place->first_block : i;
			place->end_block = i + 1;
		}
	}
	free(marks);
	return r;
}

static enum standing standing_of(const struct pk_env *env, const struct pk_trace *trace,
				 bool has_ranked_json)
{
	const struct pk_source *source = trace->source;

	if (source->is_merge)
		return trace->fingerprint ? MERGED : MERGED_WITHOUT_FINGERPRINT;
	if (source->log.is_listing)
		return LISTING;
	if (source->log.is_log && env->opts.each_log)
		return READ_BY_CALLER;
	if (pk_is_named_as_repeat(trace))
		return NAMED_AS_REPEAT;
	return !source->format && has_ranked_json && trace->rank < 0 ? WITHOUT_RANK : ORDINARY;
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
	const struct pk_candidate *left = *(struct pk_candidate *const *)a;
	const struct pk_candidate *right = *(struct pk_candidate *const *)b;
	const struct pk_source *one = left->place.source, *other = right->place.source;
	const int orders[] = {
		PK_COMPARE(left->standing, right->standing),
		PK_COMPARE(right->slices, left->slices),
		PK_COMPARE(grade_of(one), grade_of(other)),
		PK_COMPARE(other->log.counters, one->log.counters),
		PK_COMPARE(right->trace->seen.events, left->trace->seen.events),
		PK_COMPARE(other->named, one->named),
		PK_COMPARE(one->is_linked, other->is_linked),
		PK_COMPARE(pk_store_size(&one->store), pk_store_size(&other->store)),
	};

	for (size_t i = 0; i < PK_COUNT(orders); i++)
		if (orders[i])
			return orders[i];
	return PK_COMPARE(left, right);
}

static int add_candidates(struct search *search, struct pk_source *source, bool has_ranked_json,
			  struct pk_error *err)
{
	struct pk_candidate *first = &search->candidates[search->count];

	for (size_t i = 0; i < source->trace_count; i++) {
		search->order[search->count++] = &first[i];
		first[i] = (struct pk_candidate){
			.place = { source, i, .end_block = source->block_count },
			.trace = &source->traces[i],
			.standing = standing_of(search->env, &source->traces[i], has_ranked_json),
		};
	}
	for (size_t i = 0; i < source->lane_keys.count; i++)
		pk_candidate_of(first, source, i)->slices += source->lanes[i].slices;
	return first->standing == MERGED_WITHOUT_FINGERPRINT && source->trace_count > 1
		       ? find_blocks(search->env, first, err)
		       : 0;
}

/* A merge knows its traces by their fingerprints. Two ranks may have had the same text. */
static int number_by_fingerprint(const struct pk_sources *sources, size_t *count)
{
	struct pk_names keys = { 0 };
	ssize_t number = 0;

	for (size_t i = 0; i < sources->count; i++) {
		for (size_t k = 0; number >= 0 && k < sources->list[i]->trace_count; k++) {
			struct pk_trace *trace = &sources->list[i]->traces[k];
			const uint64_t key[] = { trace->fingerprint, trace->fingerprint
									     ? (uint64_t)trace->rank
									     : *count };

			number = pk_names_add(&keys, key, sizeof(key));
			trace->recording = (size_t)number;
			trace->is_distinctive =
				trace->rank >= 0 ||
				(trace->seen.events >= MANY_EVENTS &&
				 pk_interval_exists(trace->seen.time) &&
				 pk_zero_of(trace) + trace->seen.time.start > RUNNING_CLOCK_NS);
			++*count;
		}
	}
	pk_names_free(&keys);
	return (int)PK_MIN(number, 0);
}

/* A source is a repeat if all its traces are. What remains of another takes no part in the job. */
static void conclude(const struct search *search)
{
	for (size_t i = 0; i < search->count;) {
		struct pk_source *source = search->candidates[i].place.source;
		bool is_repeat = !source->is_merge;

		for (size_t k = 0; k < source->trace_count; k++)
			is_repeat &= search->candidates[i++].is_repeat;
		if (is_repeat)
			source->repeats = source->fingerprint == source->original->fingerprint
						  ? PK_REPEATS_FILE
						  : PK_REPEATS_EVENTS;
	}
}

static int judge_candidates(struct search *search, bool *is_met, struct pk_error *err)
{
	int r = 0;

	qsort(search->order, search->count, sizeof(struct pk_candidate *), by_preference);
	for (size_t i = 0; i < search->count; i++)
		search->order[i]->turn = i;
	if (pk_clues_gather(&search->clues, search->candidates, search->count) < 0)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < search->count; i++) {
		struct pk_candidate *own = search->order[i];
		size_t recording = own->trace->recording;

		/* For a trace in a merge, the fingerprint is enough. */
		if (!own->place.source->is_merge || !is_met[recording])
			r = pk_clues_follow(search->env, &search->clues, own, compare, err);
		is_met[recording] = true;
	}
	return r;
}

int pk_find_repeats(const struct pk_env *env, const struct pk_sources *sources,
		    struct pk_error *err)
{
	struct search search = { .env = env };
	bool has_ranked_json = false, *is_met;
	size_t count = 0;
	int r = number_by_fingerprint(sources, &count);

	search.candidates = calloc(count + 1, sizeof(*search.candidates));
	search.order = calloc(count + 1, sizeof(struct pk_candidate *));
	is_met = calloc(count + 1, sizeof(*is_met));
	if (r < 0 || !search.candidates || !search.order || !is_met ||
	    pk_find_same_files(env, sources) < 0)
		r = pk_fail_nomem(err);
	for (size_t i = 0; i < sources->count; i++)
		has_ranked_json |= sources->list[i]->content == PK_CONTENT_TRACE &&
				   !sources->list[i]->format && !sources->list[i]->is_merge &&
				   sources->list[i]->traces->rank >= 0;
	for (size_t i = 0; r == 0 && i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_TRACE && !sources->list[i]->repeats)
			r = add_candidates(&search, sources->list[i], has_ranked_json, err);
	if (r == 0)
		r = judge_candidates(&search, is_met, err);
	if (r == 0)
		conclude(&search);
	free(search.candidates);
	free(search.order);
	free(search.clues.list);
	free(is_met);
	return r;
}
