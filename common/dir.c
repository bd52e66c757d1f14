/* SPDX-License-Identifier: MIT */
#include "common/dir.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"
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
