/* SPDX-License-Identifier: MIT */
/*
 * Why a straggler is one. It spent more time than its peer outside of collectives. What neither its
 * kernels nor its copies account for, its device must have spent idle.
 */
#include <stdlib.h>

#include "libtrace/summary/profiles.h"

/* So many stragglers are examined at a time, which bounds the memory for their names. */
#define CASES_PER_PASS 256
/* A cause, or a slice of the host, must explain half of the lost time. */
#define CAUSE_SHARE 2
/* Overlap can make a delay seem longer than it is, so kernels need less where no slice competes. */
#define OVERLAPPED_SHARE 4
/* A slice holds the same delay as one around it if it lacks no more than this part. */
#define REST_SHARE 4

/* One name on both ranks. */
struct contrast {
	const char *name;
	struct pk_total own, peers;
};

static struct contrast contrast_of(const struct pk_totals *own, const struct pk_totals *peers,
				   size_t index)
{
	size_t len;
	const char *name = pk_names_get(&own->names, index, &len);
	ssize_t other = pk_names_find(&peers->names, name, len);

	return (struct contrast){ name, own->list[index],
				  other < 0 ? (struct pk_total){ 0 } : peers->list[other] };
}

static int64_t excess_of(struct contrast contrast)
{
	return contrast.own.amount - contrast.peers.amount;
}

static pk_wide total_of(const struct pk_totals *totals)
{
	pk_wide total = 0;

	for (size_t i = 0; i < totals->names.count; i++)
		total += totals->list[i].amount;
	return total;
}

/* A profiler may have lost some calls, so the lengths of those that it has count as well. */
static pk_wide device_excess(const struct pk_totals *own, const struct pk_totals *peers)
{
	pk_wide by_length = 0, by_total = total_of(own) - total_of(peers);

	for (size_t i = 0; i < own->names.count; i++) {
		struct contrast both = contrast_of(own, peers, i);

		if (both.peers.count)
			by_length += both.own.amount -
				     (pk_wide)both.peers.amount * both.own.count / both.peers.count;
	}
	return PK_MAX(by_length, by_total);
}

static struct contrast largest_excess(const struct pk_totals *own, const struct pk_totals *peers)
{
	struct contrast best = { 0 };

	for (size_t i = 0; i < own->names.count; i++) {
		struct contrast both = contrast_of(own, peers, i);

		if (excess_of(both) > excess_of(best))
			best = both;
	}
	return best;
}

/* Each slice around the delay holds it too. The shortest of those says most. */
static struct contrast innermost_excess(const struct pk_totals *own, const struct pk_totals *peers,
					int64_t least)
{
	struct contrast best = largest_excess(own, peers);
	int64_t nearly_all = excess_of(best) - excess_of(best) / REST_SHARE;

	if (excess_of(best) < least)
		return (struct contrast){ 0 };
	for (size_t i = 0; i < own->names.count; i++) {
		struct contrast both = contrast_of(own, peers, i);

		if (excess_of(both) >= nearly_all && both.own.amount < best.own.amount)
			best = both;
	}
	return best;
}

/* An operator or an annotation says more than the lock that Python waits on inside it. */
static struct contrast host_slice(const struct pk_profile *own, const struct pk_profile *peer,
				  int64_t least)
{
	struct contrast best =
		innermost_excess(&own->of[PK_EFFORT_HOST], &peer->of[PK_EFFORT_HOST], least);

	return best.name ? best
			 : innermost_excess(&own->of[PK_EFFORT_PYTHON], &peer->of[PK_EFFORT_PYTHON],
					    least);
}

/* A host that synchronises with its device shares that device's waits, which are no delay. */
static int64_t least_host_excess(const struct pk_case *found)
{
	int64_t usual_waits = PK_MAX(found->peer->waited_ns - found->member->caused_ns, 0);
	int64_t longer_waits = PK_MAX(found->member->waited_ns - usual_waits, 0);

	return longer_waits + PK_MAX(found->member->caused_ns / CAUSE_SHARE, 1);
}

static int judge(struct pk_case *found, const struct pk_profile *own, const struct pk_profile *peer)
{
	const struct pk_totals *kernels = &own->of[PK_EFFORT_KERNEL];
	const struct pk_totals *peers_kernels = &peer->of[PK_EFFORT_KERNEL];
	const struct pk_totals *copies = &own->of[PK_EFFORT_MEMORY];
	const struct pk_totals *peers_copies = &peer->of[PK_EFFORT_MEMORY];
	int64_t caused = found->member->caused_ns;
	struct contrast slice = host_slice(own, peer, least_host_excess(found));
	pk_wide longer = device_excess(kernels, peers_kernels);

	found->has_device = kernels->names.count;
	/* One of the two did not record its kernels. */
	if (!kernels->names.count != !peers_kernels->names.count)
		return 0;
	if (longer * (slice.name ? CAUSE_SHARE : OVERLAPPED_SHARE) >= caused) {
		found->cause = PK_SUMMARY_CAUSE_COMPUTE;
		slice = largest_excess(kernels, peers_kernels);
	} else if (device_excess(copies, peers_copies) * CAUSE_SHARE >= caused) {
		slice = largest_excess(copies, peers_copies);
	} else {
		found->cause = PK_SUMMARY_CAUSE_HOST;
	}
	found->slice_ns = slice.own.amount;
	found->peers_slice_ns = slice.peers.amount;
	return slice.name && !(found->slice = strdup(slice.name)) ? -ENOMEM : 0;
}

static int examine(const struct pk_job *job, struct pk_case *cases, size_t count,
		   struct pk_error *err)
{
	struct pk_profiles profiles;
	int r = pk_profiles_open(&profiles, job, 2 * count) < 0 ? pk_fail_nomem(err) : 0;

	for (size_t i = 0; r == 0 && i < count; i++) {
		pk_profile_of(&profiles, cases[i].member);
		if (cases[i].peer)
			pk_profile_of(&profiles, cases[i].peer);
	}
	if (r == 0)
		r = pk_profiles_take(&profiles, err);
	for (size_t i = 0; r == 0 && i < count; i++)
		if (cases[i].peer && judge(&cases[i], pk_profile_of(&profiles, cases[i].member),
					   pk_profile_of(&profiles, cases[i].peer)) < 0)
			r = pk_fail_nomem(err);
	pk_profiles_close(&profiles);
	return r;
}

int pk_find_causes(const struct pk_job *job, struct pk_case *cases, size_t count,
		   struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < count; i += CASES_PER_PASS)
		r = examine(job, cases + i, PK_MIN(count - i, CASES_PER_PASS), err);
	return r;
}
