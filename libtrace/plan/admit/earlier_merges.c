/* SPDX-License-Identifier: MIT */
/* Recordings that are in an earlier merge and in another source too. */
#include <stdlib.h>

#include "libtrace/plan/admit/admit.h"

/* How often a recording is whole among the inputs. */
struct tally {
	ssize_t in_own_files, in_merges, in_judged;
	const struct pk_trace *first; /* among those that stay, whole or not */
};

static void count(struct tally *tallies, const struct pk_source *source, int change)
{
	for (size_t i = 0; i < source->trace_count; i++) {
		struct tally *tally = &tallies[source->traces[i].recording];

		if (pk_trace_is_whole(&source->traces[i]))
			*(source->is_merge ? &tally->in_merges : &tally->in_own_files) += change;
	}
}

/*
 * Nodes may record the same text. Then a node's merge is like its neighbour's, but only a larger
 * merge of the nodes has each text exactly as often as they have it together.
 */
static bool is_elsewhere(const struct pk_trace *trace, const struct tally *tally, bool is_largest)
{
	if (trace->is_distinctive)
		return tally->in_own_files || tally->in_merges;
	return tally->in_judged <= tally->in_own_files ||
	       (is_largest && tally->in_judged == tally->in_own_files + tally->in_merges);
}

static bool is_merge_of_others(struct tally *tallies, const struct pk_source *merge,
			       bool is_largest)
{
	const struct pk_trace *end = merge->traces + merge->trace_count, *trace;
	bool all = true;

	for (trace = merge->traces; trace < end; trace++)
		tallies[trace->recording].in_judged++;
	for (trace = merge->traces; trace < end; trace++)
		all &= is_elsewhere(trace, &tallies[trace->recording], is_largest);
	for (trace = merge->traces; trace < end; trace++)
		tallies[trace->recording].in_judged = 0;
	return all;
}

/* The source itself is still counted. A file of its own needs a merge to stand in. */
static bool is_surely_elsewhere(const struct tally *tallies, const struct pk_source *source)
{
	for (size_t i = 0; i < source->trace_count; i++) {
		const struct pk_trace *trace = &source->traces[i];
		const struct tally *tally = &tallies[trace->recording];
		ssize_t others = tally->in_merges;

		if (source->is_merge)
			others += tally->in_own_files - pk_trace_is_whole(trace);
		if (!trace->is_distinctive || others <= 0)
			return false;
	}
	return true;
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

/*
 * Goes from the smallest up, so that traces are preferred to merges, and nodes to the whole job.
 * But a merge that has more than the folder still has of its inputs stands in for them.
 */
static void skip_covered(struct pk_plan *plan, struct tally *tallies,
			 const struct pk_source *const *sources)
{
	const struct pk_source *const *at;
	size_t largest = 0;

	for (at = sources; *at; at++) {
		if ((*at)->is_merge && !(*at)->named &&
		    is_merge_of_others(tallies, *at, size_of(*at) > largest)) {
			pk_skip(plan, *at, "it is an earlier merge of the other inputs", "");
			continue;
		}
		count(tallies, *at, 1);
		largest = size_of(*at);
	}
	for (at = sources; *at; at++) {
		/* A repeat has counted so far, since a merge of it repeats what it repeats. */
		if ((*at)->repeats)
			count(tallies, *at, -1);
		if (!pk_is_candidate(plan, *at) || (*at)->named ||
		    !is_surely_elsewhere(tallies, *at))
			continue;
		count(tallies, *at, -1);
		pk_skip(plan, *at, "a merge among the other inputs holds all of it", "");
	}
}

static bool surely_doubles(const struct pk_trace *trace, const struct pk_trace *other)
{
	return trace->is_distinctive && trace->source->is_merge &&
	       (pk_trace_is_whole(trace) || pk_trace_is_whole(other)) && !other->source->named &&
	       !trace->source->named;
}

/* Warns of a recording that two inputs still hold, or fails if that is sure. */
static int tell_of_doubles(const struct pk_plan *plan, struct tally *tallies,
			   const struct pk_source *const *sources, struct pk_error *err)
{
	const struct pk_trace *second = NULL;
	size_t doubles = 0;

	for (const struct pk_source *const *at = sources; *at; at++) {
		for (size_t i = 0; pk_is_candidate(plan, *at) && i < (*at)->trace_count; i++) {
			const struct pk_trace *trace = &(*at)->traces[i];
			const struct pk_trace **first = &tallies[trace->recording].first;

			if (trace->seen.events && !*first)
				*first = trace;
			if (!trace->seen.events || (*first)->source == *at)
				continue;
			if (surely_doubles(trace, *first))
				return pk_fail(
					err, -EBADMSG,
					"%s and %s both hold %s, and each has traces that the other lacks; "
					"leave one out, or name both to have its events twice",
					(*first)->source->path, (*at)->path, trace->path);
			second = doubles++ ? second : trace;
		}
	}
	if (second)
		pk_warn(&plan->env->hooks,
			"%s and %s %s%s%s; if that is one trace, its events appear twice",
			tallies[second->recording].first->source->path, second->source->path,
			second->source->is_merge ? "both hold " : "have the same text",
			second->source->is_merge ? second->path : "",
			doubles > 1 ? ", and there are more such pairs" : "");
	return 0;
}

int pk_skip_earlier_merges(struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_source **sources =
		calloc(plan->source_count + 1, sizeof(struct pk_source *));
	size_t count = 0, traces = 0;
	struct tally *tallies;
	int r;

	for (size_t i = 0; sources && i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		traces += source->trace_count;
		if (source->content == PK_CONTENT_TRACE && !(source->is_merge && source->repeats))
			sources[count++] = source;
	}
	tallies = calloc(traces + 1, sizeof(*tallies));
	r = sources && tallies ? 0 : pk_fail_nomem(err);
	if (r == 0) {
		qsort(sources, count, sizeof(struct pk_source *), by_size);
		skip_covered(plan, tallies, sources);
		/* An output that leaves a gap among the inputs is the likelier cause of an overlap.
		 */
		r = pk_check_outputs(plan, err);
	}
	if (r == 0)
		r = tell_of_doubles(plan, tallies, sources, err);
	free(tallies);
	free(sources);
	return r;
}
