/* SPDX-License-Identifier: MIT */
/* A folder may hold other files, copies, earlier results of its traces, and merges that are inputs.
 */
#include "libtrace/plan/admit/admit.h"

#include <stdlib.h>

#include "common/text.h"
#include "libtrace/plan/decisions.h"

static void warn_of_misleading_name(const struct pk_env *env)
{
	static const char *const endings[] = { ".zip", ".tar", ".tgz", ".tar.gz", ".7z", ".zst",
					       ".xz",  ".bz2", ".csv", ".html",	  ".db" };

	for (size_t i = 0; env->output && i < PK_COUNT(endings); i++)
		if (!pk_writes_protobuf(env) && pk_ends_with(env->output, endings[i]))
			pk_warn(&env->hooks,
				"%s: this will be JSON, not a %s file; name it .json, or .json.gz to compress it",
				env->output, endings[i]);
}

static int skip_repeats(struct pk_plan *plan, struct pk_error *err)
{
	static const char *const reasons[] = {
		[PK_REPEATS_FILE] = "it is the same as ",
		[PK_REPEATS_EVENTS] = "it repeats the events of ",
		[PK_REPEATS_PASS] = "it is another pass of ",
	};

	(void)err;
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (source->is_output)
			pk_skip(plan, source, "it is the output", "");
		else if (source->repeats)
			pk_skip(plan, source, reasons[source->repeats], pk_root_of(source)->path);
		/* What remains of a recording is no rank of the job. */
		else if (source->hidden && source->trace_count == 1 && pk_sums_up(plan->env) &&
			 !plan->env->output)
			pk_skip(plan, source, "a summary reads the fuller file of that recording, ",
				pk_root_of(source)->path);
	}
	return 0;
}

/* A caller who lists kernels reads dispatch logs itself, since a trace has no room for all they
 * say. */
static int hand_over_logs(struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_merge_opts *opts = &plan->env->opts;
	const char **paths = calloc(plan->source_count + 1, sizeof(*paths));
	int r = paths ? 0 : pk_fail_nomem(err);

	for (size_t i = 0; r >= 0 && opts->each_log && i < plan->source_count; i++) {
		const struct pk_source *log = plan->sources[i].found;
		size_t count = 0;

		if (!log->log.is_first || plan->sources[i].is_skipped)
			continue;
		for (; log; log = log->log.next) {
			paths[count++] = log->path;
			/* The dispatches that only it has still come as a trace's do. */
			if (!log->hidden || log->repeats)
				pk_skip(plan, log, NULL, NULL);
		}
		r = opts->each_log(opts->user, paths, count, err);
	}
	free(paths);
	return PK_MIN(r, 0);
}

static bool is_recording(const struct pk_plan *plan, const struct pk_source *source)
{
	return pk_is_candidate(plan, source) && !source->is_merge && !source->log.is_listing;
}

/* Whether the source is a new recording in the place of what the result was made of. */
static bool outdates(const struct pk_source *source, const struct pk_source *result)
{
	const struct pk_trace *old = result->traces, *trace = source->traces;

	return old->recording != trace->recording &&
	       (result->log.is_listing || strcmp(old->path, trace->path) == 0 ||
		(old->rank >= 0 && old->rank == trace->rank)) &&
	       pk_lies_in_folder_of(source->path, result);
}

/* A merge loses no event, but figures must not mix a job with its earlier run in the same folder.
 */
static int skip_outdated_results(struct pk_plan *plan, struct pk_error *err)
{
	bool has_warned = false;

	(void)err;
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *result = plan->sources[i].found, *newer = NULL;
		bool has_recordings = false;

		if (!pk_is_candidate(plan, result) || is_recording(plan, result) ||
		    result->original || !pk_lies_in_folder_of(result->traces->path, result))
			continue;
		for (size_t k = 0; !newer && k < plan->source_count; k++) {
			if (!is_recording(plan, plan->sources[k].found))
				continue;
			has_recordings = true;
			newer = outdates(plan->sources[k].found, result) ? plan->sources[k].found
									 : NULL;
		}
		if (newer && !plan->env->output) {
			pk_skip(plan, result, "it is a result of an earlier recording than ",
				newer->path);
		} else if (has_recordings && !has_warned) {
			pk_warn(&plan->env->hooks,
				"%s: an earlier result of this folder, from traces that have changed or gone "
				"since; it is read too, so move it away if it is of an earlier job",
				result->path);
			has_warned = true;
		}
	}
	return 0;
}

int pk_plan_admit(struct pk_plan *plan, struct pk_error *err)
{
	static int (*const steps[])(struct pk_plan *, struct pk_error *) = {
		skip_repeats,	pk_skip_earlier_merges, skip_outdated_results,
		hand_over_logs, pk_skip_other_files,	pk_tell_of_inputs,
	};
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(steps); i++)
		r = steps[i](plan, err);
	if (r < 0)
		return r;
	warn_of_misleading_name(plan->env);
	return 0;
}
