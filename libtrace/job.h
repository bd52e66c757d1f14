/* SPDX-License-Identifier: MIT */
/* One merge, and its steps in the order in which merge.c takes them. */
#pragma once

#include <stdatomic.h>

#include "common/error.h"
#include "common/output.h"
#include "libtrace/model/source.h"

/* What only tests choose. The output does not depend on it, save for where gzip pieces end. */
struct pk_tuning {
	const struct pk_scanner *scanner;
	size_t chunk_size;
};

struct pk_merge {
	struct pk_merge_opts opts;
	struct pk_tuning tuning;
	struct pk_hooks hooks;
	pthread_mutex_t hook_lock;
	const char *output;
	struct pk_spool spool;

	struct pk_source **sources; /* as given or found */
	size_t source_count, source_capacity;
	struct pk_trace **traces;	    /* these three in the order of the timeline */
	size_t trace_count, included_count; /* the included traces come first */
	struct pk_process **processes;	    /* of included traces only, as are the sources below */
	size_t process_count;
	struct pk_source **written_sources;
	size_t written_source_count;
	struct pk_extent uncut;		      /* of the traces that were aligned */
	atomic_uint_least64_t categories_met; /* see categories.h */

	atomic_uint_least64_t progress_done;
	uint64_t progress_total;
	struct pk_merge_summary summary;
};

static inline bool pk_job_has(const struct pk_merge *job, unsigned flags)
{
	return job->opts.flags & flags;
}

static inline int pk_job_advance(struct pk_merge *job, const char *stage, uint64_t amount,
				 struct pk_error *err)
{
	uint64_t done = atomic_fetch_add(&job->progress_done, amount) + amount;

	return pk_progress(&job->hooks, stage, done, job->progress_total, err);
}

/* pk_merge_run() with a tuning. */
int pk_merge_tuned(const char *const *inputs, size_t input_count, const char *output,
		   const struct pk_merge_opts *opts, const struct pk_tuning *tuning,
		   struct pk_merge **out, struct pk_error *err);

/* options.c */
int pk_job_take_options(struct pk_merge *job, const struct pk_merge_opts *given,
			struct pk_error *err);
/* discover.c: turns a path into sources. */
int pk_job_discover(struct pk_merge *job, const char *path, struct pk_error *err);
/* schedule.c: reads and validates every source. */
int pk_job_survey(struct pk_merge *job, struct pk_error *err);
/* traces.c: lists, orders and chooses the traces. labels.c names them. */
int pk_job_list_traces(struct pk_merge *job, struct pk_error *err);
int pk_job_choose_traces(struct pk_merge *job, struct pk_error *err);
#define PK_RANK_LABEL "rank "
int pk_job_label(struct pk_merge *job, bool by_rank, struct pk_error *err);
/* align.c: finds each trace's correction, with the help of skew.c. */
int pk_job_align(struct pk_merge *job, struct pk_error *err);
int pk_job_align_collectives(struct pk_merge *job, struct pk_error *err);
/* numbering.c: gives each process, lane and id page its number. */
int pk_job_number(struct pk_merge *job, struct pk_error *err);
/* cut.c: decides which events to keep. */
int pk_job_cut(struct pk_merge *job, struct pk_error *err);
/* align.c: the time that the kept events cover, and the time base that gives the first ts 0. */
struct pk_extent pk_job_extent(const struct pk_merge *job);
int pk_job_set_origin(struct pk_merge *job, struct pk_error *err);
/* write.c and report.c */
int pk_job_write(struct pk_merge *job, struct pk_output *output, struct pk_error *err);
int pk_job_report(const struct pk_merge *job, struct pk_output *output, struct pk_error *err);
