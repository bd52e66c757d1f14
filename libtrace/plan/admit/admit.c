/* SPDX-License-Identifier: MIT */
/* A folder may hold other files, copies, earlier results of its traces, and merges that are inputs.
 */
#include "libtrace/plan/admit/admit.h"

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

/* The folder may be that of a job that has run again since. */
static void warn_of_stale_result(const struct pk_plan *plan)
{
	const struct pk_source *stale = NULL;
	bool has_raw_input = false;

	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (!pk_is_candidate(plan, source))
			continue;
		has_raw_input |= !source->is_merge;
		if (!stale && source->is_merge &&
		    pk_lies_in_folder_of(source->traces->path, source))
			stale = source;
	}
	if (stale && has_raw_input)
		pk_warn(&plan->env->hooks,
			"%s: an earlier merge of this folder, with traces that have changed or gone since; "
			"it is merged too, so move it away if it is of an earlier job",
			stale->path);
}

int pk_plan_admit(struct pk_plan *plan, struct pk_error *err)
{
	static int (*const steps[])(struct pk_plan *, struct pk_error *) = {
		skip_repeats,	   pk_skip_earlier_merges, pk_check_outputs,  pk_tell_of_doubles,
		pk_hand_over_logs, pk_skip_other_files,	   pk_tell_of_inputs,
	};
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(steps); i++)
		r = steps[i](plan, err);
	if (r < 0)
		return r;
	warn_of_stale_result(plan);
	warn_of_misleading_name(plan->env);
	return 0;
}
