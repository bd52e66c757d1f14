/* SPDX-License-Identifier: MIT */
/*
 * Grows an island from the reference. A member joins once its calls can be paired with known ones,
 * and its other calls then become known, so members that share no group with the reference are
 * reached through those that do. What is left over starts islands of its own, and the largest
 * island is the one that counts.
 */
#include "libtrace/plan/job/islands.h"

#include <stdlib.h>

#include "libtrace/plan/job/evidence.h"
#include "libtrace/plan/job/separate.h"

/* Keeps the work linear among inputs that have nothing to do with each other. */
#define MOST_TRIES 24
/* Beyond a year, recorded clocks have nothing to say of each other. */
#define LONGEST_DISTANCE_NS ((pk_wide)365 * 86400 * PK_BILLION)

/* One series in one job. */
struct channel {
	uint32_t *holders; /* the members that have calls in it and may still join an island */
	size_t holder_count, holder_capacity;
	size_t first_calls, last_calls, most_calls; /* of its holders */
	uint64_t grown_at;
	bool is_queued;
};

struct attempts {
	unsigned count;
	uint64_t last_at;
};

/* The members of one job that have one rank. Mostly there is just one. */
struct rank {
	size_t members;
	size_t island; /* the last that one of them joined */
};

struct matcher {
	struct pk_job *job;
	struct pk_evidence evidence;
	struct pk_names channel_keys;
	struct channel *channels;
	size_t channel_count, channel_capacity;
	struct pk_known_calls *known; /* for each channel */
	struct attempts *attempts;    /* these two for each member */
	uint32_t *rank_numbers;
	struct rank *ranks;
	const struct pk_member **firsts; /* for each job: the member from whose origin it counts */
	uint32_t *queue;		 /* the channels that have grown, oldest first */
	size_t queue_count, queue_capacity;
	uint64_t now; /* counts the members that have joined */
	size_t island;
	pk_wide origin;	  /* where the island's clock reads 0 */
	int64_t left_out; /* the offset that the joining member's clock has not taken */
};

static uint32_t number_of(const struct matcher *matcher, const struct pk_member *member)
{
	return (uint32_t)(member - matcher->job->members);
}

static struct rank *rank_of(const struct matcher *matcher, const struct pk_member *member)
{
	return &matcher->ranks[matcher->rank_numbers[number_of(matcher, member)]];
}

/*
 * Bare SendRecv kernels are a pipeline's if the first and the last rank have about half as many as
 * others. Its stages keep one rhythm, so two that never meet would agree on a wrong offset.
 */
static bool is_of_pipeline(const struct matcher *matcher, const struct pk_own_run *own)
{
	const struct channel *channel = &matcher->channels[own->channel];

	return pk_job_series(matcher->job, own->series).operation == PK_SEND_OR_RECEIVE &&
	       7 * PK_MAX(channel->first_calls, channel->last_calls) <= 4 * channel->most_calls;
}

static int load(struct matcher *matcher, const struct pk_member *member, struct pk_error *err)
{
	struct pk_evidence *evidence = &matcher->evidence;
	int r = pk_evidence_load(evidence, matcher->job, member, err);

	evidence->has_twin = rank_of(matcher, member)->members > 1;
	for (size_t i = 0; r == 0 && i < evidence->run_count; i++) {
		uint32_t key[] = { member->job, evidence->runs[i].series };
		ssize_t channel = pk_names_add(&matcher->channel_keys, key, sizeof(key));

		evidence->runs[i].channel = (uint32_t)channel;
		r = channel < 0 ? pk_fail_nomem(err) : 0;
	}
	return r;
}

/* Once all members are introduced. */
static int load_evidence(struct matcher *matcher, const struct pk_member *member,
			 struct pk_error *err)
{
	struct pk_evidence *evidence = &matcher->evidence;
	int r = load(matcher, member, err);
	size_t kept = 0;

	for (size_t i = 0; r == 0 && i < evidence->run_count; i++)
		if (!is_of_pipeline(matcher, &evidence->runs[i]))
			evidence->runs[kept++] = evidence->runs[i];
	evidence->run_count = kept;
	return r;
}

static int add_holder(struct matcher *matcher, const struct pk_own_run *own, uint32_t member)
{
	uint32_t number = own->channel;
	struct channel *channel;

	if (PK_GROW(matcher->channels, matcher->channel_capacity, (size_t)number + 1) < 0)
		return -ENOMEM;
	while (matcher->channel_count <= number)
		matcher->channels[matcher->channel_count++] = (struct channel){ 0 };
	channel = &matcher->channels[number];
	if (PK_GROW(channel->holders, channel->holder_capacity, channel->holder_count + 1) < 0)
		return -ENOMEM;
	if (!channel->holder_count)
		channel->first_calls = own->run.count;
	channel->last_calls = own->run.count;
	channel->most_calls = PK_MAX(channel->most_calls, own->run.count);
	channel->holders[channel->holder_count++] = member;
	return 0;
}

static enum pk_obstacle first_obstacle(const struct pk_evidence *evidence,
				       const struct pk_member *member)
{
	if (evidence->run_count)
		return PK_NO_SHARED_CALLS;
	for (size_t i = 0; i < evidence->calls.count; i++)
		if (evidence->calls.list[i].operation <= PK_SEND_OR_RECEIVE &&
		    member->has_several_groups)
			return PK_GROUPS_UNTOLD;
	return evidence->calls.count ? PK_ONLY_ONE_SIDED : PK_NO_CALLS;
}

/* Until its calls say otherwise, a member's clock is taken as it was recorded. */
static void trust_clock(struct matcher *matcher, struct pk_member *member)
{
	const struct pk_member **first = &matcher->firsts[member->job];
	pk_wide distance;

	if (!*first)
		*first = member;
	distance = member->origin - (*first)->origin;
	if (distance > LONGEST_DISTANCE_NS || -distance > LONGEST_DISTANCE_NS)
		distance = 0;
	for (size_t i = 0; i < member->trace_count; i++)
		member->traces[i].clock = (struct pk_clock_estimate){ .offset = distance };
}

static int introduce(struct matcher *matcher, struct pk_member *member, struct pk_error *err)
{
	const struct pk_evidence *evidence = &matcher->evidence;
	int r;

	member->first_participant = (uint32_t)matcher->job->participant_count;
	r = load(matcher, member, err);
	if (r < 0)
		return r;
	member->obstacle = first_obstacle(evidence, member);
	rank_of(matcher, member)->members++;
	trust_clock(matcher, member);
	r = pk_member_enrol(matcher->job, member, &evidence->calls);
	for (size_t i = 0; r == 0 && i < evidence->run_count; i++)
		r = add_holder(matcher, &evidence->runs[i], number_of(matcher, member));
	return r < 0 ? pk_fail_nomem(err) : 0;
}

/* Makes some of a member's calls known, before or after those that are. */
static int make_known(struct matcher *matcher, struct pk_member *member,
		      const struct pk_own_run *own, struct pk_run calls, size_t at)
{
	struct pk_known_calls *known = &matcher->known[own->channel];
	const struct pk_clock_estimate *clock = &member->traces->clock;

	if (!calls.count)
		return 0;
	if (PK_GROW(known->run.calls, known->capacity, known->run.count + calls.count) < 0)
		return -ENOMEM;
	memmove(known->run.calls + at + calls.count, known->run.calls + at,
		(known->run.count - at) * sizeof(*calls.calls));
	known->run.count += calls.count;
	known->prepended += at ? 0 : calls.count;
	known->noise = PK_MAX(known->noise, clock->noise);
	known->doubt = PK_MAX(known->doubt, clock->doubt + matcher->left_out);
	for (size_t i = 0; i < calls.count; i++) {
		ssize_t number = pk_job_add_call(matcher->job, own->series);

		if (number < 0)
			return -ENOMEM;
		pk_job_take_part(matcher->job, number_of(matcher, member), calls.calls[i].number,
				 (uint32_t)number);
		known->run.calls[at + i] = calls.calls[i];
		known->run.calls[at + i].number = (uint32_t)number;
	}
	return 0;
}

static int enqueue(struct matcher *matcher, uint32_t number)
{
	struct channel *channel = &matcher->channels[number];

	channel->grown_at = matcher->now;
	if (channel->is_queued)
		return 0;
	if (PK_GROW(matcher->queue, matcher->queue_capacity, matcher->queue_count + 1) < 0)
		return -ENOMEM;
	matcher->queue[matcher->queue_count++] = number;
	channel->is_queued = true;
	return 0;
}

/* An unpaired call in the midst of the known ones is more likely a stray than news. */
static int extend(struct matcher *matcher, struct pk_member *member, const struct pk_own_run *own)
{
	struct pk_known_calls *known = &matcher->known[own->channel];
	struct pk_run_call *calls = own->run.calls;
	size_t count = own->run.count, had = known->run.count, before = 0, after = had ? count : 0;

	while (had && before < count && calls[before].partner == PK_UNPAIRED &&
	       calls[before].end < known->run.calls->end)
		before++;
	while (after > before && calls[after - 1].partner == PK_UNPAIRED &&
	       calls[after - 1].end > known->run.calls[had - 1].end)
		after--;
	if (make_known(matcher, member, own, (struct pk_run){ calls + after, count - after }, had) <
		    0 ||
	    make_known(matcher, member, own, (struct pk_run){ calls, before }, 0) < 0)
		return -ENOMEM;
	return known->run.count > had ? enqueue(matcher, own->channel) : 0;
}

static int adopt_run(struct matcher *matcher, struct pk_member *member,
		     const struct pk_own_run *own)
{
	const struct pk_member_call *all = matcher->evidence.calls.list;
	const struct pk_known_calls *known = &matcher->known[own->channel];
	struct pk_run_call *end = own->run.calls + own->run.count;
	bool has_any_partners = all[own->run.calls->number].operation == PK_SEND_OR_RECEIVE;
	bool is_paired =
		own->is_evidence || (own->pairing == PK_PAIRED_SURELY && !has_any_partners);
	int64_t tolerance = member->traces->clock.noise + matcher->left_out + PK_SAME_END_NS;

	for (struct pk_run_call *call = own->run.calls; call < end; call++) {
		call->start = pk_island_time(member, all[call->number].trace, call->start);
		call->end = pk_island_time(member, all[call->number].trace, call->end);
		if (call->partner != PK_UNPAIRED)
			call->partner += (uint32_t)(known->prepended - own->prepended);
	}
	if (!is_paired)
		is_paired = 2 * pk_pair_by_time(own->run, known->run, tolerance) > own->run.count;
	if (is_paired && !has_any_partners)
		pk_pair_the_rest(own->run, known->run, tolerance - PK_SAME_END_NS);
	for (const struct pk_run_call *call = own->run.calls; call < end; call++)
		if (call->partner != PK_UNPAIRED)
			pk_job_take_part(matcher->job, number_of(matcher, member), call->number,
					 known->run.calls[call->partner].number);
	return extend(matcher, member, own);
}

/*
 * Ranks of one host share a clock, which is then more exact than what their calls say of it.
 * Returns the largest offset that is left out for that reason.
 */
static int64_t keep_clocks_that_agree(struct pk_member *member)
{
	int64_t most = 0;

	for (size_t i = 0; i < member->trace_count; i++) {
		struct pk_member_trace *trace = &member->traces[i];
		struct pk_clock_estimate *clock = &trace->clock;
		int64_t size = llabs(pk_job_clamp(trace->move));

		/* A pairing by order is taken as it is, so its doubt is none of the clock's. */
		if (clock->drift.ppb || size > clock->noise + (clock->by_order ? 0 : clock->doubt))
			continue;
		clock->offset -= trace->move;
		most = PK_MAX(most, size);
	}
	return most;
}

/* The member's calls are loaded, and its clock is estimated. */
static int join(struct matcher *matcher, struct pk_member *member, struct pk_error *err)
{
	member->island = rank_of(matcher, member)->island = matcher->island;
	matcher->now++;
	matcher->left_out = keep_clocks_that_agree(member);
	for (size_t i = 0; i < matcher->evidence.run_count; i++)
		if (adopt_run(matcher, member, &matcher->evidence.runs[i]) < 0)
			return pk_fail_nomem(err);
	return 0;
}

static int try_member(struct matcher *matcher, struct pk_member *member, struct pk_error *err)
{
	enum pk_obstacle obstacle = member->obstacle;
	int r;

	if (rank_of(matcher, member)->island == matcher->island)
		return 0;
	r = load_evidence(matcher, member, err);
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

static int try_holders(struct matcher *matcher, struct channel *channel, struct pk_error *err)
{
	size_t left = 0;
	int r = 0;

	for (size_t i = 0; r == 0 && i < channel->holder_count; i++) {
		struct pk_member *member = &matcher->job->members[channel->holders[i]];
		struct attempts *attempts = &matcher->attempts[channel->holders[i]];

		if (!member->island && attempts->last_at < channel->grown_at) {
			*attempts = (struct attempts){ attempts->count + 1, matcher->now };
			r = try_member(matcher, member, err);
		}
		if (!member->island && attempts->count < MOST_TRIES)
			channel->holders[left++] = channel->holders[i];
	}
	channel->holder_count = left;
	return r;
}

static void forget(struct pk_known_calls *known)
{
	free(known->run.calls);
	*known = (struct pk_known_calls){ 0 };
}

static int grow_island(struct matcher *matcher, struct pk_member *first, struct pk_error *err)
{
	int r = load_evidence(matcher, first, err);

	matcher->island++;
	matcher->origin = first->origin - first->traces->clock.offset;
	if (r == 0)
		r = join(matcher, first, err);
	for (size_t i = 0; r == 0 && i < matcher->queue_count; i++) {
		struct channel *channel = &matcher->channels[matcher->queue[i]];

		channel->is_queued = false;
		r = try_holders(matcher, channel, err);
		if (!channel->holder_count)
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
	int r = 0;

	matcher->attempts = calloc(job->member_count + 1, sizeof(*matcher->attempts));
	matcher->ranks = calloc(job->member_count + 1, sizeof(*matcher->ranks));
	matcher->firsts = calloc(job->job_count + 1, sizeof(const struct pk_member *));
	matcher->rank_numbers = pk_number_ranks(job);
	if (!matcher->attempts || !matcher->ranks || !matcher->firsts || !matcher->rank_numbers)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < job->member_count; i++)
		r = introduce(matcher, &job->members[i], err);
	if (r < 0)
		return r;
	matcher->known = calloc(matcher->channel_count + 1, sizeof(*matcher->known));
	return matcher->known ? grow_islands(matcher, err) : pk_fail_nomem(err);
}

int pk_grow_islands(struct pk_job *job, struct pk_error *err)
{
	struct matcher matcher = { job, .evidence.needs_proof = !pk_takes_all_for_one_job(job) };
	int r = match(&matcher, err);

	for (size_t i = 0; i < matcher.channel_count; i++) {
		free(matcher.channels[i].holders);
		if (matcher.known)
			forget(&matcher.known[i]);
	}
	pk_evidence_free(&matcher.evidence);
	pk_names_free(&matcher.channel_keys);
	free(matcher.channels);
	free(matcher.known);
	free(matcher.attempts);
	free(matcher.rank_numbers);
	free(matcher.ranks);
	free(matcher.firsts);
	free(matcher.queue);
	return r;
}
