/* SPDX-License-Identifier: MIT */
/*
 * Why a job is slow: where its time went, and which ranks hold it up. This is part of libtrace.
 *
 * Run pk_merge_run() with PK_MERGE_SUM_UP, and with or without an output. The summary is of the
 * events that the options keep. All that these functions return belongs to the merge. Later
 * releases may add fields at the end of a struct and values at the end of an enum, and may reword
 * any sentence. Names are as the traces give them, so escape them before you show them.
 */
#ifndef PROFKIT_SUMMARY_H
#define PROFKIT_SUMMARY_H

#include <profkit/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pk_summary_verdict {
	PK_SUMMARY_UNDECIDED, /* no straggler was found, but not all ranks could be compared */
	PK_SUMMARY_HEALTHY,
	PK_SUMMARY_HELD_UP
};

enum pk_summary_cause {
	PK_SUMMARY_CAUSE_UNKNOWN,
	PK_SUMMARY_CAUSE_COMPUTE, /* its kernels ran longer than a peer's */
	PK_SUMMARY_CAUSE_HOST	  /* its device stood idle, or it has none */
};

struct pk_summary_overview {
	enum pk_summary_verdict verdict;
	const char *headline;	/* a sentence on the size of the job */
	const char *conclusion; /* the verdict in words, and why if it is undecided */
	int64_t step_ns;	/* the median duration of the steps; 0 if there are none */
	int64_t missing_rank_count;
	size_t rank_count, step_count, straggler_count, kernel_count, category_count;
};

/* A rank with all of its files, or an input without a rank. */
struct pk_summary_rank {
	const char *label;
	int64_t rank;	   /* -1 if unknown */
	int compared;	   /* with ranks that do the same work; if not, caused_ns says nothing */
	int64_t span_ns;   /* the time that its files cover, without the pauses between them */
	int64_t waited_ns; /* in collectives, beyond the shortest time of any participant */
	int64_t caused_ns; /* 0 unless it is a straggler */
	size_t device_count;
};

/* Compute, the two exposed times and idle add up to the span. */
struct pk_summary_device {
	const char *name;
	int64_t span_ns;
	int64_t compute_ns;
	int64_t communication_ns;
	int64_t exposed_communication_ns; /* while no compute runs */
	int64_t exposed_memory_ns;	  /* copies and fills, while neither runs */
	int64_t idle_ns;
};

struct pk_summary_step {
	int64_t step;
	int64_t duration_ns; /* the longest of any rank */
	size_t rank_count;   /* that recorded it */
};

/* One rank's part in one step. */
struct pk_summary_part {
	size_t rank_index; /* for pk_summary_get_rank() */
	int64_t duration_ns;
	int64_t compute_ns; /* of all its devices, by the step in which each kernel started */
	int64_t waited_ns;
};

struct pk_summary_straggler {
	const char *label;
	int64_t rank;	    /* -1 if unknown */
	int64_t rank_index; /* for pk_summary_get_rank(); -1 if opts.ranks leaves it out */
	int64_t caused_ns;
	enum pk_summary_cause cause;
	int64_t worst_step;   /* -1 if it has no steps */
	const char *slice;    /* the name of the kernel or host slice that shows it, or NULL */
	const char *finding;  /* sentences on what it costs, and why */
	const char *evidence; /* the figures behind the cause */
	/*
	 * For a shell: cuts the worst step out, or is NULL if there is none. INPUT... stands for
	 * inputs that were pipes, or are too many to repeat.
	 */
	const char *command;
};

struct pk_summary_kernel {
	const char *name;
	uint64_t calls;
	int64_t total_ns;
};

struct pk_summary_category {
	const char *name; /* empty for the events that have none */
	uint64_t events;
	uint64_t bytes; /* of their JSON in the inputs, after any conversion */
};

/* A run of ranks that the job has, and no input has. */
struct pk_summary_gap {
	int64_t first, last;
};

struct pk_summary;

/* NULL unless the merge was asked for it. */
PK_API const struct pk_summary *pk_summary_of(const struct pk_merge *merge);
PK_API const struct pk_summary_overview *pk_summary_get_overview(const struct pk_summary *summary);

/*
 * Each of these returns NULL past the last. Ranks are in the order of the timeline, and steps in
 * that of their numbers. Stragglers and kernels start with the costliest, and categories with the
 * largest.
 */
PK_API const struct pk_summary_rank *pk_summary_get_rank(const struct pk_summary *summary,
							 size_t index);
PK_API const struct pk_summary_device *pk_summary_get_device(const struct pk_summary *summary,
							     size_t rank_index, size_t index);
PK_API const struct pk_summary_step *pk_summary_get_step(const struct pk_summary *summary,
							 size_t index);
PK_API const struct pk_summary_part *pk_summary_get_part(const struct pk_summary *summary,
							 size_t step_index, size_t index);
PK_API const struct pk_summary_straggler *pk_summary_get_straggler(const struct pk_summary *summary,
								   size_t index);
PK_API const struct pk_summary_kernel *pk_summary_get_kernel(const struct pk_summary *summary,
							     size_t index);
PK_API const struct pk_summary_category *pk_summary_get_category(const struct pk_summary *summary,
								 size_t index);
PK_API const struct pk_summary_gap *pk_summary_get_gap(const struct pk_summary *summary,
						       size_t index);

/* Takes the next piece of a text. Returns 0, or a negative errno that ends the writing. */
typedef int (*pk_summary_write_fn)(void *user, const char *text, size_t len);
/* Writes what prof-merge --summary --json prints. For the HTML page, see pk_merge_opts.page. */
PK_API int pk_summary_write_json(const struct pk_summary *summary, pk_summary_write_fn write,
				 void *user, struct pk_error *err);

#ifdef __cplusplus
}
#endif

#endif
