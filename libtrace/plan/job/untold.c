/* SPDX-License-Identifier: MIT */
/*
 * gloo's calls, and older NCCL kernels, do not say of which group they are. All ranks of a call are
 * in it at one moment and leave it together, which those of another group do only by chance. A
 * program repeats itself, so the calls of one site are judged together: they are of the group that
 * meets there each time. A site is a device's stream, or on a host one place of every step.
 */
#include "libtrace/plan/job/untold.h"

#include <stdlib.h>

#include "libtrace/plan/job/pairing.h"

/* How many of a participant's calls may be under way at once. */
#define MOST_OPEN_CALLS 8
/* Spreads are averaged as logarithms, in these parts of a doubling, so that outliers count little.
 */
#define DOUBLING 16
#define PERCENT 100
/* Ends on a device that are this close need no further proof. */
#define TIGHT_NS 8000
#define MOST_ROUNDS 4
/* Groups whose shares of meetings differ by less are equally good. */
#define SAME_SHARE 6

/* What a group's meetings show of one call site. */
struct tally {
	uint64_t calls; /* while all of the group were recorded */
	uint64_t meetings, sure_meetings;
	uint64_t start_spreads, end_spreads;
};

struct choice {
	const struct pk_group *group; /* NULL if there is none */
	uint64_t share, end_spread;
};

struct site {
	struct tally tally; /* for the group at hand */
	struct choice best;
};

struct search {
	struct pk_leftovers *all;
	struct pk_names site_keys;
	struct site *sites;
	uint32_t *site_numbers; /* for each leftover */
	struct pk_leftover **meeting;
};

static struct site *site_of(const struct search *search, const struct pk_leftover *call)
{
	return &search->sites[search->site_numbers[call - search->all->list]];
}

/* Without steps, a host's calls of one size mostly serve one group. */
static int number_sites(struct search *search)
{
	for (size_t i = 0; i < search->all->count; i++) {
		const struct pk_leftover *call = &search->all->list[i];
		int64_t place = call->slot < 0 ? call->bytes : call->slot;
		int64_t key[] = { call->participant, call->series, call->stream,
				  call->stream ? 0 : place };
		ssize_t number = pk_names_add(&search->site_keys, key, sizeof(key));

		if (number < 0)
			return -ENOMEM;
		search->site_numbers[i] = (uint32_t)number;
	}
	search->sites = calloc(search->site_keys.count, sizeof(*search->sites));
	return search->sites ? 0 : -ENOMEM;
}

static uint64_t logarithm(int64_t spread)
{
	return DOUBLING * (uint64_t)(64 - __builtin_clzll((uint64_t)spread | 1));
}

/* Ends that are this close coincide, whatever else is closer. */
static uint64_t negligible_spread(const struct pk_leftover *call)
{
	return logarithm(2 * pk_usual_spread(call->library));
}

/* The participant's call that overlaps this one and ends closest to it, or NULL. */
static struct pk_leftover *find_partner(const struct pk_leftovers *all,
					const struct pk_leftover *call, uint32_t participant)
{
	int64_t slack = pk_usual_spread(call->library) + pk_leftover_noise(all, call);
	size_t end = pk_leftovers_until(all, participant, call->time.end + slack);
	size_t first = PK_MAX(all->firsts[participant], end - PK_MIN(end, MOST_OPEN_CALLS));
	struct pk_leftover *best = NULL;

	for (struct pk_leftover *other = all->list + first; other < all->list + end; other++)
		if (pk_may_be_one_call(call, other) &&
		    other->time.end + slack >= call->time.start && pk_is_left_over(all, other) &&
		    (!best || llabs(other->time.end - call->time.end) <
				      llabs(best->time.end - call->time.end)))
			best = other;
	return best;
}

/* Whether all of the group meet in this call of its first participant. */
static bool find_meeting(struct search *search, const struct pk_group *group,
			 struct pk_leftover *call)
{
	if (!pk_lacks_partners(call) || !pk_is_left_over(search->all, call))
		return false;
	search->meeting[0] = call;
	for (size_t i = 1; i < group->count; i++) {
		search->meeting[i] = find_partner(search->all, call, group->participants[i]);
		if (!search->meeting[i])
			return false;
	}
	return true;
}

static void count_meeting(struct search *search, size_t count)
{
	struct pk_interval starts = PK_NO_INTERVAL, ends = PK_NO_INTERVAL;

	for (size_t i = 0; i < count; i++) {
		struct pk_interval time = search->meeting[i]->time;

		starts = pk_interval_hull(starts, (struct pk_interval){ time.start, time.start });
		ends = pk_interval_hull(ends, (struct pk_interval){ time.end, time.end });
	}
	for (size_t i = 0; i < count; i++) {
		struct tally *tally = &site_of(search, search->meeting[i])->tally;

		tally->meetings++;
		tally->sure_meetings += starts.end <= ends.start;
		tally->start_spreads += logarithm(starts.end - starts.start);
		tally->end_spreads += logarithm(ends.end - ends.start);
	}
}

/* A part of a group meets whenever the whole does, so the whole wins unless it ends far less well.
 */
static bool is_better(struct choice one, struct choice other, uint64_t negligible)
{
	if (!other.group || one.share > other.share + SAME_SHARE)
		return true;
	if (other.share > one.share + SAME_SHARE)
		return false;
	if (one.group->count > other.group->count)
		return one.end_spread <= PK_MAX(negligible, other.end_spread + 2 * DOUBLING);
	if (one.group->count < other.group->count)
		return other.end_spread > PK_MAX(negligible, one.end_spread + 2 * DOUBLING);
	return one.end_spread < other.end_spread;
}

/*
 * Ranks that have just left one call start the next together, even if each makes it with others. A
 * shared call draws them closer than that. A pipeline's kernels are so short that nothing else
 * tells them from an all-to-all, and a host's ends scatter so that it is enough if they do not
 * drift apart.
 */
static uint64_t widest_end_spread(const struct pk_leftover *call, uint64_t start_spread)
{
	uint64_t closer = start_spread - PK_MIN(start_spread, DOUBLING);

	if (pk_ends_loosely(call->library))
		return PK_MAX(negligible_spread(call), start_spread + 2 * DOUBLING);
	return call->operation == PK_SEND_OR_RECEIVE ? closer : PK_MAX(logarithm(TIGHT_NS), closer);
}

static void judge_site(struct site *site, const struct pk_group *group,
		       const struct pk_leftover *call)
{
	struct tally tally = site->tally;
	struct choice choice = { .group = group };

	site->tally = (struct tally){ 0 };
	if (2 * tally.meetings <= tally.calls)
		return;
	/* Some ranks of neighbouring stages are often in such a kernel at once, but not always. */
	if (call->operation == PK_SEND_OR_RECEIVE &&
	    (group->count == 2 || 8 * tally.meetings < 7 * tally.calls))
		return;
	choice.share = PERCENT * tally.sure_meetings / PK_MAX(tally.calls, tally.meetings);
	choice.end_spread = tally.end_spreads / tally.meetings;
	if (choice.end_spread <= widest_end_spread(call, tally.start_spreads / tally.meetings) &&
	    is_better(choice, site->best, negligible_spread(call)))
		site->best = choice;
}

/* The time in which all of the group made calls. */
static struct pk_interval common_time(const struct pk_leftovers *all, const struct pk_group *group)
{
	struct pk_interval time = { INT64_MIN, INT64_MAX };

	for (size_t i = 0; i < group->count; i++) {
		const size_t *firsts = &all->firsts[group->participants[i]];

		if (firsts[0] == firsts[1])
			return PK_NO_INTERVAL;
		time.start = PK_MAX(time.start, all->list[firsts[0]].time.start);
		time.end = PK_MIN(time.end, all->list[firsts[1] - 1].time.end);
	}
	return time;
}

static void try_group(struct search *search, const struct pk_group *group)
{
	const struct pk_leftovers *all = search->all;
	struct pk_interval time = common_time(all, group);
	const size_t *firsts = &all->firsts[*group->participants];

	for (size_t i = firsts[0]; i < firsts[1]; i++)
		if (find_meeting(search, group, &all->list[i]))
			count_meeting(search, group->count);
	for (size_t i = 0; i < group->count; i++) {
		firsts = &all->firsts[group->participants[i]];
		for (size_t k = firsts[0]; k < firsts[1]; k++)
			site_of(search, &all->list[k])->tally.calls +=
				pk_is_left_over(all, &all->list[k]) &&
				all->list[k].time.end >= time.start &&
				all->list[k].time.start <= time.end;
		for (size_t k = firsts[0]; k < firsts[1]; k++)
			judge_site(site_of(search, &all->list[k]), group, &all->list[k]);
	}
}

/* A short call may lie within a long one of another group, in a step that went otherwise. */
static bool ends_as_usual(const struct search *search, size_t place)
{
	const struct pk_leftover *call = search->meeting[place];

	return pk_ends_loosely(call->library) || call->operation > PK_ANY_OPERATION ||
	       logarithm(llabs(call->time.end - search->meeting[!place]->time.end)) <=
		       PK_MAX(logarithm(TIGHT_NS),
			      site_of(search, call)->best.end_spread + 3 * DOUBLING);
}

/* Takes the meetings in which at least that many calls are at a site of this group. */
static int take_meetings(struct search *search, const struct pk_group *group, size_t least_votes)
{
	struct pk_leftovers *all = search->all;
	const size_t *firsts = &all->firsts[*group->participants];

	for (size_t i = firsts[0]; i < firsts[1]; i++) {
		struct pk_series series = pk_job_series(all->job, all->list[i].series);
		size_t votes = 0, k = 0;
		ssize_t number;

		if (!find_meeting(search, group, &all->list[i]))
			continue;
		for (; k < group->count && ends_as_usual(search, k); k++)
			votes += site_of(search, search->meeting[k])->best.group == group;
		if (k < group->count ||
		    votes < (all->list[i].operation == PK_SEND_OR_RECEIVE ? group->count
									  : least_votes))
			continue;
		series.group = series.group ? series.group : group->hash;
		number = pk_job_add_series(all->job, &series);
		if (number < 0 ||
		    pk_leftovers_unite(all, search->meeting, group->count, (uint32_t)number) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* A rank that lost a call has the rest of that step at the wrong sites, so half the votes may do.
 */
static int run_round(struct search *search, const struct pk_groups *groups)
{
	const struct pk_group *list = groups->list;
	int r = 0;

	for (size_t i = 0; i < search->site_keys.count; i++)
		search->sites[i].best = (struct choice){ 0 };
	for (size_t i = 0; i < groups->keys.count; i++)
		if (list[i].count > 1)
			try_group(search, &list[i]);
	for (size_t part = 1; part <= 2; part++)
		for (size_t i = 0; r == 0 && i < groups->keys.count; i++)
			if (list[i].count > 1)
				r = take_meetings(search, &list[i],
						  (list[i].count + part - 1) / part);
	return r;
}

/* A site may serve several groups, or choose one that its partners do not. So it chooses again. */
static int pair(struct search *search, const struct pk_groups *groups)
{
	size_t known = SIZE_MAX;
	int r = number_sites(search);

	for (int i = 0; r == 0 && i < MOST_ROUNDS && known != search->all->job->call_count; i++) {
		known = search->all->job->call_count;
		r = run_round(search, groups);
	}
	return r;
}

int pk_pair_untold(struct pk_leftovers *all, const struct pk_groups *groups)
{
	struct search search = { .all = all };
	size_t first = 0;
	int r;

	while (first < all->count && !pk_lacks_partners(&all->list[first]))
		first++;
	if (first == all->count)
		return 0;
	search.site_numbers = calloc(all->count, sizeof(*search.site_numbers));
	search.meeting = calloc(all->job->member_count, sizeof(struct pk_leftover *));
	r = search.site_numbers && search.meeting ? pair(&search, groups) : -ENOMEM;
	pk_names_free(&search.site_keys);
	free(search.sites);
	free(search.site_numbers);
	free(search.meeting);
	return r;
}
