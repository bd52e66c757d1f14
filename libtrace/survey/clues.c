/* SPDX-License-Identifier: MIT */
/*
 * Takes the starts of a few events from all over each source, and then looks for them in the marks
 * of all sources. So each is read twice, however many there are and whatever they are called.
 */
#include "libtrace/survey/clues.h"

#include <stdlib.h>

#include "libtrace/survey/same_events.h"

#define SAMPLES 32
/* It bounds the work among many ranks that run in step, or are so dense that they seem to. */
#define MOST_PEERS 8
/* Among more sources, asking of every pair whether it is plausible costs more than it saves. */
#define MOST_PAIRED 256

struct sample {
	int64_t time;
	uint64_t slack;
	size_t owner;
	uint32_t bit;
};

struct probe {
	const struct pk_env *env;
	const struct pk_candidate *candidates;
	bool has_own_clocks; /* some are not on Unix time, so the others are tried both ways */
	struct sample *samples;
	size_t count;
	struct tally {
		uint32_t found;		   /* the bits of its samples that the one at hand has */
		unsigned peers, strongest; /* of its clues to those of its own standing */
		bool has_rival;
	} * tallies; /* one for each candidate */
	size_t at_hand;
	uint64_t seen; /* of its events */
};

static uint64_t stride_of(const struct pk_candidate *candidate)
{
	return candidate->seen.events / SAMPLES + 1;
}

static void take_sample(struct probe *probe, int64_t time, uint64_t slack)
{
	uint64_t stride = stride_of(&probe->candidates[probe->at_hand]);
	uint64_t number = probe->seen / stride;

	if (probe->seen % stride == 0 && number < SAMPLES)
		probe->samples[probe->count++] =
			(struct sample){ time, slack, probe->at_hand, (uint32_t)1 << number };
}

static void find_samples(struct probe *probe, int64_t time, uint64_t slack)
{
	const struct sample *at = probe->samples, *end = at + probe->count;

	for (size_t len = probe->count; len > 1; len -= len / 2)
		at += pk_end_after(at[len / 2].time, PK_COARSEST_NS) < time ? len / 2 : 0;
	for (; at < end && at->time < pk_end_after(time, PK_COARSEST_NS); at++)
		if (pk_distance(at->time, time) <= PK_MAX(at->slack, slack))
			probe->tallies[at->owner].found |= at->bit;
}

static int visit_starts(struct probe *probe,
			void (*visit)(struct probe *, int64_t time, uint64_t slack),
			struct pk_error *err)
{
	const struct pk_source *source = probe->candidates[probe->at_hand].source;
	struct pk_mark *marks = NULL;
	size_t capacity = 0;
	int r = 0;

	probe->seen = 0;
	if (source->is_merge || !probe->tallies[probe->at_hand].has_rival)
		return 0;
	for (size_t i = 0; r == 0 && i < source->block_count; i++) {
		const struct pk_block *block = &source->blocks[i];

		r = PK_GROW(marks, capacity, (size_t)block->mark_count + 1) < 0
			    ? pk_fail_nomem(err)
			    : pk_load_marks(probe->env, source, block, marks, 0, err);
		for (size_t k = 0; r == 0 && k < block->mark_count; k++) {
			pk_wide ts = marks[k].ts;
			uint64_t slack = pk_slack_of(source, marks[k].ts, 0);

			if (!pk_mark_is_compared(&marks[k]))
				continue;
			visit(probe, pk_narrow(ts + source->base_ns), slack);
			if (probe->has_own_clocks && pk_is_on_unix_time(source))
				visit(probe, pk_narrow(ts - source->boot_ns), slack);
			probe->seen++;
		}
	}
	free(marks);
	return r;
}

/* The smaller of a pair is sought in the larger. Half of it must be there, so a quarter is a clue.
 */
static int add_clue(const struct probe *probe, size_t owner, struct pk_clues *clues)
{
	const struct pk_candidate *all = probe->candidates;
	uint64_t events = all[owner].seen.events, more = all[probe->at_hand].seen.events;
	struct pk_clue clue = { PK_MAX(owner, probe->at_hand), PK_MIN(owner, probe->at_hand) };
	unsigned strength = (unsigned)__builtin_popcount(probe->tallies[owner].found);
	struct tally *later = &probe->tallies[clue.later];
	bool is_peer = all[owner].standing == all[probe->at_hand].standing;

	probe->tallies[owner].found = 0;
	if (events > more || (events == more && owner <= probe->at_hand) ||
	    4 * stride_of(&all[owner]) * strength <= events ||
	    (is_peer && later->peers >= MOST_PEERS && strength <= later->strongest) ||
	    !clues->is_plausible(&all[clue.later], &all[clue.earlier]))
		return 0;
	later->peers += is_peer;
	later->strongest = PK_MAX(later->strongest, is_peer ? strength : 0);
	if (PK_GROW(clues->list, clues->capacity, clues->count + 1) < 0)
		return -ENOMEM;
	clues->list[clues->count++] = clue;
	return 0;
}

/* Spares the reading of sources that cannot repeat any other, such as the cycles of a rank. */
static void find_rivals(const struct probe *probe, size_t count, const struct pk_clues *clues)
{
	for (size_t later = 0; later < count; later++) {
		probe->tallies[later].has_rival = count > MOST_PAIRED;
		for (size_t earlier = 0; count <= MOST_PAIRED && earlier < later; earlier++)
			if (clues->is_plausible(&probe->candidates[later],
						&probe->candidates[earlier]))
				probe->tallies[later].has_rival =
					probe->tallies[earlier].has_rival = true;
	}
}

static int by_time(const void *a, const void *b)
{
	return PK_COMPARE(((const struct sample *)a)->time, ((const struct sample *)b)->time);
}

static int by_turn(const void *a, const void *b)
{
	const struct pk_clue *left = a, *right = b;

	return left->later != right->later ? PK_COMPARE(left->later, right->later)
					   : PK_COMPARE(left->earlier, right->earlier);
}

int pk_clues_gather(const struct pk_env *env, const struct pk_candidate *candidates, size_t count,
		    struct pk_clues *clues, struct pk_error *err)
{
	struct probe probe = { env, candidates,
			       .samples = calloc(count, sizeof(struct sample[2 * SAMPLES])),
			       .tallies = calloc(count, sizeof(struct tally)) };
	int r = probe.samples && probe.tallies ? 0 : pk_fail_nomem(err);

	for (size_t i = 0; i < count; i++)
		probe.has_own_clocks |= !pk_is_on_unix_time(candidates[i].source);
	if (r == 0)
		find_rivals(&probe, count, clues);
	for (; r == 0 && probe.at_hand < count; probe.at_hand++)
		r = visit_starts(&probe, take_sample, err);
	if (r == 0)
		qsort(probe.samples, probe.count, sizeof(*probe.samples), by_time);
	for (probe.at_hand = 0; r == 0 && probe.at_hand < count; probe.at_hand++) {
		r = visit_starts(&probe, find_samples, err);
		for (size_t owner = 0; r == 0 && owner < count; owner++)
			if (probe.tallies[owner].found && add_clue(&probe, owner, clues) < 0)
				r = pk_fail_nomem(err);
	}
	if (clues->count)
		qsort(clues->list, clues->count, sizeof(*clues->list), by_turn);
	free(probe.samples);
	free(probe.tallies);
	return r;
}
