/* SPDX-License-Identifier: MIT */
/* What each fix gains. Each is made on top of those before it, so no time counts twice. */
#include "libtrace/analysis/blame/samples.h"

/* Some scatter among the ranks is normal. It is a finding from this many least gains on. */
#define TURNS_FACTOR 2.5

static int weigh_delays(struct pk_graph *graph)
{
	pk_wide total = 0;
	int64_t gain = 0;

	for (size_t i = 0; i < graph->rank_count; i++)
		total += graph->ranks[i].delay.total;
	if (total && pk_replay(graph, PK_FIX_DELAYS, &gain) < 0)
		return -ENOMEM;
	if (gain >= graph->least_gain) {
		graph->gains.delays = (int64_t)PK_MIN(gain, total);
		return 0;
	}
	for (size_t i = 0; i < graph->rank_count; i++) {
		graph->ranks[i].delay = (struct pk_cost){ 0 };
		graph->ranks[i].fixed = 0;
	}
	return 0;
}

static int weigh_links(struct pk_graph *graph)
{
	bool has_slow_link = false;
	int64_t gain = 0;

	for (size_t i = 0; i < graph->rank_count; i++)
		has_slow_link |= graph->ranks[i].link.total > 0;
	if (has_slow_link && pk_replay(graph, PK_FIX_LINKS, &gain) < 0)
		return -ENOMEM;
	if (gain - graph->gains.delays >= graph->least_gain)
		graph->gains.links = gain - graph->gains.delays;
	for (size_t i = 0; i < graph->rank_count; i++)
		if (!graph->gains.links || graph->ranks[i].link.total < 0)
			graph->ranks[i].link = (struct pk_cost){ 0 };
	return 0;
}

/* Of the time that a stretch's call blocks its rank, the part that is lost for some reason. */
typedef int64_t (*loss_fn)(const struct pk_graph *graph, const struct pk_stretch *stretch);

static int64_t loss_in(const struct pk_graph *graph, const struct pk_round *round, loss_fn loss)
{
	int64_t sum = 0;

	for (size_t i = 0; round->is_kept && i + 1 < round->count; i++)
		sum += loss(graph, &pk_stretches_of(graph, round)[i]);
	return sum;
}

static int64_t mean_loss(const struct pk_graph *graph, loss_fn loss, int64_t *worst_step)
{
	struct pk_cost cost = { 0 };
	pk_wide sum = 0;
	size_t ranks = 0;

	for (size_t i = 0; i < graph->rank_count; i++)
		ranks += graph->ranks[i].round_count > 0;
	for (size_t i = 0; i < graph->round_count; i++) {
		int64_t time = loss_in(graph, &graph->rounds[i], loss);

		pk_cost_add(&cost, time, graph->rounds[i].step);
		sum += time;
	}
	if (worst_step)
		*worst_step = cost.worst ? cost.worst_step : -1;
	return ranks ? pk_narrow(sum / ranks) : 0;
}

static int64_t lost_to_mismatch(const struct pk_graph *graph, const struct pk_stretch *stretch)
{
	return graph->job->calls[stretch->meeting].is_mismatched ? stretch->blocked : 0;
}

static int64_t lost_to_absent(const struct pk_graph *graph, const struct pk_stretch *stretch)
{
	return PK_MIN(graph->meetings[stretch->meeting].unseen_wait, stretch->blocked);
}

/* How long the transfer of a send without a partner takes is not known. */
static int64_t lost_to_peers(const struct pk_graph *graph, const struct pk_stretch *stretch)
{
	const struct pk_shared_call *call = &graph->job->calls[stretch->meeting];

	if (call->members > 1)
		return PK_MAX(stretch->blocked - pk_transfer_time(graph, stretch->meeting), 0);
	return call->operation >= PK_SEND && call->operation <= PK_SEND_OR_RECEIVE
		       ? stretch->blocked - lost_to_absent(graph, stretch)
		       : 0;
}

/* A wait that lies within the shortest time of any member, as where a send stays open for long. */
static int64_t lost_in_open_call(const struct pk_graph *graph, const struct pk_stretch *stretch)
{
	const struct pk_shared_call *call = &graph->job->calls[stretch->meeting];
	int64_t time = PK_MIN(stretch->blocked, call->shortest);

	return call->members > 1 ? PK_MAX(time - pk_transfer_time(graph, stretch->meeting), 0) : 0;
}

int64_t pk_false_transfer(const struct pk_graph *graph)
{
	return graph->gains.absent + graph->gains.mismatch +
	       mean_loss(graph, lost_in_open_call, NULL);
}

static void weigh_mismatch(struct pk_graph *graph)
{
	int64_t gain = mean_loss(graph, lost_to_mismatch, NULL);

	for (size_t i = 0; gain >= graph->least_gain && i < graph->rank_count; i++) {
		struct pk_chain *rank = &graph->ranks[i];

		if (rank->odd_call == PK_NO_SLICE || !graph->rounds[rank->odd_round].is_kept)
			continue;
		pk_cost_add(&rank->mismatch, gain, graph->rounds[rank->odd_round].step);
		graph->gains.mismatch = gain;
	}
}

int pk_weigh_stragglers(struct pk_graph *graph)
{
	if (!graph->least_gain)
		return 0;
	weigh_mismatch(graph);
	if (pk_find_delays(graph) < 0 || weigh_delays(graph) < 0 || pk_find_slow_links(graph) < 0)
		return -ENOMEM;
	return weigh_links(graph);
}

int64_t pk_caused_by(const struct pk_graph *graph, const struct pk_chain *rank)
{
	return PK_MIN(rank->delay.total, graph->gains.delays) +
	       PK_MIN(rank->link.total, graph->gains.links) + rank->mismatch.total;
}

/* Ranks that all send and receive alike, as in a ring, are no pipeline. Beats cannot tell. */
static bool is_pipeline(const struct pk_graph *graph)
{
	const struct pk_round *first = NULL;

	for (size_t i = 0; i < graph->round_count; i++) {
		const struct pk_round *round = &graph->rounds[i];

		if (!round->passes_on || round->is_partial)
			continue;
		first = first ? first : round;
		if (round->is_beat ||
		    (round->number == first->number && round->role != first->role))
			return true;
	}
	return false;
}

/* The fixes take off the waits all that they gain beyond the time of their own ranks. */
static int64_t waits_left(struct pk_graph *graph, int64_t gain)
{
	pk_wide own = 0;
	size_t ranks = 0;

	for (size_t i = 0; i < graph->rank_count; i++) {
		ranks += graph->ranks[i].round_count > 0;
		own += graph->ranks[i].delay.total + graph->ranks[i].link.total;
	}
	return mean_loss(graph, lost_to_peers, &graph->bubble_step) -
	       PK_MAX(gain - pk_narrow(own / PK_MAX(ranks, 1)), 0);
}

static int64_t if_worth_telling(const struct pk_graph *graph, int64_t gain)
{
	return gain >= graph->least_gain ? gain : 0;
}

int pk_weigh_the_rest(struct pk_graph *graph)
{
	struct pk_gains *gains = &graph->gains;
	int64_t fixed = gains->delays + gains->links, gain;

	if (!graph->least_gain)
		return 0;
	if (pk_replay(graph, PK_FIX_TURNS, &gain) < 0)
		return -ENOMEM;
	if ((double)(gain - fixed) >= (double)graph->least_gain * TURNS_FACTOR &&
	    gain - fixed >= pk_chance_in(graph, 1))
		gains->turns = gain - fixed;
	gains->absent =
		if_worth_telling(graph, mean_loss(graph, lost_to_absent, &graph->absent_step));
	if (is_pipeline(graph))
		gains->bubble = if_worth_telling(graph, waits_left(graph, fixed + gains->turns));
	return 0;
}
