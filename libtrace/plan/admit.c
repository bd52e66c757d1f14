/* SPDX-License-Identifier: MIT */
/* A folder may hold other files, earlier results of its own traces, and merges that are inputs. */
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/input/input.h"
#include "libtrace/model/losses.h"
#include "libtrace/plan/decisions.h"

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
static bool is_same_input(const struct pk_trace *a, const struct pk_trace *b)
{
	return a->rank == b->rank && (ends_with_path(a->path, past_dots(b->path)) ||
				      ends_with_path(b->path, past_dots(a->path)));
}

static bool holds(const struct pk_source *source, const struct pk_trace *trace)
{
	for (size_t i = 0; i < source->trace_count; i++)
		if (is_same_input(&source->traces[i], trace))
			return true;
	return false;
}

/* The search starts at *place, where the last one ended, as inputs tend to keep their order. */
static bool is_elsewhere(const struct pk_plan *plan, const struct pk_trace *trace,
			 size_t merges_below, size_t *place)
{
	for (size_t i = 0; i < plan->source_count;
	     i++, *place = (*place + 1) % plan->source_count) {
		const struct pk_source *other = plan->sources[*place].found;

		if (other != trace->source && !pk_plan_of(plan, other)->is_skipped &&
		    other->content == PK_CONTENT_TRACE &&
		    (!other->is_merge || other->trace_count < merges_below) && holds(other, trace))
			return true;
	}
	return false;
}

/* Whether source is a merge whose every input is also in another source. */
static bool repeats_other_inputs(const struct pk_plan *plan, const struct pk_source *source)
{
	/* Of two like merges only one can be the result, and only the output's name tells which. */
	size_t merges_below = source->is_output ? SIZE_MAX : source->trace_count, place = 0;

	if (!source->is_merge)
		return false;
	for (size_t i = 0; i < source->trace_count; i++)
		if (!is_elsewhere(plan, &source->traces[i], merges_below, &place))
			return false;
	return true;
}

static int skip(struct pk_plan *plan, const struct pk_source *source, const char *reason,
		const char *detail)
{
	pk_plan_of(plan, source)->is_skipped = true;
	pk_warn(&plan->env->hooks, "%s: skipped: %s%s", source->path, reason, detail);
	return 0;
}

static int judge_output(struct pk_plan *plan, const struct pk_source *source, struct pk_error *err)
{
	if (source->content != PK_CONTENT_OTHER && !repeats_other_inputs(plan, source))
		return pk_refuse_to_replace(source->path, err);
	return skip(plan, source, "it is the output", "");
}

static int judge_input(struct pk_plan *plan, const struct pk_source *source)
{
	if (source->content == PK_CONTENT_OTHER)
		return skip(plan, source, "not a trace: it looks like ", source->looks_like);
	if (!source->named && repeats_other_inputs(plan, source))
		return skip(plan, source, "it is an earlier merge of the other inputs", "");
	pk_losses_warn(plan->env, source);
	if (source->has_system_events)
		pk_warn(&plan->env->hooks,
			"%s: its systemTraceEvents are kept as metadata but not merged",
			source->path);
	return 0;
}

int pk_plan_admit(struct pk_plan *plan, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->source_count; i++)
		if (!plan->sources[i].found->is_output)
			r = judge_input(plan, plan->sources[i].found);
	for (size_t i = 0; r == 0 && i < plan->source_count; i++)
		if (plan->sources[i].found->is_output)
			r = judge_output(plan, plan->sources[i].found, err);
	return r;
}

/* Paths are read from their ends, which puts the spellings of one path side by side. */
static int by_rank_and_path(const void *a, const void *b)
{
	const struct pk_merge_input *left = &(*(struct pk_trace_plan *const *)a)->info;
	const struct pk_merge_input *right = &(*(struct pk_trace_plan *const *)b)->info;
	size_t i = strlen(left->path), j = strlen(right->path);
	int order = PK_COMPARE(left->rank, right->rank);

	for (; !order && i && j; i--, j--)
		order = PK_COMPARE(left->path[i - 1], right->path[j - 1]);
	return order ? order : PK_COMPARE(i, j);
}

static bool is_repeat(const struct pk_trace_plan *a, const struct pk_trace_plan *b)
{
	return a->found->source != b->found->source &&
	       (a->found->source->is_merge || b->found->source->is_merge) &&
	       is_same_input(a->found, b->found);
}

int pk_warn_of_repeated_input(const struct pk_plan *plan, struct pk_error *err)
{
	size_t count = plan->included_count, i = 1;
	struct pk_trace_plan **traces = calloc(count + 1, sizeof(struct pk_trace_plan *));

	if (!traces)
		return pk_fail_nomem(err);
	memcpy(traces, plan->traces, count * sizeof(struct pk_trace_plan *));
	qsort(traces, count, sizeof(struct pk_trace_plan *), by_rank_and_path);
	while (i < count && !is_repeat(traces[i - 1], traces[i]))
		i++;
	if (i < count)
		pk_warn(&plan->env->hooks,
			"%s and %s both hold %s; if that is one trace, its events appear twice",
			traces[i - 1]->found->source->path, traces[i]->found->source->path,
			traces[i]->info.path);
	free(traces);
	return 0;
}
