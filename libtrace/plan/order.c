/* SPDX-License-Identifier: MIT */
/* Puts the traces in order and chooses among them. */
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/plan/decisions.h"
#include "libtrace/plan/rank_list.h"

static int take_given_labels(const struct pk_plan *plan, struct pk_error *err)
{
	size_t given = plan->env->opts.label_count;

	if (given && given != plan->trace_count)
		return pk_fail(err, -EINVAL,
			       "%zu label%s for %zu input%s; give --label once for each", given,
			       pk_plural(given), plan->trace_count, pk_plural(plan->trace_count));
	for (size_t i = 0; i < given; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		free((char *)trace->info.label);
		trace->info.label = strdup(plan->env->opts.labels[i]);
		trace->label_given = true;
		if (!trace->info.label)
			return pk_fail_nomem(err);
	}
	return 0;
}

static int by_position(const void *a, const void *b)
{
	const struct pk_trace_plan *left = *(struct pk_trace_plan *const *)a;
	const struct pk_trace_plan *right = *(struct pk_trace_plan *const *)b;
	int order = PK_COMPARE(right->info.included, left->info.included);

	return order ? order : PK_COMPARE(left->position, right->position);
}

/* Those without a rank come last. */
static int by_rank(const void *a, const void *b)
{
	const struct pk_trace_plan *left = *(struct pk_trace_plan *const *)a;
	const struct pk_trace_plan *right = *(struct pk_trace_plan *const *)b;
	int order = PK_COMPARE((uint64_t)left->info.rank, (uint64_t)right->info.rank);

	return order ? order : PK_COMPARE(left->position, right->position);
}

/* Moves the included traces to the front, each kind in the order of position. */
static void sort_by_position(struct pk_plan *plan)
{
	qsort(plan->traces, plan->trace_count, sizeof(struct pk_trace_plan *), by_position);
	for (plan->included_count = 0; plan->included_count < plan->trace_count;
	     plan->included_count++)
		if (!plan->traces[plan->included_count]->info.included)
			break;
}

/* Returns the number of different ranks. */
static size_t sort_by_rank(struct pk_plan *plan)
{
	size_t ranks = 0;

	qsort(plan->traces, plan->included_count, sizeof(struct pk_trace_plan *), by_rank);
	for (size_t i = 0; i < plan->included_count && plan->traces[i]->info.rank >= 0; i++)
		ranks += !i || plan->traces[i]->info.rank != plan->traces[i - 1]->info.rank;
	return ranks;
}

/* Several files that all have one rank are more likely runs to compare, which paths tell apart. */
static bool order_by_rank(struct pk_plan *plan)
{
	size_t ranks = pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT) ? 0 : sort_by_rank(plan);

	if (!ranks || (ranks == 1 && plan->included_count > 1 && plan->traces[1]->info.rank >= 0)) {
		sort_by_position(plan);
		return false;
	}
	for (size_t i = 0; i < plan->included_count; i++)
		plan->traces[i]->position = i;
	return true;
}

/* One warning for each item of the list that chose nothing. */
static int warn_of_absent_ranks(const struct pk_plan *plan, struct pk_error *err)
{
	char *list = strdup(plan->env->opts.ranks), *rest = list;

	if (!list)
		return pk_fail_nomem(err);
	for (const char *item; (item = strsep(&rest, ","));) {
		size_t i = 0;

		while (i < plan->included_count && !pk_ranks_hold(item, plan->traces[i]->info.rank))
			i++;
		if (i == plan->included_count)
			pk_warn(&plan->env->hooks, "--ranks: no input has a rank in %s", item);
	}
	free(list);
	return 0;
}

static int choose_ranks(struct pk_plan *plan, struct pk_error *err)
{
	size_t ranked = 0;

	for (size_t i = 0; i < plan->included_count; i++)
		ranked += plan->traces[i]->info.rank >= 0;
	if (!ranked)
		return pk_fail(
			err, -ENODATA,
			"no input has a rank, in distributedInfo or as rankN in its path, so --ranks "
			"cannot choose; name the wanted inputs instead");
	for (size_t i = 0; i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		trace->info.included = trace->info.rank >= 0 &&
				       pk_ranks_hold(plan->env->opts.ranks, trace->info.rank) > 0;
		if (!trace->info.included)
			trace->kept = PK_NO_ACTIVITY;
	}
	sort_by_position(plan);
	if (!plan->included_count)
		return pk_fail(err, -ENODATA, "no input has a rank in %s", plan->env->opts.ranks);
	return warn_of_absent_ranks(plan, err);
}

static int list_written_sources(struct pk_plan *plan, struct pk_error *err)
{
	plan->written = calloc(plan->source_count, sizeof(struct pk_source *));
	if (!plan->written)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < plan->included_count; i++) {
		struct pk_source_plan *source = pk_plan_of(plan, plan->traces[i]->found->source);

		if (!source->is_written)
			plan->written[plan->written_count++] = source->found;
		source->is_written = true;
	}
	return 0;
}

int pk_plan_order_traces(struct pk_plan *plan, struct pk_error *err)
{
	int r = take_given_labels(plan, err);

	if (r < 0)
		return r;
	sort_by_position(plan);
	r = pk_plan_find_ranks(plan, err);
	/* Labels come before the choice, so that a rank has the same one in every cut. */
	return r < 0 ? r : pk_plan_label(plan, order_by_rank(plan), err);
}

int pk_plan_choose_traces(struct pk_plan *plan, struct pk_error *err)
{
	int r = plan->env->opts.ranks ? choose_ranks(plan, err) : 0;

	return r < 0 ? r : list_written_sources(plan, err);
}
