/* SPDX-License-Identifier: MIT */
/*
 * Calls that name no partner are paired by their times, so they need one clock, also where no call
 * has measured it. Neighbours in a group have some calls in common, whose ends all differ by one
 * lead. Calls that are only in lock step scatter more. That is too little to move a trace by, but
 * enough to pair by, since a wrong guess leaves the calls without partners.
 */
#include "libtrace/plan/job/guesses.h"

#include <stdlib.h>

#include "libtrace/plan/job/pairing.h"

/* So many calls of each of so many streams are held against so many of the neighbour's. */
#define MOST_SAMPLES 32
#define MOST_STREAMS 8
#define MOST_CANDIDATES 512
/* A stream may serve several partners, so only this part of the samples need agree. */
#define AGREEING_SHARE 3
#define LEAST_AGREEING 4
/* A lead is clear if the samples scatter so many times as widely around any other. */
#define MARGIN 3

struct guess {
	uint32_t ours, theirs; /* members */
	int64_t lead;	       /* their ends less ours */
	int64_t scatter;       /* of the samples that agree on it */
};

/* Members on one clock form a tree. */
struct node {
	uint32_t parent;
	int64_t shift; /* from its times to its parent's */
};

struct guesser {
	struct pk_leftovers *all;
	struct node *nodes;
	struct pk_names tried; /* pairs of participants */
	struct guess *guesses;
	size_t guess_count, guess_capacity;
	int64_t *leads;
	size_t lead_count;
};

static uint32_t root_of(struct node *nodes, uint32_t member, int64_t *shift)
{
	for (*shift = 0; nodes[member].parent != member; member = nodes[member].parent) {
		struct node *node = &nodes[member], parent = nodes[node->parent];

		*node = (struct node){ parent.parent, pk_job_clamp(node->shift + parent.shift) };
		*shift = pk_job_clamp(*shift + node->shift);
	}
	return member;
}

static bool is_sample(const struct pk_leftover *call)
{
	return pk_lacks_partners(call) && call->operation <= PK_SEND_OR_RECEIVE;
}

/* Where the neighbour is at that call, to go by the step, or else by how far each has come. */
static size_t place_like(const struct pk_leftovers *all, const struct pk_leftover *call,
			 uint32_t neighbour)
{
	const size_t *ours = &all->firsts[call->participant], *theirs = &all->firsts[neighbour];
	size_t low = theirs[0], high = theirs[1];

	if (call->slot < 0 || call->step == PK_NO_ID)
		return low + (call - all->list - ours[0]) * (high - low) / (ours[1] - ours[0]);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all->list[middle].step + 1 <= call->step)
			low = middle + 1;
		else
			high = middle;
	}
	return low + (size_t)call->slot;
}

static void add_leads(struct guesser *guesser, const struct pk_leftover *call, uint32_t neighbour)
{
	const struct pk_leftovers *all = guesser->all;
	size_t place = place_like(all, call, neighbour);
	size_t first = PK_MAX(all->firsts[neighbour], place - PK_MIN(place, MOST_CANDIDATES / 2));
	size_t end = PK_MIN(all->firsts[neighbour + 1], first + MOST_CANDIDATES);

	for (size_t i = first; i < end; i++)
		if (pk_may_be_one_call(call, &all->list[i]))
			guesser->leads[guesser->lead_count++] =
				all->list[i].time.end - call->time.end;
}

/* Takes the first call of a stream, and returns how many samples it took. */
static size_t list_leads(struct guesser *guesser, const struct pk_leftover *first,
			 uint32_t neighbour)
{
	const struct pk_leftovers *all = guesser->all;
	const struct pk_leftover *end = all->list + all->firsts[first->participant + 1], *call;
	size_t count = 0, seen = 0, samples = 0;

	guesser->lead_count = 0;
	for (call = first; call < end; call++)
		count += is_sample(call) && call->stream == first->stream;
	for (call = first; call < end; call++) {
		if (!is_sample(call) || call->stream != first->stream ||
		    seen++ * MOST_SAMPLES < samples * count)
			continue;
		add_leads(guesser, call, neighbour);
		samples++;
	}
	pk_sort_values(guesser->leads, guesser->lead_count);
	return samples;
}

/* The lead on which so many agree best, of those that are at least that far from another. */
static struct guess tightest(const struct guesser *guesser, size_t agreeing, int64_t other,
			     int64_t distance)
{
	struct guess best = { .scatter = INT64_MAX };

	for (size_t i = 0; i + agreeing <= guesser->lead_count; i++) {
		const int64_t *leads = guesser->leads + i;
		int64_t scatter = leads[agreeing - 1] - leads[0] + PK_CLOCK_RESOLUTION_NS;

		if (scatter < best.scatter && llabs(leads[agreeing / 2] - other) >= distance)
			best = (struct guess){ .lead = leads[agreeing / 2], .scatter = scatter };
	}
	return best;
}

static int guess_by_stream(struct guesser *guesser, const struct pk_leftover *first,
			   uint32_t neighbour)
{
	size_t samples = list_leads(guesser, first, neighbour);
	size_t agreeing = PK_MAX(samples / AGREEING_SHARE, LEAST_AGREEING);
	int64_t spread = pk_usual_spread(first->library);
	struct guess guess = tightest(guesser, agreeing, 0, 0);

	if (guess.scatter > spread ||
	    tightest(guesser, agreeing, guess.lead, 2 * spread).scatter / MARGIN < guess.scatter)
		return 0;
	guess.ours = first->member;
	guess.theirs = guesser->all->job->participants[neighbour].member;
	/* Ranks of one host share a clock, which is more exact than any guess. */
	if (llabs(guess.lead) <= 2 * guess.scatter)
		guess.lead = 0;
	if (PK_GROW(guesser->guesses, guesser->guess_capacity, guesser->guess_count + 1) < 0)
		return -ENOMEM;
	guesser->guesses[guesser->guess_count++] = guess;
	return 0;
}

static int guess_between(struct guesser *guesser, uint32_t participant, uint32_t neighbour)
{
	const struct pk_leftovers *all = guesser->all;
	const struct pk_participant *participants = all->job->participants;
	uint32_t streams[MOST_STREAMS], pair[] = { participant, neighbour };
	size_t count = 0, tried = guesser->tried.count;
	int r = 0;

	if (pk_names_add(&guesser->tried, pair, sizeof(pair)) < 0)
		return -ENOMEM;
	if (guesser->tried.count == tried ||
	    guesser->nodes[participants[participant].member].parent ==
		    guesser->nodes[participants[neighbour].member].parent)
		return 0;
	for (size_t i = all->firsts[participant];
	     r == 0 && i < all->firsts[participant + 1] && count < MOST_STREAMS; i++) {
		size_t known = 0;

		while (known < count && streams[known] != all->list[i].stream)
			known++;
		if (known < count || !is_sample(&all->list[i]))
			continue;
		streams[count++] = all->list[i].stream;
		r = guess_by_stream(guesser, &all->list[i], neighbour);
	}
	return r;
}

/* Each island starts as one tree. */
static int plant(struct node *nodes, const struct pk_job *job)
{
	uint32_t *roots = calloc(job->member_count + 1, sizeof(*roots));

	if (!roots)
		return -ENOMEM;
	for (uint32_t i = 0; i < job->member_count; i++)
		roots[job->members[i].island] = i;
	for (uint32_t i = 0; i < job->member_count; i++)
		nodes[i].parent = job->members[i].island ? roots[job->members[i].island] : i;
	free(roots);
	return 0;
}

/* That the recorded clocks agree is hard to meet by chance. Otherwise the least scatter tells. */
static int by_trust(const void *a, const void *b)
{
	const struct guess *left = a, *right = b;
	int order = PK_COMPARE(left->lead != 0, right->lead != 0);

	order = order ? order : PK_COMPARE(left->scatter, right->scatter);
	order = order ? order : PK_COMPARE(left->ours, right->ours);
	return order ? order : PK_COMPARE(left->theirs, right->theirs);
}

/* The reference's island stays a root, as the merge may go by its clocks. */
static void join(struct node *nodes, const struct pk_job *job, struct guess guess)
{
	int64_t our_shift, their_shift;
	uint32_t ours = root_of(nodes, guess.ours, &our_shift);
	uint32_t theirs = root_of(nodes, guess.theirs, &their_shift);
	int64_t shift = guess.lead + their_shift - our_shift;

	if (ours == theirs)
		return;
	if (job->members[theirs].island == 1)
		nodes[ours] = (struct node){ theirs, shift };
	else
		nodes[theirs] = (struct node){ ours, -shift };
}

/* A group may be declared and never used, so the best guesses count first. */
static int guess_all(struct guesser *guesser, const struct pk_groups *groups)
{
	const struct pk_job *job = guesser->all->job;
	int r = plant(guesser->nodes, job);

	for (size_t k = 0; k < groups->keys.count; k++) {
		const struct pk_group *group = &groups->list[k];

		for (size_t i = 1; r == 0 && i < group->count; i++)
			r = guess_between(guesser, group->participants[i - 1],
					  group->participants[i]);
	}
	pk_sort_if_needed(guesser->guesses, guesser->guess_count, sizeof(struct guess), by_trust);
	for (size_t i = 0; i < guesser->guess_count; i++)
		join(guesser->nodes, job, guesser->guesses[i]);
	for (uint32_t i = 0; r == 0 && i < job->member_count; i++) {
		int64_t shift;

		root_of(guesser->nodes, i, &shift);
		pk_leftovers_shift(guesser->all, &job->members[i], shift);
	}
	return r;
}

int pk_guess_clocks(struct pk_leftovers *all, const struct pk_groups *groups)
{
	struct guesser guesser = {
		all,
		.nodes = calloc(all->job->member_count, sizeof(*guesser.nodes)),
		.leads = calloc((size_t)MOST_SAMPLES * MOST_CANDIDATES, sizeof(*guesser.leads)),
	};
	int r = guesser.nodes && guesser.leads ? guess_all(&guesser, groups) : -ENOMEM;

	pk_names_free(&guesser.tried);
	free(guesser.nodes);
	free(guesser.guesses);
	free(guesser.leads);
	return r;
}
