/* SPDX-License-Identifier: MIT */
/* Puts a summary together: the budget, what sets ranks apart, and then what all of them share. */
#include "libtrace/analysis/sum_up.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/analysis/making.h"

#define ALL_JOBS SIZE_MAX

struct making {
	const struct pk_plan *plan;
	struct pk_blame *blame;
	char *command;	       /* its start, for the cut that shows a finding */
	int64_t *rank_indexes; /* for each member, in the summary at hand; -1 if it is left out */
	struct pk_blamed *blamed; /* for each job */
};

static struct pk_summary_rank rank_of(struct pk_summary *summary, const struct pk_member *member)
{
	const struct pk_merge_input *first = &member->traces->plan->info;
	struct pk_summary_rank rank = {
		/* A rank's files have a label each, if it has several. */
		.label = member->trace_count > 1
				 ? pk_texts_adopt(&summary->texts,
						  pk_format("rank %" PRId64, first->rank))
				 : pk_texts_copy(&summary->texts, first->label),
		.rank = first->rank,
		.compared = member->was_compared,
		.caused_ns = first->caused_ns,
	};

	for (size_t i = 0; i < member->trace_count; i++)
		rank.span_ns = pk_sum(rank.span_ns, pk_length(member->traces[i].plan->kept.time));
	return rank;
}

static int list_ranks(const struct making *making, size_t job_number, struct pk_usage *usage)
{
	const struct pk_job *job = making->plan->job;
	const struct pk_separate_job *one =
		job_number < job->job_count ? &job->jobs[job_number] : NULL;
	size_t count = one ? one->member_count : job->member_count;
	struct pk_summary *summary = usage->summary;

	usage->members = calloc(count + 1, sizeof(struct pk_member *));
	summary->ranks = calloc(count + 1, sizeof(*summary->ranks));
	if (!usage->members || !summary->ranks)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		size_t number = one ? one->members[i] : i;
		const struct pk_member *member = &job->members[number];
		bool is_included = member->traces->plan->info.included;

		making->rank_indexes[number] = is_included ? (int64_t)usage->member_count : -1;
		if (!is_included)
			continue;
		usage->members[usage->member_count++] = member;
		summary->ranks[summary->overview.rank_count++].told = rank_of(summary, member);
	}
	return summary->texts.failed ? -ENOMEM : 0;
}

static int list_gaps(const struct pk_absent_ranks *absent, struct pk_summary *summary)
{
	summary->gaps = calloc(absent->run_count + 1, sizeof(*summary->gaps));
	if (!summary->gaps)
		return -ENOMEM;
	for (size_t i = 0; i < absent->run_count; i++)
		summary->gaps[i] =
			(struct pk_summary_gap){ absent->runs[i].first, absent->runs[i].last };
	summary->gap_count = absent->run_count;
	summary->overview.missing_rank_count = absent->count;
	return 0;
}

static int by_cost(const void *a, const void *b)
{
	const struct pk_summary_straggler *left = a, *right = b;
	int order = PK_COMPARE(right->caused_ns, left->caused_ns);

	return order ? order : PK_COMPARE(left->rank_index, right->rank_index);
}

static int list_stragglers(const struct making *making, const struct pk_blamed *blamed,
			   size_t job_count, struct pk_summary *summary)
{
	size_t capacity = 0, *count = &summary->overview.straggler_count;

	for (; job_count--; blamed++) {
		for (size_t i = 0; i < blamed->straggler_count; i++) {
			struct pk_summary_straggler told = blamed->stragglers[i].told;

			told.rank_index = making->rank_indexes[blamed->stragglers[i].member -
							       making->plan->job->members];
			if (told.worst_step >= 0)
				told.command = pk_texts_adopt(
					&summary->texts,
					pk_cut_command(making->command, told.worst_step));
			if (PK_GROW(summary->stragglers, capacity, *count + 1) < 0)
				return -ENOMEM;
			summary->stragglers[(*count)++] = told;
		}
	}
	pk_sort_if_needed(summary->stragglers, *count, sizeof(*summary->stragglers), by_cost);
	return 0;
}

/* Gains have the mean step as their base, which several jobs together do not have. */
static int diagnose(const struct making *making, size_t job, const struct pk_usage *usage,
		    struct pk_error *err)
{
	struct pk_summary *summary = usage->summary;
	struct pk_blamed *blamed = &making->blamed[job == ALL_JOBS ? 0 : job];
	bool lacks_work = pk_state_doubts(usage);
	int r = 0;

	if (job == ALL_JOBS) {
		if (summary->overview.job_count)
			pk_findings_doubt(&summary->findings, PK_DOUBT_SEVERAL_JOBS, "%s",
					  making->plan->job->why_several_jobs);
	} else {
		r = pk_blame_explain(making->blame, job, summary->overview.mean_step_ns,
				     &summary->findings, blamed, err);
		if (r == 0 && !lacks_work)
			pk_find_shared_losses(usage, blamed->false_transfer_ns);
		pk_give_hints(usage);
	}
	if (r < 0)
		return r;
	r = list_stragglers(making, blamed, job == ALL_JOBS ? summary->overview.job_count : 1,
			    summary);
	if (r == 0)
		r = pk_findings_finish(&summary->findings, making->command, &summary->overview);
	if (r == 0)
		pk_conclude(usage, lacks_work);
	return r < 0 || summary->texts.failed ? pk_fail_nomem(err) : 0;
}

static int sum_up_job(const struct making *making, size_t job, struct pk_summary *summary,
		      struct pk_error *err)
{
	struct pk_usage usage = { making->plan, summary, .lock = PTHREAD_MUTEX_INITIALIZER };
	int r = list_ranks(making, job, &usage) < 0 ? pk_fail_nomem(err)
						    : pk_measure_usage(&usage, err);

	if (r == 0 && (pk_list_steps(&usage) < 0 || pk_rank_sums(&usage) < 0))
		r = pk_fail_nomem(err);
	if (r == 0)
		r = pk_read_setup(&usage, err);
	if (r == 0)
		r = diagnose(making, job, &usage, err);
	pk_usage_free(&usage);
	return r;
}

static int sum_up_each_job(const struct making *making, struct pk_summary *summary,
			   struct pk_error *err)
{
	const struct pk_job *job = making->plan->job;
	int r = 0;

	summary->jobs = calloc(job->job_count, sizeof(struct pk_summary *));
	for (size_t i = 0; r == 0 && i < job->job_count; i++) {
		struct pk_summary *one = summary->jobs ? calloc(1, sizeof(*one)) : NULL;

		if (!one)
			return pk_fail_nomem(err);
		summary->jobs[summary->overview.job_count++] = one;
		r = sum_up_job(making, i, one, err);
		if (r == 0 && !(one->overview.headline = pk_texts_adopt(
					&one->texts, pk_format("%s: %s", job->jobs[i].name,
							       one->overview.headline))))
			r = pk_fail_nomem(err);
	}
	return r;
}

int pk_sum_up(const struct pk_plan *plan, struct pk_blame *blame, struct pk_given_inputs inputs,
	      struct pk_summary **out, struct pk_error *err)
{
	const struct pk_job *job = plan->job;
	struct making making = { plan, blame, pk_command_start(&plan->env->opts, inputs),
				 calloc(job->member_count + 1, sizeof(*making.rank_indexes)),
				 calloc(job->job_count + 1, sizeof(*making.blamed)) };
	struct pk_summary *summary = *out = calloc(1, sizeof(*summary));
	int r = summary && making.command && making.rank_indexes && making.blamed &&
				list_gaps(&plan->absent, summary) == 0
			? pk_list_categories(plan, summary, err)
			: pk_fail_nomem(err);

	if (r == 0 && job->job_count > 1)
		r = sum_up_each_job(&making, summary, err);
	if (r == 0)
		r = sum_up_job(&making, job->job_count == 1 ? 0 : ALL_JOBS, summary, err);
	free(making.command);
	free(making.rank_indexes);
	free(making.blamed);
	return r;
}
