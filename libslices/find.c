/* SPDX-License-Identifier: MIT */
/* Finding files by a part of their names. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/dir.h"
#include "common/text.h"
#include "libslices/set.h"

struct pk_slices_names {
	struct pk_names found;
	const char **sorted;
};

struct search {
	const char *root;
	const char *text;
	struct pk_names *found;
};

static int consider(const struct search *search, const char *path, struct pk_error *err)
{
	ssize_t number;

	if (!strstr(pk_path_base(path), search->text) || pk_ends_with(path, DONE_SUFFIX) ||
	    pk_ends_with(path, ZIP_SUFFIX) || pk_slices_is_apple_double(path))
		return 0;
	number = pk_slices_keep_name(search->found, path, strlen(path), search->root, err);
	return number < 0 ? (int)number : 0;
}

static int consider_member(void *context, struct unpack *unpack, const struct member *member,
			   struct pk_error *err)
{
	(void)unpack;
	return consider(context, member->path, err);
}

static int search_folder(const struct search *search, const char *folder, struct pk_error *err)
{
	char *full = pk_path_join(search->root, folder);
	struct pk_dir dir = { 0 };
	int r = full ? pk_dir_read(&dir, full, err) : pk_fail_nomem(err);

	for (size_t i = 0; r == 0 && i < dir.count; i++) {
		char *path = pk_path_join(folder, dir.entries[i]->d_name);

		r = path ? consider(search, path, err) : pk_fail_nomem(err);
		free(path);
	}
	pk_dir_free(&dir);
	free(full);
	return r;
}

static int search_root(struct search *search, const struct pk_hooks *hooks, struct pk_error *err)
{
	int fd, r = pk_slices_open_root(search->root, &fd, err);

	if (r < 0)
		return r;
	if (fd >= 0) {
		r = pk_slices_unpack(fd, search->root, hooks, consider_member, search, err);
		return close(fd) < 0 && r == 0 ? pk_fail_errno(err, "%s", search->root) : r;
	}
	r = search_folder(search, "", err);
	if (r < 0 || search->found->count)
		return r;
	r = search_folder(search, DATA_FOLDER, err);
	return r == -ENOENT || r == -ENOTDIR ? 0 : r;
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static int sort_names(struct pk_slices_names *names, struct pk_error *err)
{
	names->sorted = calloc(names->found.count + 1, sizeof(*names->sorted));
	if (!names->sorted)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < names->found.count; i++)
		names->sorted[i] = pk_names_get(&names->found, i, NULL);
	qsort(names->sorted, names->found.count, sizeof(*names->sorted), compare_names);
	return 0;
}

int pk_slices_find(const char *path, const char *text, const struct pk_slices_opts *opts,
		   struct pk_slices_names **out, struct pk_error *err)
{
	struct search search = { .root = path, .text = text };
	struct pk_slices_names *names;
	struct pk_slices_opts ours;
	struct pk_hooks hooks;
	int r = pk_slices_read_opts(opts, &ours, &hooks, err);

	*out = NULL;
	if (r < 0)
		return r;
	names = calloc(1, sizeof(*names));
	if (!names)
		return pk_fail_nomem(err);
	search.found = &names->found;
	r = search_root(&search, &hooks, err);
	if (r == 0)
		r = sort_names(names, err);
	if (r < 0)
		pk_slices_names_free(names);
	else
		*out = names;
	return r;
}

size_t pk_slices_names_count(const struct pk_slices_names *names)
{
	return names->found.count;
}

const char *pk_slices_names_get(const struct pk_slices_names *names, size_t index)
{
	return index < names->found.count ? names->sorted[index] : NULL;
}

void pk_slices_names_free(struct pk_slices_names *names)
{
	if (!names)
		return;
	pk_names_free(&names->found);
	free(names->sorted);
	free(names);
}
