/* SPDX-License-Identifier: MIT */
#include "libperfevents/paths.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/dir.h"
#include "common/text.h"

const char *pk_ev_path(struct pk_ev_pool *pool, const char *folder, const char *name)
{
	return pk_ev_format(pool, "%s%s%s", folder, pk_ends_with(folder, "/") ? "" : "/", name);
}

const char *pk_ev_real_path(struct pk_ev_pool *pool, const char *path)
{
	char real[PATH_MAX];

	return realpath(path, real) ? pk_ev_copy(pool, real, strlen(real)) : path;
}

const char *pk_ev_parent(struct pk_ev_pool *pool, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash > path ? pk_ev_copy(pool, path, slash - path) : "/";
}

bool pk_ev_is_folder(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

bool pk_ev_folder_has(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return *folder && snprintf(path, sizeof(path), "%s/%s", folder, name) < (int)sizeof(path) &&
	       access(path, F_OK) == 0;
}

static int list_folder(struct pk_ev_pool *pool, const char *folder, bool (*is_wanted)(const char *),
		       struct pk_ev_paths *paths, struct pk_error *err)
{
	struct pk_dir dir;
	int r = pk_dir_read(&dir, folder, err);

	*paths = (struct pk_ev_paths){ 0 };
	if (r == 0)
		paths->items = pk_ev_alloc(pool, (dir.count + 1) * sizeof(*paths->items));
	for (size_t i = 0; paths->items && i < dir.count; i++) {
		const char *path = pk_ev_path(pool, folder, dir.entries[i]->d_name);

		if (*dir.entries[i]->d_name != '.' && is_wanted(path))
			paths->items[paths->count++] = path;
	}
	pk_dir_free(&dir);
	return pk_ev_pool_result(pool, r, err);
}

static bool may_hold_events(const char *path)
{
	return pk_ends_with(path, ".json") && !pk_ends_with(path, "/metricgroups.json");
}

int pk_ev_json_files(struct pk_ev_pool *pool, const char *folder, struct pk_ev_paths *files,
		     struct pk_error *err)
{
	return list_folder(pool, folder, may_hold_events, files, err);
}

int pk_ev_subfolders(struct pk_ev_pool *pool, const char *folder, struct pk_ev_paths *folders,
		     struct pk_error *err)
{
	return list_folder(pool, folder, pk_ev_is_folder, folders, err);
}
