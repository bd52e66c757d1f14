/* SPDX-License-Identifier: MIT */
/*
 * What a merge decides, without reading the inputs. There is a plan for each source, trace, process
 * and track, and its field "found" is what the survey knows.
 */
#pragma once

#include "libtrace/model/source.h"

struct pk_trace_plan {
	const struct pk_trace *found;
	struct pk_merge_input info; /* owns label */
	size_t position;	    /* as given or found, or by rank */
	bool label_given;	    /* by the user, so a later merge keeps it */
	bool rank_is_from_path;
	struct pk_member *member; /* these two if the plan has a job, and that has the trace */
	struct pk_member_trace *in_job;
	struct pk_drift recorded_drift; /* of every merge so far, once the origin is set */
	struct pk_activity kept;
	bool is_thinned;       /* the cut leaves out slices for their kind or length */
	bool *kept_steps;      /* for each step, if a cut was made; else NULL */
	int64_t steps_before;  /* unnumbered ones, in the earlier files of its rank */
	pk_wide correction;    /* what this merge adds to offset_ns */
	struct pk_drift drift; /* which it adds as well */
	int64_t shift;	       /* from a ts of the source to one of the output, drift aside */
	size_t first_process, process_count; /* in the plan's list */
};

struct pk_process_plan {
	const struct pk_process *found;
	struct pk_trace_plan *trace;
	uint32_t pid;
	char pid_text[16];
	size_t pid_len;
	bool is_dropped; /* by a cut, which takes it off the plan's list */
};

struct pk_track_plan {
	struct pk_process_plan *process;
	uint32_t tid;
	bool renumbered;
	bool is_dropped; /* by a cut, with its name */
};

struct pk_source_plan {
	const struct pk_source *found;
	bool is_skipped, is_written, has_drift;
	const char *skip_reason, *skip_detail; /* NULL if there is nothing to tell */
	struct pk_trace_plan *traces;	       /* these three are numbered as the source's are */
	struct pk_process_plan *processes;
	struct pk_track_plan *tracks;
	struct pk_names tids; /* the pairs of process and tid that the output has */
	uint64_t first_id_page;
	uint64_t kept_slices;
	uint8_t *kept; /* see kept.h; NULL unless the source is cut */
};

/* A stretch of the clock that all traces share. A zeroed one is empty. */
struct pk_extent {
	pk_wide start, end;
	bool exists;
};

/* The ranks below world_size that no input has, whether included or not. */
struct pk_absent_ranks {
	int64_t world_size, count;
	struct pk_rank_run {
		int64_t first, last;
	} * runs; /* in order */
	size_t run_count;
};

struct pk_plan {
	const struct pk_env *env;
	struct pk_source_plan *sources; /* by the sources' numbers */
	size_t source_count;
	struct pk_trace_plan **traces;	    /* these three in the order of the timeline */
	size_t trace_count, included_count; /* the included traces come first */
	struct pk_process_plan **processes; /* of included traces only, as are the sources below */
	size_t process_count;
	const struct pk_source **written;
	size_t written_count;
	struct pk_job *job;	/* NULL unless calls are matched */
	struct pk_extent uncut; /* of the traces that were aligned */
	int64_t base_ns, span_ns;
	int64_t slowest_step, slowest_step_ns; /* if a cut asked for it; or the second is 0 */
	int64_t min_duration_ns;	       /* these two as in the summary */
	bool cut_landmarks;
	struct pk_absent_ranks absent;
	const struct pk_merge_input *straggler;
};

/* plan.c: decides all but the cut and the origin. Free the plan whether or not this succeeds. */
int pk_plan(const struct pk_env *env, const struct pk_sources *sources, struct pk_plan *plan,
	    struct pk_error *err);
void pk_plan_free(struct pk_plan *plan);
/* Starts the progress anew, for one pass over the written sources. */
void pk_plan_restart_progress(const struct pk_plan *plan);

/* align.c: the time that the kept events cover, and the time base that gives the first ts 0. */
void pk_extent_add(struct pk_extent *extent, const struct pk_trace_plan *trace,
		   struct pk_interval time);
struct pk_extent pk_plan_extent(const struct pk_plan *plan);
int pk_plan_set_origin(struct pk_plan *plan, struct pk_error *err);

/* numbering.c: whether a track of the source's process has that tid in the output. */
bool pk_has_tid(const struct pk_source_plan *source, uint32_t process, uint32_t tid);

/* missing.c: adds the first few absent ranks, as in "1, 4-6 and 9". */
void pk_add_absent_ranks(const struct pk_absent_ranks *absent, struct pk_buf *text);

/* track_names.c: these add escaped text. The last is for a track that lost its tid. */
void pk_add_process_name(const struct pk_plan *plan, const struct pk_process_plan *process,
			 struct pk_buf *text);
void pk_add_unlabelled_name(struct pk_buf *text, const struct pk_process_plan *process);
void pk_add_track_name(const struct pk_source *source, size_t track, struct pk_buf *text);

static inline struct pk_source_plan *pk_plan_of(const struct pk_plan *plan,
						const struct pk_source *source)
{
	return &plan->sources[source->number];
}

static inline struct pk_trace_plan *pk_track_trace(const struct pk_source_plan *source,
						   size_t track)
{
	return source->tracks[track].process->trace;
}

static inline uint64_t pk_new_id(const struct pk_source_plan *source, struct pk_span id)
{
	return pk_id_remap(&source->found->ids, source->first_id_page, id);
}

/* The number by which the user knows one of the trace's steps. */
static inline int64_t pk_step_number(const struct pk_trace_plan *trace, const struct pk_step *step)
{
	return trace->steps_before + step->number;
}

/* A time of the trace's source, on the clock that all traces share. */
static inline pk_wide pk_shared_time(const struct pk_trace_plan *trace, int64_t time)
{
	return trace->correction + trace->found->source->base_ns + time +
	       pk_drift_at(trace->drift, time);
}

/* The other way, to within a nanosecond. */
static inline int64_t pk_own_time(const struct pk_trace_plan *trace, pk_wide shared)
{
	pk_wide past_pivot = shared - pk_shared_time(trace, trace->drift.pivot);

	return pk_narrow(trace->drift.pivot +
			 past_pivot * PK_BILLION / (PK_BILLION + trace->drift.ppb));
}

/* A time of the trace's source as a ts of the output. The origin must be set. */
static inline int64_t pk_output_time(const struct pk_trace_plan *trace, int64_t time)
{
	int64_t sum;

	if (!trace->drift.ppb && !__builtin_add_overflow(time, trace->shift, &sum))
		return sum;
	return pk_narrow(pk_drift_at(trace->drift, time) + time + trace->shift);
}
