/* SPDX-License-Identifier: MIT */
/*
 * libtrace merges Chrome JSON traces and rocprofv3 results into one timeline for Perfetto.
 * profkit/base.h has the rules on errors, options, ownership and threads.
 */
#ifndef PROFKIT_TRACE_H
#define PROFKIT_TRACE_H

#include <profkit/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The newest version of the "profkit" record. A merge that corrects no drift has version 1. */
#define PK_MERGE_FORMAT_VERSION 2

enum pk_merge_align {
	PK_MERGE_ALIGN_CLOCK,	    /* trust each input's clock */
	PK_MERGE_ALIGN_START,	    /* the earliest events coincide */
	PK_MERGE_ALIGN_COLLECTIVES, /* matching collectives end together */
	PK_MERGE_ALIGN_EVENT,	    /* the first align_event of each input ends at the same time */
	PK_MERGE_ALIGN_AUTO /* as COLLECTIVES, with drift; an input that cannot be placed stays */
};

enum pk_merge_format {
	PK_MERGE_FORMAT_BY_NAME, /* Perfetto's if the output is named .pftrace, or else JSON */
	PK_MERGE_FORMAT_JSON,
	PK_MERGE_FORMAT_PERFETTO /* protobuf, compressed in blocks */
};

enum pk_merge_flag {
	PK_MERGE_GZIP = 1 << 0,		  /* compress even if the output's name lacks .gz */
	PK_MERGE_SALVAGE = 1 << 1,	  /* warn of lost data and go on */
	PK_MERGE_STRIP_ARGS = 1 << 2,	  /* leave out the args of slices and instants */
	PK_MERGE_STRIP_METADATA = 1 << 3, /* leave out the inputs' top-level keys */
	PK_MERGE_FROM = 1 << 4,		  /* from_ns is set */
	PK_MERGE_TO = 1 << 5,		  /* to_ns is set */
	PK_MERGE_ROCM_SCRIPT = 1 << 7,	  /* pids, names and times of ROCm's merge_jsons.py */
	PK_MERGE_FORCE = 1 << 8,	  /* replace even a file that cannot be made again */
	PK_MERGE_SUM_UP = 1 << 9,	  /* say why the job is slow; see profkit/summary.h */
	PK_MERGE_ALLOW_EMPTY = 1 << 10,	  /* finding no trace is no error; for each_kernel alone */
	PK_MERGE_KEEP_METADATA = 1 << 11  /* keep its environments and command lines too */
};

enum pk_merge_side {
	PK_MERGE_SIDE_BOTH,
	PK_MERGE_SIDE_DEVICE,
	PK_MERGE_SIDE_HOST
};

/* Defects that are mended without loss. Later releases may add kinds at the end. */
enum pk_merge_repair {
	PK_MERGE_REPAIR_NON_FINITE,
	PK_MERGE_REPAIR_BARE_WORD,
	PK_MERGE_REPAIR_MISSING_VALUE,
	PK_MERGE_REPAIR_CONTROL_BYTE,
	PK_MERGE_REPAIR_INVALID_UTF8,
	PK_MERGE_REPAIR_LONE_BACKSLASH,
	PK_MERGE_REPAIR_COMMA,
	PK_MERGE_REPAIR_DURATION,
	PK_MERGE_REPAIR_QUOTE
};

/* Moves the input with this label or path later by ns. This struct never grows. */
struct pk_merge_offset {
	const char *label;
	int64_t ns;
};

/* Collects the kernel dispatches of one file; valid during the pk_merge_import_fn call. */
struct pk_merge_import;

/*
 * Offered each text file that is no JSON trace, open as fd, which stays the library's. It reads
 * the dispatches and passes them to pk_merge_import_kernel(). Returns 1 if it knew the format, 0 if
 * not, -ENODATA if it holds no times, or another negative errno with *err set; err is never NULL.
 */
typedef int (*pk_merge_import_fn)(void *user, int fd, const char *name,
				  struct pk_merge_import *import, struct pk_error *err);

/*
 * For a caller that reads dispatch logs itself. Files that the import function knew are then not
 * merged, and each recording among them is given here once. paths[0] has its dispatches, and the
 * other paths may add counters. Returns 0, or a negative errno with *err set.
 */
typedef int (*pk_merge_log_fn)(void *user, const char *const *paths, size_t count,
			       struct pk_error *err);

/* One run of a kernel, lent for one call. Later releases may add fields at the end. */
struct pk_merge_kernel_run {
	const char *name;
	const char *device;		    /* such as "GPU 0"; each input has its own */
	const struct pk_merge_input *input; /* its path, label and rank are set */
	int64_t start_ns;		    /* absolute, after any alignment */
	int64_t duration_ns;
	uint64_t track; /* the same for the kernels of one stream of the input */
	int is_graph;	/* a CUDA graph, which stands for kernels that were not recorded singly */
};

/*
 * Given each kernel that the options keep, on the caller's thread, file by file in the order of the
 * timeline and then as the file has them. Returns 0, or a negative errno with *err set, which ends
 * the merge; err is never NULL.
 */
typedef int (*pk_merge_kernel_fn)(void *user, const struct pk_merge_kernel_run *run,
				  struct pk_error *err);

struct pk_merge_opts {
	size_t size;
	pk_warn_fn warn;
	pk_progress_fn progress;
	void *user;
	unsigned flags;	  /* enum pk_merge_flag */
	unsigned threads; /* default: the CPUs that the process may use */
	int level;	  /* gzip level from 1, the default, to 9 */
	enum pk_merge_align align;
	const char *align_event;
	const char *const *labels; /* one for each trace, in the order given or found */
	size_t label_count;
	const struct pk_merge_offset *offsets;
	size_t offset_count;
	/* 0 is a value for these two, so each needs its flag as well. */
	int64_t from_ns; /* from the earliest event of the uncut merge */
	int64_t to_ns;
	/* Keep these steps, as in "3,5-7,slowest", and the device work that they launched. */
	const char *steps;
	const char *ranks;	     /* keep only these, as in "0-3,8" */
	const char *drop_categories; /* separated by commas */
	const char *report;	     /* path for a JSON account of the merge */
	pk_merge_import_fn import;
	uint64_t max_temp_bytes; /* default: 256 GiB */
	/* Globs for the slices that mark steps, in place of the known ones. */
	const char *const *step_names;
	size_t step_name_count;
	/* Globs for further slices that all ranks leave together. */
	const char *const *collectives;
	size_t collective_count;
	pk_merge_kernel_fn each_kernel; /* called with user */
	const char *page; /* path for the job's summary as HTML; it implies PK_MERGE_SUM_UP */
	/* Steps and collectives survive these three, unless they alone exceed max_slices. */
	enum pk_merge_side only;
	int64_t min_duration_ns;
	uint64_t max_slices;
	const char *const *drop_processes; /* globs for their names */
	size_t drop_process_count;
	uint64_t format; /* enum pk_merge_format; wide, so that the struct ends in no padding */
	const char *command_name; /* in the commands that a summary suggests; default: prof-merge */
	pk_merge_log_fn each_log; /* called with user */
	/*
	 * An earlier run to compare with: its inputs, or the one file that its summary was stored
	 * in. This implies PK_MERGE_SUM_UP, and goes with no output.
	 */
	const char *const *baselines;
	size_t baseline_count;
};

/* Metadata events are not counted. read = written + filtered + lost. */
struct pk_merge_summary {
	size_t input_count;
	uint64_t events_read;
	uint64_t events_written;
	uint64_t events_filtered;
	uint64_t events_lost;
	uint64_t losses; /* places where data was lost; a cut file may have lost unknown events */
	uint64_t repairs;
	int64_t base_ns;     /* the absolute time of ts 0 */
	int64_t span_ns;     /* from the first written event to the end of the last */
	uint64_t json_bytes; /* before compression */
	uint64_t file_bytes;
	const struct pk_merge_input *straggler; /* the costliest, if collectives show any */
	/* The step that "slowest" chose and how long it took, or 0 for both. */
	int64_t slowest_step;
	int64_t slowest_step_ns;
	uint64_t slices_written;     /* with instants; a begin and its end are one */
	int64_t min_duration_ns;     /* that max_slices chose; 0 if all slices fit */
	int cut_landmarks;	     /* if so, only steps and collectives of that length are left */
	enum pk_merge_format format; /* that was written, never PK_MERGE_FORMAT_BY_NAME */
};

struct pk_merge_input {
	const char *path;
	const char *label;
	int64_t rank; /* -1 if unknown */
	int64_t offset_ns;
	uint64_t events_read;
	uint64_t events_written;
	uint64_t events_filtered;
	uint64_t events_lost;
	/* The evidence of PK_MERGE_ALIGN_COLLECTIVES and PK_MERGE_ALIGN_AUTO. */
	uint64_t matches;
	int64_t spread_ns; /* median distance of a match from the offset; -1 if unknown */
	int64_t late_ns;   /* median time by which it enters a collective after the first input does
			    */
	int included;	   /* 0 if opts.ranks left it out, or nothing of it could be read */
	int placed;	   /* by collectives, on the clock of the reference */
	const char *reason;	/* why it could not be; otherwise NULL */
	int64_t uncertainty_ns; /* how far off it may be placed; -1 if it is not */
	int64_t drift_ppb;	/* how much longer its times have become, in parts per billion */
	int64_t caused_ns;	/* by how much its rank holds the job up; 0 unless it does */
	/* Kernels that each_kernel did not get: they have no time, or only launches were recorded.
	 */
	uint64_t kernels_missed;
};

/* The outcome of a finished merge. */
struct pk_merge;

/*
 * Merges inputs (traces, archives, folders, or "-" for standard input) into output, which is
 * protobuf if it is named .pftrace, compressed if its name ends in .gz and is standard output if it
 * is "-". A file appears whole or not at all. Returns 0 and, unless out is NULL, the outcome in
 * *out, which the caller frees. -EBADMSG means damaged input or none that is a trace, -ENODATA that
 * the inputs lack what an option needs, and -EINVAL an option that is wrong in itself. With
 * PK_MERGE_SUM_UP, page or each_kernel, output may be NULL, and then no trace is written.
 */
PK_API int pk_merge_run(const char *const *inputs, size_t input_count, const char *output,
			const struct pk_merge_opts *opts, struct pk_merge **out,
			struct pk_error *err);
PK_API const struct pk_merge_summary *pk_merge_get_summary(const struct pk_merge *merge);
/* Inputs are in the order of the timeline. NULL past the last. */
PK_API const struct pk_merge_input *pk_merge_get_input(const struct pk_merge *merge, size_t index);
/* How often a defect was mended in that input. */
PK_API uint64_t pk_merge_get_repairs(const struct pk_merge *merge, size_t index,
				     enum pk_merge_repair kind);
PK_API void pk_merge_free(struct pk_merge *merge);

/* The kind's key in the report, such as "bare_word"; NULL past the last kind. */
PK_API const char *pk_merge_repair_name(enum pk_merge_repair kind);
/* Reads a time such as "1.5ms", "-20us", "3s" or "40ns" exactly. Returns 0 or -EINVAL. */
PK_API int pk_merge_parse_time(const char *text, int64_t *ns, struct pk_error *err);

struct pk_merge_kernel {
	size_t size;
	const char *name;
	const char *gpu;   /* one process for each */
	const char *queue; /* one track for each */
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t line;		 /* for messages */
	const char *const *args; /* key, value, key, value... then NULL; or NULL */
	size_t counter_count;	 /* how many of the args are hardware counters */
};

/*
 * The path of another log of the same recording, or NULL past the last. Once such logs with
 * counters are known, the file is offered a second time, so that its kernels can get those too.
 */
PK_API const char *pk_merge_import_other_log(const struct pk_merge_import *import, size_t index);
/* The import function returns at once if either of these two fails. */
PK_API int pk_merge_import_kernel(struct pk_merge_import *import,
				  const struct pk_merge_kernel *kernel, struct pk_error *err);
/* Tells of a dispatch that could not be read. It fails unless PK_MERGE_SALVAGE is set. */
PK_API int pk_merge_import_loss(struct pk_merge_import *import, const struct pk_error *what,
				struct pk_error *err);

#ifdef __cplusplus
}
#endif

#endif
