/* SPDX-License-Identifier: MIT */
/* Shares the threads among the sources' surveys, and then passes judgement on each source. */
#include <stdlib.h>

#include "common/parallel.h"
#include "libtrace/input/discover.h"
#include "libtrace/input/emit.h"
#include "libtrace/model/losses.h"
#include "libtrace/plan/admit.h"
#include "libtrace/survey/one_source.h"

struct round {
	struct pk_merge *job;
	struct pk_source **sources;
	size_t count;
	unsigned threads_each;
};

static int survey_one(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	const struct round *round = context;
	struct pk_source *source = round->sources[item];
	int r = pk_survey_source(round->job, source, round->threads_each, err);

	(void)worker;
	if (r == 0 && source->content == PK_CONTENT_ROCPROFV3)
		r = pk_convert_rocprofv3(round->job, source, err);
	/* A damaged trace is still the user's. */
	return source->is_output && r == -EBADMSG ? pk_refuse_to_replace(source->path, err) : r;
}

/*
 * A thread for each source costs least. But a source with more than one thread's share of the bytes
 * would keep the others waiting, so those go first and are split.
 */
static int survey_round(struct round *round, bool large, struct pk_error *err)
{
	struct pk_merge *job = round->job;
	unsigned threads = job->opts.threads;

	round->count = 0;
	for (size_t i = 0; i < job->source_count; i++) {
		struct pk_source *source = job->sources[i];
		bool is_large = pk_store_size(&source->store) > job->progress_total / threads;

		if (source->content == PK_CONTENT_UNKNOWN && is_large == large)
			round->sources[round->count++] = source;
	}
	if (!round->count)
		return 0;
	round->threads_each = (unsigned)PK_MAX(1, threads / round->count);
	return pk_parallel_for(threads, round->count, survey_one, round, err);
}

static int survey_unknown(struct pk_merge *job, struct pk_error *err)
{
	struct round round = { .job = job };
	int r;

	job->progress_done = job->progress_total = 0;
	for (size_t i = 0; i < job->source_count; i++)
		if (job->sources[i]->content == PK_CONTENT_UNKNOWN)
			job->progress_total += pk_store_size(&job->sources[i]->store);
	round.sources = calloc(job->source_count + 1, sizeof(struct pk_source *));
	if (!round.sources)
		return pk_fail_nomem(err);
	r = survey_round(&round, true, err);
	if (r == 0)
		r = survey_round(&round, false, err);
	free(round.sources);
	return r;
}

static int skip(struct pk_merge *job, struct pk_source *source, const char *reason,
		const char *detail)
{
	source->content = PK_CONTENT_OTHER;
	pk_warn(&job->hooks, "%s: skipped: %s%s", source->path, reason, detail);
	return 0;
}

static bool has_merged_input(const struct pk_merge *job)
{
	for (size_t i = 0; i < job->source_count; i++)
		if (job->sources[i]->is_merge && job->sources[i]->content == PK_CONTENT_TRACE)
			return true;
	return false;
}

/* Among other merges, the file at the output's name may be one node's, so it needs a survey too. */
static void doubt_earlier_output(const struct pk_merge *job)
{
	for (size_t i = 0; i < job->source_count; i++) {
		struct pk_source *source = job->sources[i];

		if (source->is_merge && source->content == PK_CONTENT_OTHER &&
		    has_merged_input(job))
			source->content = PK_CONTENT_UNKNOWN;
	}
}

static int judge_output(struct pk_merge *job, struct pk_source *source, struct pk_error *err)
{
	bool is_input = source->content == PK_CONTENT_TRACE || source->content == PK_CONTENT_LOST;

	if (is_input && !pk_repeats_other_inputs(job, source))
		return pk_refuse_to_replace(source->path, err);
	return skip(job, source, "it is the output", "");
}

static int judge_input(struct pk_merge *job, struct pk_source *source, struct pk_error *err)
{
	bool is_other = source->content == PK_CONTENT_OTHER || source->content == PK_CONTENT_TEXT;
	int r = 0;

	if (is_other && !source->named)
		return skip(job, source, "not a trace: it looks like ", source->looks_like);
	if (!source->named && pk_repeats_other_inputs(job, source))
		return skip(job, source, "it is an earlier merge of the other inputs", "");
	if (is_other) {
		r = pk_fail(err, -EBADMSG, "%s: not a trace: it looks like %s", source->path,
			    source->looks_like);
		if (pk_job_has(job, PK_MERGE_SALVAGE))
			r = pk_lose_source(job, source, err);
	}
	if (r < 0)
		return r;
	if (!source->trace_count && !pk_source_add_trace(source, strdup(source->path)))
		return pk_fail_nomem(err);
	pk_losses_warn(job, source);
	if (source->has_system_events)
		pk_warn(&job->hooks,
			"%s: its systemTraceEvents are kept as metadata but not merged",
			source->path);
	return 0;
}

int pk_job_survey(struct pk_merge *job, struct pk_error *err)
{
	int r = survey_unknown(job, err);

	for (size_t i = 0; r == 0 && job->opts.import && i < job->source_count; i++)
		if (job->sources[i]->content == PK_CONTENT_TEXT)
			r = pk_convert_import(job, job->sources[i], err);
	doubt_earlier_output(job);
	/* What was converted is unknown again. */
	if (r == 0)
		r = survey_unknown(job, err);
	for (size_t i = 0; r == 0 && i < job->source_count; i++)
		if (!job->sources[i]->is_output)
			r = judge_input(job, job->sources[i], err);
	for (size_t i = 0; r == 0 && i < job->source_count; i++)
		if (job->sources[i]->is_output)
			r = judge_output(job, job->sources[i], err);
	return r;
}
