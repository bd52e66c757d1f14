/* SPDX-License-Identifier: MIT */
/* Recordings that are in an earlier merge and in another source too. */
#include <stdlib.h>

#include "libtrace/input/input.h"
#include "libtrace/plan/admit/admit.h"
#include "libtrace/plan/admit/recordings.h"

/* How often a recording is whole among the inputs, or has been met. */
struct tally {
	size_t in_own_files, in_merges;
	size_t in_smaller_merges; /* than the one being judged */
	size_t in_judged;
	const struct pk_holding *first;
};

struct census {
	struct pk_plan *plan;
	struct pk_recordings recordings;
	struct tally *tallies;
	const struct pk_source **sources; /* the traces that may be inputs, from the smallest */
	size_t count;
};

enum count {
	ADD,
	REMOVE,
	ADD_AS_SMALLER
};

static void change(struct tally *tally, const struct pk_source *source, enum count how)
{
	size_t *count = source->is_merge ? &tally->in_merges : &tally->in_own_files;

	if (how == ADD_AS_SMALLER)
		tally->in_smaller_merges += source->is_merge;
	else
		*count = how == ADD ? *count + 1 : *count - 1;
}

static void count(struct census *census, const struct pk_source *source, enum count how)
{
	const struct pk_holding *holdings = pk_holdings_of(&census->recordings, source);

	for (size_t i = 0; i < source->trace_count; i++) {
		if (!holdings[i].is_whole)
			continue;
		change(&census->tallies[holdings[i].recording], source, how);
		if (holdings[i].outline != holdings[i].recording)
			change(&census->tallies[holdings[i].outline], source, how);
	}
}

/*
 * Nodes may record the same text. Then a node's merge is like its neighbour's, but only a merge of
 * the nodes has each text exactly as often as they have it together.
 */
static bool is_elsewhere(const struct pk_holding *holding, const struct tally *tally)
{
	if (holding->is_sure)
		return tally->in_own_files || tally->in_merges;
	return tally->in_judged <= tally->in_own_files ||
	       tally->in_judged == tally->in_own_files + tally->in_smaller_merges;
}

/* The source itself must not be counted. */
static bool is_all_elsewhere(struct census *census, const struct pk_source *source, bool if_sure)
{
	const struct pk_holding *holdings = pk_holdings_of(&census->recordings, source);
	bool all = true;

	for (size_t i = 0; i < source->trace_count; i++)
		census->tallies[holdings[i].recording].in_judged++;
	for (size_t i = 0; all && i < source->trace_count; i++)
		all = (holdings[i].is_sure || !if_sure) &&
		      is_elsewhere(&holdings[i], &census->tallies[holdings[i].recording]);
	for (size_t i = 0; i < source->trace_count; i++)
		census->tallies[holdings[i].recording].in_judged = 0;
	return all;
}

/* Of two merges with as many traces, the one that was made of merges counts as the larger. */
static size_t size_of(const struct pk_source *source)
{
	return source->is_merge ? 2 * source->trace_count + (source->merges_read.count > 0) : 0;
}

static int by_size(const void *a, const void *b)
{
	const struct pk_source *left = *(const struct pk_source *const *)a;
	const struct pk_source *right = *(const struct pk_source *const *)b;

	return size_of(left) != size_of(right) ? PK_COMPARE(size_of(left), size_of(right))
					       : PK_COMPARE(left->number, right->number);
}

/* Whether a merge among the inputs is as large, so that the output may be a node like it. */
static bool has_equal(const struct census *census, const struct pk_source *output)
{
	for (size_t i = 0; i < census->count; i++)
		if (size_of(census->sources[i]) >= size_of(output) &&
		    pk_is_candidate(census->plan, census->sources[i]))
			return true;
	return false;
}

static bool may_be_replaced(struct census *census, const struct pk_source *output)
{
	if (!output->is_merge)
		return output->content == PK_CONTENT_OTHER;
	return is_all_elsewhere(census, output, has_equal(census, output)) ||
	       pk_is_own_result(census->plan, output);
}

static int judge_output(struct census *census, const struct pk_source *source, struct pk_error *err)
{
	if (!may_be_replaced(census, source))
		return pk_refuse_to_replace(source->path, err);
	pk_skip(census->plan, source, "it is the output", "");
	return 0;
}

/* Goes from the smallest up, so that traces are preferred to merges, and nodes to the whole job. */
static void skip_merges_of_inputs(struct census *census)
{
	for (size_t i = 0, smaller = 0; i < census->count; i++) {
		const struct pk_source *source = census->sources[i];

		if (source->is_merge && !source->named && is_all_elsewhere(census, source, false))
			pk_skip(census->plan, source, "it is an earlier merge of the other inputs",
				"");
		else
			count(census, source, ADD);
		if (i + 1 < census->count && size_of(census->sources[i + 1]) == size_of(source))
			continue;
		for (; smaller <= i; smaller++)
			if (pk_is_candidate(census->plan, census->sources[smaller]))
				count(census, census->sources[smaller], ADD_AS_SMALLER);
	}
}

/* A copy or another form counted so far, since a merge of it repeats what it repeats. */
static void forget_copies(struct census *census)
{
	for (size_t i = 0; i < census->count; i++)
		if (!census->sources[i]->is_merge &&
		    !pk_is_candidate(census->plan, census->sources[i]))
			count(census, census->sources[i], REMOVE);
}

/* A merge that has more than the folder still has of its inputs stands in for them. */
static void skip_parts_of_merges(struct census *census)
{
	for (size_t i = 0; i < census->count; i++) {
		const struct pk_source *source = census->sources[i];

		if (!pk_is_candidate(census->plan, source) || source->named)
			continue;
		count(census, source, REMOVE);
		if (is_all_elsewhere(census, source, true))
			pk_skip(census->plan, source,
				"a merge among the other inputs holds all of it", "");
		else
			count(census, source, ADD);
	}
}

/* Returns a trace of another input that this one may repeat, or NULL. */
static const struct pk_trace *meet(struct census *census, const struct pk_holding *holding)
{
	struct tally *own = &census->tallies[holding->recording];
	struct tally *outline = &census->tallies[holding->outline];
	const struct pk_holding *other = own->first;

	if (!other && outline->first && !outline->first->trace->fingerprint)
		other = outline->first;
	if (!own->first)
		own->first = holding;
	if (!outline->first)
		outline->first = holding;
	if (other && other->trace->source != holding->trace->source)
		return other->trace;
	return holding->suspect && holding->suspect->source != holding->trace->source &&
			       pk_is_candidate(census->plan, holding->suspect->source)
		       ? holding->suspect
		       : NULL;
}

static bool surely_doubles(const struct pk_holding *holding, const struct pk_trace *other)
{
	return holding->is_sure && holding->trace->fingerprint == other->fingerprint &&
	       (holding->is_whole || pk_trace_is_whole(other)) && !other->source->named &&
	       !holding->trace->source->named;
}

static void warn_of_pair(const struct pk_env *env, const struct pk_trace *first,
			 const struct pk_trace *second, size_t count)
{
	const char *more = count > 1 ? ", and there are more such pairs" : "";

	if (second->source->is_merge)
		pk_warn(&env->hooks,
			"%s and %s both hold %s%s; if that is one trace, its events appear twice",
			first->source->path, second->source->path, second->path, more);
	else
		pk_warn(&env->hooks,
			"%s and %s have the same %s%s; if that is one trace, its events appear twice",
			first->source->path, second->source->path,
			first->fingerprint == second->fingerprint ? "text"
								  : "number of events and times",
			more);
}

static int tell_of_remaining(struct census *census, struct pk_error *err)
{
	const struct pk_trace *first = NULL, *second = NULL;
	size_t pairs = 0;

	for (size_t i = 0; i < census->count; i++) {
		const struct pk_source *source = census->sources[i];
		const struct pk_holding *holdings = pk_holdings_of(&census->recordings, source);

		for (size_t k = 0; pk_is_candidate(census->plan, source) && k < source->trace_count;
		     k++) {
			const struct pk_trace *other = meet(census, &holdings[k]);

			if (!other || !other->seen.events || !source->traces[k].seen.events)
				continue;
			if (surely_doubles(&holdings[k], other))
				return pk_fail(
					err, -EBADMSG,
					"%s and %s both hold %s, and each has traces that the other lacks; "
					"leave one out, or name both to have its events twice",
					other->source->path, source->path, source->traces[k].path);
			if (!pairs++) {
				first = other;
				second = &source->traces[k];
			}
		}
	}
	if (pairs)
		warn_of_pair(census->plan->env, first, second, pairs);
	return 0;
}

static int judge_all(struct census *census, struct pk_error *err)
{
	struct pk_plan *plan = census->plan;
	int r = 0;

	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (source->content == PK_CONTENT_TRACE && !source->is_output &&
		    !(source->is_merge && plan->sources[i].is_skipped))
			census->sources[census->count++] = source;
	}
	qsort(census->sources, census->count, sizeof(struct pk_source *), by_size);
	skip_merges_of_inputs(census);
	for (size_t i = 0; r == 0 && i < plan->source_count; i++)
		if (plan->sources[i].found->is_output)
			r = judge_output(census, plan->sources[i].found, err);
	if (r < 0)
		return r;
	forget_copies(census);
	skip_parts_of_merges(census);
	return tell_of_remaining(census, err);
}

int pk_skip_repeats(struct pk_plan *plan, struct pk_error *err)
{
	struct census census = { .plan = plan };
	int r = pk_recordings_number(plan, &census.recordings);

	census.tallies = calloc(census.recordings.count + 1, sizeof(*census.tallies));
	census.sources = calloc(plan->source_count + 1, sizeof(struct pk_source *));
	r = r == 0 && census.tallies && census.sources ? judge_all(&census, err)
						       : pk_fail_nomem(err);
	pk_recordings_free(&census.recordings);
	free(census.tallies);
	free(census.sources);
	return r;
}
