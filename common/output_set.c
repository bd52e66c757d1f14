/* SPDX-License-Identifier: MIT */
#include "common/output_set.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"

static int make_folder(struct pk_output_set *set, const char *path, struct pk_error *err)
{
	if (mkdir(path, 0777) < 0) {
		int cause = errno;
		struct stat st;

		if (stat(path, &st) == 0 && S_ISDIR(st.st_mode))
			return 0;
		errno = cause;
		return pk_fail_errno(err, "cannot make the folder %s", path);
	}
	if (pk_names_add(&set->new_folders, path, strlen(path)) >= 0)
		return 0;
	rmdir(path);
	return pk_fail_nomem(err);
}

PK_SHARED int pk_output_set_folder(struct pk_output_set *set, const char *path, size_t len,
				   struct pk_error *err)
{
	int r = 0;

	for (size_t end = 1; r == 0 && end <= len; end++) {
		char *folder;

		if (end < len && path[end] != '/')
			continue;
		folder = strndup(path, end);
		r = folder ? make_folder(set, folder, err) : pk_fail_nomem(err);
		free(folder);
	}
	return r;
}

PK_SHARED int pk_output_set_open(struct pk_output_set *set, const char *path,
				 struct pk_output **out, struct pk_error *err)
{
	if (PK_GROW(set->files, set->capacity, set->count + 1) < 0)
		return pk_fail_nomem(err);
	*out = &set->files[set->count++];
	return pk_output_open(*out, path, err);
}

PK_SHARED int pk_output_set_commit(struct pk_output_set *set, struct pk_error *err)
{
	for (size_t i = 0; i < set->count; i++) {
		int r = pk_output_commit(&set->files[i], err);

		if (r < 0)
			return r;
	}
	pk_names_free(&set->new_folders);
	return 0;
}

PK_SHARED void pk_output_set_free(struct pk_output_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		pk_output_discard(&set->files[i]);
	for (size_t i = set->new_folders.count; i--;)
		rmdir(pk_names_get(&set->new_folders, i, NULL));
	pk_names_free(&set->new_folders);
	free(set->files);
	*set = (struct pk_output_set){ 0 };
}
