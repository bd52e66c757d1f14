/* SPDX-License-Identifier: MIT */
/* Lists the traces of the timeline, puts them in order and chooses among them. */
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/job.h"
#include "libtrace/plan/admit.h"
#include "libtrace/plan/rank_list.h"

static void keep_earlier(struct pk_interval *kept, struct pk_interval other)
{
	if (other.start < kept->start)
		*kept = other;
}

/* A process that an earlier merge's record does not list, as in a cut file, needs a trace too. */
static int assign_processes(struct pk_source *source)
{
	size_t stray_trace = source->is_merge ? source->trace_count : 0;

	for (size_t i = 0; i < source->process_keys.count; i++) {
		struct pk_process *process = &source->processes[i];

		if (process->trace_number != SIZE_MAX)
			continue;
		if (stray_trace == source->trace_count &&
		    !pk_source_add_trace(source, strdup(source->path)))
			return -ENOMEM;
		process->trace_number = stray_trace;
	}
	return 0;
}

static void gather_findings(struct pk_source *source)
{
	for (size_t i = 0; i < source->process_keys.count; i++) {
		const struct pk_process *process = &source->processes[i];

		keep_earlier(&pk_process_trace(process)->anchor, process->anchor);
		keep_earlier(&pk_process_trace(process)->step, process->step);
	}
	for (size_t i = 0; i < source->lane_keys.count; i++)
		pk_activity_add(&pk_process_trace(pk_lane_process(source, i))->seen,
				source->lanes[i].seen);
}

static int add_traces(struct pk_merge *job, struct pk_source *source, size_t *capacity)
{
	bool is_trace = source->content == PK_CONTENT_TRACE;

	if ((is_trace && assign_processes(source) < 0) ||
	    pk_grow(&job->traces, capacity, job->trace_count + source->trace_count,
		    sizeof(struct pk_trace *)) < 0)
		return -ENOMEM;
	if (is_trace)
		gather_findings(source);
	for (size_t i = 0; i < source->loss_count; i++)
		source->traces->info.events_lost += source->losses[i].events;
	for (size_t i = 0; i < source->trace_count; i++) {
		struct pk_trace *trace = &source->traces[i];

		trace->info.included = is_trace;
		trace->kept = trace->seen;
		trace->position = job->trace_count;
		job->traces[job->trace_count++] = trace;
		if (!trace->info.label && !(trace->info.label = strdup(trace->info.path)))
			return -ENOMEM;
	}
	return 0;
}

static int take_given_labels(const struct pk_merge *job, struct pk_error *err)
{
	size_t given = job->opts.label_count;

	if (given && given != job->trace_count)
		return pk_fail(err, -EINVAL,
			       "%zu label%s for %zu input%s; give --label once for each", given,
			       pk_plural(given), job->trace_count, pk_plural(job->trace_count));
	for (size_t i = 0; i < given; i++) {
		struct pk_trace *trace = job->traces[i];

		free((char *)trace->info.label);
		trace->info.label = strdup(job->opts.labels[i]);
		trace->label_given = true;
		if (!trace->info.label)
			return pk_fail_nomem(err);
	}
	return 0;
}

static int by_position(const void *a, const void *b)
{
	const struct pk_trace *left = *(struct pk_trace *const *)a;
	const struct pk_trace *right = *(struct pk_trace *const *)b;
	int order = PK_COMPARE(right->info.included, left->info.included);

	return order ? order : PK_COMPARE(left->position, right->position);
}

static int by_rank(const void *a, const void *b)
{
	return PK_COMPARE((*(struct pk_trace *const *)a)->info.rank,
			  (*(struct pk_trace *const *)b)->info.rank);
}

/* Moves the included traces to the front, each kind in the order of position. */
static void sort_by_position(struct pk_merge *job)
{
	qsort(job->traces, job->trace_count, sizeof(struct pk_trace *), by_position);
	for (job->included_count = 0; job->included_count < job->trace_count; job->included_count++)
		if (!job->traces[job->included_count]->info.included)
			break;
}

/* Returns whether every trace has a rank of its own, and then leaves them in that order. */
static bool sort_by_rank(struct pk_merge *job)
{
	qsort(job->traces, job->included_count, sizeof(struct pk_trace *), by_rank);
	for (size_t i = 0; i < job->included_count; i++) {
		if (job->traces[i]->info.rank <= (i ? job->traces[i - 1]->info.rank : -1)) {
			sort_by_position(job);
			return false;
		}
	}
	for (size_t i = 0; i < job->included_count; i++)
		job->traces[i]->position = i;
	return true;
}

/* One warning for each item of the list that chose nothing. */
static int warn_of_absent_ranks(const struct pk_merge *job, struct pk_error *err)
{
	char *list = strdup(job->opts.ranks), *rest = list;

	if (!list)
		return pk_fail_nomem(err);
	for (const char *item; (item = strsep(&rest, ","));) {
		size_t i = 0;

		while (i < job->included_count && !pk_ranks_hold(item, job->traces[i]->info.rank))
			i++;
		if (i == job->included_count)
			pk_warn(&job->hooks, "--ranks: no input has a rank in %s", item);
	}
	free(list);
	return 0;
}

static int choose_ranks(struct pk_merge *job, struct pk_error *err)
{
	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_trace *trace = job->traces[i];

		if (trace->info.rank < 0)
			return pk_fail(err, -ENODATA,
				       "%s: has no distributedInfo.rank, so --ranks cannot choose; "
				       "name the wanted inputs instead",
				       trace->info.path);
		trace->info.included = pk_ranks_hold(job->opts.ranks, trace->info.rank) > 0;
		if (!trace->info.included)
			trace->kept = PK_NO_ACTIVITY;
	}
	sort_by_position(job);
	if (!job->included_count)
		return pk_fail(err, -ENODATA, "no input has a rank in %s", job->opts.ranks);
	return warn_of_absent_ranks(job, err);
}

static int list_written_sources(struct pk_merge *job, struct pk_error *err)
{
	job->written_sources = calloc(job->source_count, sizeof(struct pk_source *));
	if (!job->written_sources)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_source *source = job->traces[i]->source;

		if (!source->is_written)
			job->written_sources[job->written_source_count++] = source;
		source->is_written = true;
	}
	return 0;
}

int pk_job_list_traces(struct pk_merge *job, struct pk_error *err)
{
	size_t capacity = 0;
	int r;

	for (size_t i = 0; i < job->source_count; i++)
		if (job->sources[i]->content != PK_CONTENT_OTHER &&
		    add_traces(job, job->sources[i], &capacity) < 0)
			return pk_fail_nomem(err);
	if (!job->trace_count)
		return pk_fail(err, -EBADMSG, "no traces were found in the inputs");
	r = take_given_labels(job, err);
	if (r < 0)
		return r;
	sort_by_position(job);
	/* Labels come before the choice, so that a rank has the same one in every cut. */
	return pk_job_label(job, !pk_job_has(job, PK_MERGE_ROCM_SCRIPT) && sort_by_rank(job), err);
}

int pk_job_choose_traces(struct pk_merge *job, struct pk_error *err)
{
	int r = job->opts.ranks ? choose_ranks(job, err) : 0;

	if (r == 0)
		r = pk_warn_of_repeated_input(job, err);
	return r < 0 ? r : list_written_sources(job, err);
}
