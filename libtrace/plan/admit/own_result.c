/* SPDX-License-Identifier: MIT */
/* Tells a command's earlier result from a merge that is an input, when both hold other traces. */
#include <limits.h>
#include <stdio.h>

#include "common/io.h"
#include "libtrace/plan/admit/admit.h"

/* Whether a folder on the path, as it was typed, is the one that holds the output. */
static bool leads_through(const char *path, const struct stat *folder)
{
	char start[PATH_MAX];
	struct stat st;

	for (const char *p = path; (p = strchr(p, '/')); p++)
		if (snprintf(start, sizeof(start), "%.*s/", (int)(p - path), path) < PATH_MAX &&
		    stat(start, &st) == 0 && pk_same_file(&st, folder))
			return true;
	return false;
}

static bool has_merged_input(const struct pk_plan *plan)
{
	for (size_t i = 0; i < plan->source_count; i++)
		if (plan->sources[i].found->is_merge &&
		    pk_is_candidate(plan, plan->sources[i].found))
			return true;
	return false;
}

bool pk_is_own_result(const struct pk_plan *plan, const struct pk_source *merge)
{
	bool is_among_merges = merge->merges_read.count || has_merged_input(plan);
	char path[PATH_MAX];
	struct stat folder, st;

	snprintf(path, sizeof(path), "%.*s", (int)merge->folder_len, merge->path);
	if (stat(path, &folder) < 0)
		return false;
	for (size_t i = 0; i < merge->merges_read.count; i++)
		if (leads_through(pk_names_get(&merge->merges_read, i, NULL), &folder))
			return true;
	for (size_t i = 0; i < merge->trace_count; i++) {
		const struct pk_trace *trace = &merge->traces[i];

		/* Among merges, one of traces that are not here is a node's: "./" may be anywhere.
		 */
		if (is_among_merges && stat(trace->path, &st) < 0)
			continue;
		if (leads_through(trace->path, &folder))
			return true;
	}
	return false;
}

static bool has_raw_input(const struct pk_plan *plan)
{
	for (size_t i = 0; i < plan->source_count; i++)
		if (!plan->sources[i].found->is_merge &&
		    pk_is_candidate(plan, plan->sources[i].found))
			return true;
	return false;
}

/* The folder may be that of a job that has run again since. */
void pk_warn_of_stale_result(const struct pk_plan *plan)
{
	size_t count = has_raw_input(plan) ? plan->source_count : 0;

	for (size_t i = 0; i < count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (!source->is_merge || source->named || !pk_is_candidate(plan, source) ||
		    !pk_is_own_result(plan, source))
			continue;
		pk_warn(&plan->env->hooks,
			"%s: an earlier merge of this folder, with traces that have changed or gone since; "
			"it is merged too, so move it away if it is of an earlier job",
			source->path);
		return;
	}
}
