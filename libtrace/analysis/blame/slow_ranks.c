/* SPDX-License-Identifier: MIT */
/*
 * The ranks that are slow as a rule. Sorted by their median excess, they are those above the first
 * gap that chance does not explain. So they may be the majority.
 */
#include <stdlib.h>

#include "libtrace/analysis/blame/samples.h"

/* An estimate of the noise is doubled at this many degrees of freedom. */
#define LOW_FREEDOM 1.5
#define STEADIER_FACTOR 3
/*
 * With fewer rounds than this, a gap must also be so many times the spread among the peers. Few
 * peers may be close by luck, and a single one shows no spread.
 */
#define FEW_ROUNDS 3
#define CLEAR_SPREADS 2
#define FEW_PEERS_SPREADS 12
#define ONE_PEER_CHANCES 3
/* With fewer than this, a rank that does not stand clear may yet be slow. */
#define ENOUGH_ROUNDS 5
/* To call most ranks slow takes a wider gap. */
#define MAJORITY_FACTOR 2.5

/* How one rank compares with its peers over all rounds. */
struct level {
	uint32_t kin; /* ranks that are compared with each other have the same */
	uint32_t rank;
	int64_t level;	/* its median excess */
	int64_t noise;	/* the median change of that from round to round */
	int64_t unrest; /* the same of its time itself */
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

/* The median change from each value to the next. It needs room for as many again. */
static int64_t usual_change(int64_t *values, size_t count)
{
	int64_t *changes = values + count;

	for (size_t i = 1; i < count; i++)
		changes[i - 1] = llabs(values[i] - values[i - 1]);
	return count > 1 ? pk_median(changes, count - 1) : 0;
}

static void measure_level(struct level *level, int64_t *values)
{
	size_t count = 0;

	for (const struct pk_sample *sample = level->first; sample < level->end; sample++)
		if (pk_is_evidence(sample))
			values[level->rounds++] = sample->value;
	level->unrest = usual_change(values, level->rounds);
	for (const struct pk_sample *sample = level->first; sample < level->end; sample++)
		if (pk_is_evidence(sample))
			values[count++] = sample->excess;
	level->noise = usual_change(values, count);
	if (count)
		level->level = pk_select(values, count, (count - 1) / 2);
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

/*
 * The centre moves with each rank, which hides a part of the noise. And an estimate from few ranks
 * and rounds may be far too low, as in Student's test. Where half the ranks or more have a delay
 * that varies, that passes for noise, but the sound ranks' own times are far steadier.
 */
static bool is_beyond_noise(struct kin kin, size_t place, double gap, double rounds)
{
	double others = (double)(kin.count - 1), freedom = others * (rounds - 1);
	const struct level *sound = &kin.levels[(place - 1) / 2];
	double noise = (double)kin.noise * (1 + 1 / others), clear;

	if (place * 2 <= kin.count)
		noise = PK_MIN(noise, STEADIER_FACTOR * (double)sound->unrest);
	clear = PK_CLEAR_ERRORS * noise * (1 + LOW_FREEDOM / freedom);

	return gap * gap * rounds >= clear * clear;
}

static double least_gap_among(const struct pk_graph *graph, const struct level *levels,
			      size_t count, double rounds)
{
	size_t outliers = count / PK_LEAST_SOUND_SHARE;
	double spread = (double)(levels[count - 1 - outliers].level - levels[outliers].level);

	return PK_MAX(spread * (CLEAR_SPREADS + FEW_PEERS_SPREADS / (double)PK_MAX(count - 1, 1)),
		      ONE_PEER_CHANCES * (double)pk_chance_in(graph, rounds) / (double)count);
}

/* Whether the ranks from this place on are slower than those before it by more than chance. */
static bool is_clear_gap(const struct pk_graph *graph, struct kin kin, size_t place,
			 struct pk_bar bar)
{
	const struct level *upper = &kin.levels[place];
	double gap = (double)(upper->level - upper[-1].level), rounds = (double)upper->rounds;
	bool is_most = place * 2 < kin.count;

	if (is_most && (!bar.may_be_of_most || place * PK_LEAST_SOUND_SHARE < kin.count))
		return false;
	if (gap < (double)bar.least * (is_most ? MAJORITY_FACTOR : 1) + (double)graph->drift ||
	    gap < (double)pk_chance_in(graph, rounds))
		return false;
	if (upper->rounds < FEW_ROUNDS &&
	    gap < (is_most ? least_gap_among(graph, upper, kin.count - place, rounds)
			   : least_gap_among(graph, kin.levels, place, rounds)))
		return false;
	return upper->rounds == 1 || is_beyond_noise(kin, place, gap, rounds);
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
