/* SPDX-License-Identifier: MIT */
/* Paths that live in a pool. */
#pragma once

#include "libperfevents/strings.h"

const char *pk_ev_path(struct pk_ev_pool *pool, const char *folder, const char *name);
/* The absolute path without links, or the path as it is if it leads nowhere. */
const char *pk_ev_real_path(struct pk_ev_pool *pool, const char *path);
/* The folder that holds an absolute path. That of "/" is itself. */
const char *pk_ev_parent(struct pk_ev_pool *pool, const char *path);

bool pk_ev_is_folder(const char *path);
/* Whether the folder has a file or folder of that name. */
bool pk_ev_folder_has(const char *folder, const char *name);

struct pk_ev_paths {
	const char **items; /* in the pool */
	size_t count;
};

/* The JSON files in a folder that may hold events or metrics. */
int pk_ev_json_files(struct pk_ev_pool *pool, const char *folder, struct pk_ev_paths *files,
		     struct pk_error *err);
int pk_ev_subfolders(struct pk_ev_pool *pool, const char *folder, struct pk_ev_paths *folders,
		     struct pk_error *err);
