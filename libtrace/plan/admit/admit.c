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
	if (r == 0)
		r = pk_tell_of_inputs(plan, err);
	if (r < 0)
		return r;
	pk_warn_of_stale_result(plan);
	warn_of_misleading_name(plan->env);
	return 0;
}
