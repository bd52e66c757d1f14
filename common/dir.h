/* SPDX-License-Identifier: MIT */
/* Paths and folders. */
#pragma once

#include <dirent.h>
#include <stdbool.h>

#include <profkit/base.h>

/* A folder's entries, less . and .., in natural order: rank2 before rank10. */
struct pk_dir {
	struct dirent **entries;
	size_t count;
};

int pk_dir_read(struct pk_dir *dir, const char *path, struct pk_error *err);
void pk_dir_free(struct pk_dir *dir);

/* "dir/name" with no doubled slash, which the caller frees; or NULL. */
char *pk_path_join(const char *dir, const char *name);
/* What follows the last slash. */
const char *pk_path_base(const char *path);
/* Copies a path with no leading slash, and no empty or "." part. The result is no longer. */
void pk_path_tidy(char *to, const char *from);
/* Whether two paths lead into one folder, and to one name in it. Neither file need exist. */
bool pk_same_folder(const char *a, const char *b);
bool pk_same_path(const char *a, const char *b);
