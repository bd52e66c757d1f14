/* SPDX-License-Identifier: MIT */
/*
 * Folders and files, wherever a run is kept. packed is its archive, or NULL on a disk. In an
 * archive, the top folder has the archive's path, and all else is ARCHIVE:MEMBER.
 */
#pragma once

#include "common/dir.h"
#include "libinfo/run/packed.h"

/* Reads the archive that path is, or leads into. *top is path in its tidy form; free it. */
int pk_store_open(const char *path, const struct pk_hooks *hooks, struct pk_packed **packed,
		  char **top, struct pk_error *err);

/* These do what pk_path_join(), stat(), pk_dir_read() and pk_read_file() do on a disk. */
char *pk_store_join(const struct pk_packed *packed, const char *folder, const char *name);
int pk_store_stat(const struct pk_packed *packed, const char *path, struct stat *st);
int pk_store_list(const struct pk_packed *packed, const char *folder, struct pk_dir *listing,
		  struct pk_error *err);
int pk_store_read(const struct pk_packed *packed, const char *path, size_t limit,
		  struct pk_buf *text, struct pk_error *err);

/* What follows ARCHIVE: in a path, or "" for the top. */
const char *pk_store_member(const struct pk_packed *packed, const char *path);
/*
 * The parent and the name that a folder really has, even if path is "." or a link. The caller frees
 * *parent, which also holds *name.
 */
int pk_store_split(const struct pk_packed *packed, const char *path, char **parent,
		   const char **name, struct pk_error *err);
