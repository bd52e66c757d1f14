/* SPDX-License-Identifier: MIT */
/* What each group's operations cost. */
#include <stdlib.h>

#include "libtrace/analysis/usage/usage.h"
#include "libtrace/plan/kept.h"

struct group_sum {
	struct pk_collective_row row;
	enum pk_operation operation;
	uint64_t last_participant; /* plus one */
	struct pk_step_sum transfers;
};

struct pk_collective_sums {
	struct pk_names keys, participants; /* the second: pairs of a row and a participant */
	struct group_sum *list;
	size_t capacity;
	uint8_t counted[]; /* a bit for each shared call */
};

static const char *name_of(enum pk_operation operation)
{
	static const char *const names[PK_UNKNOWN_OPERATION + 1] = {
		[PK_ALL_REDUCE] = "allreduce",
		[PK_ALL_GATHER] = "allgather",
		[PK_REDUCE_SCATTER] = "reducescatter",
		[PK_BARRIER] = "barrier",
		[PK_ALL_TO_ALL] = "alltoall",
		[PK_SEND_OR_RECEIVE] = "sendrecv",
		[PK_BROADCAST] = "broadcast",
		[PK_REDUCE] = "reduce",
		[PK_GATHER] = "gather",
		[PK_SCATTER] = "scatter",
	};

	return names[operation] ? names[operation] : "other";
}

static struct group_sum *sum_of(struct pk_usage *usage, const struct pk_shared_call *shared)
{
	const struct pk_job *job = usage->plan->job;
	struct pk_collective_sums *sums = usage->collectives;
	enum pk_operation operation = pk_is_send_or_receive(shared->operation) ? PK_SEND_OR_RECEIVE
				      : shared->operation == PK_ANY_OPERATION ? PK_UNKNOWN_OPERATION
									      : shared->operation;
	const uint64_t key[] = { pk_job_series(job, shared->series).group, operation };
	size_t count = sums->keys.count;
	ssize_t place = PK_GROW(sums->list, sums->capacity, count + 1) < 0
				? -ENOMEM
				: pk_names_add(&sums->keys, key, sizeof(key));

	if (place == (ssize_t)count)
		sums->list[place] = (struct group_sum){ { name_of(operation), .members = -1 },
							.operation = operation };
	return place < 0 ? NULL : &sums->list[place];
}

static void count_once(struct pk_collective_sums *sums, struct pk_collective_row *row,
		       uint32_t number, const struct pk_shared_call *shared)
{
	uint8_t bit = (uint8_t)(1 << number % 8);

	if (sums->counted[number / 8] & bit)
		return;
	sums->counted[number / 8] |= bit;
	row->calls++;
	row->bytes = row->bytes < 0 || shared->bytes < 0 ? -1 : pk_sum(row->bytes, shared->bytes);
	row->transfer_ns = pk_sum(row->transfer_ns, shared->shortest);
}

/* A call that names no group is of the only one, if the job has no other. */
static int describe_group(const struct pk_pass *pass, struct group_sum *sum,
			  const struct pk_member_call *call)
{
	struct pk_collective_sums *sums = pass->usage->collectives;
	const struct pk_trace *trace = pass->trace->found;
	const uint64_t key[] = { (uint64_t)(sum - sums->list), call->participant };
	size_t known = sums->participants.count;
	int64_t members = call->members				  ? call->members
			  : call->group || trace->group_count > 1 ? 0
								  : trace->world_size;

	if (members > 0)
		sum->row.members = PK_MAX(sum->row.members, members);
	if (sum->last_participant == (uint64_t)call->participant + 1)
		return 0;
	sum->last_participant = (uint64_t)call->participant + 1;
	if (pk_names_add(&sums->participants, key, sizeof(key)) < 0)
		return -ENOMEM;
	sum->row.ranks_seen += (int64_t)(sums->participants.count - known);
	if (call->group_text && !sum->row.group)
		sum->row.group = pk_texts_copy(&pass->usage->summary->texts,
					       pk_timeline_text(pass->timeline, call->group_text));
	return 0;
}

static int add_call(struct pk_pass *pass, const struct pk_member_call *call, int64_t start)
{
	struct pk_usage *usage = pass->usage;
	const struct pk_shared_call *shared = &usage->plan->job->calls[call->shared];
	int64_t wait = pk_length(call->time) - shared->shortest;
	size_t step = pk_counted_step_at(pass, start);
	struct pk_summary_rank *rank = &usage->summary->ranks[pass->rank_index].told;
	struct group_sum *sum = sum_of(usage, shared);

	if (!sum || describe_group(pass, sum, call) < 0)
		return -ENOMEM;
	count_once(usage->collectives, &sum->row, call->shared, shared);
	sum->row.wait_ns = pk_sum(sum->row.wait_ns, wait);
	rank->waited_ns = pk_sum(rank->waited_ns, wait);
	if (step != SIZE_MAX) {
		pk_step_sum_add(&sum->transfers, step, 1, shared->shortest);
		pass->steps[step].waited_ns = pk_sum(pass->steps[step].waited_ns, wait);
	}
	return 0;
}

/* A send or receive without a partner may well be a wait, which no faster link would shorten. */
static int list_transfer(struct pk_pass *pass, const struct pk_member_call *call)
{
	const struct pk_shared_call *shared = &pass->usage->plan->job->calls[call->shared];
	bool may_wait = shared->members < 2 && (pk_is_send_or_receive(call->operation) ||
						call->operation == PK_UNKNOWN_OPERATION);

	if (PK_GROW(pass->transfers, pass->transfer_capacity, pass->transfer_count + 1) < 0)
		return -ENOMEM;
	pass->transfers[pass->transfer_count++] =
		(struct pk_transfer){ call->slice, shared->shortest,
				      !may_wait && !shared->is_mismatched };
	return 0;
}

static int by_slice(const void *a, const void *b)
{
	return PK_COMPARE(((const struct pk_transfer *)a)->slice,
			  ((const struct pk_transfer *)b)->slice);
}

int pk_sum_collectives(struct pk_pass *pass, const struct pk_member_calls *calls, size_t trace)
{
	struct pk_usage *usage = pass->usage;
	int64_t origin = pk_member_time(usage->members[pass->rank_index], trace,
					pass->trace->found->seen.time.start);
	int r = 0;

	pass->transfer_count = 0;
	pthread_mutex_lock(&usage->lock);
	if (!usage->collectives)
		usage->collectives = calloc(1, sizeof(*usage->collectives) +
						       usage->plan->job->call_count / 8 + 1);
	for (size_t i = 0; r == 0 && i < calls->count; i++) {
		const struct pk_member_call *call = &calls->list[i];

		if (call->trace != trace)
			continue;
		r = usage->collectives ? list_transfer(pass, call) : -ENOMEM;
		if (r == 0 && pk_is_kept(pass->source, call->mark))
			r = add_call(pass, call,
				     pk_sum(pass->trace->found->seen.time.start,
					    call->time.start - origin));
	}
	pthread_mutex_unlock(&usage->lock);
	pk_sort_if_needed(pass->transfers, pass->transfer_count, sizeof(*pass->transfers),
			  by_slice);
	return r;
}

struct pk_transfer pk_transfer_of(const struct pk_pass *pass, pk_slice_id slice)
{
	const struct pk_transfer whole = { slice, INT64_MAX, true };
	const struct pk_transfer *found =
		pass->transfer_count ? bsearch(&whole, pass->transfers, pass->transfer_count,
					       sizeof(whole), by_slice)
				     : NULL;

	return found ? *found : whole;
}

/* As nccl-tests counts it, so that groups of any size compare with the link's speed. */
static double bus_bandwidth(const struct group_sum *sum)
{
	const struct pk_collective_row *row = &sum->row;
	double members = (double)row->members, rate;

	if (row->bytes <= 0 || !row->transfer_ns || sum->operation == PK_UNKNOWN_OPERATION)
		return 0;
	rate = (double)row->bytes / (double)row->transfer_ns;
	if (sum->operation == PK_BROADCAST || sum->operation == PK_REDUCE ||
	    sum->operation == PK_SEND_OR_RECEIVE)
		return rate;
	return row->members < 2
		       ? 0
		       : rate * (members - 1) / members * (sum->operation == PK_ALL_REDUCE ? 2 : 1);
}

static int by_cost(const void *a, const void *b)
{
	const struct pk_collective_row *left = a, *right = b;
	int order = PK_COMPARE(right->transfer_ns, left->transfer_ns);

	order = order ? order : strcmp(left->kind, right->kind);
	order = order ? order
		      : strcmp(left->group ? left->group : "", right->group ? right->group : "");
	return order ? order : PK_COMPARE(right->wait_ns, left->wait_ns);
}

int pk_list_collectives(struct pk_usage *usage)
{
	struct pk_summary *summary = usage->summary;
	size_t count = usage->collectives ? usage->collectives->keys.count : 0;
	int64_t device_steps = PK_MAX(usage->devices.ns, 1);

	summary->collectives = calloc(count + 1, sizeof(*summary->collectives));
	if (!summary->collectives)
		return -ENOMEM;
	for (; summary->collective_count < count; summary->collective_count++) {
		const struct group_sum *sum = &usage->collectives->list[summary->collective_count];
		struct pk_collective_row *row = &summary->collectives[summary->collective_count];

		*row = sum->row;
		row->bus_gb_s = bus_bandwidth(sum);
		row->step_ns = sum->transfers.ns / device_steps;
		row->step_calls = (double)sum->transfers.calls / (double)device_steps;
		row->noise_ns = pk_step_noise(&sum->transfers, &usage->devices);
	}
	qsort(summary->collectives, count, sizeof(*summary->collectives), by_cost);
	return 0;
}

void pk_collective_sums_free(struct pk_collective_sums *sums)
{
	if (!sums)
		return;
	pk_names_free(&sums->keys);
	pk_names_free(&sums->participants);
	free(sums->list);
	free(sums);
}
