/* SPDX-License-Identifier: MIT */
/*
 * Why a job is slow: where its time went, and what to fix. This is part of libtrace.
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

/* Of the summary as JSON. It goes up only if an older release would misread the file. */
#define PK_SUMMARY_VERSION 1

enum pk_summary_verdict {
	PK_SUMMARY_UNDECIDED, /* little was found, but there is a doubt */
	PK_SUMMARY_HEALTHY,
	PK_SUMMARY_HELD_UP, /* by a straggler */
	PK_SUMMARY_SLOW	    /* without one, the findings add up to a tenth of a step */
};

/* What takes the time. docs/summary.md describes each of these, and the next three enums. */
enum pk_finding_kind {
	PK_FINDING_DATA_LOADER,
	PK_FINDING_GC,
	PK_FINDING_ALLOCATOR,
	PK_FINDING_COMPILE,
	PK_FINDING_SYNC,
	PK_FINDING_LAUNCH,
	PK_FINDING_HOST,
	PK_FINDING_COMPUTE,
	PK_FINDING_COPY,
	PK_FINDING_TRANSFER,
	PK_FINDING_WAIT,
	PK_FINDING_BUBBLE,
	PK_FINDING_MISMATCH
};

enum pk_finding_who {
	PK_WHO_ALL,	/* all ranks alike */
	PK_WHO_SOME,	/* always the same ones, however many */
	PK_WHO_IN_TURN, /* now one rank, and now another */
	PK_WHO_ABSENT	/* a rank that was not recorded */
};

enum pk_doubt_kind {
	PK_DOUBT_RANKS_ABSENT,
	PK_DOUBT_WORK_MISSING,
	PK_DOUBT_UNKNOWN_COLLECTIVE,
	PK_DOUBT_SEVERAL_JOBS,
	PK_DOUBT_CUT,
	PK_DOUBT_FEW_STEPS
};

enum pk_idle_reason {
	PK_IDLE_GC,
	PK_IDLE_DATA_LOADER,
	PK_IDLE_COMPILE,
	PK_IDLE_SYNC,
	PK_IDLE_ALLOCATOR,
	PK_IDLE_OPERATORS,
	PK_IDLE_PYTHON,
	PK_IDLE_IN_LAUNCH,
	PK_IDLE_QUEUED,
	PK_IDLE_NO_LAUNCH
};

/* What the device does in a step. The five parts add up to the step. This struct never grows. */
struct pk_summary_budget {
	int64_t compute_ns;
	int64_t transfer_ns; /* it only communicates, within the shortest time of any participant */
	int64_t wait_ns;     /* it only communicates, beyond that */
	int64_t copy_ns;     /* it only copies or fills */
	int64_t idle_ns;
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
	int64_t mean_step_ns; /* over ranks and steps; a recording without steps is one */
	struct pk_summary_budget budget; /* of the mean step */
	int64_t step_noise_ns;		 /* the median absolute deviation of the steps */
	const char *device_model;	 /* NULL if unknown */
	size_t device_count;		 /* of all ranks; 0 for a job on CPUs */
	size_t finding_count, doubt_count, step_kind_count, operator_count, hint_count, job_count;
};

/* Something to fix. The gains of all findings add up, since none counts another's time. */
struct pk_summary_finding {
	enum pk_finding_kind kind;
	enum pk_finding_who who;
	int64_t gain_ns;      /* the most that the mean step would gain */
	const int64_t *ranks; /* known numbers only, rising */
	size_t rank_count;
	const char *const *labels;
	size_t label_count;
	const char *const *slices; /* up to five names that show it, the clearest first */
	size_t slice_count;
	const char *text;    /* the finding with its figures */
	const char *advice;  /* what to try */
	const char *command; /* as that of a straggler; may be NULL */
	int64_t worst_step;  /* -1 if there is none */
};

/* Why the traces may mislead. */
struct pk_summary_doubt {
	enum pk_doubt_kind kind;
	const char *text;
};

/* Listed only where steps are of plainly different kinds, as prefill and decode are. */
struct pk_summary_step_kind {
	const char *name;
	size_t steps;
	int64_t mean_ns;
	struct pk_summary_budget budget;
	double tokens_per_second; /* 0 if unknown */
};

/* An operator with the device work that it launched, or with its own time in a job on CPUs. */
struct pk_summary_operator {
	const char *name;
	uint64_t calls; /* these two over all ranks and steps */
	int64_t total_ns;
	int64_t step_ns;	   /* in the mean step of a mean rank */
	int64_t noise_ns;	   /* the median absolute deviation of that, over the steps */
	double step_calls;	   /* in the mean step of a mean rank */
	enum pk_finding_kind kind; /* what most of its work is: compute, copy or transfer */
	int is_launch; /* no operator surrounds the launch, so the name is that of the call */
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
	struct pk_summary_budget budget; /* of its mean step */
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
	int64_t compute_ns; /* of all its devices */
	int64_t waited_ns;
	struct pk_summary_budget budget;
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
	int64_t step_ns, noise_ns; /* these four are as an operator's */
	double step_calls;
	enum pk_finding_kind kind;
};

struct pk_summary_category {
	const char *name; /* empty for the events that have none */
	uint64_t events;
	uint64_t bytes; /* of their JSON; for other formats an estimate, unless it is written */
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
 * that of their numbers. Findings, stragglers, operators and kernels start with the costliest, and
 * categories with the largest.
 */
PK_API const struct pk_summary_finding *pk_summary_get_finding(const struct pk_summary *summary,
							       size_t index);
PK_API const struct pk_summary_doubt *pk_summary_get_doubt(const struct pk_summary *summary,
							   size_t index);
PK_API const struct pk_summary_step_kind *pk_summary_get_step_kind(const struct pk_summary *summary,
								   size_t index);
PK_API const struct pk_summary_operator *pk_summary_get_operator(const struct pk_summary *summary,
								 size_t index);
/* How to record what the traces lack. */
PK_API const char *pk_summary_get_hint(const struct pk_summary *summary, size_t index);
/* With the doubt PK_DOUBT_SEVERAL_JOBS: each job, summed up by itself. */
PK_API const struct pk_summary *pk_summary_get_job(const struct pk_summary *summary, size_t index);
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

/* The part of the mean step in which the device is idle for that reason. */
PK_API int64_t pk_summary_get_idle(const struct pk_summary *summary, enum pk_idle_reason reason);

/* The words of the JSON, such as "data_loader"; NULL past the last value. */
PK_API const char *pk_summary_verdict_name(enum pk_summary_verdict verdict);
PK_API const char *pk_finding_kind_name(enum pk_finding_kind kind);
PK_API const char *pk_finding_who_name(enum pk_finding_who who);
PK_API const char *pk_doubt_kind_name(enum pk_doubt_kind kind);
PK_API const char *pk_idle_reason_name(enum pk_idle_reason reason);

enum pk_column_type {
	PK_COLUMN_TEXT,
	PK_COLUMN_INTEGER,
	PK_COLUMN_DURATION, /* an integer, in nanoseconds */
	PK_COLUMN_BYTES,    /* an integer */
	PK_COLUMN_REAL
};

/* These two structs never grow. */
struct pk_column {
	const char *name;
	enum pk_column_type type;
};

struct pk_cell {
	int is_null; /* the traces do not tell */
	union {
		const char *text;
		int64_t integer;
		double real;
	} as; /* by the column's type */
};

/* Takes the next piece of a text. Returns 0, or a negative errno that ends the writing. */
typedef int (*pk_summary_write_fn)(void *user, const char *text, size_t len);
/*
 * These write what prof-merge --summary prints, with and without --json, and with any comparison.
 * For the HTML page, see pk_merge_opts.page.
 */
PK_API int pk_summary_write_json(const struct pk_summary *summary, pk_summary_write_fn write,
				 void *user, struct pk_error *err);
PK_API int pk_summary_write_text(const struct pk_summary *summary, pk_summary_write_fn write,
				 void *user, struct pk_error *err);

/*
 * Tables. This is pk_merge_run() with PK_MERGE_SUM_UP and no output, but the merge keeps its
 * temporary files until pk_merge_free(), so any number of tables cost one reading of the inputs.
 * What opts points to must last as long.
 */
PK_API int pk_merge_open(const char *const *inputs, size_t input_count,
			 const struct pk_merge_opts *opts, struct pk_merge **out,
			 struct pk_error *err);

/* Both return NULL past the last. Later releases may add tables, and columns at a table's end. */
PK_API const char *pk_table_name(size_t index);
PK_API const struct pk_column *pk_table_get_column(const char *table, size_t index);

/*
 * Is lent a cell for each column. Returns 0, or a negative errno with *err set, which ends the
 * table; err is never NULL.
 */
typedef int (*pk_row_fn)(void *user, const struct pk_cell *cells, struct pk_error *err);

enum pk_table_format {
	PK_TABLE_TEXT,
	PK_TABLE_CSV,
	PK_TABLE_JSON
};

/* Both need a merge from pk_merge_open(). -EINVAL means that it is not, or an unknown table. */
PK_API int pk_merge_table(struct pk_merge *merge, const char *table, pk_row_fn row, void *user,
			  struct pk_error *err);
PK_API int pk_merge_write_table(struct pk_merge *merge, const char *table,
				enum pk_table_format format, pk_summary_write_fn write, void *user,
				struct pk_error *err);

/* Comparing two runs. Set pk_merge_opts.baselines, and the new run's summary has the result. */
enum pk_comparison_verdict {
	PK_COMPARISON_UNDECIDED, /* the conclusion says why */
	PK_COMPARISON_SAME,
	PK_COMPARISON_SLOWER,
	PK_COMPARISON_FASTER
};

struct pk_comparison {
	enum pk_comparison_verdict verdict;
	const char *conclusion;		       /* the verdict in words */
	int64_t step_before_ns, step_after_ns; /* the medians */
	int64_t noise_ns;		       /* the largest change of those that does not count */
	double slowdown; /* 0.05 is 5% slower; of a kind of steps, if that has lost more */
	struct pk_summary_budget budget_before, budget_after; /* of the mean steps */
	int by_steps_alone; /* release 1.1 stored the baseline: there is no budget, and no change */
	/* New stalls: in how many steps, the worst of them or -1, and what that one has lost. */
	size_t stall_count;
	int64_t stall_step, stall_ns;
	size_t difference_count, change_count;
};

/* In the set-up, such as the device or the number of ranks. */
struct pk_difference {
	const char *what, *before, *after;
};

/* A part of the mean step that has changed. */
struct pk_change {
	enum pk_finding_kind kind;
	const char *name;
	int64_t before_ns, after_ns;
	double calls_before, calls_after; /* a step; both 0 for what has no calls */
	const char *note;		  /* such as "on rank 3"; may be NULL */
};

/* NULL without a baseline. The other two return NULL past the last; the largest change is first. */
PK_API const struct pk_comparison *pk_summary_get_comparison(const struct pk_summary *summary);
PK_API const struct pk_difference *pk_summary_get_difference(const struct pk_summary *summary,
							     size_t index);
PK_API const struct pk_change *pk_summary_get_change(const struct pk_summary *summary,
						     size_t index);
PK_API const char *pk_comparison_verdict_name(enum pk_comparison_verdict verdict);
/*
 * The gate, with a limit such as 0.05. Returns 0; -ERANGE if the step is slower by more than that;
 * or -ENODATA if the runs cannot be judged.
 */
PK_API int pk_comparison_check(const struct pk_comparison *comparison, double max_slowdown,
			       struct pk_error *err);

#ifdef __cplusplus
}
#endif

#endif
