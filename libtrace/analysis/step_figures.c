/* SPDX-License-Identifier: MIT */
/* The list of steps, and the mean step: of the job, of each rank, and of each kind of step. */
#include <stdlib.h>

#include "libtrace/analysis/making.h"

/* Steps whose markers do not tell are of two kinds if one kind takes this many times as long. */
#define KINDS_APART 3
#define MOST_KINDS 3

struct mean {
	pk_wide compute, transfer, wait, copy, all;
	int64_t count;
};

static void add_to_mean(struct mean *mean, const struct pk_summary_part *part)
{
	mean->compute += part->budget.compute_ns;
	mean->transfer += part->budget.transfer_ns;
	mean->wait += part->budget.wait_ns;
	mean->copy += part->budget.copy_ns;
	mean->all += part->duration_ns;
	mean->count++;
}

static struct pk_summary_budget budget_of(const struct mean *mean)
{
	int64_t count = PK_MAX(mean->count, 1);
	struct pk_summary_budget budget = { (int64_t)(mean->compute / count),
					    (int64_t)(mean->transfer / count),
					    (int64_t)(mean->wait / count),
					    (int64_t)(mean->copy / count), 0 };

	budget.idle_ns = (int64_t)(mean->all / count) - pk_budget_total(&budget);
	return budget;
}

static int set_means(struct pk_summary *summary)
{
	struct mean *means = calloc(summary->overview.rank_count + 1, sizeof(*means)), all = { 0 };

	if (!means)
		return -ENOMEM;
	for (size_t i = 0; i < summary->part_count; i++) {
		add_to_mean(&means[summary->parts[i].told.rank_index], &summary->parts[i].told);
		add_to_mean(&all, &summary->parts[i].told);
	}
	for (size_t i = 0; i < summary->overview.rank_count; i++)
		summary->ranks[i].told.budget = budget_of(&means[i]);
	summary->overview.budget = budget_of(&all);
	summary->overview.mean_step_ns = pk_budget_total(&summary->overview.budget);
	free(means);
	return 0;
}

static int by_step_and_rank(const struct pk_listed_part *left, const struct pk_listed_part *right)
{
	int order = PK_COMPARE(left->step, right->step);

	return order ? order : PK_COMPARE(left->told.rank_index, right->told.rank_index);
}

static int by_place_and_length(const void *a, const void *b)
{
	const struct pk_listed_part *left = a, *right = b;
	int order = by_step_and_rank(left, right);

	return order ? order : PK_COMPARE(right->told.duration_ns, left->told.duration_ns);
}

/* A number comes twice if a program's counter started again. The longer step stands for it. */
static void drop_repeats(const struct pk_env *env, struct pk_summary *summary)
{
	struct pk_listed_part *parts = summary->parts;
	size_t count = 0;

	pk_sort_if_needed(parts, summary->part_count, sizeof(*parts), by_place_and_length);
	for (size_t i = 0; i < summary->part_count; i++)
		if (!count || parts[i].step < 0 ||
		    by_step_and_rank(&parts[count - 1], &parts[i]) != 0)
			parts[count++] = parts[i];
	if (count < summary->part_count)
		pk_warn(&env->hooks,
			"a rank has several steps of one number, and the longest is listed; if the inputs are of several runs, sum up each by itself");
	summary->part_count = count;
}

static void index_steps(struct pk_summary *summary)
{
	for (size_t i = 0; i < summary->part_count; i++) {
		const struct pk_listed_part *part = &summary->parts[i];
		struct pk_summary_step *step;

		if (part->step < 0)
			continue;
		if (!i || part->step != part[-1].step)
			summary->steps[summary->overview.step_count++] =
				(struct pk_listed_step){ { .step = part->step }, i };
		step = &summary->steps[summary->overview.step_count - 1].told;
		step->rank_count++;
		step->duration_ns = PK_MAX(step->duration_ns, part->told.duration_ns);
	}
}

static int by_value(const void *a, const void *b)
{
	return PK_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The least of the long steps, if lengths fall in two groups of several; otherwise 0. */
static int64_t find_divide(const int64_t *sorted, size_t count)
{
	for (size_t i = 2; i + 2 <= count; i++)
		if (sorted[i] / KINDS_APART > sorted[i - 1])
			return sorted[i];
	return 0;
}

struct kind {
	struct mean mean;
	const char *name;
	size_t steps;
	double tokens, ns;
};

static void add_to_kind(const struct pk_usage *usage, const struct pk_listed_step *step,
			int64_t divide, struct kind *kinds)
{
	const struct pk_job_step *told = &usage->steps[pk_names_find(
		&usage->step_numbers, &step->told.step, sizeof(int64_t))];
	const char *name = told->phase			      ? told->phase
			   : !divide			      ? "other"
			   : step->told.duration_ns >= divide ? "long"
							      : "short";
	struct kind *kind = kinds;

	while (kind < kinds + MOST_KINDS - 1 && kind->name && strcmp(kind->name, name) != 0)
		kind++;
	kind->name = kind->name ? kind->name : name;
	kind->steps++;
	kind->tokens += (double)told->tokens;
	kind->ns += (double)step->told.duration_ns;
	for (size_t i = 0; i < step->told.rank_count; i++)
		add_to_mean(&kind->mean, &usage->summary->parts[step->first_part + i].told);
}

/* One kind is worth a line only for its tokens. */
static int list_kinds(const struct pk_usage *usage, int64_t divide)
{
	struct pk_summary *summary = usage->summary;
	struct kind kinds[MOST_KINDS] = { 0 };

	for (size_t i = 0; i < usage->step_numbers.count; i++)
		divide = usage->steps[i].phase ? 0 : divide;
	for (size_t i = 0; i < summary->overview.step_count; i++)
		add_to_kind(usage, &summary->steps[i], divide, kinds);
	if (!kinds[1].name && !(kinds->tokens > 0))
		return 0;
	summary->step_kinds = calloc(MOST_KINDS, sizeof(*summary->step_kinds));
	if (!summary->step_kinds)
		return -ENOMEM;
	for (const struct kind *kind = kinds; kind < kinds + MOST_KINDS && kind->name; kind++) {
		struct pk_summary_budget budget = budget_of(&kind->mean);

		summary->step_kinds[summary->overview.step_kind_count++] =
			(struct pk_summary_step_kind){
				kind->name, kind->steps, pk_budget_total(&budget), budget,
				kind->ns > 0 ? kind->tokens * PK_BILLION / kind->ns : 0
			};
	}
	return 0;
}

int pk_list_steps(struct pk_usage *usage)
{
	struct pk_summary *summary = usage->summary;
	struct pk_summary_overview *overview = &summary->overview;
	int64_t *durations = calloc(usage->step_numbers.count + 1, sizeof(*durations));
	int r;

	summary->steps = calloc(usage->step_numbers.count + 1, sizeof(*summary->steps));
	r = durations && summary->steps ? set_means(summary) : -ENOMEM;
	if (r == 0) {
		drop_repeats(usage->plan->env, summary);
		index_steps(summary);
		for (size_t i = 0; i < overview->step_count; i++)
			durations[i] = summary->steps[i].told.duration_ns;
		qsort(durations, overview->step_count, sizeof(*durations), by_value);
		overview->step_ns =
			durations[overview->step_count ? (overview->step_count - 1) / 2 : 0];
		r = list_kinds(usage, find_divide(durations, overview->step_count));
		overview->step_noise_ns = pk_deviation(durations, overview->step_count);
	}
	free(durations);
	return r;
}
