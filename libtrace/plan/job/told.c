/* SPDX-License-Identifier: MIT */
/*
 * A broadcast, a small send or an uneven all-to-all ends at different times on its ranks. But all
 * ranks of a group make their calls in one order, so an id or a place in a step tells which is
 * which.
 */
#include "libtrace/plan/job/told.h"

#include <stdlib.h>

#include "libtrace/plan/job/pairing.h"

/* Calls with equal keys may be one call. */
struct entry {
	uint64_t scope; /* its job and series */
	uint64_t key[2];
	struct pk_leftover *call;
};

struct entries {
	struct pk_leftovers *all;
	struct entry *list;
	size_t count;
	struct pk_leftover **cluster;
	size_t *seen_in; /* for each participant: the last cluster that had it */
	size_t cluster_count;
};

static int by_key(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;
	int order = PK_COMPARE(left->scope, right->scope);

	order = order ? order : PK_COMPARE(left->key[0], right->key[0]);
	order = order ? order : PK_COMPARE(left->key[1], right->key[1]);
	return order ? order : PK_COMPARE(left->call, right->call);
}

static void sort(struct entries *entries)
{
	pk_sort_if_needed(entries->list, entries->count, sizeof(*entries->list), by_key);
}

/* Calls that should end together are left over because they did not, so no key may pair them. */
static bool may_end_apart(const struct pk_leftover *call)
{
	return call->operation >= PK_ALL_TO_ALL && call->operation != PK_SEND_OR_RECEIVE;
}

/* Lists the calls that have an id, or else the others by their steps. */
static void list_entries(struct entries *entries, bool by_id)
{
	const struct pk_leftovers *all = entries->all;

	entries->count = 0;
	for (struct pk_leftover *call = all->list; call < all->list + all->count; call++) {
		uint64_t job = all->job->members[call->member].job;

		if (call->names_partners && may_end_apart(call) && (call->id != PK_NO_ID) == by_id)
			entries->list[entries->count++] = (struct entry){
				job << 32 | call->series, { by_id ? call->id : call->step }, call
			};
	}
	sort(entries);
}

static bool share_first_key(const struct entry *a, const struct entry *b)
{
	return a->scope == b->scope && a->key[0] == b->key[0];
}

/* Only participants with equally many calls in a step get equal keys, as one may have lost some. */
static void count_within_steps(struct entries *entries)
{
	struct entry *end = entries->list + entries->count;

	for (struct entry *first = entries->list, *next = first; first < end; first = next) {
		while (next < end && share_first_key(first, next) &&
		       next->call->participant == first->call->participant)
			next++;
		for (struct entry *entry = first; entry < next; entry++)
			entry->key[1] = (uint64_t)(next - first) << 32 | (uint64_t)(entry - first);
	}
	sort(entries);
}

/* How many entries from this one on have its first key, or both of its keys. */
static size_t cluster_size(const struct entries *entries, const struct entry *first, bool by_both)
{
	const struct entry *next = first;

	while (next < entries->list + entries->count && share_first_key(first, next) &&
	       (!by_both || next->key[1] == first->key[1]))
		next++;
	return next - first;
}

static bool overlap(const struct entries *entries, const struct entry *first, size_t count)
{
	struct pk_interval common = { INT64_MIN, INT64_MAX };

	for (const struct entry *entry = first; entry < first + count; entry++) {
		int64_t noise = pk_leftover_noise(entries->all, entry->call) +
				pk_usual_spread(entry->call->library) / 2;

		common.start = PK_MAX(common.start, entry->call->time.start - noise);
		common.end = PK_MIN(common.end, entry->call->time.end + noise);
	}
	return pk_interval_exists(common);
}

/* If a participant comes twice, there is no telling which of its calls is meant. */
static int unite(struct entries *entries, const struct entry *first, size_t count)
{
	entries->cluster_count++;
	for (size_t i = 0; i < count; i++) {
		size_t *seen_in = &entries->seen_in[first[i].call->participant];

		if (*seen_in == entries->cluster_count)
			return 0;
		*seen_in = entries->cluster_count;
		entries->cluster[i] = first[i].call;
	}
	return count < 2 ? 0
			 : pk_leftovers_unite(entries->all, entries->cluster, count,
					      first->call->series);
}

/* Without steps the order proves nothing, unless the clocks say that most such calls met. */
static bool clocks_confirm(const struct entries *entries, const struct entry *first,
			   const struct entry *end)
{
	ptrdiff_t balance = 0;

	for (size_t count; first < end; first += count) {
		count = cluster_size(entries, first, true);
		if (count > 1)
			balance += overlap(entries, first, count) ? 1 : -1;
	}
	return balance > 0;
}

static int unite_equal_keys(struct entries *entries)
{
	const struct entry *end = entries->list + entries->count;
	int r = 0;

	for (const struct entry *first = entries->list, *next; r == 0 && first < end;
	     first = next) {
		next = first + cluster_size(entries, first, false);
		if (first->key[0] == PK_NO_ID && !clocks_confirm(entries, first, next))
			continue;
		for (size_t count; r == 0 && first < next; first += count) {
			count = cluster_size(entries, first, true);
			r = unite(entries, first, count);
		}
	}
	return r;
}

static int pair(struct entries *entries)
{
	list_entries(entries, true);
	if (unite_equal_keys(entries) < 0)
		return -ENOMEM;
	list_entries(entries, false);
	count_within_steps(entries);
	return unite_equal_keys(entries);
}

int pk_pair_told(struct pk_leftovers *all)
{
	size_t participants = all->job->participant_count;
	struct entries entries = {
		all,
		.list = calloc(all->count, sizeof(*entries.list)),
		.cluster = calloc(participants, sizeof(struct pk_leftover *)),
		.seen_in = calloc(participants, sizeof(*entries.seen_in)),
	};
	int r = entries.list && entries.cluster && entries.seen_in ? pair(&entries) : -ENOMEM;

	free(entries.list);
	free(entries.cluster);
	free(entries.seen_in);
	return r;
}
