/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/job/members.h"

#include <stdlib.h>

#include "libtrace/plan/job/separate.h"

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

/* Whether its steps start again after a long pause, as when a job is run anew into one folder. */
static bool is_new_run(const struct pk_trace *earlier, const struct pk_trace *later, pk_wide pause)
{
	return pause > PK_FAR_APART_NS && earlier->step_count && earlier->steps_are_numbered &&
	       later->step_count && later->steps_are_numbered &&
	       later->steps->number <= earlier->steps[earlier->step_count - 1].number;
}

static pk_wide pause_before(const struct pk_member_trace *trace)
{
	return start_of(trace->plan) -
	       pk_shared_time(trace[-1].plan, trace[-1].plan->found->seen.time.end);
}

/* A rank is recorded once at a time, so files that overlap are of different jobs or profilers. */
static bool are_cycles(const struct pk_member_trace *traces, size_t count)
{
	int64_t world_size = traces->plan->found->world_size;

	for (size_t i = 1; i < count; i++) {
		const struct pk_trace_plan *later = traces[i].plan;

		if (!world_size)
			world_size = later->found->world_size;
		if (later->info.rank < 0 ||
		    (later->found->world_size && later->found->world_size != world_size) ||
		    pause_before(&traces[i]) < 0)
			return false;
	}
	return true;
}

static void add_member(struct pk_job *job, struct pk_member_trace *traces, size_t count)
{
	int64_t groups = traces->plan->found->group_count;

	job->members[job->member_count++] =
		(struct pk_member){ traces, count, .origin = start_of(traces->plan),
				    .has_several_groups = groups ? groups > 1 : job->hides_groups };
}

static int by_position(const void *a, const void *b)
{
	const struct pk_member *left = a, *right = b;

	return PK_COMPARE(left->traces->plan->position, right->traces->plan->position);
}

/* Takes all files of one rank. If there are no others, --align collectives lays them together. */
static void add_members(struct pk_job *job, struct pk_member_trace *traces, size_t count)
{
	bool are_apart = (count == job->trace_count && pk_takes_all_for_one_job(job)) ||
			 !are_cycles(traces, count);

	for (size_t first = 0, next = 1; first < count; next++) {
		if (next < count && !are_apart &&
		    !is_new_run(traces[next - 1].plan->found, traces[next].plan->found,
				pause_before(&traces[next])))
			continue;
		add_member(job, &traces[first], next - first);
		first = next;
	}
}

static void group_traces(struct pk_job *job)
{
	qsort(job->traces, job->trace_count, sizeof(*job->traces), by_rank_and_time);
	for (size_t first = 0, count; first < job->trace_count; first += count) {
		struct pk_member_trace *traces = &job->traces[first];

		for (count = 1; first + count < job->trace_count; count++)
			if (traces[count].plan->info.rank != traces->plan->info.rank)
				break;
		add_members(job, traces, count);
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

ssize_t pk_told_series(struct pk_job *job, const struct pk_member *member,
		       const struct pk_member_call *call)
{
	struct pk_series series = { call->group, -1, -1, call->library, call->operation };
	int32_t rank = (int32_t)PK_MIN(member->traces->plan->info.rank, INT32_MAX);

	if (pk_is_send_or_receive(call->operation) && pk_names_partners(member, call)) {
		series.sender = call->operation == PK_SEND ? rank : call->peer;
		series.receiver = call->operation == PK_SEND ? call->peer : rank;
		series.operation = PK_SEND;
	}
	return pk_job_add_series(job, &series);
}

int pk_member_call_alone(struct pk_job *job, uint32_t member, uint32_t place,
			 const struct pk_member_call *call)
{
	ssize_t series = pk_told_series(job, &job->members[member], call);
	ssize_t shared = series < 0 ? series : pk_job_add_call(job, (uint32_t)series);

	if (shared < 0)
		return -ENOMEM;
	pk_job_take_part(job, member, place, (uint32_t)shared);
	return 0;
}

static int32_t step_at(const struct pk_trace *trace, const struct pk_call *call)
{
	int64_t time = trace->steps_are_on_device ? call->time.start : call->launch_time;
	size_t begun = pk_trace_steps_begun(trace, time);

	return (int32_t)PK_MIN(begun, INT32_MAX) - 1;
}

static int add_call(const struct pk_member *member, size_t number, const struct pk_call *call,
		    struct pk_member_calls *calls)
{
	const struct pk_trace_plan *trace = member->traces[number].plan;

	if (PK_GROW(calls->list, calls->capacity, calls->count + 1) < 0)
		return -ENOMEM;
	calls->list[calls->count++] = (struct pk_member_call){
		.time = { pk_member_time(member, number, call->time.start),
			  pk_member_time(member, number, call->time.end) },
		.launch_time = pk_member_time(member, number, call->launch_time),
		/* HCCL counts from 0 in each recording, wherever that starts. */
		.id = call->library == PK_HCCL ? PK_NO_ID : call->id,
		.mark = call->mark,
		.group = call->group,
		.bytes = call->bytes,
		.shared = PK_UNPAIRED,
		.series = PK_NO_SERIES,
		.participant = member->first_participant,
		.trace = (uint32_t)number,
		.slice = call->slice,
		.track = call->track,
		.group_text = call->group_text,
		.device = call->device,
		.members = call->members,
		.peer = call->peer,
		.step = step_at(trace->found, call),
		.library = call->library,
		.operation = call->operation,
	};
	return 0;
}

static int by_device(const void *a, const void *b)
{
	const struct pk_member_call *left = a, *right = b;

	return PK_COMPARE(left->device, right->device);
}

/* Takes the calls of one trace. Each device after the first is a further participant. */
static void tell_devices_apart(struct pk_member_call *calls, size_t count)
{
	pk_sort_if_needed(calls, count, sizeof(*calls), by_device);
	for (size_t i = 1; i < count; i++)
		calls[i].participant =
			calls[i - 1].participant +
			(calls[i - 1].device >= 0 && calls[i].device != calls[i - 1].device);
}

static int load_trace(const struct pk_job *job, const struct pk_member *member, size_t number,
		      struct pk_member_calls *calls, struct pk_error *err)
{
	const struct pk_member_trace *trace = &member->traces[number];
	const struct pk_source *source = trace->plan->found->source;
	size_t first = calls->count;
	int r = 0;

	calls->stored.len = 0;
	for (size_t i = 0; r == 0 && i < trace->process_count; i++)
		r = pk_calls_read(&source->calls, job->plan->env->spool, trace->processes[i],
				  &calls->stored, err);
	for (size_t i = 0; r == 0 && i < calls->stored.len / sizeof(struct pk_call); i++) {
		const struct pk_call *call = (const struct pk_call *)calls->stored.data + i;

		if (add_call(member, number, call, calls) < 0)
			r = pk_fail_nomem(err);
	}
	if (calls->count > first)
		tell_devices_apart(calls->list + first, calls->count - first);
	return r;
}

static int by_start(const void *a, const void *b)
{
	const struct pk_member_call *left = a, *right = b;
	int order = PK_COMPARE(left->participant, right->participant);

	order = order ? order : PK_COMPARE(left->trace, right->trace);
	order = order ? order : PK_COMPARE(left->time.start, right->time.start);
	return order ? order : PK_COMPARE(left->mark, right->mark);
}

/* Adds what matching has found so far. */
static void add_pairing(const struct pk_job *job, uint32_t shared, struct pk_member_call *call)
{
	struct pk_series series;

	call->shared = shared;
	call->series = shared == PK_UNPAIRED ? PK_NO_SERIES : job->calls[shared].series;
	if (call->series == PK_NO_SERIES || call->peer >= 0 ||
	    !pk_is_send_or_receive(call->operation))
		return;
	series = pk_job_series(job, call->series);
	call->peer = call->operation == PK_SEND ? series.receiver : series.sender;
}

int pk_member_load(const struct pk_job *job, const struct pk_member *member,
		   struct pk_member_calls *calls, struct pk_error *err)
{
	int r = 0;

	calls->count = 0;
	for (size_t i = 0; r == 0 && i < member->trace_count; i++)
		r = load_trace(job, member, i, calls, err);
	if (r == 0 && calls->count >= PK_UNPAIRED)
		r = pk_fail(err, -E2BIG, "%s: more than the limit of %u collectives in one rank",
			    member->traces->plan->info.path, PK_UNPAIRED - 1);
	pk_sort_if_needed(calls->list, calls->count, sizeof(*calls->list), by_start);
	for (size_t i = 0; r == 0 && member->shared && i < calls->count; i++)
		add_pairing(job, member->shared[i], &calls->list[i]);
	return r;
}

static struct pk_participant *add_participant(struct pk_job *job, struct pk_member *member,
					      size_t first_call)
{
	if (PK_GROW(job->participants, job->participant_capacity, job->participant_count + 1) < 0)
		return NULL;
	member->participant_count++;
	job->participants[job->participant_count] =
		(struct pk_participant){ (uint32_t)(member - job->members), .device = -1,
					 .first_call = (uint32_t)first_call };
	return &job->participants[job->participant_count++];
}

int pk_member_enrol(struct pk_job *job, struct pk_member *member,
		    const struct pk_member_calls *calls)
{
	struct pk_participant *participant = add_participant(job, member, 0);

	member->shared = calloc(calls->count + 1, sizeof(*member->shared));
	if (!participant || !member->shared)
		return -ENOMEM;
	member->call_count = calls->count;
	for (size_t i = 0; i < calls->count; i++) {
		const struct pk_member_call *call = &calls->list[i];

		if (call->participant == job->participant_count &&
		    !(participant = add_participant(job, member, i)))
			return -ENOMEM;
		if (participant->device < 0 && call->device >= 0) {
			participant->trace = call->trace;
			participant->device = call->device;
		}
		participant->call_count++;
		member->shared[i] = PK_UNPAIRED;
	}
	return 0;
}

void pk_member_calls_free(struct pk_member_calls *calls)
{
	free(calls->list);
	pk_buf_free(&calls->stored);
}
