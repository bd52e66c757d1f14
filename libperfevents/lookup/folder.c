/* SPDX-License-Identifier: MIT */
#include "libperfevents/lookup/load.h"

#include <fnmatch.h>

#include "common/dir.h"
#include "libperfevents/convert/mapfile.h"
#include "libperfevents/cpu_map.h"
#include "libperfevents/paths.h"
#include "libperfevents/rules/rules.h"

/* Intel names a file for each core of a hybrid platform, as in alderlake_gracemont_core.json. */
#define HYBRID_FILE "*_*_core[._]*"

/* For a folder that has left its checkout, whose mapfile would tell. The first that fits counts. */
static const struct {
	const char *glob;
	const char *pmu;
} cores_by_name[] = {
	{ "arrowlake_crestmont_core*", "cpu_lowpower" },
	{ "*_*cove_core*", "cpu_core" },
	{ "*_bigcore_core*", "cpu_core" },
	{ "*_*mont_core*", "cpu_atom" },
	{ "*_*wolf_core*", "cpu_atom" },
	{ "*_smallcore_core*", "cpu_atom" },
};

struct folder {
	struct pk_ev_loader *loader;
	struct pk_ev_pool *pool;
	const char *platform; /* the absolute path of the folder above, such as perfmon/ADL */
	struct pk_ev_paths files;
	const char **cores; /* for each file, its PMU if the platform is hybrid */
};

static bool is_named(struct pk_ev_pool *pool, const char *path, const char *glob)
{
	return fnmatch(glob, pk_ev_lower(pool, pk_path_base(path)), 0) == 0;
}

static const char *core_by_name(struct pk_ev_pool *pool, const char *path)
{
	for (size_t i = 0; i < PK_COUNT(cores_by_name); i++)
		if (is_named(pool, path, cores_by_name[i].glob))
			return cores_by_name[i].pmu;
	return NULL;
}

bool pk_ev_is_of_other_core(struct pk_ev_pool *pool, const char *path, const char *pmu)
{
	const char *own = core_by_name(pool, path);

	/* A name tells a P-core from an E-core, but not what an E-core serves as. */
	return own && !pk_ev_is(pmu, "cpu") &&
	       pk_ev_is(own, "cpu_core") != pk_ev_is(pmu, "cpu_core");
}

static const char *core_by_mapfile(const struct pk_ev_mapfile *map, const char *path)
{
	for (size_t i = 0; i < map->count; i++) {
		const struct pk_ev_platform *platform = &map->platforms[i];

		for (enum pk_ev_role role = 0; role < PK_EV_ROLES; role++)
			if (platform->files[role] && pk_ev_hybrid_unit(platform, role) &&
			    pk_ev_is(pk_path_base(platform->files[role]), pk_path_base(path)))
				return pk_ev_hybrid_unit(platform, role);
	}
	return NULL;
}

static int assign_core(struct folder *folder, const struct pk_ev_mapfile *map, size_t index)
{
	const char *path = folder->files.items[index], *core = core_by_mapfile(map, path);
	bool is_taken = false;

	if (!core)
		core = core_by_name(folder->pool, path);
	for (size_t i = 0; core && i < index; i++)
		is_taken |= pk_ev_is(folder->cores[i], core);
	if (!core || is_taken)
		return pk_fail(
			folder->loader->err, -EBADMSG,
			"%s: cannot tell which core of a hybrid processor this describes; "
			"name the file itself, or keep the folder under perfmon's mapfile.csv",
			path);
	folder->cores[index] = core;
	return 0;
}

static int find_cores(struct folder *folder)
{
	const char *perfmon = pk_ev_parent(folder->pool, folder->platform);
	struct pk_ev_mapfile map = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < folder->files.count; i++) {
		if (!is_named(folder->pool, folder->files.items[i], HYBRID_FILE))
			continue;
		if (!map.count && pk_ev_folder_has(perfmon, PK_EV_MAPFILE))
			r = pk_ev_mapfile_read(&map, perfmon, NULL, folder->loader->err);
		if (r == 0)
			r = assign_core(folder, &map, i);
	}
	pk_ev_mapfile_free(&map);
	return r;
}

static bool is_hybrid(const struct folder *folder)
{
	size_t cores = 0;

	for (size_t i = 0; i < folder->files.count; i++) {
		const char *path = folder->files.items[i];

		if (is_named(folder->pool, path, HYBRID_FILE))
			cores += core_by_name(folder->pool, path) ? 2 : 1;
	}
	/* A known core's file is proof enough, and so are any two. */
	return cores >= 2;
}

static int load_files(struct pk_ev_loader *loader, const char *path)
{
	struct pk_ev_pool *pool = &loader->events->pool;
	struct folder folder = { loader, pool,
				 .platform = pk_ev_parent(pool, pk_ev_real_path(pool, path)) };
	int r = pk_ev_json_files(pool, path, &folder.files, loader->err);

	if (r < 0)
		return r;
	folder.cores = pk_ev_alloc(pool, (folder.files.count + 1) * sizeof(*folder.cores));
	if (!folder.cores)
		return pk_fail_nomem(loader->err);
	loader->traits = pk_ev_traits(pk_path_base(folder.platform));
	if (is_hybrid(&folder))
		r = find_cores(&folder);
	for (size_t i = 0; r == 0 && i < folder.files.count; i++) {
		r = pk_progress(&loader->settings.hooks, "reading", i, folder.files.count,
				loader->err);
		if (r == 0)
			r = pk_ev_load_file(loader, folder.files.items[i], folder.cores[i]);
	}
	return r;
}

int pk_ev_load_folder(struct pk_ev_loader *loader, const char *path)
{
	/* Intel keeps a platform's files in the first, and perf a chip's uncore in the second. */
	static const char *const parts[] = { "events", "sys" };
	struct pk_ev_pool *pool = &loader->events->pool;
	int r;

	loader->events->is_whole_model = true;
	pk_ev_arch_find(&loader->arch, pool, path);
	r = load_files(loader, path);
	for (size_t i = 0; r == 0 && i < PK_COUNT(parts); i++) {
		const char *part = pk_ev_path(pool, path, parts[i]);

		if (pk_ev_is_folder(part))
			r = load_files(loader, part);
	}
	return r;
}
