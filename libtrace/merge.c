/* SPDX-License-Identifier: MIT */
/* The public calls, and the order of a merge's steps. */
#include <stdlib.h>

#include "libtrace/job.h"

/* A chunk, its marks and its output should fit a core's second-level cache together. */
#define CHUNK_SIZE ((size_t)256 * 1024)

static void sum_up(struct pk_merge *job)
{
	struct pk_merge_summary *summary = &job->summary;

	summary->input_count = job->included_count;
	for (size_t i = 0; i < job->trace_count; i++) {
		struct pk_trace *trace = job->traces[i];
		struct pk_merge_input *info = &trace->info;

		summary->events_written += info->events_written = trace->kept.events;
		summary->events_filtered += info->events_filtered =
			trace->seen.events - trace->kept.events;
		summary->events_read += info->events_read = trace->seen.events + info->events_lost;
		summary->events_lost += info->events_lost;
		summary->losses += trace == trace->source->traces ? trace->source->loss_count : 0;
		for (unsigned kind = 0; kind < PK_REPAIR_KINDS; kind++)
			summary->repairs += pk_merge_get_repairs(job, i, kind);
	}
}

/*
 * A window's times are read off the timeline of all ranks, so then all are aligned. Otherwise a
 * rank that is left out need not be one that can be.
 */
static int choose_and_align(struct pk_merge *job, struct pk_error *err)
{
	bool has_window = pk_job_has(job, PK_MERGE_FROM | PK_MERGE_TO);
	int r = has_window ? 0 : pk_job_choose_traces(job, err);

	if (r == 0)
		r = pk_job_align(job, err);
	job->uncut = pk_job_extent(job);
	return r == 0 && has_window ? pk_job_choose_traces(job, err) : r;
}

static int plan(struct pk_merge *job, struct pk_error *err)
{
	static int (*const steps[])(struct pk_merge *, struct pk_error *) = {
		pk_job_survey, pk_job_list_traces, choose_and_align,
		pk_job_number, pk_job_cut,	   pk_job_set_origin,
	};
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(steps); i++)
		r = steps[i](job, err);
	if (r == 0)
		sum_up(job);
	return r;
}

/* The outputs are opened first, so that a wrong name fails before the long work does. */
static int merge_sources(struct pk_merge *job, struct pk_error *err)
{
	struct pk_output output = { 0 }, report = { 0 };
	int r = pk_output_open(&output, job->output, err);

	if (r == 0 && job->opts.report)
		r = pk_output_open(&report, job->opts.report, err);
	if (r == 0)
		r = plan(job, err);
	if (r == 0)
		r = pk_job_write(job, &output, err);
	if (r == 0 && job->opts.report)
		r = pk_job_report(job, &report, err);
	if (r == 0)
		r = pk_output_close(&report, err);
	if (r == 0)
		r = pk_output_commit(&output, err);
	if (r == 0)
		r = pk_output_commit(&report, err);
	pk_output_discard(&output);
	pk_output_discard(&report);
	return r;
}

static int run(struct pk_merge *job, const char *const *inputs, size_t input_count,
	       const struct pk_merge_opts *opts, struct pk_error *err)
{
	int r = pk_job_take_options(job, opts, err);

	job->hooks = (struct pk_hooks){ job->opts.warn, job->opts.progress, job->opts.user,
					&job->hook_lock };
	pk_spool_init(&job->spool, job->opts.max_temp_bytes);
	for (size_t i = 0; r == 0 && i < input_count; i++)
		r = inputs[i] ? pk_job_discover(job, inputs[i], err)
			      : pk_fail(err, -EINVAL, "input %zu is NULL", i);
	if (r == 0)
		r = merge_sources(job, err);
	pk_spool_close(&job->spool);
	return r;
}

int pk_merge_tuned(const char *const *inputs, size_t input_count, const char *output,
		   const struct pk_merge_opts *opts, const struct pk_tuning *tuning,
		   struct pk_merge **out, struct pk_error *err)
{
	struct pk_error unwanted;
	struct pk_merge *job;
	int r;

	if (out)
		*out = NULL;
	if (!inputs || !input_count || !output || !*output)
		return pk_fail(err, -EINVAL, "a merge needs an input and an output");
	job = malloc(sizeof(*job));
	if (!job)
		return pk_fail_nomem(err);
	*job = (struct pk_merge){ .tuning = *tuning,
				  .hook_lock = PTHREAD_MUTEX_INITIALIZER,
				  .output = output };
	r = run(job, inputs, input_count, opts, err ? err : &unwanted);
	if (r == 0 && out)
		*out = job;
	else
		pk_merge_free(job);
	return r;
}

int pk_merge_run(const char *const *inputs, size_t input_count, const char *output,
		 const struct pk_merge_opts *opts, struct pk_merge **out, struct pk_error *err)
{
	const struct pk_tuning tuning = { pk_scanner_fastest(), CHUNK_SIZE };

	return pk_merge_tuned(inputs, input_count, output, opts, &tuning, out, err);
}

const struct pk_merge_summary *pk_merge_get_summary(const struct pk_merge *merge)
{
	return &merge->summary;
}

const struct pk_merge_input *pk_merge_get_input(const struct pk_merge *merge, size_t index)
{
	return index < merge->trace_count ? &merge->traces[index]->info : NULL;
}

uint64_t pk_merge_get_repairs(const struct pk_merge *merge, size_t index, enum pk_merge_repair kind)
{
	const struct pk_trace *trace = index < merge->trace_count ? merge->traces[index] : NULL;

	/* Damage is the file's, so in an earlier merge it counts towards the first input. */
	if (!trace || trace != trace->source->traces || (unsigned)kind >= PK_REPAIR_KINDS)
		return 0;
	return trace->source->repairs.of[kind];
}

void pk_merge_free(struct pk_merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->source_count; i++)
		pk_source_free(merge->sources[i]);
	free(merge->sources);
	free(merge->traces);
	free(merge->processes);
	free(merge->written_sources);
	pthread_mutex_destroy(&merge->hook_lock);
	free(merge);
}
