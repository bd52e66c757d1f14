/* SPDX-License-Identifier: MIT */
/* The public calls, and the order of a merge's stages. Only this file sees all of a merge. */
#include "libtrace/merge.h"

#include <stdlib.h>

#include "libtrace/analysis/compare/compare.h"
#include "libtrace/analysis/each_kernel.h"
#include "libtrace/analysis/sum_up.h"
#include "libtrace/cut/cut.h"
#include "libtrace/input/input.h"
#include "libtrace/output/summary/page.h"
#include "libtrace/output/summary/table_writers.h"
#include "libtrace/output/write.h"
#include "libtrace/plan/job/job.h"
#include "libtrace/survey/survey.h"
#include "libtrace/timeline/timeline.h"

/* A chunk, its marks and its output should fit a core's second-level cache together. */
#define CHUNK_SIZE ((size_t)256 * 1024)

struct pk_merge {
	struct pk_env env;
	pthread_mutex_t hook_lock;
	struct pk_meter meter;
	struct pk_spool spool;
	bool is_open; /* those four can be used */
	struct pk_sources sources;
	struct pk_plan plan;
	struct pk_merge_summary summary;
	struct pk_given_inputs inputs;	/* during the run */
	struct pk_summary *job_summary; /* if it was asked for */
};

static void sum_up_for_viewer(const struct pk_plan *plan, struct pk_merge_summary *summary)
{
	summary->format =
		pk_writes_protobuf(plan->env) ? PK_MERGE_FORMAT_PERFETTO : PK_MERGE_FORMAT_JSON;
	summary->min_duration_ns = plan->min_duration_ns;
	summary->cut_landmarks = plan->cut_landmarks;
	for (size_t i = 0; i < plan->written_count; i++)
		summary->slices_written += pk_plan_of(plan, plan->written[i])->kept_slices;
}

static void sum_up(struct pk_merge *merge, const struct pk_written *written)
{
	const struct pk_plan *plan = &merge->plan;
	struct pk_merge_summary *summary = &merge->summary;

	*summary = (struct pk_merge_summary){ .input_count = plan->included_count,
					      .base_ns = plan->base_ns,
					      .span_ns = plan->span_ns,
					      .slowest_step = plan->slowest_step,
					      .slowest_step_ns = plan->slowest_step_ns,
					      .json_bytes = written->json_bytes,
					      .file_bytes = written->file_bytes,
					      .straggler = plan->straggler };
	sum_up_for_viewer(plan, summary);
	for (size_t i = 0; i < plan->trace_count; i++) {
		const struct pk_trace *found = plan->traces[i]->found;
		struct pk_merge_input *info = &plan->traces[i]->info;

		summary->events_written += info->events_written = plan->traces[i]->kept.events;
		summary->events_filtered += info->events_filtered =
			found->seen.events - info->events_written;
		summary->events_read += info->events_read = found->seen.events + info->events_lost;
		summary->events_lost += info->events_lost;
		summary->losses +=
			found == found->source->traces
				? found->source->loss_count + found->source->unlisted_losses
				: 0;
		for (unsigned kind = 0; kind < PK_REPAIR_KINDS; kind++)
			summary->repairs += pk_trace_repairs(found, kind);
	}
}

static int analyse(struct pk_merge *merge, struct pk_error *err)
{
	struct pk_blame *blame;
	int r = pk_blame_open(&merge->plan, &blame, err);

	if (r == 0)
		r = pk_plan_set_origin(&merge->plan, err);
	merge->inputs.share_a_clock = merge->plan.trace_count == 1;
	if (r == 0 && pk_sums_up(merge->plan.env))
		r = pk_sum_up(&merge->plan, blame, merge->inputs, &merge->job_summary, err);
	pk_blame_free(blame);
	return r;
}

static int run_stages(const struct pk_env *env, struct pk_merge *merge, struct pk_output *output,
		      struct pk_error *err)
{
	struct pk_written written = { 0 };
	int r = pk_survey(env, &merge->sources, err);

	if (r == 0)
		r = pk_build_timelines(env, &merge->sources, err);
	if (r == 0)
		r = pk_plan(env, &merge->sources, &merge->plan, err);
	if (r == 0 && !merge->plan.trace_count)
		return 0;
	if (r == 0)
		r = pk_build_late_timelines(env, &merge->sources, merge->plan.written,
					    merge->plan.written_count, err);
	if (r == 0)
		r = pk_cut(&merge->plan, err);
	if (r == 0)
		r = analyse(merge, err);
	if (r == 0)
		r = pk_list_kernels(&merge->plan, err);
	if (r == 0 && env->output)
		r = pk_write(&merge->plan, output, &written, err);
	if (r == 0)
		sum_up(merge, &written);
	return r;
}

static struct pk_merge *start(const struct pk_env *env, struct pk_given_inputs inputs)
{
	struct pk_merge *merge = malloc(sizeof(*merge));

	if (!merge)
		return NULL;
	*merge = (struct pk_merge){ .env = *env,
				    .hook_lock = PTHREAD_MUTEX_INITIALIZER,
				    .is_open = true,
				    .inputs = inputs };
	merge->env.hooks = (struct pk_hooks){ env->opts.warn, env->opts.progress, env->opts.user,
					      &merge->hook_lock };
	merge->env.meter = &merge->meter;
	merge->env.spool = &merge->spool;
	pk_spool_init(&merge->spool, env->opts.max_temp_bytes);
	return merge;
}

/* Gives the temporary space back. The results stay. */
static void stop(struct pk_merge *merge)
{
	if (!merge->is_open)
		return;
	merge->is_open = false;
	merge->plan.env = NULL;
	pk_spool_close(&merge->spool);
	pthread_mutex_destroy(&merge->hook_lock);
}

static int discover(struct pk_merge *merge, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < merge->inputs.count; i++)
		r = merge->inputs.paths[i]
			    ? pk_discover(&merge->env, merge->inputs.paths[i], &merge->sources, err)
			    : pk_fail(err, -EINVAL, "input %zu is NULL", i);
	return r;
}

static void warn_of_baseline(void *user, const struct pk_error *what)
{
	struct pk_error copy = *what;

	pk_error_prefix(&copy, "baseline: ");
	pk_warn_error(user, &copy);
}

static int tell_of_baseline(void *user, const struct pk_progress *progress)
{
	return pk_progress(user, progress->stage, progress->done, progress->total, NULL);
}

/* The baseline is cut as the new run is, and is as safe from being replaced by an output. */
static struct pk_merge *start_baseline(const struct pk_env *env)
{
	struct pk_merge *baseline =
		start(env, (struct pk_given_inputs){ env->opts.baselines, env->opts.baseline_count,
						     false });

	if (!baseline)
		return NULL;
	baseline->env.keeps_run = false;
	baseline->env.opts.label_count = baseline->env.opts.offset_count = 0;
	baseline->env.opts.each_kernel = NULL;
	baseline->env.opts.each_log = NULL;
	baseline->env.hooks = (struct pk_hooks){ warn_of_baseline, tell_of_baseline,
						 (void *)&env->hooks, &baseline->hook_lock };
	return baseline;
}

static int sum_up_baseline(struct pk_merge *baseline, struct pk_error *err)
{
	const struct pk_sources *sources = &baseline->sources;
	int r = discover(baseline, err);

	if (r == 0 && sources->count == 1)
		r = pk_read_stored_summary(&baseline->env, &sources->list[0]->store,
					   &baseline->job_summary, err);
	if (r == 0)
		r = run_stages(&baseline->env, baseline, NULL, err);
	stop(baseline);
	if (r < 0 && r != -ENOMEM && r != -ECANCELED)
		pk_error_prefix(err, "baseline: ");
	return PK_MIN(r, 0);
}

/* The baseline comes first, since a wrong name should fail before the long work does. */
static int run_beside_baseline(struct pk_merge *merge, struct pk_error *err)
{
	struct pk_merge *baseline = start_baseline(&merge->env);
	int r = baseline ? sum_up_baseline(baseline, err) : pk_fail_nomem(err);

	if (r == 0)
		r = run_stages(&merge->env, merge, NULL, err);
	if (r == 0)
		r = pk_compare(&merge->env, baseline->job_summary, merge->job_summary, err);
	pk_merge_free(baseline);
	return r;
}

static int keep_waiting(const void *env, struct pk_error *err)
{
	return pk_env_advance(env, "writing", 0, err);
}

static int open_output(const struct pk_env *env, struct pk_output *output, const char *path,
		       struct pk_error *err)
{
	int r = path ? pk_output_open(output, path, err) : 0;

	if (r == 0 && path)
		pk_output_watch(output, keep_waiting, env);
	return r;
}

/* The outputs are opened first, so that a wrong name fails before the long work does. */
static int merge_sources(const struct pk_env *env, struct pk_merge *merge, struct pk_error *err)
{
	struct pk_output output = { 0 }, report = { 0 }, page = { 0 };
	int r = open_output(env, &output, env->output, err);

	if (r == 0)
		r = open_output(env, &report, env->opts.report, err);
	if (r == 0)
		r = open_output(env, &page, env->opts.page, err);
	if (r == 0)
		r = env->opts.baseline_count ? run_beside_baseline(merge, err)
					     : run_stages(env, merge, &output, err);
	if (r == 0 && env->opts.report)
		r = pk_report(&merge->plan, &merge->summary, &report, err);
	if (r == 0 && env->opts.page)
		r = pk_write_page(merge->job_summary, &page, err);
	if (r == 0)
		r = pk_output_close(&page, err);
	if (r == 0)
		r = pk_output_close(&report, err);
	if (r == 0)
		r = pk_output_commit(&output, err);
	if (r == 0)
		r = pk_output_commit(&report, err);
	if (r == 0)
		r = pk_output_commit(&page, err);
	pk_output_discard(&page);
	pk_output_discard(&output);
	pk_output_discard(&report);
	return r;
}

static int run(struct pk_env *env, struct pk_given_inputs inputs, const struct pk_merge_opts *opts,
	       struct pk_merge **out, struct pk_error *err)
{
	struct pk_error unwanted;
	struct pk_merge *merge;
	int r;

	err = err ? err : &unwanted;
	if (out)
		*out = NULL;
	if (!inputs.paths || !inputs.count || (env->output && !*env->output))
		return pk_fail(err, -EINVAL, "a merge needs an input and an output");
	r = pk_take_options(env, opts, err);
	if (r < 0)
		return r;
	merge = start(env, inputs);
	r = merge ? discover(merge, err) : pk_fail_nomem(err);
	if (r == 0)
		r = merge_sources(&merge->env, merge, err);
	if (r == 0 && !env->keeps_run)
		stop(merge);
	if (r == 0 && out)
		*out = merge;
	else
		pk_merge_free(merge);
	return r;
}

int pk_merge_tuned(const char *const *inputs, size_t input_count, const char *output,
		   const struct pk_merge_opts *opts, const struct pk_tuning *tuning,
		   struct pk_merge **out, struct pk_error *err)
{
	struct pk_env env = { .output = output, .tuning = *tuning };

	return run(&env, (struct pk_given_inputs){ inputs, input_count, false }, opts, out, err);
}

int pk_merge_run(const char *const *inputs, size_t input_count, const char *output,
		 const struct pk_merge_opts *opts, struct pk_merge **out, struct pk_error *err)
{
	const struct pk_tuning tuning = { pk_scanner_fastest(), CHUNK_SIZE };

	return pk_merge_tuned(inputs, input_count, output, opts, &tuning, out, err);
}

int pk_merge_open(const char *const *inputs, size_t input_count, const struct pk_merge_opts *opts,
		  struct pk_merge **out, struct pk_error *err)
{
	struct pk_env env = { .keeps_run = true, .tuning = { pk_scanner_fastest(), CHUNK_SIZE } };

	return run(&env, (struct pk_given_inputs){ inputs, input_count, false }, opts, out, err);
}

static int find_table(const struct pk_merge *merge, const char *name, const struct pk_table **table,
		      struct pk_error *err)
{
	*table = name ? pk_table_named(name) : NULL;
	if (!merge || !merge->is_open)
		return pk_fail(err, -EINVAL, "a table needs a merge from pk_merge_open()");
	return *table ? 0
		      : pk_fail(err, -EINVAL, "no table has that name; pk_table_name() lists them");
}

int pk_merge_table(struct pk_merge *merge, const char *table, pk_row_fn row, void *user,
		   struct pk_error *err)
{
	const struct pk_table *found;
	struct pk_error unwanted;
	int r = find_table(merge, table, &found, err);

	if (r < 0)
		return r;
	return found->rows(&merge->plan, merge->job_summary, &(struct pk_row_sink){ row, user },
			   err ? err : &unwanted);
}

int pk_merge_write_table(struct pk_merge *merge, const char *table, enum pk_table_format format,
			 pk_summary_write_fn write, void *user, struct pk_error *err)
{
	struct pk_printer out = { .write = write, .user = user };
	const struct pk_table *found;
	struct pk_error unwanted;
	int r = find_table(merge, table, &found, err);

	if (r < 0)
		return r;
	if ((unsigned)format > PK_TABLE_JSON)
		return pk_fail(err, -EINVAL, "the format is unknown to this release of libtrace");
	return pk_write_table(&out, format, found, &merge->plan, merge->job_summary,
			      err ? err : &unwanted);
}

const struct pk_merge_summary *pk_merge_get_summary(const struct pk_merge *merge)
{
	return &merge->summary;
}

const struct pk_summary *pk_summary_of(const struct pk_merge *merge)
{
	return merge->job_summary;
}

const struct pk_merge_input *pk_merge_get_input(const struct pk_merge *merge, size_t index)
{
	return index < merge->plan.trace_count ? &merge->plan.traces[index]->info : NULL;
}

uint64_t pk_merge_get_repairs(const struct pk_merge *merge, size_t index, enum pk_merge_repair kind)
{
	if (index >= merge->plan.trace_count || (unsigned)kind >= PK_REPAIR_KINDS)
		return 0;
	return pk_trace_repairs(merge->plan.traces[index]->found, kind);
}

void pk_merge_free(struct pk_merge *merge)
{
	if (!merge)
		return;
	stop(merge);
	pk_summary_free(merge->job_summary);
	pk_plan_free(&merge->plan);
	pk_sources_free(&merge->sources);
	free(merge);
}
