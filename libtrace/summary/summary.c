/* SPDX-License-Identifier: MIT */
/* Puts the summary together from the job, its events and its stragglers. */
#include <stdlib.h>

#include "libtrace/model/event_info.h"
#include "libtrace/plan/job/fit.h"
#include "libtrace/summary/device_time.h"

struct making {
	const struct pk_plan *plan;
	struct pk_given_inputs inputs;
	struct pk_summary *summary;
	struct pk_trace_work *work; /* for each trace of the job */
	int64_t *rank_indexes;	    /* for each member; -1 if it is left out */
	struct pk_case *cases;
	size_t case_count;
};

static const char *label_of(struct pk_summary *summary, const struct pk_member *member)
{
	struct pk_buf text = { 0 };

	pk_add_member_label(&text, member);
	return pk_texts_take(&summary->texts, &text);
}

/* A rank's files are summed, so the pauses between them are no idle time. */
static int add_devices(struct pk_trace_work *sums, const struct pk_trace_work *work)
{
	for (size_t i = 0; i < work->device_count; i++) {
		const struct pk_summary_device *more = &work->devices[i];
		ssize_t place = pk_work_device(sums, more->name);
		struct pk_summary_device *sum;

		if (place < 0)
			return -ENOMEM;
		sum = &sums->devices[place];
		sum->span_ns = pk_sum(sum->span_ns, more->span_ns);
		sum->compute_ns = pk_sum(sum->compute_ns, more->compute_ns);
		sum->communication_ns = pk_sum(sum->communication_ns, more->communication_ns);
		sum->exposed_communication_ns =
			pk_sum(sum->exposed_communication_ns, more->exposed_communication_ns);
		sum->exposed_memory_ns = pk_sum(sum->exposed_memory_ns, more->exposed_memory_ns);
		sum->idle_ns = pk_sum(sum->idle_ns, more->idle_ns);
	}
	return 0;
}

static int add_parts(struct pk_summary *summary, size_t rank_index,
		     const struct pk_member_trace *trace, const struct pk_trace_work *work)
{
	const struct pk_trace *found = trace->plan->found;

	if (PK_GROW(summary->parts, summary->part_capacity,
		    summary->part_count + found->step_count) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < found->step_count; i++)
		if (pk_step_is_kept(trace->plan, i))
			summary->parts[summary->part_count++] = (struct pk_listed_part){
				{ rank_index,
				  pk_length(found->steps[i].time),
				  work->step_compute ? work->step_compute[i] : 0,
				  trace->step_waits ? trace->step_waits[i] : 0,
				  { 0 } },
				pk_step_number(trace->plan, &found->steps[i])
			};
	return 0;
}

static int by_name(const void *a, const void *b)
{
	const struct pk_summary_device *left = a, *right = b;
	int order = PK_COMPARE(strlen(left->name), strlen(right->name));

	return order ? order : strcmp(left->name, right->name);
}

static int add_rank(const struct making *making, const struct pk_member *member)
{
	struct pk_summary *summary = making->summary;
	size_t index = summary->overview.rank_count++;
	struct pk_listed_rank *rank = &summary->ranks[index];
	struct pk_trace_work sums = { 0 };
	int r = 0;

	rank->told = (struct pk_summary_rank){
		.label = label_of(summary, member),
		.rank = member->traces->plan->info.rank,
		.compared = member->was_compared,
		.waited_ns = member->waited_ns,
		.caused_ns = member->is_straggler ? member->caused_ns : 0,
	};
	for (size_t i = 0; r == 0 && i < member->trace_count; i++) {
		const struct pk_member_trace *trace = &member->traces[i];
		const struct pk_trace_work *work = &making->work[trace - making->plan->job->traces];

		rank->told.span_ns = pk_sum(rank->told.span_ns, pk_length(trace->plan->kept.time));
		if (add_devices(&sums, work) < 0 || add_parts(summary, index, trace, work) < 0)
			r = -ENOMEM;
	}
	rank->devices = sums.devices;
	rank->told.device_count = sums.device_count;
	pk_sort_if_needed(rank->devices, sums.device_count, sizeof(*rank->devices), by_name);
	for (size_t i = 0; i < sums.device_count; i++)
		pk_texts_adopt(&summary->texts, (char *)rank->devices[i].name);
	return summary->texts.failed ? -ENOMEM : r;
}

static int list_ranks(const struct making *making)
{
	const struct pk_job *job = making->plan->job;
	struct pk_summary *summary = making->summary;
	int r = 0;

	summary->ranks = calloc(job->member_count + 1, sizeof(*summary->ranks));
	if (!summary->ranks)
		return -ENOMEM;
	for (size_t i = 0; r == 0 && i < job->member_count; i++) {
		bool is_included = job->members[i].traces->plan->info.included;

		making->rank_indexes[i] = is_included ? (int64_t)summary->overview.rank_count : -1;
		if (is_included)
			r = add_rank(making, &job->members[i]);
	}
	return r;
}

static int by_step_and_rank(const void *a, const void *b)
{
	const struct pk_listed_part *left = a, *right = b;
	int order = PK_COMPARE(left->step, right->step);

	return order ? order : PK_COMPARE(left->told.rank_index, right->told.rank_index);
}

/*
 * A number comes twice if a program's counter started again, and then the longer step stands for
 * it. Returns how many numbers there are.
 */
static size_t join_repeats(struct pk_summary *summary)
{
	struct pk_listed_part *parts = summary->parts;
	size_t count = 0, steps = 0;

	pk_sort_if_needed(parts, summary->part_count, sizeof(*parts), by_step_and_rank);
	for (size_t i = 0; i < summary->part_count; i++) {
		if (count && by_step_and_rank(&parts[count - 1], &parts[i]) == 0) {
			if (parts[i].told.duration_ns > parts[count - 1].told.duration_ns)
				parts[count - 1] = parts[i];
		} else {
			steps += !count || parts[count - 1].step != parts[i].step;
			parts[count++] = parts[i];
		}
	}
	summary->part_count = count;
	return steps;
}

static int list_steps(const struct pk_env *env, struct pk_summary *summary)
{
	size_t parts = summary->part_count, count = join_repeats(summary), used = 0;
	int64_t *durations = calloc(count + 1, sizeof(*durations));

	if (summary->part_count < parts)
		pk_warn(&env->hooks,
			"a rank has several steps of one number, and the longest is listed; if the inputs are of several runs, sum up each by itself");
	summary->steps = calloc(count + 1, sizeof(*summary->steps));
	for (size_t i = 0; durations && summary->steps && i < summary->part_count; i++) {
		const struct pk_listed_part *part = &summary->parts[i];
		struct pk_summary_step *step;

		if (!i || part->step != part[-1].step)
			summary->steps[used++] =
				(struct pk_listed_step){ { .step = part->step }, i };
		step = &summary->steps[used - 1].told;
		step->rank_count++;
		durations[used - 1] = step->duration_ns =
			PK_MAX(step->duration_ns, part->told.duration_ns);
	}
	summary->overview.step_count = used;
	summary->overview.step_ns = used ? pk_select(durations, used, (used - 1) / 2) : 0;
	free(durations);
	return used == count && summary->steps ? 0 : -ENOMEM;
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
	const struct pk_member *left = ((const struct pk_case *)a)->member;
	const struct pk_member *right = ((const struct pk_case *)b)->member;
	int order = PK_COMPARE(right->caused_ns, left->caused_ns);

	return order ? order : PK_COMPARE(left, right);
}

/* The time in which the member's devices compute while they communicate; -1 if it is left out. */
static int64_t overlap_of(const struct making *making, const struct pk_member *member)
{
	int64_t overlap = 0;

	for (size_t i = 0; i < member->trace_count; i++) {
		const struct pk_trace_work *work =
			&making->work[&member->traces[i] - making->plan->job->traces];

		for (size_t k = 0; k < work->device_count; k++)
			overlap =
				pk_sum(overlap, work->devices[k].communication_ns -
							work->devices[k].exposed_communication_ns);
	}
	return member->traces->plan->info.included ? overlap : -1;
}

/* The blame sees only calls. A peer that computes on while its call waits has not lost that time.
 */
static void discount_overlap(const struct making *making, const struct pk_case *found)
{
	struct pk_job *job = making->plan->job;
	struct pk_member *member = &job->members[found->member - job->members];
	int64_t own = overlap_of(making, member), used;

	if (!found->peer || own < 0 || pk_cuts_by_kind(making->plan->env))
		return;
	used = PK_MAX(overlap_of(making, found->peer), own) - own;
	if (used >= member->caused_ns)
		return;
	member->caused_ns -= used;
	if (member->compared_steps)
		member->worst_ns = PK_MIN(member->worst_ns - used / (int64_t)member->compared_steps,
					  member->caused_ns);
	for (size_t i = 0; i < member->trace_count; i++)
		member->traces[i].plan->info.caused_ns = member->caused_ns;
}

static int open_cases(struct making *making, struct pk_error *err)
{
	struct pk_job *job = making->plan->job;
	int r;

	for (size_t i = 0; i < job->member_count; i++)
		if (job->members[i].is_straggler)
			making->cases[making->case_count++].member = &job->members[i];
	if (!making->case_count)
		return 0;
	r = pk_find_peers(job, making->cases, making->case_count, err);
	for (size_t i = 0; r == 0 && i < making->case_count; i++)
		discount_overlap(making, &making->cases[i]);
	qsort(making->cases, making->case_count, sizeof(*making->cases), by_cost);
	return r < 0 ? r : pk_find_causes(job, making->cases, making->case_count, err);
}

static int add_straggler(const struct making *making, struct pk_case *found, const char *command)
{
	struct pk_summary *summary = making->summary;
	struct pk_summary_straggler *straggler =
		&summary->stragglers[summary->overview.straggler_count++];
	const struct pk_member *member = found->member;

	*straggler = (struct pk_summary_straggler){
		.label = label_of(summary, member),
		.rank = member->traces->plan->info.rank,
		.rank_index = making->rank_indexes[member - making->plan->job->members],
		.caused_ns = member->caused_ns,
		.cause = found->cause,
		.worst_step = member->worst_step,
	};
	if (!straggler->label ||
	    (found->slice && !(straggler->slice = pk_texts_copy(&summary->texts, found->slice))) ||
	    (straggler->worst_step >= 0 &&
	     !(straggler->command = pk_texts_adopt(
		       &summary->texts, pk_cut_command(command, straggler->worst_step)))))
		return -ENOMEM;
	return pk_describe_straggler(summary, found, straggler);
}

static int list_stragglers(const struct making *making)
{
	char *command = pk_command_start(&making->plan->env->opts, making->inputs);
	struct pk_summary *summary = making->summary;
	int r;

	summary->stragglers = calloc(making->case_count + 1, sizeof(*summary->stragglers));
	r = command && summary->stragglers ? 0 : -ENOMEM;
	for (size_t i = 0; r == 0 && i < making->case_count; i++)
		r = add_straggler(making, &making->cases[i], command);
	free(command);
	return r;
}

static int make(struct making *making, struct pk_error *err)
{
	struct pk_summary *summary = making->summary;
	int r = pk_tally(making->plan, summary, making->work, err);

	if (r == 0)
		r = open_cases(making, err);
	if (r == 0 && (pk_rank_totals(summary) < 0 || list_ranks(making) < 0 ||
		       list_steps(making->plan->env, summary) < 0 ||
		       list_gaps(&making->plan->absent, summary) < 0 ||
		       list_stragglers(making) < 0 || pk_describe_job(making->plan, summary) < 0))
		r = pk_fail_nomem(err);
	return r;
}

int pk_sum_up(const struct pk_plan *plan, struct pk_given_inputs inputs, struct pk_summary **out,
	      struct pk_error *err)
{
	const struct pk_job *job = plan->job;
	struct making making = {
		.plan = plan,
		.inputs = inputs,
		.summary = *out = calloc(1, sizeof(**out)),
		.work = calloc(job->trace_count + 1, sizeof(*making.work)),
		.rank_indexes = calloc(job->member_count + 1, sizeof(*making.rank_indexes)),
		.cases = calloc(job->member_count + 1, sizeof(*making.cases)),
	};
	int r = making.summary && making.work && making.rank_indexes && making.cases
			? make(&making, err)
			: pk_fail_nomem(err);

	for (size_t i = 0; making.work && i < job->trace_count; i++)
		pk_work_free(&making.work[i]);
	for (size_t i = 0; i < making.case_count; i++)
		free(making.cases[i].slice);
	free(making.work);
	free(making.rank_indexes);
	free(making.cases);
	return r;
}
