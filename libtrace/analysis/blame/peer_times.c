/* SPDX-License-Identifier: MIT */
/*
 * Holds each rank against its peers. Being late proves nothing, since a rank that waited in one
 * group is late in the next. What counts is its own time. Its first peers are the ranks that make
 * the same calls in the same step. Then the roles are held against each other, as a pipeline's
 * stages.
 */
#include <stdlib.h>

#include "libtrace/analysis/blame/samples.h"

/* The least part of a step by which a rank is slow, and a stage heavy. Stages are never equal. */
#define RANK_SHARE 50
#define STAGE_SHARE 12

static uint64_t group_of(const struct pk_round *round)
{
	return pk_mix(pk_mix(round->number, round->role), round->count);
}

/* With a call still under way, the same place need not be the same point of the work. */
static bool most_stand_still(const struct pk_graph *graph, struct pk_sample_group group,
			     size_t place)
{
	size_t still = 0;

	for (size_t i = 0; i < group.count; i++) {
		const struct pk_round *round = group.samples[i]->round;
		const struct pk_stretch *stretch = &pk_stretches_of(graph, round)[place];

		if (place + 1 < round->count && !stretch->is_alone)
			return false;
		still += stretch->blocked >= pk_length(stretch->call) / 2;
	}
	return still * 2 >= group.count;
}

static int64_t own_time(const struct pk_graph *graph, const struct pk_round *round, size_t first,
			size_t end)
{
	int64_t own = 0;

	while (first < end)
		own += pk_stretches_of(graph, round)[first++].own;
	return own;
}

/* Of the sound rounds, the one that needs the lower median of the time for these stretches. */
static const struct pk_round *usual_round(const struct pk_graph *graph,
					  struct pk_sample_group group, size_t first, size_t end,
					  int64_t *values)
{
	size_t count = 0, place = 0;
	int64_t usual;

	for (size_t i = 0; i < group.count; i++)
		if (!group.samples[i]->is_slow)
			values[count++] = own_time(graph, group.samples[i]->round, first, end);
	usual = pk_select(values, count, (count - 1) / 2);
	while (group.samples[place]->is_slow ||
	       own_time(graph, group.samples[place]->round, first, end) != usual)
		place++;
	return group.samples[place]->round;
}

/*
 * Where calls run beside the work, ranks enter them at different points of it. So one peer sets the
 * usual time of all stretches up to the next call at which the ranks stand still.
 */
static void set_usual_times(const struct pk_graph *graph, struct pk_sample_group group,
			    int64_t *values)
{
	for (size_t first = 0, end = 1; end <= group.samples[0]->round->count; end++) {
		const struct pk_stretch *usual;

		if (!most_stand_still(graph, group, end - 1))
			continue;
		usual = pk_stretches_of(graph, usual_round(graph, group, first, end, values));
		for (size_t i = 0; i < group.count; i++) {
			struct pk_stretch *stretches =
				pk_stretches_of(graph, group.samples[i]->round);

			for (size_t k = first; k < end; k++)
				stretches[k].usual = usual[k].own;
			stretches[end - 1].ends_phase = true;
		}
		first = end;
	}
}

static void scale_usual_times(const struct pk_graph *graph, struct pk_round *round, int64_t usual)
{
	struct pk_stretch *stretches = pk_stretches_of(graph, round);

	for (size_t i = 0; round->usual > 0 && i < round->count; i++)
		stretches[i].usual = (int64_t)((pk_wide)stretches[i].usual * usual / round->usual);
	round->usual = usual;
}

static void settle_group(const struct pk_graph *graph, struct pk_sample_group group,
			 int64_t *values)
{
	const struct pk_sample *usual = pk_usual_sample(group);

	if (usual && !usual->round->is_partial)
		set_usual_times(graph, group, values);
	for (size_t i = 0; usual && i < group.count; i++) {
		const struct pk_sample *sample = group.samples[i];
		struct pk_round *round = sample->round;

		round->peer = (uint32_t)(usual->round - graph->rounds);
		round->is_delayed = sample->is_slow;
		graph->ranks[round->rank].was_compared = true;
		if (!usual->round->is_partial)
			round->usual = usual->value;
		else if (sample->is_slow && round->own > usual->value)
			scale_usual_times(graph, round,
					  PK_MAX(usual->value, round->own - sample->excess));
	}
}

/* A profiler loses kernels as it starts and stops, and a lost call looks like own time. */
static bool is_between_calls(const struct pk_graph *graph, const struct pk_round *round)
{
	const struct pk_chain *rank = &graph->ranks[round->rank];
	size_t closers = round - pk_rounds_of(graph, rank);
	size_t before = round->first - rank->first_stretch - closers;

	return round->count > 1 || (before && before < rank->stretch_count - rank->round_count);
}

static int find_slow(struct pk_graph *graph, struct pk_samples *samples, struct pk_bar bar)
{
	if (pk_samples_group(samples) < 0 || pk_mark_slow_ranks(graph, samples, bar) < 0)
		return -ENOMEM;
	return pk_mark_stalls(graph, samples);
}

static int compare_ranks(struct pk_graph *graph, struct pk_samples *samples, int64_t *values)
{
	for (size_t i = 0; i < graph->round_count; i++) {
		struct pk_round *round = &graph->rounds[i];

		if (round->is_kept && is_between_calls(graph, round) &&
		    pk_samples_add(samples, round, pk_mix(group_of(round), round->is_partial),
				   round->own) < 0)
			return -ENOMEM;
	}
	if (find_slow(graph, samples, (struct pk_bar){ graph->usual_step / RANK_SHARE, true }) < 0)
		return -ENOMEM;
	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);)
		settle_group(graph, group, values);
	return 0;
}

static bool meets_others(const struct pk_graph *graph, const struct pk_round *round)
{
	for (size_t i = 0; i + 1 < round->count; i++)
		if (graph->meetings[pk_stretches_of(graph, round)[i].meeting].members > 1)
			return true;
	return round->passes_on;
}

/* A round with fewer calls than usual may have lost some. */
static int sample_stage(struct pk_graph *graph, const struct pk_chain *rank,
			struct pk_samples *samples, int64_t *values)
{
	struct pk_round *rounds = pk_rounds_of(graph, rank);
	int64_t usual_count;

	for (size_t i = 0; i < rank->round_count; i++)
		values[i] = rounds[i].count;
	usual_count = pk_select(values, rank->round_count, rank->round_count / 2);
	for (struct pk_round *round = rounds; round < rounds + rank->round_count; round++)
		if (round->is_kept && !round->is_beat && round->count >= usual_count &&
		    meets_others(graph, round) &&
		    pk_samples_add(samples, round, round->number, round->usual) < 0)
			return -ENOMEM;
	return 0;
}

/* A stall lies in one stretch, which only the stage's own other steps can show. */
static void take_shape(const struct pk_graph *graph, struct pk_round *round,
		       const struct pk_round *other)
{
	if (other->role != round->role || other->count != round->count ||
	    round->usual - other->usual < graph->usual_step / STAGE_SHARE)
		return;
	for (size_t i = 0; i < round->count; i++)
		pk_stretches_of(graph, round)[i].usual = pk_stretches_of(graph, other)[i].usual;
	round->usual = other->usual;
}

static void lighten_stage(const struct pk_graph *graph, struct pk_round *round, int64_t usual)
{
	struct pk_chain *rank = &graph->ranks[round->rank];

	if (round > pk_rounds_of(graph, rank))
		take_shape(graph, round, round - 1);
	if (round + 1 < pk_rounds_of(graph, rank) + rank->round_count)
		take_shape(graph, round, round + 1);
	scale_usual_times(graph, round, PK_MIN(usual, round->usual));
	round->is_delayed = true;
	rank->is_heavy_stage |= round->passes_on;
}

static void settle_stages(const struct pk_graph *graph, struct pk_sample_group group)
{
	const struct pk_sample *usual = pk_usual_sample(group);
	uint32_t peer;

	if (!usual)
		return;
	peer = usual->round->is_delayed ? usual->round->peer
					: (uint32_t)(usual->round - graph->rounds);
	for (size_t i = 0; i < group.count; i++) {
		struct pk_round *round = group.samples[i]->round;

		graph->ranks[round->rank].was_compared = true;
		if (!group.samples[i]->is_slow || round->usual <= usual->value)
			continue;
		lighten_stage(graph, round, usual->value);
		round->peer = peer;
	}
}

static int compare_stages(struct pk_graph *graph, struct pk_samples *samples, int64_t *values)
{
	for (size_t i = 0; i < graph->rank_count; i++)
		if (graph->ranks[i].round_count &&
		    sample_stage(graph, &graph->ranks[i], samples, values) < 0)
			return -ENOMEM;
	if (find_slow(graph, samples, (struct pk_bar){ graph->usual_step / STAGE_SHARE, false }) <
	    0)
		return -ENOMEM;
	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);)
		settle_stages(graph, group);
	return 0;
}

static void add_up_delay(const struct pk_graph *graph, struct pk_chain *rank)
{
	struct pk_round *first = pk_rounds_of(graph, rank), *end = first + rank->round_count;

	for (const struct pk_round *round = first; round < end; round++)
		if (round->is_delayed)
			pk_cost_add(&rank->delay, round->own - round->usual, round->step);
	if (rank->delay.total >= graph->least_gain)
		rank->fixed = 1;
	else
		rank->delay = (struct pk_cost){ 0 };
}

int pk_find_delays(struct pk_graph *graph)
{
	struct pk_samples ranks = { 0 }, stages = { 0 };
	int64_t *values = calloc(graph->round_count + 1, sizeof(*values));
	int r = values ? compare_ranks(graph, &ranks, values) : -ENOMEM;

	pk_samples_free(&ranks);
	if (r == 0)
		r = compare_stages(graph, &stages, values);
	for (size_t i = 0; r == 0 && i < graph->rank_count; i++)
		add_up_delay(graph, &graph->ranks[i]);
	pk_samples_free(&stages);
	free(values);
	return r;
}

/* If the partner of such a kernel was mistaken, a wait passes for its transfer. */
static bool is_guess(const struct pk_graph *graph, const struct pk_shared_call *call)
{
	return call->operation == PK_SEND_OR_RECEIVE &&
	       !pk_job_series(graph->job, call->series).group;
}

/* A call's shortest time is its transfer only if all of its members were seen. */
static int sample_transfers(const struct pk_graph *graph, struct pk_round *round,
			    struct pk_samples *samples)
{
	uint64_t sizes = 0;
	pk_wide transfers = 0;

	for (size_t i = 0; i + 1 < round->count; i++) {
		uint32_t meeting = pk_stretches_of(graph, round)[i].meeting;
		const struct pk_shared_call *call = &graph->job->calls[meeting];

		if (is_guess(graph, call))
			continue;
		if (call->members < 2 || call->is_mismatched || pk_lacks_members(graph, meeting))
			return 0;
		sizes += pk_mix(call->bytes, call->members);
		transfers += pk_transfer_time(graph, meeting);
	}
	return pk_samples_add(samples, round, pk_mix(group_of(round), sizes),
			      pk_job_clamp(transfers));
}

static void charge_link(const struct pk_graph *graph, const struct pk_sample *slow,
			const struct pk_sample *usual)
{
	const struct pk_stretch *stretches = pk_stretches_of(graph, slow->round);
	const struct pk_stretch *twins = pk_stretches_of(graph, usual->round);

	for (size_t i = 0; i + 1 < slow->round->count; i++)
		if (!is_guess(graph, &graph->job->calls[stretches[i].meeting]))
			graph->meetings[stretches[i].meeting].slow_link =
				pk_transfer_time(graph, stretches[i].meeting) -
				pk_transfer_time(graph, twins[i].meeting);
	pk_cost_add(&graph->ranks[slow->round->rank].link, slow->value - usual->value,
		    slow->round->step);
}

static int compare_links(struct pk_graph *graph, struct pk_samples *samples)
{
	for (size_t i = 0; i < graph->round_count; i++)
		if (graph->rounds[i].is_kept && graph->rounds[i].count > 1 &&
		    sample_transfers(graph, &graph->rounds[i], samples) < 0)
			return -ENOMEM;
	if (pk_samples_group(samples) < 0 ||
	    pk_mark_slow_ranks(graph, samples,
			       (struct pk_bar){ graph->usual_step / STAGE_SHARE, true }) < 0)
		return -ENOMEM;
	for (struct pk_sample_group group = { 0 }; pk_next_group(samples, &group);) {
		const struct pk_sample *usual = pk_usual_sample(group);

		for (size_t i = 0; usual && i < group.count; i++)
			if (group.samples[i]->is_slow)
				charge_link(graph, group.samples[i], usual);
	}
	return 0;
}

/* A group that was only guessed may lack its last member, whose delay would pass for a slow link.
 */
int pk_find_slow_links(struct pk_graph *graph)
{
	struct pk_samples samples = { 0 };
	int r = graph->job->hides_groups ? 0 : compare_links(graph, &samples);

	pk_samples_free(&samples);
	return r;
}
