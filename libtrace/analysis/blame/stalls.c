/* SPDX-License-Identifier: MIT */
/* The ranks that lose time in some rounds only, and do not take turns at that with the others. */
#include <stdlib.h>

#include "libtrace/analysis/blame/samples.h"

/* The part of a round that a stall takes. */
#define STALL_SHARE 20
/* A rank's stalls count if they are so many, or take this part of a round together. */
#define LEAST_STALLS 3
#define STALLS_SHARE 2
#define STALL_PASSES 3
/* Without steps, so many beats at most are taken for one. */
#define BEATS_IN_STEP 64

/* Delays are weighed by their squares, so that many small ones do not drown a large one. */
struct staller {
	double own, worst; /* its delays, and the worst of any peer in the same rounds */
	int64_t stalled;
	size_t stalls;
	bool is_named;
};

/* The same rank's sample of the round before or after, or NULL. */
static const struct pk_sample *neighbour(const struct pk_samples *samples,
					 const struct pk_sample *sample, ptrdiff_t way)
{
	size_t place = (size_t)(sample - samples->list + way);

	return place < samples->count && sample[way].round->rank == sample->round->rank
		       ? sample + way
		       : NULL;
}

static bool is_spike(const struct pk_graph *graph, const struct pk_samples *samples,
		     const struct pk_sample *sample)
{
	for (ptrdiff_t way = -1; way <= 1; way += 2) {
		const struct pk_sample *other = neighbour(samples, sample, way);

		if (other && sample->value - other->value > graph->usual_step / STALLS_SHARE)
			return true;
	}
	return false;
}

/* If most ranks stall at once, those that go on as in their other rounds show what is usual. */
static const struct pk_sample *calm_sample(const struct pk_graph *graph,
					   const struct pk_samples *samples,
					   struct pk_sample_group group)
{
	const struct pk_sample *usual = pk_usual_sample(group);
	const struct pk_sample *fast = group.samples[(group.count - 1) / PK_LEAST_SOUND_SHARE];

	if (!usual || fast->is_slow ||
	    usual->value - fast->value < graph->usual_step / STALLS_SHARE)
		return usual;
	return is_spike(graph, samples, usual) && !is_spike(graph, samples, fast) ? fast : usual;
}

/* Sets the excess of the samples that are not slow, and returns its usual size. */
static int64_t measure_excess(const struct pk_graph *graph, const struct pk_samples *samples,
			      int64_t *values)
{
	size_t count = 0;

	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);) {
		const struct pk_sample *usual = calm_sample(graph, samples, group);

		for (size_t i = 0; usual && i < group.count; i++) {
			struct pk_sample *sample = group.samples[i];

			if (sample->is_slow)
				continue;
			sample->excess = pk_is_evidence(sample) ? sample->value - usual->value : 0;
			if (sample != usual)
				values[count++] = llabs(sample->excess);
		}
	}
	return count ? pk_select(values, count, (count - 1) / 2) : 0;
}

/* Work that one rank does just before a step's end, and its peers just after, is no delay. */
static int64_t net_excess(const struct pk_samples *samples, const struct pk_sample *sample)
{
	int64_t excess = sample->excess;

	for (ptrdiff_t way = -1; way <= 1; way += 2) {
		const struct pk_sample *other = neighbour(samples, sample, way);

		excess += other ? PK_MIN(other->excess, 0) : 0;
	}
	return excess;
}

struct stalls {
	const struct pk_graph *graph;
	const struct pk_samples *samples;
	struct staller *ranks;
	int64_t noise;
};

static bool is_stall(const struct stalls *stalls, const struct pk_sample *sample)
{
	int64_t excess = net_excess(stalls->samples, sample) - stalls->graph->drift;
	int64_t usual = sample->round->length - sample->excess;

	return !sample->is_slow && excess / PK_CLEAR_ERRORS > stalls->noise &&
	       excess > PK_MAX(stalls->graph->usual_step, usual) / STALL_SHARE;
}

static void weigh_group(const struct stalls *stalls, struct pk_sample_group group)
{
	double worst = 0;

	for (size_t i = group.count; i--;) {
		const struct pk_sample *sample = group.samples[i];
		struct staller *rank = &stalls->ranks[sample->round->rank];
		double excess = (double)PK_MAX(sample->excess, 0);

		if (sample->is_slow || rank->is_named)
			continue;
		if (is_stall(stalls, sample)) {
			rank->stalls++;
			rank->own += excess * excess;
			rank->stalled = pk_job_clamp((pk_wide)rank->stalled + sample->excess);
		}
		worst = PK_MAX(worst, excess);
		rank->worst += worst * worst;
	}
}

/* Beats may be parts of one step, in which a few are always slower on one rank. */
static int64_t least_without_steps(const struct pk_graph *graph)
{
	int64_t beats = (int64_t)(graph->round_count / graph->rank_count);

	return graph->has_steps ? 0 : pk_chance_in(graph, 1) * PK_MIN(beats, BEATS_IN_STEP);
}

/* Returns whether it has named any. */
static bool name_stallers(const struct stalls *stalls)
{
	struct staller *first = stalls->ranks, *end = first + stalls->graph->rank_count;
	bool has_named = false;

	for (struct staller *rank = first; rank < end; rank++)
		*rank = (struct staller){ .is_named = rank->is_named };
	for (struct pk_sample_group group = { 0 }; pk_next_group(stalls->samples, &group);)
		weigh_group(stalls, group);
	for (struct staller *rank = first; rank < end; rank++) {
		bool loses_much = rank->stalled > stalls->graph->usual_step / STALLS_SHARE;
		bool stands_out = rank->own * 4 > rank->worst * 3;

		if (stands_out && (loses_much || rank->stalls >= LEAST_STALLS) &&
		    rank->stalled >= least_without_steps(stalls->graph))
			has_named = rank->is_named = true;
	}
	return has_named;
}

/* A far longer stall hides another rank's, until its own rank is named. */
int pk_mark_stalls(const struct pk_graph *graph, struct pk_samples *samples)
{
	struct stalls stalls = { graph, samples,
				 .ranks = calloc(graph->rank_count + 1, sizeof(*stalls.ranks)) };
	int64_t *values = calloc(samples->count + 1, sizeof(*values));
	int r = stalls.ranks && values ? 0 : -ENOMEM;

	if (r == 0)
		stalls.noise = measure_excess(graph, samples, values);
	for (int pass = 0; r == 0 && pass < STALL_PASSES && name_stallers(&stalls);)
		pass++;
	for (size_t i = 0; r == 0 && i < samples->count; i++) {
		struct pk_sample *sample = &samples->list[i];

		sample->is_slow |=
			stalls.ranks[sample->round->rank].is_named && is_stall(&stalls, sample);
	}
	free(stalls.ranks);
	free(values);
	return r;
}
