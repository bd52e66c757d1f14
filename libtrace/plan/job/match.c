/* SPDX-License-Identifier: MIT */
/*
 * Grows an island from the reference. A member joins once its calls can be paired with known ones,
 * and its other calls then become known, so members that share no group with the reference are
 * reached through those that do. What is left over starts islands of its own, and the largest
 * island is the one that counts.
 */
#include <stdlib.h>

#include "libtrace/plan/job/evidence.h"

/* Keeps the work linear among inputs that have nothing to do with each other. */
#define MOST_TRIES 24
/* How far apart the ends of one call may be, beyond the clocks' noise. */
#define SAME_END_NS 100000

struct series {
	uint32_t *holders; /* the members that have calls in it and may still join an island */
	size_t holder_count, holder_capacity;
	uint64_t grown_at;
	bool is_queued;
};

struct attempts {
	unsigned count;
	uint64_t last_at;
};

struct matcher {
	struct pk_job *job;
	struct pk_evidence evidence;
	struct series *series;
	size_t series_count, series_capacity;
	struct pk_known_calls *known; /* for each series */
	struct attempts *attempts;    /* for each member */
	uint32_t *queue;	      /* the series that have grown, oldest first */
	size_t queue_count, queue_capacity;
	uint64_t now; /* counts the members that have joined */
	size_t island;
	pk_wide origin; /* of the island's first member */
};

static int add_holder(struct matcher *matcher, uint32_t number, size_t member)
{
	struct series *series;

	if (PK_GROW(matcher->series, matcher->series_capacity, (size_t)number + 1) < 0)
		return -ENOMEM;
	while (matcher->series_count <= number)
		matcher->series[matcher->series_count++] = (struct series){ 0 };
	series = &matcher->series[number];
	if (PK_GROW(series->holders, series->holder_capacity, series->holder_count + 1) < 0)
		return -ENOMEM;
	series->holders[series->holder_count++] = (uint32_t)member;
	return 0;
}

static int introduce(struct matcher *matcher, struct pk_member *member, struct pk_error *err)
{
	const struct pk_evidence *evidence = &matcher->evidence;
	int r = pk_evidence_load(&matcher->evidence, matcher->job, member, err);

	if (r < 0)
		return r;
	member->call_count = evidence->calls.count;
	member->obstacle = evidence->run_count		       ? PK_NO_SHARED_CALLS
			   : evidence->calls.has_untold_groups ? PK_GROUPS_UNTOLD
			   : member->call_count		       ? PK_ONLY_ONE_SIDED
							       : PK_NO_CALLS;
	for (size_t i = 0; i < evidence->run_count; i++)
		if (add_holder(matcher, evidence->runs[i].series, member - matcher->job->members) <
		    0)
			return pk_fail_nomem(err);
	return 0;
}

static int add_shared_call(struct pk_job *job, const struct pk_member *member,
			   const struct pk_member_call *call)
{
	const struct pk_step *step = pk_step_of(member, call);

	if (job->call_count == PK_UNPAIRED ||
	    PK_GROW(job->calls, job->call_capacity, job->call_count + 1) < 0)
		return -ENOMEM;
	job->calls[job->call_count++] =
		(struct pk_shared_call){ INT64_MAX, INT64_MAX, step ? step->number : -1, 0 };
	return 0;
}

static void take_part(struct matcher *matcher, struct pk_member *member, uint32_t place,
		      uint32_t number)
{
	const struct pk_member_call *call = &matcher->evidence.calls.list[place];
	struct pk_shared_call *shared = &matcher->job->calls[number];

	shared->shortest = PK_MIN(shared->shortest, call->time.end - call->time.start);
	shared->earliest_start = PK_MIN(shared->earliest_start,
					pk_island_time(member, call->trace, call->time.start));
	shared->members++;
	member->shared[place] = number;
}

/* Makes some of a member's calls known, before or after those that are. */
static int make_known(struct matcher *matcher, struct pk_member *member,
		      struct pk_known_calls *known, struct pk_run calls, size_t at)
{
	const struct pk_clock_estimate *clock = &member->traces->clock;

	if (!calls.count)
		return 0;
	if (PK_GROW(known->run.calls, known->capacity, known->run.count + calls.count) < 0)
		return -ENOMEM;
	memmove(known->run.calls + at + calls.count, known->run.calls + at,
		(known->run.count - at) * sizeof(*calls.calls));
	known->run.count += calls.count;
	known->noise = PK_MAX(known->noise, clock->noise);
	known->doubt = PK_MAX(known->doubt, clock->doubt);
	for (size_t i = 0; i < calls.count; i++) {
		uint32_t place = calls.calls[i].number, number = (uint32_t)matcher->job->call_count;

		if (add_shared_call(matcher->job, member, &matcher->evidence.calls.list[place]) < 0)
			return -ENOMEM;
		take_part(matcher, member, place, number);
		known->run.calls[at + i] = calls.calls[i];
		known->run.calls[at + i].number = number;
	}
	return 0;
}

static int enqueue(struct matcher *matcher, uint32_t number)
{
	struct series *series = &matcher->series[number];

	series->grown_at = matcher->now;
	if (series->is_queued)
		return 0;
	if (PK_GROW(matcher->queue, matcher->queue_capacity, matcher->queue_count + 1) < 0)
		return -ENOMEM;
	matcher->queue[matcher->queue_count++] = number;
	series->is_queued = true;
	return 0;
}

/* An unpaired call in the midst of the known ones is more likely a stray than news. */
static int extend(struct matcher *matcher, struct pk_member *member, const struct pk_own_run *own)
{
	struct pk_known_calls *known = &matcher->known[own->series];
	struct pk_run_call *calls = own->run.calls;
	size_t count = own->run.count, had = known->run.count, before = 0, after = had ? count : 0;

	while (had && before < count && calls[before].partner == PK_UNPAIRED &&
	       calls[before].end < known->run.calls->end)
		before++;
	while (after > before && calls[after - 1].partner == PK_UNPAIRED &&
	       calls[after - 1].end > known->run.calls[had - 1].end)
		after--;
	if (make_known(matcher, member, known, (struct pk_run){ calls + after, count - after },
		       had) < 0 ||
	    make_known(matcher, member, known, (struct pk_run){ calls, before }, 0) < 0)
		return -ENOMEM;
	return known->run.count > had ? enqueue(matcher, own->series) : 0;
}

static int adopt_run(struct matcher *matcher, struct pk_member *member,
		     const struct pk_own_run *own)
{
	const struct pk_member_call *all = matcher->evidence.calls.list;
	struct pk_run known = matcher->known[own->series].run;
	struct pk_run_call *end = own->run.calls + own->run.count;
	bool is_sure = own->pairing == PK_PAIRED_SURELY &&
		       all[own->run.calls->number].operation != PK_SEND_OR_RECEIVE;

	for (struct pk_run_call *call = own->run.calls; call < end; call++)
		call->end = pk_island_time(member, all[call->number].trace, call->end);
	if (!own->is_evidence && !is_sure)
		pk_pair_by_time(own->run, known, member->traces->clock.noise + SAME_END_NS);
	for (const struct pk_run_call *call = own->run.calls; call < end; call++)
		if (call->partner != PK_UNPAIRED)
			take_part(matcher, member, call->number, known.calls[call->partner].number);
	return extend(matcher, member, own);
}

/* The member's calls are loaded, and its clock is estimated. */
static int join(struct matcher *matcher, struct pk_member *member, struct pk_error *err)
{
	member->shared = malloc(member->call_count * sizeof(*member->shared));
	if (!member->shared)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < member->call_count; i++)
		member->shared[i] = PK_UNPAIRED;
	member->island = matcher->island;
	matcher->now++;
	for (size_t i = 0; i < matcher->evidence.run_count; i++)
		if (adopt_run(matcher, member, &matcher->evidence.runs[i]) < 0)
			return pk_fail_nomem(err);
	return 0;
}

static int try_member(struct matcher *matcher, struct pk_member *member, struct pk_error *err)
{
	enum pk_obstacle obstacle = member->obstacle;
	int r = pk_evidence_load(&matcher->evidence, matcher->job, member, err);

	if (r < 0)
		return r;
	r = pk_evidence_weigh(&matcher->evidence, matcher->known, member, matcher->origin);
	/* The user is told what keeps it from the reference. */
	if (matcher->island > 1)
		member->obstacle = obstacle;
	if (r < 0)
		return pk_fail_nomem(err);
	return r ? join(matcher, member, err) : 0;
}

static int try_holders(struct matcher *matcher, struct series *series, struct pk_error *err)
{
	size_t left = 0;
	int r = 0;

	for (size_t i = 0; r == 0 && i < series->holder_count; i++) {
		struct pk_member *member = &matcher->job->members[series->holders[i]];
		struct attempts *attempts = &matcher->attempts[series->holders[i]];

		if (!member->island && attempts->last_at < series->grown_at) {
			*attempts = (struct attempts){ attempts->count + 1, matcher->now };
			r = try_member(matcher, member, err);
		}
		if (!member->island && attempts->count < MOST_TRIES)
			series->holders[left++] = series->holders[i];
	}
	series->holder_count = left;
	return r;
}

static void forget(struct pk_known_calls *known)
{
	free(known->run.calls);
	*known = (struct pk_known_calls){ 0 };
}

static int grow_island(struct matcher *matcher, struct pk_member *first, struct pk_error *err)
{
	int r = pk_evidence_load(&matcher->evidence, matcher->job, first, err);

	matcher->island++;
	matcher->origin = first->origin;
	for (size_t i = 0; i < first->trace_count; i++)
		first->traces[i].clock = (struct pk_clock_estimate){ 0 };
	if (r == 0)
		r = join(matcher, first, err);
	for (size_t i = 0; r == 0 && i < matcher->queue_count; i++) {
		struct series *series = &matcher->series[matcher->queue[i]];

		series->is_queued = false;
		r = try_holders(matcher, series, err);
		if (!series->holder_count)
			forget(&matcher->known[matcher->queue[i]]);
	}
	while (matcher->queue_count)
		forget(&matcher->known[matcher->queue[--matcher->queue_count]]);
	return r;
}

/* Gives the number 1 to the island that this member began. */
static void make_reference(struct pk_job *job, const struct pk_member *first)
{
	size_t island = first->island;

	job->reference = first;
	for (size_t i = 0; island > 1 && i < job->member_count; i++) {
		struct pk_member *member = &job->members[i];

		if (member->island == 1) {
			member->island = island;
			member->obstacle = first->obstacle;
		} else if (member->island == island) {
			member->island = 1;
		}
	}
}

/* Each begins with the first member that is left and has calls to pair. Those with a rank lead. */
static int grow_islands(struct matcher *matcher, struct pk_error *err)
{
	struct pk_job *job = matcher->job;
	const struct pk_member *largest = NULL;
	uint64_t most = 0;
	int r = 0;

	for (struct pk_member *member = job->members;
	     r == 0 && member < job->members + job->member_count; member++) {
		uint64_t before = matcher->now;

		if (member->island || member->obstacle < PK_NO_SHARED_CALLS)
			continue;
		r = grow_island(matcher, member, err);
		if (matcher->now - before > most) {
			most = matcher->now - before;
			largest = member;
		}
	}
	if (r == 0 && largest)
		make_reference(job, largest);
	return r;
}

static int match(struct matcher *matcher, struct pk_error *err)
{
	struct pk_job *job = matcher->job;
	int r = pk_job_list_members(job) < 0 ? pk_fail_nomem(err) : 0;

	for (size_t i = 0; r == 0 && i < job->member_count; i++)
		r = introduce(matcher, &job->members[i], err);
	if (r < 0)
		return r;
	matcher->known = calloc(matcher->series_count + 1, sizeof(*matcher->known));
	matcher->attempts = calloc(job->member_count + 1, sizeof(*matcher->attempts));
	return matcher->known && matcher->attempts ? grow_islands(matcher, err)
						   : pk_fail_nomem(err);
}

int pk_job_match(struct pk_plan *plan, struct pk_error *err)
{
	struct matcher matcher = { .job = calloc(1, sizeof(*matcher.job)) };
	int r;

	if (!matcher.job)
		return pk_fail_nomem(err);
	plan->job = matcher.job;
	plan->job->plan = plan;
	r = match(&matcher, err);
	for (size_t i = 0; i < matcher.series_count; i++) {
		free(matcher.series[i].holders);
		if (matcher.known)
			forget(&matcher.known[i]);
	}
	pk_evidence_free(&matcher.evidence);
	free(matcher.series);
	free(matcher.known);
	free(matcher.attempts);
	free(matcher.queue);
	return r;
}
