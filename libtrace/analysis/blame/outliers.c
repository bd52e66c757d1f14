/* SPDX-License-Identifier: MIT */
#include "libtrace/analysis/blame/outliers.h"

#include <stdlib.h>

/* A gap between two ranks' levels counts from so many standard errors on. */
#define CLEAR_ERRORS 5
/* With fewer rounds than this, only the peers show how much ranks vary. */
#define FEW_ROUNDS 3
#define CLEAR_SPREADS 4
/* With fewer than this, a rank that does not stand clear may yet be slow. */
#define ENOUGH_ROUNDS 5
/* It takes this part of the ranks to show what is usual, and a wider gap if they are few. */
#define LEAST_SOUND_SHARE 8
#define MAJORITY_FACTOR 2.5
/* A stall takes this part of a round, and all of a rank's stalls together the second. */
#define STALL_SHARE 8
#define STALLS_SHARE 2
/* Fewer ranks than this do not take turns, unless they are all. */
#define LEAST_TURNS 3
#define STALL_PASSES 3

int pk_samples_add(struct pk_samples *samples, struct pk_round *round, uint64_t group,
		   int64_t value)
{
	if (PK_GROW(samples->list, samples->capacity, samples->count + 1) < 0)
		return -ENOMEM;
	samples->list[samples->count++] = (struct pk_sample){ round, group, .value = value };
	return 0;
}

static int by_group(const void *a, const void *b)
{
	const struct pk_sample *left = *(struct pk_sample *const *)a;
	const struct pk_sample *right = *(struct pk_sample *const *)b;
	int order = PK_COMPARE(left->group, right->group);

	order = order ? order : PK_COMPARE(left->value, right->value);
	return order ? order : PK_COMPARE(left, right);
}

bool pk_next_group(const struct pk_samples *samples, struct pk_sample_group *group)
{
	size_t first = group->samples ? group->samples + group->count - samples->order : 0;
	size_t end = first;

	while (end < samples->order_count &&
	       samples->order[end]->group == samples->order[first]->group)
		end++;
	*group = (struct pk_sample_group){ samples->order + first, end - first };
	return group->count;
}

int pk_samples_group(struct pk_samples *samples)
{
	size_t count = 0;

	samples->order = calloc(samples->count + 1, sizeof(struct pk_sample *));
	if (!samples->order)
		return -ENOMEM;
	for (; samples->order_count < samples->count; samples->order_count++)
		samples->order[samples->order_count] = &samples->list[samples->order_count];
	qsort(samples->order, samples->count, sizeof(struct pk_sample *), by_group);
	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);) {
		bool has_peers = false;

		for (size_t i = 1; i < group.count; i++)
			has_peers |= group.samples[i]->round->rank != group.samples[0]->round->rank;
		for (size_t i = 0; has_peers && i < group.count; i++) {
			group.samples[i]->has_peers = true;
			samples->order[count++] = group.samples[i];
		}
	}
	samples->order_count = count;
	return 0;
}

void pk_samples_free(struct pk_samples *samples)
{
	free(samples->list);
	free(samples->order);
}

struct pk_sample *pk_usual_sample(struct pk_sample_group group)
{
	size_t sound = 0, place = 0;

	for (size_t i = 0; i < group.count; i++)
		sound += !group.samples[i]->is_slow;
	for (size_t i = 0; i < group.count; i++)
		if (!group.samples[i]->is_slow && place++ == (sound - 1) / 2)
			return group.samples[i];
	return NULL;
}

static bool is_evidence(const struct pk_sample *sample)
{
	return sample->has_peers && !sample->round->is_partial;
}

/* How one rank compares with its peers over all rounds. */
struct level {
	uint32_t kin; /* ranks that are compared with each other have the same */
	uint32_t rank;
	int64_t level; /* its median excess */
	int64_t noise; /* the median change of that from round to round */
	struct pk_sample *first, *end;
	size_t rounds;
};

static uint32_t kin_of(struct level *levels, uint32_t rank)
{
	while (levels[rank].kin != rank)
		rank = levels[rank].kin = levels[levels[rank].kin].kin;
	return rank;
}

static void centre_groups(const struct pk_samples *samples, struct level *levels)
{
	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);) {
		int64_t centre = group.samples[(group.count - 1) / 2]->value / 2 +
				 group.samples[group.count / 2]->value / 2;
		uint32_t kin = kin_of(levels, group.samples[0]->round->rank);

		for (size_t i = 0; i < group.count; i++) {
			group.samples[i]->excess = group.samples[i]->value - centre;
			levels[kin_of(levels, group.samples[i]->round->rank)].kin = kin;
		}
	}
}

static void measure_level(struct level *level, int64_t *values)
{
	int64_t *changes = values + (level->end - level->first);

	for (const struct pk_sample *sample = level->first; sample < level->end; sample++)
		if (is_evidence(sample))
			values[level->rounds++] = sample->excess;
	for (size_t i = 1; i < level->rounds; i++)
		changes[i - 1] = llabs(values[i] - values[i - 1]);
	if (level->rounds >= FEW_ROUNDS)
		level->noise = pk_select(changes, level->rounds - 1, (level->rounds - 2) / 2);
	if (level->rounds)
		level->level = pk_select(values, level->rounds, (level->rounds - 1) / 2);
}

static int by_kin_and_level(const void *a, const void *b)
{
	const struct level *left = a, *right = b;
	int order = PK_COMPARE(left->kin, right->kin);

	order = order ? order : PK_COMPARE(left->level, right->level);
	return order ? order : PK_COMPARE(left->rank, right->rank);
}

/* Returns how many ranks have a level. */
static size_t list_levels(const struct pk_graph *graph, const struct pk_samples *samples,
			  struct level *levels, int64_t *values)
{
	size_t count = 0;

	for (uint32_t i = 0; i < graph->rank_count; i++)
		levels[i] = (struct level){ .kin = i, .rank = i };
	centre_groups(samples, levels);
	for (size_t i = 0; i < samples->count; i++) {
		struct level *level = &levels[samples->list[i].round->rank];

		level->first = level->first ? level->first : &samples->list[i];
		level->end = &samples->list[i + 1];
	}
	for (uint32_t i = 0; i < graph->rank_count; i++) {
		levels[i].kin = kin_of(levels, i);
		if (levels[i].first)
			measure_level(&levels[i], values);
	}
	for (size_t i = 0; i < graph->rank_count; i++)
		if (levels[i].rounds)
			levels[count++] = levels[i];
	qsort(levels, count, sizeof(*levels), by_kin_and_level);
	return count;
}

/* Ranks that are compared with each other, by their levels. */
struct kin {
	const struct level *levels;
	size_t count;
	int64_t noise;
};

static int64_t spread_of(const struct level *levels, size_t count)
{
	return levels[count - 1 - count / 4].level - levels[count / 4].level;
}

/* Whether the ranks from this place on are slower than those before it by more than chance. */
static bool is_clear_gap(const struct pk_graph *graph, struct kin kin, size_t place,
			 struct pk_bar bar)
{
	const struct level *upper = &kin.levels[place];
	double gap = (double)(upper->level - upper[-1].level), rounds = (double)upper->rounds;
	/* The centre moves with each rank, which hides a part of the noise. */
	double clear =
		CLEAR_ERRORS * (double)kin.noise * (double)kin.count / (double)(kin.count - 1);
	bool is_most = place * 2 < kin.count;

	if (is_most && (!bar.may_be_of_most || place * LEAST_SOUND_SHARE < kin.count))
		return false;
	if (gap < (double)bar.least * (is_most ? MAJORITY_FACTOR : 1) + (double)graph->drift ||
	    gap < (double)pk_chance_in(graph, rounds))
		return false;
	if (upper->rounds >= FEW_ROUNDS)
		return gap * gap * rounds >= clear * clear;
	return gap >= CLEAR_SPREADS * (double)(is_most ? spread_of(upper, kin.count - place)
						       : spread_of(kin.levels, place));
}

static void note_unsure(struct pk_graph *graph, struct kin kin, struct pk_bar bar)
{
	const struct level *slowest = &kin.levels[kin.count - 1];
	int64_t lead = slowest->level - kin.levels[(kin.count - 1) / 2].level;

	if (slowest->rounds < ENOUGH_ROUNDS && lead > bar.least + graph->drift &&
	    lead > graph->unsure_ns) {
		graph->unsure = &graph->ranks[slowest->rank];
		graph->unsure_ns = lead;
	}
}

/* A round that began before the recording shows no more of a delay than the other rounds do. */
static void mark_rank(const struct level *level, int64_t usual)
{
	for (struct pk_sample *sample = level->first; sample < level->end; sample++) {
		sample->is_slow = sample->has_peers;
		sample->excess = level->level - usual;
	}
}

static void judge_kin(struct pk_graph *graph, struct kin kin, struct pk_bar bar, int64_t *values)
{
	size_t place = 1;

	for (size_t i = 0; i < kin.count; i++)
		values[i] = kin.levels[i].noise;
	kin.noise = pk_median(values, kin.count);
	while (place < kin.count && !is_clear_gap(graph, kin, place, bar))
		place++;
	if (place == kin.count)
		note_unsure(graph, kin, bar);
	for (size_t i = place; i < kin.count; i++)
		mark_rank(&kin.levels[i], kin.levels[(place - 1) / 2].level);
}

int pk_mark_slow_ranks(struct pk_graph *graph, struct pk_samples *samples, struct pk_bar bar)
{
	struct level *levels = calloc(graph->rank_count + 1, sizeof(*levels));
	int64_t *values = calloc(2 * samples->count + 1, sizeof(*values));
	size_t count = levels && values ? list_levels(graph, samples, levels, values) : 0;
	int r = levels && values ? 0 : -ENOMEM;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && levels[end].kin == levels[first].kin)
			end++;
		judge_kin(graph, (struct kin){ levels + first, end - first, 0 }, bar, values);
	}
	free(levels);
	free(values);
	return r;
}

/* Delays are weighed by their squares, so that many small ones do not drown a large one. */
struct staller {
	double own, worst; /* its delays, and the worst of any peer in the same rounds */
	int64_t stalled;
	bool is_there, leads, is_named;
};

/* Sets the excess of the samples that are not slow, and returns its usual size. */
static int64_t measure_excess(const struct pk_samples *samples, int64_t *values)
{
	size_t count = 0;

	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);) {
		const struct pk_sample *usual = pk_usual_sample(group);

		for (size_t i = 0; usual && i < group.count; i++) {
			struct pk_sample *sample = group.samples[i];

			if (sample->is_slow)
				continue;
			sample->excess = is_evidence(sample) ? sample->value - usual->value : 0;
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

	if (sample > samples->list && sample[-1].round->rank == sample->round->rank)
		excess += PK_MIN(sample[-1].excess, 0);
	if (sample + 1 < samples->list + samples->count &&
	    sample[1].round->rank == sample->round->rank)
		excess += PK_MIN(sample[1].excess, 0);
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

	return !sample->is_slow && excess / CLEAR_ERRORS > stalls->noise &&
	       excess > PK_MAX(stalls->graph->usual_step, usual) / STALL_SHARE;
}

static void weigh_group(const struct stalls *stalls, struct pk_sample_group group)
{
	double worst = -1;

	for (size_t i = group.count; i--;) {
		const struct pk_sample *sample = group.samples[i];
		struct staller *rank = &stalls->ranks[sample->round->rank];
		double excess = (double)PK_MAX(sample->excess, 0);

		if (sample->is_slow || rank->is_named)
			continue;
		if (is_stall(stalls, sample)) {
			rank->leads |= worst < 0;
			rank->own += excess * excess;
			rank->stalled = pk_job_clamp((pk_wide)rank->stalled + sample->excess);
		}
		worst = PK_MAX(worst, excess);
		rank->worst += worst * worst;
		rank->is_there = true;
	}
}

/* Returns whether it has named any. */
static bool name_stallers(const struct stalls *stalls)
{
	struct staller *first = stalls->ranks, *end = first + stalls->graph->rank_count;
	size_t leaders = 0, ranks = 0;
	bool has_named = false;

	for (struct staller *rank = first; rank < end; rank++)
		*rank = (struct staller){ .is_named = rank->is_named };
	for (struct pk_sample_group group = { 0 }; pk_next_group(stalls->samples, &group);)
		weigh_group(stalls, group);
	for (const struct staller *rank = first; rank < end; rank++) {
		leaders += rank->leads;
		ranks += rank->is_there;
	}
	for (struct staller *rank = first; rank < end; rank++)
		if (rank->stalled > stalls->graph->usual_step / STALLS_SHARE &&
		    (leaders < PK_MIN(LEAST_TURNS, ranks) || rank->own * 4 > rank->worst * 3))
			has_named = rank->is_named = true;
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
		stalls.noise = measure_excess(samples, values);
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
