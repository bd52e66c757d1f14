/* SPDX-License-Identifier: MIT */
/* Converting a perfmon checkout, by the current rules. */
#include <stdatomic.h>
#include <stdlib.h>

#include "common/dir.h"
#include "common/parallel.h"
#include "libperfevents/convert/job.h"
#include "libperfevents/cpu_map.h"
#include "libperfevents/paths.h"

struct tree {
	struct pk_ev_job job;
	const char *perfmon;
	struct pk_ev_mapfile map;
	atomic_size_t converted;
};

static int read_mapfile(struct tree *tree, struct pk_error *err)
{
	const char *path = pk_ev_path(&tree->map.pool, tree->perfmon, PK_EV_MAPFILE);
	int r = pk_ev_mapfile_read(&tree->map, tree->perfmon, &tree->job.settings.hooks, err);

	return r < 0 ? r : pk_ev_job_protect(&tree->job, path, err);
}

static int protect_inputs(struct tree *tree, const struct pk_ev_platform *platform,
			  struct pk_error *err)
{
	int r = 0;

	for (size_t role = 0; r == 0 && role < PK_EV_ROLES; role++) {
		char *path;

		if (!platform->files[role])
			continue;
		path = pk_path_join(tree->perfmon, platform->files[role]);
		r = path ? pk_ev_job_protect(&tree->job, path, err) : pk_fail_nomem(err);
		free(path);
	}
	return r;
}

static int refuse_platform(const struct tree *tree, const char *name, struct pk_error *err)
{
	struct pk_buf known = { 0 };
	int r;

	for (size_t i = 0; i < tree->map.count; i++)
		pk_buf_printf(&known, " %s", tree->map.platforms[i].name);
	r = known.failed ? pk_fail_nomem(err)
			 : pk_fail(err, -ENOENT, "%s has no platform %s; it has%s", tree->perfmon,
				   name, known.data);
	pk_buf_free(&known);
	return r;
}

static bool choose_platform(struct pk_ev_mapfile *map, const char *name)
{
	for (size_t i = 0; i < map->count; i++) {
		struct pk_ev_platform *platform = &map->platforms[i];

		if (pk_ev_is_any_case(name, platform->name) ||
		    pk_ev_is_any_case(name, platform->model)) {
			platform->is_left_out = false;
			return true;
		}
	}
	return false;
}

static int choose_platforms(struct tree *tree, struct pk_error *err)
{
	const struct pk_events_opts *opts = &tree->job.settings.opts;
	int r = 0;

	for (size_t i = 0; i < tree->map.count; i++)
		tree->map.platforms[i].is_left_out = opts->platform_count > 0;
	for (size_t i = 0; i < opts->platform_count; i++)
		if (!choose_platform(&tree->map, opts->platforms[i]))
			return refuse_platform(tree, opts->platforms[i], err);
	for (size_t i = 0; r == 0 && i < tree->map.count; i++) {
		tree->job.platforms += !tree->map.platforms[i].is_left_out;
		r = protect_inputs(tree, &tree->map.platforms[i], err);
	}
	return r;
}

static int convert_platform(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct tree *tree = context;
	const struct pk_ev_platform *platform = &tree->map.platforms[item];
	int r;

	(void)worker;
	if (platform->is_left_out)
		return 0;
	r = pk_progress(&tree->job.settings.hooks, "converting", tree->converted,
			tree->job.platforms, err);
	if (r == 0)
		r = pk_ev_convert_platform(&tree->job, tree->perfmon, platform, err);
	tree->converted++;
	return r;
}

int pk_events_convert_tree(const char *perfmon, const char *outdir,
			   const struct pk_events_opts *opts, struct pk_events_summary **out,
			   struct pk_error *err)
{
	struct tree tree = { .perfmon = *perfmon ? perfmon : "." };
	int r = pk_ev_job_start(&tree.job, outdir, opts, PK_EV_USES_TREE_OPTIONS, err);

	if (r == 0)
		r = read_mapfile(&tree, err);
	if (r == 0)
		r = choose_platforms(&tree, err);
	if (r == 0)
		r = pk_ev_update_mapfile(&tree.job, &tree.map, err);
	if (r == 0)
		r = pk_parallel_for(pk_thread_count(tree.job.settings.opts.threads), tree.map.count,
				    convert_platform, &tree, err);
	pk_ev_mapfile_free(&tree.map);
	return pk_ev_job_finish(&tree.job, r, out, err);
}
