/* SPDX-License-Identifier: MIT */
#include "common/dir.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/io.h"
#include "common/text.h"

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

PK_SHARED int pk_dir_read(struct pk_dir *dir, const char *path, struct pk_error *err)
{
	int count = scandir(path, &dir->entries, is_child, versionsort);

	if (count < 0) {
		*dir = (struct pk_dir){ 0 };
		return pk_fail_errno(err, "%s", path);
	}
	dir->count = count;
	return 0;
}

PK_SHARED void pk_dir_free(struct pk_dir *dir)
{
	for (size_t i = 0; i < dir->count; i++)
		free(dir->entries[i]);
	free(dir->entries);
	*dir = (struct pk_dir){ 0 };
}

PK_SHARED char *pk_path_join(const char *dir, const char *name)
{
	return pk_format("%s%s%s", dir, !*dir || pk_ends_with(dir, "/") ? "" : "/", name);
}

PK_SHARED const char *pk_path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

PK_SHARED void pk_path_tidy(char *to, const char *from)
{
	const char *start = to;

	while (*from) {
		size_t len = strcspn(from, "/");

		if (len > 1 || (len == 1 && *from != '.')) {
			if (to != start)
				*to++ = '/';
			to = mempcpy(to, from, len);
		}
		from += len + (from[len] == '/');
	}
	*to = '\0';
}

static bool stat_parent(const char *path, struct stat *st)
{
	char parent[PATH_MAX + 1]; /* one that is cut short is too long for stat() */

	snprintf(parent, sizeof(parent), "%.*s.", (int)(pk_path_base(path) - path), path);
	return stat(parent, st) == 0;
}

PK_SHARED bool pk_same_folder(const char *a, const char *b)
{
	struct stat a_parent, b_parent;

	return stat_parent(a, &a_parent) && stat_parent(b, &b_parent) &&
	       pk_same_file(&a_parent, &b_parent);
}

PK_SHARED bool pk_same_path(const char *a, const char *b)
{
	return strcmp(pk_path_base(a), pk_path_base(b)) == 0 && pk_same_folder(a, b);
}
