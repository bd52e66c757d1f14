/* SPDX-License-Identifier: MIT */
/* A folder may hold other files, copies, earlier results of its traces, and merges that are inputs.
 */
#include "libtrace/plan/admit/admit.h"

#include "common/text.h"
#include "libtrace/model/losses.h"
#include "libtrace/plan/decisions.h"

static void warn_of_misleading_name(const struct pk_env *env)
{
	static const char *const endings[] = { ".zip", ".tar", ".tgz", ".tar.gz", ".7z", ".zst",
					       ".xz",  ".bz2", ".csv", ".html",	  ".db" };

	for (size_t i = 0; env->output && i < PK_COUNT(endings); i++)
		if (pk_ends_with(env->output, endings[i]))
			pk_warn(&env->hooks,
				"%s: this will be JSON, not a %s file; name it .json, or .json.gz to compress it",
				env->output, endings[i]);
}

static void warn_of_defects(const struct pk_env *env, const struct pk_source *source)
{
	pk_losses_warn(env, source);
	if (source->starts_like_merge && !source->is_merge && source->loss_count && !source->named)
		pk_warn(&env->hooks,
			"%s: an earlier merge that has lost its record; if it is of the other inputs, their events appear twice",
			source->path);
	if (source->has_system_events)
		pk_warn(&env->hooks,
			"%s: its systemTraceEvents are kept as metadata but not merged",
			source->path);
}

int pk_plan_admit(struct pk_plan *plan, struct pk_error *err)
{
	static int (*const steps[])(struct pk_plan *, struct pk_error *) = {
		pk_skip_other_files,
		pk_skip_copies,
		pk_skip_other_forms,
		pk_skip_repeats,
	};
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(steps); i++)
		r = steps[i](plan, err);
	if (r < 0)
		return r;
	for (size_t i = 0; i < plan->source_count; i++)
		if (!plan->sources[i].is_skipped)
			warn_of_defects(plan->env, plan->sources[i].found);
	warn_of_misleading_name(plan->env);
	return 0;
}
