/* SPDX-License-Identifier: MIT */
/* All that is known of a job. The analyses fill it in, and output/summary/ tells it. */
#pragma once

#include "common/error.h"
#include "common/names.h"
#include "libtrace/analysis/findings.h"
#include "libtrace/model/times.h"

#define PK_IDLE_REASONS (PK_IDLE_NO_LAUNCH + 1)
/* Memory over time is kept for so many devices, with about so many points each. */
#define PK_MOST_MEMORY_CURVES 4
#define PK_MOST_MEMORY_POINTS 200

/* The calls of one operation in one group. */
struct pk_collective_row {
	const char *kind;  /* such as "allreduce" */
	const char *group; /* NULL if the traces name none */
	int64_t members;   /* -1 if unknown */
	int64_t ranks_seen;
	int64_t calls;	     /* a call of all members counts once */
	int64_t bytes;	     /* of all calls; -1 if unknown */
	int64_t transfer_ns; /* the shortest time of any member, summed over the calls */
	int64_t wait_ns;     /* the rest, summed over the calls and ranks */
	double bus_gb_s;     /* 0 if unknown */
	/* A mean rank's transfer time in the mean step, and how much the steps differ in it. */
	int64_t step_ns, noise_ns;
	double step_calls;
};

/* The memory of one rank on one device. A figure that was not recorded is -1. */
struct pk_memory_row {
	size_t rank_index;
	const char *device;
	int64_t peak_allocated_bytes, peak_reserved_bytes;
	struct pk_memory_point {
		int64_t time_ns; /* rising, from any origin */
		int64_t allocated_bytes, reserved_bytes;
	} * points; /* NULL in most rows */
	size_t point_count;
};

/* The idle time of one rank's device, in all of its steps. */
struct pk_idle_row {
	size_t rank_index;
	const char *device; /* NULL for a rank without one */
	int64_t total_ns[PK_IDLE_REASONS];
};

/* Something about the set-up that may differ between two runs, such as "CUDA runtime", "12.4". */
struct pk_setup_fact {
	const char *what, *value;
};

/*
 * A zeroed one is empty. It owns its arrays. Its texts belong to texts or to findings, or
 * are literals. The public lists have their counts in the overview.
 */
struct pk_summary {
	struct pk_summary_overview overview;
	struct pk_texts texts;
	struct pk_findings findings;
	struct pk_idle_time {
		int64_t step_ns, noise_ns; /* in the mean step, and how much the steps differ */
		const char *slice;	   /* the host's slice that has most of it, or NULL */
	} idle[PK_IDLE_REASONS];

	struct pk_listed_rank {
		struct pk_summary_rank told;
		struct pk_summary_device *devices;
	} * ranks;
	struct pk_listed_step {
		struct pk_summary_step told;
		size_t first_part;
	} * steps;
	struct pk_listed_part {
		struct pk_summary_part told;
		int64_t step;
	} * parts; /* by step, and then by rank */
	size_t part_count, part_capacity;

	struct pk_summary_straggler *stragglers;
	struct pk_summary_step_kind *step_kinds;
	struct pk_summary_operator *operators;
	struct pk_summary_kernel *kernels;
	struct pk_summary_category *categories;
	struct pk_summary_gap *gaps;
	struct pk_collective_row *collectives; /* the costliest first */
	struct pk_memory_row *memory;
	struct pk_idle_row *idle_rows;
	struct pk_setup_fact *facts; /* besides the device's model and the number of ranks */
	size_t gap_count, collective_count, memory_count, idle_row_count, fact_count;
	struct pk_summary **jobs;

	struct pk_comparison *comparison; /* NULL without a baseline */
	struct pk_difference *differences;
	struct pk_change *changes;
	bool shows_no_compute; /* it has no device, operator or collective, so its budget says
				  nothing */
	bool has_steps_alone;  /* it was stored by release 1.1 */
};

/* getters.c: accepts NULL, and a summary that is partly filled in. */
void pk_summary_free(struct pk_summary *summary);
/* The kind of finding that a reason's idle time mostly goes to. */
enum pk_finding_kind pk_finding_of_idle(enum pk_idle_reason reason);
/* False if a quarter of the compute time or more was launched outside any operator. */
bool pk_has_operators(const struct pk_summary *summary);
/* Sets row to an operator, or to a kernel as if it were one. Returns false past the last. */
bool pk_get_work(const struct pk_summary *summary, bool by_kernel, size_t index,
		 struct pk_summary_operator *row);

static inline struct pk_summary_kernel pk_as_kernel(struct pk_summary_operator row)
{
	return (struct pk_summary_kernel){ row.name,	 row.calls,	 row.total_ns, row.step_ns,
					   row.noise_ns, row.step_calls, row.kind };
}

static inline int64_t pk_budget_total(const struct pk_summary_budget *budget)
{
	return pk_narrow((pk_wide)budget->compute_ns + budget->transfer_ns + budget->wait_ns +
			 budget->copy_ns + budget->idle_ns);
}
