/* SPDX-License-Identifier: MIT */
/*
 * Where a job's time goes. Ranks are measured side by side, each along its timeline, and then added
 * to the job's usage, from which the summary is made.
 */
#pragma once

#include "libtrace/analysis/phrases.h"
#include "libtrace/analysis/usage/sums.h"
#include "libtrace/plan/job/members.h"
#include "libtrace/timeline/timeline.h"

/* A gap, or a stall in the queue, of this length is more than the cost of a launch. */
#define PK_LONG_GAP_NS 1000000

/* Below this size the time of a copy is mostly latency. */
#define PK_SMALL_COPY_BYTES 65536

/* One step of one rank, or the whole of a recording without steps. */
struct pk_step_usage {
	struct pk_interval time;
	int64_t number; /* -1 without steps */
	int32_t place;	/* among the trace's steps */
	/* These are sums over the rank's devices. */
	struct pk_summary_budget budget;
	int64_t waited_ns; /* in its collectives, whatever else ran */
	int64_t idle[PK_IDLE_REASONS];
	int64_t losses[PK_FINDING_KINDS]; /* what a fix of that kind would save; no time is in two
					   */
};

/* The steps of one number, on all ranks. */
struct pk_job_step {
	int64_t number;
	size_t ranks;
	int64_t least_losses[PK_FINDING_KINDS]; /* which all ranks share */
	const char *phase;			/* as its marker says, or NULL */
	int64_t tokens;
};

/* The longest gap in which the host is in no slice worth naming. */
struct pk_bare_gap {
	int64_t ns;
	struct pk_phrase before,
		after; /* the operators around it; empty at the edge of the steps */
};

/* What the advice and the verdict rest on, over all ranks and the steps that count. */
struct pk_clues {
	int64_t kernels, kernel_ns;
	int64_t syncs;
	int64_t copies, copy_ns, small_copy_ns, pageable_ns, pageable_bytes;
	int64_t stalled_ns;	  /* in long gaps with work queued */
	int64_t unnamed_ns;	  /* of the host's losses */
	int64_t scattered_ns;	  /* of those too: in short gaps, without a device */
	int64_t pause_ns, pauses; /* between one step and the next */
	int64_t outside_ns;   /* without steps: the host's time before the first work and after the
				 last */
	int64_t clock_lag_ns; /* the most by which work starts before its launch */
	int64_t unfinished;   /* kernels and copies that lost their end */
	struct pk_bare_gap
		bare_gap; /* the shortest of all ranks' longest, which is no straggler's */
	bool has_fragments, has_cut_steps;
	bool lacks_totals; /* a memory event has only its own change */
	uint32_t kinds;	   /* of slice, a bit for each */
	bool has_launches;
};

struct pk_usage {
	const struct pk_plan *plan;
	struct pk_summary *summary;
	const struct pk_member **members; /* those of the summary's ranks */
	bool *is_worker; /* for each: its steps count, unlike a server's front end's */
	size_t member_count;
	bool has_devices, has_steps;

	pthread_mutex_t lock; /* of all that follows, and of the summary's lists that grow */
	struct pk_sums sums;
	struct pk_step_sum devices; /* as its times, how many were in each step */
	struct pk_step_sum idle[PK_IDLE_REASONS];
	struct pk_clues clues;
	struct pk_names step_numbers;
	struct pk_job_step *steps; /* for each of those */
	size_t step_capacity, idle_row_capacity, memory_capacity;
	struct pk_collective_sums *collectives;
};

/* One thread's work on one trace. */
struct pk_pass {
	struct pk_usage *usage;
	size_t rank_index;
	const struct pk_trace_plan *trace;
	const struct pk_source_plan *source;
	struct pk_timeline *timeline;
	const uint32_t *tracks; /* the trace's */
	size_t track_count;
	uint32_t *collective_threads; /* of those, the host's that hold a collective */
	size_t collective_thread_count;

	struct pk_step_usage *steps; /* those that count, in order */
	size_t step_count, step_capacity;
	struct pk_transfer {
		pk_slice_id slice;
		int64_t ns; /* the shortest time of any participant */
		bool is_shared_loss;
	} * transfers; /* for each collective, by slice */
	size_t transfer_count, transfer_capacity;
	struct pk_host_cursor *cursors; /* for each track of the source */
	uint64_t sweep_number;

	struct pk_sums sums;
	struct pk_clues clues;
};

static inline bool pk_has_kind(uint32_t kinds, enum pk_kind kind)
{
	return kinds >> kind & 1;
}

static inline bool pk_device_works(const struct pk_device *device)
{
	return device->kinds &
	       (1U << PK_COLLECTIVE | 1U << PK_KERNEL | 1U << PK_GRAPH | 1U << PK_COPY |
		1U << PK_FILL | 1U << PK_STATED_COMPUTE | 1U << PK_STATED_COMMUNICATION);
}

/* usage.c: the members must be set. Free the usage whether or not this succeeds. */
int pk_measure_usage(struct pk_usage *usage, struct pk_error *err);
void pk_usage_free(struct pk_usage *usage);

/* trace_steps.c: fills the pass's steps, of which extent is the one if the trace marks none. */
int pk_list_counted_steps(struct pk_pass *pass, struct pk_interval extent);
/* The place of the step that holds that time, or SIZE_MAX. */
size_t pk_counted_step_at(const struct pk_pass *pass, int64_t time);
/* Adds them to the job's, under its lock. This and the first return 0 or -ENOMEM. */
int pk_share_steps(struct pk_pass *pass, int64_t devices);

/* device_usage.c and host_usage.c: idle is the time by reason, also between steps if none is cut.
 */
int pk_measure_device(struct pk_pass *pass, const struct pk_device *device, bool counts,
		      struct pk_summary_device *told, int64_t *idle, struct pk_error *err);
int pk_measure_host(struct pk_pass *pass, int64_t *idle, struct pk_error *err);

/* collective_sums.c: the first fills the pass's transfers and takes the lock. All return -ENOMEM.
 */
int pk_sum_collectives(struct pk_pass *pass, const struct pk_member_calls *calls, size_t trace);
struct pk_transfer pk_transfer_of(const struct pk_pass *pass, pk_slice_id slice);
int pk_list_collectives(struct pk_usage *usage);
void pk_collective_sums_free(struct pk_collective_sums *sums);

/* memory_usage.c: adds the trace's rows to the summary's, and joins those of one rank's files. */
int pk_measure_memory(struct pk_pass *pass, struct pk_error *err);
void pk_order_memory(struct pk_summary *summary);
