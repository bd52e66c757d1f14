/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/admit.h"

#include <stdlib.h>

#include "common/text.h"

static const char *past_dots(const char *path)
{
	while (pk_starts_with(path, "./") || pk_starts_with(path, "../"))
		path = strchr(path, '/') + 1;
	return path;
}

static bool ends_with_path(const char *path, const char *end)
{
	return pk_ends_with(path, end) &&
	       (strlen(path) == strlen(end) || path[strlen(path) - strlen(end) - 1] == '/');
}

/* The two merges may have run in different working folders. */
static bool is_same_input(const struct pk_merge_input *a, const struct pk_merge_input *b)
{
	return a->rank == b->rank && (ends_with_path(a->path, past_dots(b->path)) ||
				      ends_with_path(b->path, past_dots(a->path)));
}

static bool holds(const struct pk_source *source, const struct pk_trace *trace)
{
	for (size_t i = 0; i < source->trace_count; i++)
		if (is_same_input(&source->traces[i].info, &trace->info))
			return true;
	return false;
}

/* The search starts at *place, where the last one ended, as inputs tend to keep their order. */
static bool is_elsewhere(const struct pk_merge *job, const struct pk_trace *trace,
			 size_t merges_below, size_t *place)
{
	for (size_t i = 0; i < job->source_count; i++, *place = (*place + 1) % job->source_count) {
		const struct pk_source *other = job->sources[*place];

		if (other != trace->source && other->content == PK_CONTENT_TRACE &&
		    (!other->is_merge || other->trace_count < merges_below) && holds(other, trace))
			return true;
	}
	return false;
}

bool pk_repeats_other_inputs(const struct pk_merge *job, const struct pk_source *source)
{
	/* Of two like merges only one can be the result, and only the output's name tells which. */
	size_t merges_below = source->is_output ? SIZE_MAX : source->trace_count, place = 0;

	if (!source->is_merge)
		return false;
	for (size_t i = 0; i < source->trace_count; i++)
		if (!is_elsewhere(job, &source->traces[i], merges_below, &place))
			return false;
	return true;
}

/* Paths are read from their ends, which puts the spellings of one path side by side. */
static int by_rank_and_path(const void *a, const void *b)
{
	const struct pk_merge_input *left = &(*(struct pk_trace *const *)a)->info;
	const struct pk_merge_input *right = &(*(struct pk_trace *const *)b)->info;
	size_t i = strlen(left->path), j = strlen(right->path);
	int order = PK_COMPARE(left->rank, right->rank);

	for (; !order && i && j; i--, j--)
		order = PK_COMPARE(left->path[i - 1], right->path[j - 1]);
	return order ? order : PK_COMPARE(i, j);
}

static bool is_repeat(const struct pk_trace *a, const struct pk_trace *b)
{
	return a->source != b->source && (a->source->is_merge || b->source->is_merge) &&
	       is_same_input(&a->info, &b->info);
}

int pk_warn_of_repeated_input(const struct pk_merge *job, struct pk_error *err)
{
	size_t count = job->included_count, i = 1;
	struct pk_trace **traces = calloc(count + 1, sizeof(struct pk_trace *));

	if (!traces)
		return pk_fail_nomem(err);
	memcpy(traces, job->traces, count * sizeof(struct pk_trace *));
	qsort(traces, count, sizeof(struct pk_trace *), by_rank_and_path);
	while (i < count && !is_repeat(traces[i - 1], traces[i]))
		i++;
	if (i < count)
		pk_warn(&job->hooks,
			"%s and %s both hold %s; if that is one trace, its events appear twice",
			traces[i - 1]->source->path, traces[i]->source->path, traces[i]->info.path);
	free(traces);
	return 0;
}
