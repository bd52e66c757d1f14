/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/models.h"

#include <stdio.h>
#include <stdlib.h>

#include "libperfevents/paths.h"
#include "libperfevents/rules/rules.h"

/* Where perf's architectures lie, seen from the folders that users name. */
static const char *const arch_folders[] = { "", "arch/", "tools/perf/pmu-events/arch/" };

static const char *find_arch_folder(const char *path)
{
	static const char *const known[] = { "x86", "arm64" };
	char name[64];

	for (size_t i = 0; i < PK_COUNT(arch_folders); i++) {
		for (size_t k = 0; k < PK_COUNT(known); k++) {
			snprintf(name, sizeof(name), "%s%s/" PK_EV_MAPFILE, arch_folders[i],
				 known[k]);
			if (pk_ev_folder_has(path, name))
				return arch_folders[i];
		}
	}
	return NULL;
}

int pk_events_is_tree(const char *path)
{
	return pk_ev_folder_has(path, PK_EV_MAPFILE) || find_arch_folder(path);
}

static int add_model(struct pk_events_tree *tree, struct pk_ev_model model, struct pk_error *err)
{
	if (PK_GROW(tree->models, tree->capacity, tree->count + 1) < 0)
		return pk_fail_nomem(err);
	tree->models[tree->count++] = model;
	return 0;
}

/* Rewrites the lines of the map, which name files, to name models as perf's do. */
static int add_platforms(struct pk_events_tree *tree, const char *top, struct pk_ev_cpu_map *map,
			 const struct pk_hooks *hooks, struct pk_error *err)
{
	int r = pk_ev_mapfile_read(&tree->perfmon, top, hooks, err);
	size_t room = map->count;

	map->count = 0;
	for (size_t i = 0; r == 0 && i < tree->perfmon.count; i++) {
		const struct pk_ev_platform *platform = &tree->perfmon.platforms[i];

		for (size_t k = 0; k < platform->processors.count && map->count < room; k++) {
			map->lines[map->count].pattern =
				pk_names_get(&platform->processors, k, NULL);
			map->lines[map->count++].folder = platform->model;
		}
		r = add_model(tree, (struct pk_ev_model){ platform->model, top, platform }, err);
	}
	return r;
}

/* perf builds every folder, also those of system PMUs, which no line of the mapfile names. */
static int add_folders(struct pk_events_tree *tree, const char *parent, size_t top_len, int depth,
		       struct pk_error *err)
{
	struct pk_ev_paths folders, files;
	int r = pk_ev_subfolders(&tree->pool, parent, &folders, err);

	for (size_t i = 0; r == 0 && i < folders.count; i++) {
		const char *folder = folders.items[i];

		r = pk_ev_json_files(&tree->pool, folder, &files, err);
		if (r == 0 && (files.count || pk_ev_folder_has(folder, "sys")))
			r = add_model(tree, (struct pk_ev_model){ folder + top_len, folder, NULL },
				      err);
		else if (r == 0 && depth < PK_EV_MAX_DEPTH)
			r = add_folders(tree, folder, top_len, depth + 1, err);
	}
	return r;
}

static int add_listed_models(struct pk_events_tree *tree, const char *top,
			     const struct pk_ev_cpu_map *map, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < map->count; i++) {
		const struct pk_ev_cpu_line *line = &map->lines[i];
		const char *folder = pk_ev_path(&tree->pool, top, line->folder);

		if (!*line->folder)
			return pk_fail_line(
				err, -EBADMSG, line->number,
				"%s: line %llu: not of the form CPU,VERSION,FOLDER,core", map->path,
				(unsigned long long)line->number);
		r = add_model(tree, (struct pk_ev_model){ line->folder, folder, NULL }, err);
	}
	return r;
}

static int add_arch(struct pk_events_tree *tree, const char *top, const struct pk_hooks *hooks,
		    struct pk_error *err)
{
	struct pk_ev_cpu_map *map;
	int r;

	if (PK_GROW(tree->maps, tree->map_capacity, tree->map_count + 1) < 0)
		return pk_fail_nomem(err);
	map = &tree->maps[tree->map_count++];
	r = pk_ev_cpu_map_read(map, &tree->pool, top, err);
	if (r < 0)
		return r;
	/* A checkout that lies beside perf's folders is no part of their tree. */
	if (map->is_intels && top != tree->path) {
		tree->map_count--;
		return 0;
	}
	if (map->is_intels)
		return add_platforms(tree, top, map, hooks, err);
	r = add_listed_models(tree, top, map, err);
	return r < 0 ? r : add_folders(tree, top, strlen(pk_ev_path(&tree->pool, top, "")), 1, err);
}

static int add_archs(struct pk_events_tree *tree, const struct pk_hooks *hooks,
		     struct pk_error *err)
{
	const char *beneath = find_arch_folder(tree->path);
	struct pk_ev_paths archs;
	int r;

	if (!beneath || pk_ev_folder_has(tree->path, PK_EV_MAPFILE))
		return add_arch(tree, tree->path, hooks, err);
	r = pk_ev_subfolders(&tree->pool, pk_ev_path(&tree->pool, tree->path, beneath), &archs,
			     err);
	for (size_t i = 0; r == 0 && i < archs.count; i++)
		if (pk_ev_folder_has(archs.items[i], PK_EV_MAPFILE))
			r = add_arch(tree, archs.items[i], hooks, err);
	return r;
}

static int by_name(const void *a, const void *b)
{
	const struct pk_ev_model *first = a, *second = b;

	return strcmp(first->name, second->name);
}

/* A model has come once for each of its lines, and once for its folder. */
static int order_models(struct pk_events_tree *tree, struct pk_error *err)
{
	size_t last = 0;

	if (!tree->count)
		return pk_fail(err, -ENODATA, "%s: holds no models", tree->path);
	qsort(tree->models, tree->count, sizeof(*tree->models), by_name);
	for (size_t i = 1; i < tree->count; i++) {
		const struct pk_ev_model *kept = &tree->models[last], *next = &tree->models[i];

		if (by_name(kept, next) != 0)
			tree->models[++last] = *next;
		else if (!pk_ev_is(kept->folder, next->folder))
			return pk_fail(err, -EBADMSG,
				       "both %s and %s are the model %s; name one tree",
				       kept->folder, next->folder, kept->name);
	}
	tree->count = last + 1;
	return 0;
}

int pk_events_tree_open(const char *path, const struct pk_events_opts *opts,
			struct pk_events_tree **out, struct pk_error *err)
{
	struct pk_ev_settings settings;
	struct pk_events_tree *tree;
	int r = pk_ev_settings_read(&settings, opts, PK_EV_USES_SOURCE_OPTIONS, err);

	*out = NULL;
	if (r < 0)
		return r;
	tree = calloc(1, sizeof(*tree));
	if (!tree)
		return pk_fail_nomem(err);
	tree->path = *path ? pk_ev_copy(&tree->pool, path, strlen(path)) : ".";
	r = add_archs(tree, &settings.hooks, err);
	if (r == 0)
		r = order_models(tree, err);
	r = pk_ev_pool_result(&tree->pool, r, err);
	if (r < 0)
		pk_events_tree_free(tree);
	else
		*out = tree;
	return r;
}

const char *pk_events_tree_model(const struct pk_events_tree *tree, size_t index)
{
	return index < tree->count ? tree->models[index].name : NULL;
}

int pk_ev_load_model(struct pk_ev_loader *loader, const struct pk_ev_model *model)
{
	const struct pk_ev_platform *platform = model->platform;
	struct pk_ev_pool *pool = &loader->events->pool;
	int r = 0;

	loader->events->model = pk_ev_copy(pool, model->name, strlen(model->name));
	if (!platform)
		return pk_ev_load_folder(loader, model->folder);
	loader->events->is_whole_model = true;
	loader->traits = pk_ev_traits(platform->name);
	for (enum pk_ev_role role = 0; r == 0 && role <= PK_EV_EXPERIMENTAL; role++) {
		r = pk_progress(&loader->settings.hooks, "reading", role, PK_EV_EXPERIMENTAL + 1,
				loader->err);
		if (r == 0 && platform->files[role])
			r = pk_ev_load_file(loader,
					    pk_ev_path(pool, model->folder, platform->files[role]),
					    pk_ev_hybrid_unit(platform, role));
	}
	return r;
}

int pk_events_tree_read(const struct pk_events_tree *tree, size_t index,
			const struct pk_events_opts *opts, struct pk_events **out,
			struct pk_error *err)
{
	struct pk_ev_loader loader;
	int r = pk_ev_load_start(&loader, opts, err);

	if (r == 0 && index >= tree->count)
		r = pk_fail(err, -EINVAL, "%s has no model %zu", tree->path, index);
	if (r == 0)
		r = pk_ev_load_model(&loader, &tree->models[index]);
	if (r == 0 && !loader.settings.opts.unit_count && !loader.events->count &&
	    !pk_events_metric_count(loader.events))
		r = pk_fail(err, -ENODATA, "%s: %s holds no events", tree->path,
			    tree->models[index].name);
	return pk_ev_load_finish(&loader, r, out);
}

void pk_events_tree_free(struct pk_events_tree *tree)
{
	if (!tree)
		return;
	pk_ev_mapfile_free(&tree->perfmon);
	pk_ev_pool_free(&tree->pool);
	free(tree->maps);
	free(tree->models);
	free(tree);
}
