/* SPDX-License-Identifier: MIT */
/* Recordings that are in an earlier merge and in another source too. */
#include <stdlib.h>

#include "libtrace/plan/admit/admit.h"

/* How often a recording is whole among the inputs. */
struct tally {
	size_t in_own_files, in_merges;
	size_t in_smaller_merges; /* than the one being judged */
	size_t in_judged;
};

struct census {
	struct pk_plan *plan;
	struct tally *tallies;		  /* by the recordings' numbers */
	const struct pk_source **sources; /* the traces that may be inputs, from the smallest */
	size_t count;
};

enum count {
	ADD,
	REMOVE,
	ADD_AS_SMALLER
};

static void count(struct census *census, const struct pk_source *source, enum count how)
{
	for (size_t i = 0; i < source->trace_count; i++) {
		struct tally *tally = &census->tallies[source->traces[i].recording];
		size_t *count = source->is_merge ? &tally->in_merges : &tally->in_own_files;

		if (!pk_trace_is_whole(&source->traces[i]))
			continue;
		if (how == ADD_AS_SMALLER)
			tally->in_smaller_merges += source->is_merge;
		else
			*count = how == ADD ? *count + 1 : *count - 1;
	}
}

/*
 * Nodes may record the same text. Then a node's merge is like its neighbour's, but only a merge of
 * the nodes has each text exactly as often as they have it together.
 */
static bool is_elsewhere(const struct pk_trace *trace, const struct tally *tally)
{
	if (trace->is_distinctive)
		return tally->in_own_files || tally->in_merges;
	return tally->in_judged <= tally->in_own_files ||
	       tally->in_judged == tally->in_own_files + tally->in_smaller_merges;
}

/* The source itself must not be counted. */
static bool is_all_elsewhere(struct census *census, const struct pk_source *source, bool if_sure)
{
	const struct pk_trace *traces = source->traces;
	bool all = true;

	for (size_t i = 0; i < source->trace_count; i++)
		census->tallies[traces[i].recording].in_judged++;
	for (size_t i = 0; all && i < source->trace_count; i++)
		all = (traces[i].is_distinctive || !if_sure) &&
		      is_elsewhere(&traces[i], &census->tallies[traces[i].recording]);
	for (size_t i = 0; i < source->trace_count; i++)
		census->tallies[traces[i].recording].in_judged = 0;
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

/* A merge that has more than the folder still has of its inputs stands in for them. */
static void skip_parts_of_merges(struct census *census)
{
	/* A repeat has counted so far, since a merge of it repeats what it repeats. */
	for (size_t i = 0; i < census->count; i++)
		if (!census->sources[i]->is_merge &&
		    !pk_is_candidate(census->plan, census->sources[i]))
			count(census, census->sources[i], REMOVE);
	for (size_t i = 0; i < census->count; i++) {
		const struct pk_source *source = census->sources[i];

		if (!pk_is_candidate(census->plan, source) || source->named)
			continue;
		count(census, source, REMOVE);
		if (is_all_elsewhere(census, source, true) &&
		    (source->is_merge || census->tallies[source->traces->recording].in_merges))
			pk_skip(census->plan, source,
				"a merge among the other inputs holds all of it", "");
		else
			count(census, source, ADD);
	}
}

static bool surely_doubles(const struct pk_trace *trace, const struct pk_trace *other)
{
	return trace->is_distinctive && trace->source->is_merge &&
	       (pk_trace_is_whole(trace) || pk_trace_is_whole(other)) && !other->source->named &&
	       !trace->source->named;
}

static size_t count_traces(const struct pk_plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->source_count; i++)
		count += plan->sources[i].found->trace_count;
	return count;
}

struct doubles {
	const struct pk_trace **firsts; /* by the recordings' numbers */
	const struct pk_trace *example;
	size_t count;
};

static int find_doubles(const struct pk_source *source, struct doubles *doubles,
			struct pk_error *err)
{
	for (size_t i = 0; i < source->trace_count; i++) {
		const struct pk_trace *trace = &source->traces[i];
		const struct pk_trace **first = &doubles->firsts[trace->recording];

		if (trace->seen.events && !*first)
			*first = trace;
		if (!trace->seen.events || (*first)->source == source)
			continue;
		if (surely_doubles(trace, *first))
			return pk_fail(
				err, -EBADMSG,
				"%s and %s both hold %s, and each has traces that the other lacks; "
				"leave one out, or name both to have its events twice",
				(*first)->source->path, source->path, trace->path);
		if (!doubles->count++)
			doubles->example = trace;
	}
	return 0;
}

int pk_tell_of_doubles(struct pk_plan *plan, struct pk_error *err)
{
	struct doubles doubles = { .firsts = calloc(count_traces(plan) + 1,
						    sizeof(struct pk_trace *)) };
	int r = doubles.firsts ? 0 : pk_fail_nomem(err);

	for (int merges = 0; merges < 2; merges++)
		for (size_t i = 0; r == 0 && i < plan->source_count; i++)
			if (pk_is_candidate(plan, plan->sources[i].found) &&
			    plan->sources[i].found->is_merge == merges)
				r = find_doubles(plan->sources[i].found, &doubles, err);
	if (r == 0 && doubles.count) {
		const struct pk_trace *second = doubles.example;

		pk_warn(&plan->env->hooks,
			"%s and %s %s%s%s; if that is one trace, its events appear twice",
			doubles.firsts[second->recording]->source->path, second->source->path,
			second->source->is_merge ? "both hold " : "have the same text",
			second->source->is_merge ? second->path : "",
			doubles.count > 1 ? ", and there are more such pairs" : "");
	}
	free(doubles.firsts);
	return r;
}

int pk_skip_earlier_merges(struct pk_plan *plan, struct pk_error *err)
{
	struct census census = { .plan = plan };
	int r;

	census.tallies = calloc(count_traces(plan) + 1, sizeof(*census.tallies));
	census.sources = calloc(plan->source_count + 1, sizeof(struct pk_source *));
	r = census.tallies && census.sources ? 0 : pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (source->content == PK_CONTENT_TRACE && !(source->is_merge && source->repeats))
			census.sources[census.count++] = source;
	}
	if (r == 0) {
		qsort(census.sources, census.count, sizeof(struct pk_source *), by_size);
		skip_merges_of_inputs(&census);
		skip_parts_of_merges(&census);
	}
	free(census.tallies);
	free(census.sources);
	return r;
}
