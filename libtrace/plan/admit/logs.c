/* SPDX-License-Identifier: MIT */
/* A caller who lists kernels reads dispatch logs itself, since a trace has no room for all they
 * say. */
#include <stdlib.h>

#include "libtrace/model/file_names.h"
#include "libtrace/plan/admit/admit.h"

struct groups {
	struct pk_plan *plan;
	struct member {
		size_t leader, source;
	} * members;
	size_t count;
	struct pk_names timed_folders; /* those on the paths of all that has events */
	struct pk_names runs;
	size_t *leaders; /* of the runs */
};

static bool is_log_file(const struct pk_source *source)
{
	return source->log.is_log && source->log.is_file;
}

/* What the logs of one run have in common, if they lack the times to show it; at may be NULL. */
static struct pk_span run_of(const struct pk_source *log)
{
	struct pk_span stem = pk_path_before(log->path, "_counter_collection.csv");

	if (log->log.is_in_workload)
		return pk_folder_of(log->path);
	return stem.at ? stem : pk_path_before(log->path, "_kernel_trace.csv");
}

/* Returns the first log of the run to have come here, or -ENOMEM. */
static ssize_t leader_of_run(struct groups *groups, const struct pk_source *log)
{
	struct pk_span run = run_of(log);
	size_t known = groups->runs.count;
	ssize_t number = run.at ? pk_names_add(&groups->runs, run.at, run.len) : 0;

	if (!run.at || number < 0)
		return run.at ? number : (ssize_t)log->number;
	if ((size_t)number == known)
		groups->leaders[number] = log->number;
	return (ssize_t)groups->leaders[number];
}

static bool is_whole_log(const struct pk_plan *plan, const struct pk_source *source)
{
	return is_log_file(source) && pk_is_candidate(plan, source) && !source->hidden;
}

static int add_timed(struct groups *groups, const struct pk_source *source)
{
	const struct pk_source *root = pk_root_of(source);

	if (source->traces->seen.events &&
	    pk_add_folders_of(&groups->timed_folders, source->path) < 0)
		return -ENOMEM;
	if (!is_log_file(source) || !is_whole_log(groups->plan, root))
		return 0;
	groups->members[groups->count++] = (struct member){ root->number, source->number };
	return source == root && leader_of_run(groups, source) < 0 ? -ENOMEM : 0;
}

/* Beside files with times, it may be any other table of theirs, and so stays skipped. */
static int add_untimed(struct groups *groups, const struct pk_source *log)
{
	ssize_t leader = leader_of_run(groups, log);
	const struct pk_source *first = leader < 0 ? NULL : groups->plan->sources[leader].found;

	if (first &&
	    (first->content == PK_CONTENT_TRACE ||
	     pk_names_find(&groups->timed_folders, log->path, pk_folder_of(log->path).len - 1) < 0))
		groups->members[groups->count++] = (struct member){ (size_t)leader, log->number };
	return first ? 0 : -ENOMEM;
}

static int by_leader(const void *a, const void *b)
{
	const struct member *left = a, *right = b;

	if (left->leader != right->leader)
		return PK_COMPARE(left->leader, right->leader);
	if ((left->source == left->leader) != (right->source == right->leader))
		return left->source == left->leader ? -1 : 1;
	return PK_COMPARE(left->source, right->source);
}

static int hand_over(const struct groups *groups, const char **paths, struct pk_error *err)
{
	const struct pk_merge_opts *opts = &groups->plan->env->opts;
	int r = 0;

	for (size_t i = 0, count = 0; r >= 0 && i < groups->count; i++) {
		const struct member *member = &groups->members[i];
		const struct pk_source *log = groups->plan->sources[member->source].found;

		paths[count++] = log->path;
		/* The dispatches that only it has still come as a trace's do. */
		if (!log->hidden || log->repeats)
			pk_skip(groups->plan, log, NULL, NULL);
		if (i + 1 < groups->count && member[1].leader == member->leader)
			continue;
		r = opts->each_log(opts->user, paths, count, err);
		count = 0;
	}
	return PK_MIN(r, 0);
}

static int find_groups(struct groups *groups)
{
	const struct pk_plan *plan = groups->plan;
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->source_count; i++)
		if (plan->sources[i].found->content == PK_CONTENT_TRACE)
			r = add_timed(groups, plan->sources[i].found);
	for (size_t i = 0; r == 0 && i < plan->source_count; i++)
		if (plan->sources[i].found->content == PK_CONTENT_OTHER &&
		    is_log_file(plan->sources[i].found))
			r = add_untimed(groups, plan->sources[i].found);
	qsort(groups->members, groups->count, sizeof(*groups->members), by_leader);
	return r;
}

int pk_hand_over_logs(struct pk_plan *plan, struct pk_error *err)
{
	struct groups groups = { .plan = plan };
	const char **paths;
	int r;

	if (!plan->env->opts.each_log)
		return 0;
	groups.members = calloc(plan->source_count + 1, sizeof(*groups.members));
	groups.leaders = calloc(plan->source_count + 1, sizeof(*groups.leaders));
	paths = calloc(plan->source_count + 1, sizeof(*paths));
	r = groups.members && groups.leaders && paths && find_groups(&groups) == 0
		    ? hand_over(&groups, paths, err)
		    : pk_fail_nomem(err);
	pk_names_free(&groups.timed_folders);
	pk_names_free(&groups.runs);
	free(groups.members);
	free(groups.leaders);
	free(paths);
	return r;
}
