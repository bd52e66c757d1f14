/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/job/members.h"

#include <stdlib.h>

struct pk_launch {
	uint64_t correlation;
	int64_t time;
};

static pk_wide start_of(const struct pk_trace_plan *trace)
{
	return pk_shared_time(trace, trace->found->seen.time.start);
}

/* Those without a rank come last, and stay in their order. */
static int by_rank_and_time(const void *a, const void *b)
{
	const struct pk_trace_plan *left = ((const struct pk_member_trace *)a)->plan;
	const struct pk_trace_plan *right = ((const struct pk_member_trace *)b)->plan;
	int order = PK_COMPARE((uint64_t)left->info.rank, (uint64_t)right->info.rank);

	if (!order && left->info.rank >= 0)
		order = PK_COMPARE(start_of(left), start_of(right));
	return order ? order : PK_COMPARE(left->position, right->position);
}

/* A rank is recorded once at a time, so files that overlap are of different jobs or profilers. */
static bool are_cycles(const struct pk_member_trace *traces, size_t count)
{
	int64_t world_size = traces->plan->found->world_size;

	for (size_t i = 1; i < count; i++) {
		const struct pk_trace_plan *earlier = traces[i - 1].plan, *later = traces[i].plan;

		if (!world_size)
			world_size = later->found->world_size;
		if (later->info.rank < 0 ||
		    (later->found->world_size && later->found->world_size != world_size) ||
		    start_of(later) < pk_shared_time(earlier, earlier->found->seen.time.end))
			return false;
	}
	return true;
}

static void add_member(struct pk_job *job, struct pk_member_trace *traces, size_t count,
		       bool has_namesakes)
{
	job->members[job->member_count++] =
		(struct pk_member){ traces, count, start_of(traces->plan),
				    .has_namesakes = has_namesakes, .worst_step = -1 };
}

static int by_position(const void *a, const void *b)
{
	const struct pk_member *left = a, *right = b;

	return PK_COMPARE(left->traces->plan->position, right->traces->plan->position);
}

/* Files that all have one rank leave --align collectives nothing to do but lay them over each
 * other. */
static bool lays_runs_over_each_other(const struct pk_job *job, size_t files_of_rank)
{
	return files_of_rank == job->trace_count &&
	       job->plan->env->opts.align == PK_MERGE_ALIGN_COLLECTIVES;
}

static bool may_be_of_several_jobs(const struct pk_job *job, const struct pk_trace_plan *trace)
{
	return trace->info.rank >= 0 && job->plan->env->opts.align != PK_MERGE_ALIGN_COLLECTIVES &&
	       job->traces->plan->info.rank != job->traces[job->trace_count - 1].plan->info.rank;
}

static void group_traces(struct pk_job *job)
{
	qsort(job->traces, job->trace_count, sizeof(*job->traces), by_rank_and_time);
	for (size_t first = 0, count; first < job->trace_count; first += count) {
		struct pk_member_trace *traces = &job->traces[first];

		for (count = 1; first + count < job->trace_count; count++)
			if (traces[count].plan->info.rank != traces->plan->info.rank)
				break;
		if (!lays_runs_over_each_other(job, count) && are_cycles(traces, count))
			add_member(job, traces, count, false);
		else
			for (size_t i = 0; i < count; i++)
				add_member(job, &traces[i], 1,
					   may_be_of_several_jobs(job, traces->plan));
	}
	qsort(job->members, job->member_count, sizeof(*job->members), by_position);
	for (struct pk_member *member = job->members; member < job->members + job->member_count;
	     member++) {
		for (size_t i = 0; i < member->trace_count; i++) {
			member->traces[i].plan->member = member;
			member->traces[i].plan->in_job = &member->traces[i];
		}
	}
}

/* Counts each trace's processes, or lists them if there is room for that. */
static size_t visit_processes(const struct pk_job *job)
{
	size_t total = 0;

	for (size_t i = 0; i < job->plan->source_count; i++) {
		const struct pk_source_plan *source = &job->plan->sources[i];

		for (size_t k = 0; source->processes && k < source->found->process_keys.count;
		     k++) {
			struct pk_member_trace *trace = source->processes[k].trace->in_job;

			if (!trace)
				continue;
			if (trace->processes)
				job->processes[trace->processes - job->processes +
					       trace->process_count] = (uint32_t)k;
			trace->process_count++;
			total++;
		}
	}
	return total;
}

static int list_processes(struct pk_job *job)
{
	job->processes = calloc(visit_processes(job) + 1, sizeof(*job->processes));
	if (!job->processes)
		return -ENOMEM;
	for (size_t i = 0, used = 0; i < job->trace_count; i++) {
		job->traces[i].processes = job->processes + used;
		used += job->traces[i].process_count;
		job->traces[i].process_count = 0;
	}
	visit_processes(job);
	return 0;
}

int pk_job_list_members(struct pk_job *job)
{
	const struct pk_plan *plan = job->plan;

	job->traces = calloc(plan->included_count + 1, sizeof(*job->traces));
	job->members = calloc(plan->included_count + 1, sizeof(*job->members));
	if (!job->traces || !job->members)
		return -ENOMEM;
	for (; job->trace_count < plan->included_count; job->trace_count++) {
		struct pk_trace_plan *trace = plan->traces[job->trace_count];

		job->traces[job->trace_count] =
			(struct pk_member_trace){ trace, .correction_before =
								 pk_narrow(trace->correction) };
	}
	group_traces(job);
	return list_processes(job);
}

/* msprof repeats an operation's name in the host's and the device's lanes. */
static bool stands_for_call(const struct pk_process *process, const struct pk_call *call)
{
	return call->library != PK_HCCL ||
	       (process->name &&
		(strstr(process->name, "HCCL") || strstr(process->name, "Communication")));
}

/* Two groups in lock step would agree perfectly on a wrong offset. */
static bool has_untold_group(const struct pk_trace *trace, const struct pk_call *call)
{
	return !call->group && trace->group_count > 1;
}

/* PyTorch counts a peer within its group, and other writers within the job. */
static int64_t peer_of(const struct pk_call *call, int64_t rank)
{
	return call->peer_by_place >= 0 && call->peer_by_place != rank ? call->peer_by_place
								       : call->peer;
}

/* Returns the series' number, PK_NO_SERIES or -ENOMEM. */
static ssize_t series_of(struct pk_job *job, const struct pk_trace_plan *trace,
			 const struct pk_call *call)
{
	uint64_t key[] = { call->group, call->library, call->operation, 0, 0 };
	int64_t rank = trace->info.rank, peer = peer_of(call, rank);

	if (call->operation == PK_ONE_SIDED || has_untold_group(trace->found, call))
		return PK_NO_SERIES;
	if (call->operation == PK_SEND || call->operation == PK_RECEIVE) {
		if (rank < 0 || peer < 0)
			return PK_NO_SERIES;
		key[2] = PK_SEND;
		key[3] = call->operation == PK_SEND ? rank : peer;
		key[4] = call->operation == PK_SEND ? peer : rank;
	}
	return pk_names_add(&job->series, key, sizeof(key));
}

static int32_t step_at(const struct pk_trace *trace, int64_t time)
{
	size_t begun = pk_trace_steps_begun(trace, time);

	return (int32_t)PK_MIN(begun, INT32_MAX) - 1;
}

static int by_correlation(const void *a, const void *b)
{
	const struct pk_launch *left = a, *right = b;

	return PK_COMPARE(left->correlation, right->correlation);
}

static int list_launches(struct pk_member_calls *calls)
{
	const struct pk_call *stored = (const void *)calls->stored.data;

	calls->launch_count = 0;
	for (size_t i = 0; i < calls->stored.len / sizeof(*stored); i++) {
		if (stored[i].library != PK_NO_LIBRARY)
			continue;
		if (PK_GROW(calls->launches, calls->launch_capacity, calls->launch_count + 1) < 0)
			return -ENOMEM;
		calls->launches[calls->launch_count++] =
			(struct pk_launch){ stored[i].correlation, stored[i].time.start };
	}
	pk_sort_if_needed(calls->launches, calls->launch_count, sizeof(*calls->launches),
			  by_correlation);
	return 0;
}

/* A device may lag its host by whole steps. Without one clear launch, the call's start must do. */
static int64_t launch_time(const struct pk_member_calls *calls, const struct pk_call *call)
{
	const struct pk_launch key = { .correlation = call->correlation }, *all = calls->launches;
	const struct pk_launch *found =
		calls->launch_count
			? bsearch(&key, all, calls->launch_count, sizeof(key), by_correlation)
			: NULL;

	if (!found || (found > all && found[-1].correlation == key.correlation) ||
	    (found + 1 < all + calls->launch_count && found[1].correlation == key.correlation))
		return call->time.start;
	return found->time;
}

static int add_call(struct pk_job *job, const struct pk_member *member, size_t number,
		    const struct pk_call *call, struct pk_member_calls *calls)
{
	const struct pk_trace_plan *trace = member->traces[number].plan;
	ssize_t series = series_of(job, trace, call);

	if (series < 0 || PK_GROW(calls->list, calls->capacity, calls->count + 1) < 0)
		return -ENOMEM;
	calls->has_untold_groups |=
		call->operation != PK_ONE_SIDED && has_untold_group(trace->found, call);
	calls->list[calls->count++] = (struct pk_member_call){
		.time = { pk_member_time(member, number, call->time.start),
			  pk_member_time(member, number, call->time.end) },
		.id = call->id,
		.mark = call->mark,
		.series = (uint32_t)series,
		.trace = (uint32_t)number,
		.step = step_at(trace->found, launch_time(calls, call)),
		.library = call->library,
		.operation = call->operation,
	};
	return 0;
}

static int load_trace(struct pk_job *job, const struct pk_member *member, size_t number,
		      struct pk_member_calls *calls, struct pk_error *err)
{
	const struct pk_member_trace *trace = &member->traces[number];
	const struct pk_source *source = trace->plan->found->source;
	int r = 0;

	calls->stored.len = 0;
	for (size_t i = 0; r == 0 && i < trace->process_count; i++)
		r = pk_calls_read(&source->calls, job->plan->env->spool, trace->processes[i],
				  &calls->stored, err);
	if (r == 0 && list_launches(calls) < 0)
		r = pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < calls->stored.len / sizeof(struct pk_call); i++) {
		const struct pk_call *call = (const struct pk_call *)calls->stored.data + i;

		if (call->library != PK_NO_LIBRARY &&
		    stands_for_call(&source->processes[call->process], call) &&
		    add_call(job, member, number, call, calls) < 0)
			r = pk_fail_nomem(err);
	}
	return r;
}

static int by_start(const void *a, const void *b)
{
	const struct pk_member_call *left = a, *right = b;
	int order = PK_COMPARE(left->trace, right->trace);

	order = order ? order : PK_COMPARE(left->time.start, right->time.start);
	return order ? order : PK_COMPARE(left->mark, right->mark);
}

int pk_member_load(struct pk_job *job, const struct pk_member *member,
		   struct pk_member_calls *calls, struct pk_error *err)
{
	int r = pk_progress(&job->plan->env->hooks, "matching", 0, 0, err);

	calls->count = 0;
	calls->has_untold_groups = false;
	for (size_t i = 0; r == 0 && i < member->trace_count; i++)
		r = load_trace(job, member, i, calls, err);
	if (r == 0 && calls->count >= PK_UNPAIRED)
		r = pk_fail(err, -E2BIG, "%s: more than the limit of %u collectives in one rank",
			    member->traces->plan->info.path, PK_UNPAIRED - 1);
	pk_sort_if_needed(calls->list, calls->count, sizeof(*calls->list), by_start);
	return r;
}

void pk_member_calls_free(struct pk_member_calls *calls)
{
	free(calls->list);
	free(calls->launches);
	pk_buf_free(&calls->stored);
}

void pk_job_free(struct pk_job *job)
{
	if (!job)
		return;
	for (size_t i = 0; i < job->member_count; i++)
		free(job->members[i].shared);
	for (size_t i = 0; i < job->trace_count; i++) {
		free(job->traces[i].step_waits);
		free(job->traces[i].step_lags);
	}
	pk_names_free(&job->series);
	free(job->members);
	free(job->traces);
	free(job->processes);
	free(job->calls);
	free(job);
}
