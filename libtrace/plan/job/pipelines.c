/* SPDX-License-Identifier: MIT */
/*
 * A pipeline's stages are neighbours in one of their groups, and each sends only to the next and
 * the one before. A receive ends as soon as both it and its send have started, or together with
 * that send. Each group is tried as the pipeline, and the one that explains the most receives so
 * wins.
 */
#include "libtrace/plan/job/pipelines.h"

#include <stdlib.h>

#include "libtrace/plan/job/pairing.h"

/* How far back among a neighbour's calls a send may be, and a kernel that may send or receive. */
#define MOST_OPEN_SENDS 256
#define MOST_OPEN_KERNELS 8
#define PERCENT 100
#define LOCK_STEP_PERCENT 60

enum {
	SHIFTED = 1, /* the stages' clocks disagree, and no collective has measured them well */
	RING = 2,    /* the last stage also sends to the first, as interleaved schedules do */
	SHAPE_COUNT = 4
};

/* The percentage that a shape must explain beyond the plain one. */
static const int penalties[SHAPE_COUNT] = { [SHIFTED] = 1, [RING] = 5, [SHIFTED | RING] = 6 };

struct attempt {
	const struct pk_group *group;
	unsigned shape;
	int score;
};

struct receive {
	int64_t end;
	uint32_t stage;
	struct pk_leftover *call, *send; /* the second is NULL until one is found */
};

struct pipeline {
	struct pk_leftovers *all;
	struct attempt attempt;
	int64_t *shifts; /* for each stage: what to add to its times */
	bool *is_taken;	 /* for each leftover, in this attempt */
	struct receive *receives;
	size_t receive_count;
	int64_t *leads;
};

static bool may_be(const struct pk_leftover *call, enum pk_operation operation)
{
	return call->operation == operation || call->operation == PK_SEND_OR_RECEIVE;
}

static int32_t rank_of(const struct pk_job *job, const struct pk_leftover *call)
{
	return (int32_t)PK_MIN(job->members[call->member].traces->plan->info.rank, INT32_MAX);
}

/* The next call of that kind that is the first of such in a numbered step, or end. */
static const struct pk_leftover *first_in_step(const struct pk_leftover *call,
					       const struct pk_leftover *end,
					       enum pk_operation operation, uint64_t least_step)
{
	while (call < end &&
	       (call->operation != operation || call->step == PK_NO_ID || call->step < least_step))
		call++;
	return call;
}

/* In each step a stage waits for the first send of the one before. Returns how its clock leads. */
static int64_t estimate_lead(struct pipeline *pipeline, uint32_t sender, uint32_t receiver)
{
	const struct pk_leftovers *all = pipeline->all;
	const struct pk_leftover *send = all->list + all->firsts[sender];
	const struct pk_leftover *last_send = all->list + all->firsts[sender + 1];
	const struct pk_leftover *receive = all->list + all->firsts[receiver];
	const struct pk_leftover *last_receive = all->list + all->firsts[receiver + 1];
	size_t count = 0;

	for (uint64_t step = 0;;) {
		send = first_in_step(send, last_send, PK_SEND, step);
		receive = first_in_step(receive, last_receive, PK_RECEIVE, step);
		if (send == last_send || receive == last_receive)
			break;
		step = PK_MAX(send->step, receive->step) + (send->step == receive->step);
		if (send->step == receive->step)
			pipeline->leads[count++] = receive->time.end - send->time.start;
	}
	return count ? pk_median(pipeline->leads, count) - PK_SAME_END_NS : 0;
}

static const struct pk_member *member_at(const struct pipeline *pipeline, size_t stage)
{
	const struct pk_job *job = pipeline->all->job;

	return &job->members[job->participants[pipeline->attempt.group->participants[stage]]
				     .member];
}

/* A clock that collectives have measured is shifted only within its noise. */
static void set_shifts(struct pipeline *pipeline)
{
	const struct pk_group *group = pipeline->attempt.group;

	memset(pipeline->shifts, 0, group->count * sizeof(*pipeline->shifts));
	for (size_t i = 1; (pipeline->attempt.shape & SHIFTED) && i < group->count; i++) {
		const uint32_t *stage = &group->participants[i];
		const struct pk_member *member = member_at(pipeline, i);
		int64_t shift = pk_job_clamp(pipeline->shifts[i - 1] -
					     estimate_lead(pipeline, stage[-1], *stage));

		if (!member->island || llabs(shift) <= member->traces->clock.noise)
			pipeline->shifts[i] = shift;
	}
}

static int by_end(const void *a, const void *b)
{
	const struct receive *left = a, *right = b;
	int order = PK_COMPARE(left->end, right->end);

	return order ? order : PK_COMPARE(left->call, right->call);
}

/* Returns how many sends and receives the stages have left. */
static size_t list_receives(struct pipeline *pipeline)
{
	const struct pk_leftovers *all = pipeline->all;
	const struct pk_group *group = pipeline->attempt.group;
	size_t calls = 0;

	pipeline->receive_count = 0;
	for (uint32_t stage = 0; stage < group->count; stage++) {
		const size_t *firsts = &all->firsts[group->participants[stage]];

		for (size_t i = firsts[0]; i < firsts[1]; i++) {
			struct pk_leftover *call = &all->list[i];

			pipeline->is_taken[i] = false;
			if (!pk_is_left_over(all, call))
				continue;
			calls += may_be(call, PK_SEND) || may_be(call, PK_RECEIVE);
			if (may_be(call, PK_RECEIVE))
				pipeline->receives[pipeline->receive_count++] =
					(struct receive){ call->time.end + pipeline->shifts[stage],
							  stage, call, NULL };
		}
	}
	qsort(pipeline->receives, pipeline->receive_count, sizeof(*pipeline->receives), by_end);
	return calls;
}

/* How well a send goes with a receive. Better ones come later. */
enum fit {
	IMPOSSIBLE,
	POSSIBLE,      /* they overlap, but nothing explains when the receive ends */
	IF_CLOCKS_ERR, /* it is explained, but they overlap only within the clocks' error */
	EXPLAINED
};

static bool names_allow(const struct pk_job *job, const struct pk_leftover *send,
			const struct pk_leftover *receive)
{
	return may_be(send, PK_SEND) && send->library == receive->library &&
	       (send->operation == PK_SEND) == (receive->operation == PK_RECEIVE) &&
	       (send->operation != PK_SEND ||
		(pk_sizes_agree(send, receive) &&
		 (send->peer < 0 || send->peer == rank_of(job, receive)) &&
		 (receive->peer < 0 || receive->peer == rank_of(job, send)))) &&
	       pk_job_series(job, send->series).group == pk_job_series(job, receive->series).group;
}

static int64_t slack_of(const struct pk_leftovers *all, const struct pk_leftover *call)
{
	return pk_usual_spread(call->library) + pk_leftover_noise(all, call);
}

/* time is the receive's, on the sender's clock. */
static enum fit fit_of(const struct pk_leftovers *all, const struct pk_leftover *send,
		       const struct pk_leftover *receive, struct pk_interval time)
{
	int64_t slack = slack_of(all, send) + slack_of(all, receive);
	int64_t both_started = PK_MAX(send->time.start, time.start);
	int64_t overlap = PK_MIN(send->time.end, time.end) - both_started;

	if (overlap < -slack / 2 || !names_allow(all->job, send, receive))
		return IMPOSSIBLE;
	if (llabs(send->time.end - time.end) <= slack ||
	    (send->operation == PK_SEND && time.end - both_started <= slack))
		return overlap < 0 ? IF_CLOCKS_ERR : EXPLAINED;
	return send->operation == PK_SEND && overlap >= 0 ? POSSIBLE : IMPOSSIBLE;
}

struct offer {
	struct pk_leftover *send;
	enum fit fit;
	int64_t end;
	size_t rivals; /* that fit as well */
};

/* Of sends that fit equally well, the one that ends first cannot wait for a later receive. */
static void search_stage(const struct pipeline *pipeline, const struct receive *receive,
			 size_t stage, struct offer *best)
{
	const struct pk_leftovers *all = pipeline->all;
	uint32_t sender = pipeline->attempt.group->participants[stage];
	int64_t shift = pipeline->shifts[receive->stage] - pipeline->shifts[stage];
	struct pk_interval time = { receive->call->time.start + shift,
				    receive->call->time.end + shift };
	size_t end = pk_leftovers_until(all, sender, time.end + slack_of(all, receive->call));
	size_t most = receive->call->operation == PK_RECEIVE ? MOST_OPEN_SENDS : MOST_OPEN_KERNELS;

	for (size_t i = PK_MAX(all->firsts[sender], end - PK_MIN(end, most)); i < end; i++) {
		struct offer offer = { .send = &all->list[i] };

		if (pipeline->is_taken[i] || !pk_is_left_over(all, offer.send))
			continue;
		offer.fit = fit_of(all, offer.send, receive->call, time);
		offer.end = offer.send->time.end + pipeline->shifts[stage];
		offer.rivals = offer.fit == best->fit ? ++best->rivals : 0;
		if (offer.fit > best->fit || (offer.fit == best->fit && offer.end < best->end))
			*best = offer;
	}
}

/* The best of the neighbours' sends that are not taken. */
static struct offer best_offer(const struct pipeline *pipeline, const struct receive *receive)
{
	size_t stages = pipeline->attempt.group->count, stage = receive->stage;
	bool is_ring = pipeline->attempt.shape & RING;
	struct offer best = { 0 };

	if (stage || is_ring)
		search_stage(pipeline, receive, stage ? stage - 1 : stages - 1, &best);
	if (stage + 1 < stages || is_ring)
		search_stage(pipeline, receive, stage + 1 < stages ? stage + 1 : 0, &best);
	return best;
}

/* The kernels of one stage's ranks start and end together, which proves less than a wait does. */
static size_t worth_of(const struct pk_leftovers *all, const struct pk_leftover *send,
		       const struct pk_leftover *receive)
{
	return send->operation == PK_SEND_OR_RECEIVE &&
			       llabs(pk_length(send->time) - pk_length(receive->time)) <=
				       slack_of(all, send)
		       ? LOCK_STEP_PERCENT
		       : PERCENT;
}

/* Returns what the pairs are worth. A send that is only possible must be the only one. */
static size_t find_sends(struct pipeline *pipeline, enum fit least)
{
	const struct pk_leftover *list = pipeline->all->list;
	size_t found = 0;

	for (size_t i = 0; i < pipeline->receive_count; i++) {
		struct receive *receive = &pipeline->receives[i];
		struct offer offer;

		if (pipeline->is_taken[receive->call - list])
			continue;
		offer = best_offer(pipeline, receive);
		if (!offer.send || offer.fit < least || (offer.fit == POSSIBLE && offer.rivals))
			continue;
		receive->send = offer.send;
		pipeline->is_taken[receive->call - list] = pipeline->is_taken[offer.send - list] =
			true;
		found += worth_of(pipeline->all, offer.send, receive->call);
	}
	return found;
}

/* Returns the percentage of the group's sends and receives that the attempt explains. */
static int try_attempt(struct pipeline *pipeline, struct attempt attempt)
{
	size_t calls;

	pipeline->attempt = attempt;
	set_shifts(pipeline);
	calls = list_receives(pipeline);
	return calls ? (int)(find_sends(pipeline, IF_CLOCKS_ERR) * 2 / calls) : 0;
}

static int unite(struct pk_leftovers *all, struct pk_leftover *send, struct pk_leftover *receive)
{
	struct pk_series series = pk_job_series(all->job, send->series);
	struct pk_leftover *both[] = { send, receive };
	bool is_reversed = send->operation == PK_SEND_OR_RECEIVE && send > receive;
	ssize_t number;

	series.sender = rank_of(all->job, both[is_reversed]);
	series.receiver = rank_of(all->job, both[!is_reversed]);
	number = pk_job_add_series(all->job, &series);
	return number < 0 ? -ENOMEM : pk_leftovers_unite(all, both, 2, (uint32_t)number);
}

/* Follows a try_attempt() that went well. */
static int accept_attempt(struct pipeline *pipeline)
{
	const struct pk_group *group = pipeline->attempt.group;

	find_sends(pipeline, POSSIBLE);
	for (size_t i = 0; i < pipeline->receive_count; i++) {
		const struct receive *receive = &pipeline->receives[i];

		if (receive->send && unite(pipeline->all, receive->send, receive->call) < 0)
			return -ENOMEM;
	}
	for (size_t i = 0; i < group->count; i++)
		pk_leftovers_shift(pipeline->all, member_at(pipeline, i), pipeline->shifts[i]);
	return 0;
}

static struct attempt best_shape(struct pipeline *pipeline, const struct pk_group *group)
{
	struct attempt best = { .group = group };

	for (unsigned shape = 0;
	     group->count > 1 && shape < SHAPE_COUNT && best.score < PERCENT - penalties[shape];
	     shape++) {
		struct attempt attempt = { group, shape, 0 };

		if ((shape & RING) && group->count < 3)
			continue;
		attempt.score = try_attempt(pipeline, attempt) - penalties[shape];
		if (attempt.score > best.score)
			best = attempt;
	}
	return best;
}

static int by_score(const void *a, const void *b)
{
	const struct attempt *left = a, *right = b;
	int order = PK_COMPARE(right->score, left->score);

	return order ? order : PK_COMPARE(left->group, right->group);
}

static int pair(struct pipeline *pipeline, const struct pk_groups *groups, struct attempt *attempts)
{
	size_t count = groups->keys.count;
	int r = 0;

	for (size_t i = 0; i < count; i++)
		attempts[i] = best_shape(pipeline, &groups->list[i]);
	qsort(attempts, count, sizeof(*attempts), by_score);
	for (size_t i = 0; r == 0 && i < count && attempts[i].score > PERCENT / 2; i++)
		if (try_attempt(pipeline, attempts[i]) > PERCENT / 2)
			r = accept_attempt(pipeline);
	return r;
}

int pk_pair_pipelines(struct pk_leftovers *all, const struct pk_groups *groups)
{
	struct pipeline pipeline = { .all = all };
	struct attempt *attempts;
	size_t receives = 0;
	int r = -ENOMEM;

	for (size_t i = 0; i < all->count; i++)
		receives += may_be(&all->list[i], PK_RECEIVE);
	if (!receives)
		return 0;
	attempts = calloc(groups->keys.count + 1, sizeof(*attempts));
	pipeline.shifts = calloc(all->job->member_count, sizeof(*pipeline.shifts));
	pipeline.is_taken = calloc(all->count, sizeof(*pipeline.is_taken));
	pipeline.receives = calloc(receives, sizeof(*pipeline.receives));
	pipeline.leads = calloc(receives, sizeof(*pipeline.leads));
	if (attempts && pipeline.shifts && pipeline.is_taken && pipeline.receives && pipeline.leads)
		r = pair(&pipeline, groups, attempts);
	free(attempts);
	free(pipeline.shifts);
	free(pipeline.is_taken);
	free(pipeline.receives);
	free(pipeline.leads);
	return r;
}
