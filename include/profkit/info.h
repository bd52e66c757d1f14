/* SPDX-License-Identifier: MIT */
/*
 * libinfo reads what a profiler recorded about a run: the facts and clocks of Ascend's msprof
 * (pk_run, pk_clock) and the kernel logs of ROCm and Ascend (pk_kernels).
 * profkit/base.h has the rules on errors, options, ownership and threads.
 */
#ifndef PROFKIT_INFO_H
#define PROFKIT_INFO_H

#include <profkit/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Ascend runs */

enum pk_run_flag {
	PK_RUN_HOST = 1 << 0,	    /* open the run's host folder, even if a device's is named */
	PK_RUN_DEVICE = 1 << 1,	    /* open the folder of opts.device */
	PK_RUN_SKIP_SLICES = 1 << 2 /* pk_run_check() leaves slices to libslices, which sees more */
};

struct pk_run_opts {
	size_t size;
	pk_warn_fn warn; /* told of unreadable folders, and of anchors that cannot be verified */
	pk_progress_fn progress;
	void *user;
	unsigned flags; /* enum pk_run_flag */
	unsigned device;
};

/* A folder that holds msprof's metadata files: a run has one for the host and one per device. */
struct pk_run_folder {
	const char *path;
	const char *run; /* the PROF_* folder; path itself unless it is named host or device_N */
	int64_t device;	 /* the N of device_N; -1 for any other name */
	/* In an archive, path is ARCHIVE:MEMBER, or ARCHIVE if member is "". Else both are NULL. */
	const char *archive;
	const char *member;
};

/* The folders at or beneath a path. */
struct pk_runs;

/*
 * path may also be a tar, tar.gz or zip file, or ARCHIVE:FOLDER. Gives -ENODATA if there are none.
 * It reads no file but such an archive, and ignores opts.flags.
 */
PK_API int pk_runs_open(const char *path, const struct pk_run_opts *opts, struct pk_runs **out,
			struct pk_error *err);
/* In the natural order of their paths, and a run's folders in a row. NULL past the last. */
PK_API const struct pk_run_folder *pk_runs_get(const struct pk_runs *runs, size_t index);
PK_API void pk_runs_free(struct pk_runs *runs);

/* A run, as one of its folders describes it. */
struct pk_run;

/*
 * Opens a host or device_N folder. Given PROF_* or a folder above one run, it opens the only
 * device's folder, or the host's if there is no device; -EINVAL means that there are several.
 * path is as for pk_runs_open().
 * Only info.json must be whole: a fault in another file fails just the calls that need that file.
 */
PK_API int pk_run_open(const char *path, const struct pk_run_opts *opts, struct pk_run **out,
		       struct pk_error *err);
/* Opens one of the folders without reading its archive again. The result may outlive runs. */
PK_API int pk_runs_open_folder(const struct pk_runs *runs, size_t index,
			       const struct pk_run_opts *opts, struct pk_run **out,
			       struct pk_error *err);
PK_API void pk_run_free(struct pk_run *run);

enum pk_run_type {
	PK_RUN_TEXT,
	PK_RUN_INTEGER,
	PK_RUN_BOOLEAN,
	PK_RUN_JSON /* an array, an object, or a number that is no int64_t */
};

struct pk_run_value {
	enum pk_run_type type;
	const char *text; /* for every type */
	int64_t integer;  /* 1 or 0 for a boolean */
};

struct pk_run_key {
	const char *name;
	const char *meaning;
};

/* The named facts, such as "rank" and "hwts_hz". NULL past the last. */
PK_API const struct pk_run_key *pk_run_get_key(size_t index);
/*
 * key is a fact's name, or a path into a file as it is stored: "info", "sample", "start", "end" or
 * "device" (the entry in DeviceInfo), then names and indexes, as in "info.CPU.0.Name". *value is
 * lent until the next call on run. -EINVAL is an unknown key, -ENODATA a fact or file that the run
 * lacks, and -EBADMSG a damaged one. No default stands in for a missing value.
 */
PK_API int pk_run_get(struct pk_run *run, const char *key, const struct pk_run_value **value,
		      struct pk_error *err);
/* The same for an integer or boolean. Any other value gives -EINVAL. */
PK_API int pk_run_get_integer(struct pk_run *run, const char *key, int64_t *value,
			      struct pk_error *err);

enum pk_run_severity {
	PK_RUN_NOTE,
	PK_RUN_WARNING,
	PK_RUN_ERROR /* times cannot be converted */
};

struct pk_run_finding {
	enum pk_run_severity severity;
	const char *kind; /* a word that does not change, such as "interrupted" */
	const char *message;
};

/* Examines the folder. Returns the number of findings that are errors, or a negative errno. */
PK_API int pk_run_check(struct pk_run *run, struct pk_error *err);
/* The findings of the last check, lent until the next. NULL past the last. */
PK_API const struct pk_run_finding *pk_run_get_finding(const struct pk_run *run, size_t index);

/* Ascend clocks */

enum pk_clock_id {
	PK_CLOCK_DEVICE_COUNT,
	PK_CLOCK_HOST_COUNT,
	PK_CLOCK_SAMPLE,    /* the time since the host's anchor */
	PK_CLOCK_MONOTONIC, /* the host's CLOCK_MONOTONIC_RAW */
	PK_CLOCK_UNIX
};

/* The clock's name on the command line, such as "device-count"; NULL past the last clock. */
PK_API const char *pk_clock_name(enum pk_clock_id id);

enum pk_clock_flag {
	PK_CLOCK_DURATION = 1 << 0,	/* values are differences, so no anchor is needed */
	PK_CLOCK_HOST_ANCHORS = 1 << 1, /* all clocks but the device's follow the host folder */
	PK_CLOCK_MICROSECONDS = 1 << 2	/* as text, monotonic and Unix times are in us, not ns */
};

struct pk_clock_opts {
	size_t size;
	pk_warn_fn warn;
	pk_progress_fn progress;
	void *user;
	unsigned flags;		/* enum pk_clock_flag */
	const char *device_mhz; /* decimal text such as "50.000443", in place of the stated rate */
	const char *host_mhz;
};

/* An exact conversion between two clocks. It never changes, so threads may share it. */
struct pk_clock;

/*
 * The result does not depend on run, which may be freed. A missing anchor gives -ENODATA and a cut
 * or damaged one -EBADMSG; the message names the file.
 */
PK_API int pk_clock_open(struct pk_run *run, enum pk_clock_id from, enum pk_clock_id to,
			 const struct pk_clock_opts *opts, struct pk_clock **out,
			 struct pk_error *err);
/*
 * Converts count values; results may be values. Counts are ticks, and all times, samples too, are
 * ns. Results are rounded half to even. -ERANGE is a negative count or a result beyond int64_t:
 * the results before it are set, and err->line is its index plus one.
 */
PK_API int pk_clock_convert(const struct pk_clock *clock, const int64_t *values, int64_t *results,
			    size_t count, struct pk_error *err);

#define PK_CLOCK_TEXT_SIZE 32

/*
 * Converts a decimal number, which may have a fraction if it is a time. Samples are in us, and
 * results in us have three decimals. Text that is no such number gives -EBADMSG.
 */
PK_API int pk_clock_convert_text(const struct pk_clock *clock, const char *text,
				 char result[PK_CLOCK_TEXT_SIZE], struct pk_error *err);
/*
 * Converts text from fd, which stays the caller's, in constant memory: a value on each line, or,
 * unless column is NULL, that column of a CSV, whose other bytes are copied. name is for messages.
 * The text may be in gzip or, if fd is a regular file, be the only file of a tar or zip.
 * output is a file, which appears whole or not at all, or "-" for standard output.
 */
PK_API int pk_clock_convert_stream(const struct pk_clock *clock, int fd, const char *name,
				   const char *column, const char *output, struct pk_error *err);
/* The same for count columns, in one pass. With none, each line is a value. */
PK_API int pk_clock_convert_columns(const struct pk_clock *clock, int fd, const char *name,
				    const char *const *columns, size_t count, const char *output,
				    struct pk_error *err);
PK_API void pk_clock_free(struct pk_clock *clock);

/* Kernel dispatches */

/* What a record may hold besides its name. Later releases may add fields at the end. */
enum pk_kernel_field {
	PK_KERNEL_DISPATCH_ID,
	PK_KERNEL_GPU,
	PK_KERNEL_QUEUE_ID,
	PK_KERNEL_QUEUE_INDEX,
	PK_KERNEL_PID,
	PK_KERNEL_TID,
	PK_KERNEL_OBJECT,
	PK_KERNEL_START,
	PK_KERNEL_END,
	PK_KERNEL_GRID_SIZE,
	PK_KERNEL_WORKGROUP_SIZE,
	PK_KERNEL_GRID_X,
	PK_KERNEL_GRID_Y,
	PK_KERNEL_GRID_Z,
	PK_KERNEL_WORKGROUP_X,
	PK_KERNEL_WORKGROUP_Y,
	PK_KERNEL_WORKGROUP_Z,
	PK_KERNEL_LDS_SIZE,
	PK_KERNEL_SCRATCH_SIZE,
	PK_KERNEL_VGPRS,
	PK_KERNEL_ACCUM_VGPRS,
	PK_KERNEL_SGPRS,
	PK_KERNEL_WAVE_SIZE,
	PK_KERNEL_KERNEL_ID,
	PK_KERNEL_STREAM_ID,
	PK_KERNEL_CORRELATION_ID
};

/* One dispatch. A field that it lacks is 0 or ""; pk_kernel_has() tells which. */
struct pk_kernel {
	const char *log; /* the name of the log, and the place in it */
	uint64_t line;
	uint64_t present; /* bit 1 << field for each field that it has */
	uint64_t rounded; /* the same for those it lacks because a spreadsheet rounded them */
	const char *name; /* as written, never empty */
	const char *gpu;  /* a label such as "0" or "Agent 4" */
	uint64_t dispatch_id;
	uint64_t queue_id;
	uint64_t queue_index;
	uint64_t pid;
	uint64_t tid;
	uint64_t object;
	uint64_t start_ns;
	uint64_t end_ns;    /* as written: it may precede the start */
	uint64_t grid_size; /* the product of the three dimensions, where the log gives those */
	uint64_t workgroup_size;
	uint64_t grid[3];
	uint64_t workgroup[3];
	uint64_t lds_size;
	uint64_t scratch_size;
	uint64_t vgprs;
	uint64_t accum_vgprs;
	uint64_t sgprs;
	uint64_t wave_size;
	uint64_t kernel_id;
	uint64_t stream_id;
	uint64_t correlation_id;
	size_t counter_count;
	/* Name, value, name, value... then NULL. The values are JSON numbers. */
	const char *const *counters;
	const char *guid; /* of its process, in a CSV made from a rocpd database */
	const char *type; /* of Ascend's operator, such as "MatMulV2" */
	uint64_t track;	  /* for a kernel of a trace, tells its stream from the others; else 0 */
};

PK_API int pk_kernel_has(const struct pk_kernel *kernel, enum pk_kernel_field field);
/* The value of any field but PK_KERNEL_GPU, which is text; 0 if the record lacks it. */
PK_API uint64_t pk_kernel_get(const struct pk_kernel *kernel, enum pk_kernel_field field);
/* The field's key in listings, such as "queue_id"; NULL past the last field. */
PK_API const char *pk_kernel_field_name(enum pk_kernel_field field);
/* Returns 0 and end - start; -ENODATA without both times; -EBADMSG if the end comes first. */
PK_API int pk_kernel_duration(const struct pk_kernel *kernel, uint64_t *ns, struct pk_error *err);

enum pk_kernels_flag {
	/* Text without a sign of a profiler is a log with no records. A binary file is still none.
	 */
	PK_KERNELS_ANY_TEXT = 1 << 0,
	/* Ascend's kernel_details, op_summary and task_time tables are logs too. */
	PK_KERNELS_ASCEND = 1 << 1
};

struct pk_kernels_opts {
	size_t size;
	pk_warn_fn warn; /* told of values that are left out, once for each cause and log */
	pk_progress_fn progress;
	void *user;
	unsigned flags; /* enum pk_kernels_flag */
};

/* Reads one log, of any dialect, a record at a time. */
struct pk_kernels;

/*
 * Opens a log and reads up to the first sign of a profiler: a record, a CSV header or a banner.
 * -ENOMSG means that there is none, so this is no dispatch log at all. A log with no records opens,
 * and its first pk_kernels_next() returns 0. It may be in gzip, or be the only file of a tar or
 * zip.
 */
PK_API int pk_kernels_open(const char *path, const struct pk_kernels_opts *opts,
			   struct pk_kernels **out, struct pk_error *err);
/* The same from the position of fd, which may be a pipe and stays the caller's. name is copied. */
PK_API int pk_kernels_open_fd(int fd, const char *name, const struct pk_kernels_opts *opts,
			      struct pk_kernels **out, struct pk_error *err);
/*
 * Runs argv[0], found by the caller's PATH and without a shell, and reads its standard output as a
 * log. env holds NAME=VALUE settings on top of the caller's environment, or is NULL; both lists end
 * with NULL. If the application fails, pk_kernels_next() gives -ECHILD after the last record.
 * pk_kernels_free() ends an application that still runs. The caller must not ignore SIGCHLD.
 */
PK_API int pk_kernels_open_command(const char *const *argv, const char *const *env,
				   const struct pk_kernels_opts *opts, struct pk_kernels **out,
				   struct pk_error *err);
/*
 * Before the first record is read: adds the counters of another log of the same recording. Each
 * goes to the dispatch with the same id and name, unless that has a counter of its name.
 */
PK_API int pk_kernels_add_counters(struct pk_kernels *log, const char *path, struct pk_error *err);
/*
 * Returns 1 and a record in *kernel, lent until the next call; or 0 at the end. -EBADMSG is one bad
 * record, at err->line, and the next call goes on after it. Any other failure ends the reading.
 * Dispatches that rocprof-compute counted in several passes come last, each with all its counters.
 */
PK_API int pk_kernels_next(struct pk_kernels *log, const struct pk_kernel **kernel,
			   struct pk_error *err);

/* A dispatch as a timeline shows it. */
struct pk_kernel_slice {
	const struct pk_kernel *kernel; /* it has both times, in order */
	const char *gpu;		/* the name of its process, such as "GPU 0" */
	const char *queue;		/* and of its track */
	const char *const *args;	/* its other fields and counters: key, value... then NULL */
};

/*
 * Like pk_kernels_next(), but a dispatch without usable times is a bad record too. -ENODATA means
 * that the log was recorded without times. <profkit/dispatch_logs.h> feeds these to a merge.
 */
PK_API int pk_kernels_next_slice(struct pk_kernels *log, const struct pk_kernel_slice **slice,
				 struct pk_error *err);
PK_API void pk_kernels_free(struct pk_kernels *log);

/* The dispatches of one exact name. */
struct pk_kernel_total {
	const char *name;
	uint64_t calls;
	uint64_t total_ns;
	uint64_t average_ns; /* rounded down */
	uint64_t min_ns;
	uint64_t max_ns;
	double percent; /* of all kernels' time */
	/* With PK_KERNEL_STATS_MEDIANS, else 0. Between two middle values, it is rounded down. */
	uint64_t median_ns;
};

/* Sums dispatches. Without medians, its memory grows only with distinct names and streams. */
struct pk_kernel_stats;

PK_API int pk_kernel_stats_new(struct pk_kernel_stats **out, struct pk_error *err);
/* Fails as pk_kernel_duration() does, or with -ERANGE past 2^64 ns, and then adds nothing. */
PK_API int pk_kernel_stats_add(struct pk_kernel_stats *stats, const struct pk_kernel *kernel,
			       struct pk_error *err);
/* By descending total, lent until the next call. NULL past the last. */
PK_API const struct pk_kernel_total *pk_kernel_stats_get(struct pk_kernel_stats *stats,
							 size_t index);
/*
 * Gives -EBADMSG, and says why, if the sums are in doubt: a stream's longest kernel lasts all
 * through several later ones, so its end was probably recorded wrongly.
 */
PK_API int pk_kernel_stats_check(const struct pk_kernel_stats *stats, struct pk_error *err);
PK_API void pk_kernel_stats_free(struct pk_kernel_stats *stats);

enum pk_kernel_diff_flag {
	PK_KERNEL_DIFF_UNORDERED = 1 << 0 /* compare only how often each name occurs */
};

struct pk_kernel_diff_opts {
	size_t size;
	pk_warn_fn warn; /* told if the run has no times to check */
	pk_progress_fn progress;
	void *user;
	unsigned flags; /* enum pk_kernel_diff_flag */
};

struct pk_kernel_difference {
	const char *kind; /* "count", "order", "missing", "extra" or "time" */
	const char *message;
};

struct pk_kernel_diff_summary {
	uint64_t expected; /* dispatches in the golden log */
	uint64_t actual;
	uint64_t differences; /* 0 if the run passes; only the first of each kind are described */
};

/* Compares a run with a golden log, by names less their .kd suffix, and checks the run's times. */
struct pk_kernel_diff;

/* Reads golden, which stays the caller's, to its end. A bad record in it is a failure. */
PK_API int pk_kernel_diff_open(struct pk_kernels *golden, const struct pk_kernel_diff_opts *opts,
			       struct pk_kernel_diff **out, struct pk_error *err);
/* Takes the run's next dispatch. */
PK_API int pk_kernel_diff_add(struct pk_kernel_diff *diff, const struct pk_kernel *kernel,
			      struct pk_error *err);
/* Ends the run. Call it once, after the last addition. */
PK_API int pk_kernel_diff_finish(struct pk_kernel_diff *diff,
				 const struct pk_kernel_diff_summary **summary,
				 struct pk_error *err);
/* NULL past the last. */
PK_API const struct pk_kernel_difference *pk_kernel_diff_get(const struct pk_kernel_diff *diff,
							     size_t index);
PK_API void pk_kernel_diff_free(struct pk_kernel_diff *diff);

enum pk_kernel_stats_flag {
	PK_KERNEL_STATS_MEDIANS = 1 << 0,  /* keeps 8 bytes for each dispatch */
	PK_KERNEL_STATS_BY_TYPE = 1 << 1,  /* a dispatch without a type then gives -ENOTSUP */
	PK_KERNEL_STATS_NO_SUFFIX = 1 << 2 /* names lose their .kd suffix, so that dialects agree */
};

struct pk_kernel_stats_opts {
	size_t size;
	unsigned flags; /* enum pk_kernel_stats_flag */
};

/* pk_kernel_stats_new() with options. */
PK_API int pk_kernel_stats_open(const struct pk_kernel_stats_opts *opts,
				struct pk_kernel_stats **out, struct pk_error *err);

enum pk_kernel_changes_flag {
	PK_KERNEL_CHANGES_LIMIT = 1 << 0 /* max_slowdown_ppm is set; 0 is a value for it */
};

struct pk_kernel_changes_opts {
	size_t size;
	pk_warn_fn warn; /* told if the two runs seem to have done different work */
	pk_progress_fn progress;
	void *user;
	unsigned flags;		   /* enum pk_kernel_changes_flag */
	uint64_t max_slowdown_ppm; /* 50000 is 5% */
};

/* A kernel in two runs. It has no calls in a run that lacks it. This struct may grow. */
struct pk_kernel_change {
	const char *name;
	uint64_t calls_before, calls_after;
	uint64_t median_before_ns, median_after_ns;
	uint64_t total_before_ns, total_after_ns;
	/* It takes 1% or more of either run's time, and its median and total rose past the limit.
	 */
	int too_slow;
};

struct pk_kernel_changes_summary {
	uint64_t calls_before, calls_after;
	uint64_t total_before_ns, total_after_ns;
	size_t common_kernels;
	size_t slow_kernels;
	int total_too_slow; /* the total rose by more than the limit */
	int too_slow;	    /* the verdict: the total is too slow, or a kernel is */
};

/* Compares the kernel times of a run with those of a baseline. */
struct pk_kernel_changes;

/*
 * Both sums need PK_KERNEL_STATS_MEDIANS, and may be freed afterwards. -ENODATA means that there is
 * nothing to compare: a run has no kernel time, or the two have no kernel in common. With a limit,
 * it also means that the run recorded less than the baseline: fewer devices, or fewer steps.
 */
PK_API int pk_kernel_changes_open(struct pk_kernel_stats *before, struct pk_kernel_stats *after,
				  const struct pk_kernel_changes_opts *opts,
				  struct pk_kernel_changes **out, struct pk_error *err);
PK_API const struct pk_kernel_changes_summary *
pk_kernel_changes_get_summary(const struct pk_kernel_changes *changes);
/* The largest change of total time, up or down, comes first. NULL past the last. */
PK_API const struct pk_kernel_change *pk_kernel_changes_get(const struct pk_kernel_changes *changes,
							    size_t index);
PK_API void pk_kernel_changes_free(struct pk_kernel_changes *changes);

/* The kernel tables of Ascend runs, chosen so that each kernel is in just one. */
struct pk_kernel_tables;

/*
 * Looks at the files among paths, and beneath the folders. To find no table is no failure.
 * opts.warn is told of tables that repeat another, unless they are one run's usual set.
 */
PK_API int pk_kernel_tables_open(const char *const *paths, size_t count,
				 const struct pk_kernels_opts *opts, struct pk_kernel_tables **out,
				 struct pk_error *err);
/* A path for pk_kernels_open() with PK_KERNELS_ASCEND. NULL past the last. */
PK_API const char *pk_kernel_tables_get(const struct pk_kernel_tables *tables, size_t index);
/*
 * 1 if the tables stand for all kernels at path, else 0: it is one of them or a repeat, or all its
 * files lie in runs that have one. path is spelled as it was given, or as it is found beneath that.
 */
PK_API int pk_kernel_tables_cover(const struct pk_kernel_tables *tables, const char *path);
PK_API void pk_kernel_tables_free(struct pk_kernel_tables *tables);

#ifdef __cplusplus
}
#endif

#endif
