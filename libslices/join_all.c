/* SPDX-License-Identifier: MIT */
/* Joining every stream into a tree of folders. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/buf.h"
#include "common/text.h"
#include "libslices/commit.h"
#include "libslices/verify.h"

struct tree {
	const char *top;
	struct target *targets;
	struct pk_names made; /* the folders that a failure must remove again */
};

static int plan_stream(struct pk_slices *set, size_t index, struct tree *tree, struct pk_error *err)
{
	const struct stream *stream = &set->streams[index];
	const char *path = stream->info.path;
	int r;

	if (pk_starts_with(path, "../") || strstr(path, "/../"))
		return pk_fail(
			err, -EINVAL,
			"%s: a name with '..' could lead out of %s; join that stream by its name",
			pk_slices_locate(set, stream, "").text, tree->top);
	r = pk_slices_inspect(set, index, err);
	if (r == 0)
		r = pk_slices_raise_problems(set, stream, err);
	if (r < 0)
		return r;
	if (!stream->info.slices) {
		pk_warn(&set->hooks, "%s has no usable slice, and is left out",
			pk_slices_locate(set, stream, "").text);
		return 0;
	}
	tree->targets[index].path = pk_format("%s%s%s" JOIN_SUFFIX, tree->top,
					      pk_ends_with(tree->top, "/") ? "" : "/", path);
	return tree->targets[index].path ? 0 : pk_fail_nomem(err);
}

static int refuse_link(const struct tree *tree, const char *path, struct pk_error *err)
{
	struct stat st;

	if (strlen(path) > strlen(tree->top) && lstat(path, &st) == 0 && S_ISLNK(st.st_mode))
		return pk_fail(err, -EINVAL, "%s is a link and could lead out of %s; remove it",
			       path, tree->top);
	return 0;
}

static int make_folder(struct tree *tree, const char *path, struct pk_error *err)
{
	if (mkdir(path, 0777) < 0)
		return errno == EEXIST ? refuse_link(tree, path, err)
				       : pk_fail_errno(err, "cannot make the folder %s", path);
	if (pk_names_add(&tree->made, path, strlen(path)) >= 0)
		return 0;
	rmdir(path);
	return pk_fail_nomem(err);
}

static int make_way(struct tree *tree, char *path, struct pk_error *err)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		int r;

		*slash = '\0';
		r = make_folder(tree, path, err);
		*slash = '/';
		if (r < 0)
			return r;
	}
	return refuse_link(tree, path, err);
}

static int fill_tree(struct pk_slices *set, struct tree *tree, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < set->stream_count; i++)
		r = plan_stream(set, i, tree, err);
	for (size_t i = 0; r == 0 && i < set->stream_count; i++)
		if (tree->targets[i].path)
			r = make_way(tree, tree->targets[i].path, err);
	if (r < 0)
		return r;
	return pk_slices_write_batch(set, set->streams, tree->targets, set->stream_count, err);
}

int pk_slices_join_all(struct pk_slices *set, const char *outdir, struct pk_error *err)
{
	struct tree tree = { .top = outdir };
	int r;

	if (!outdir || !*outdir || strcmp(outdir, "-") == 0)
		return pk_fail(err, -EINVAL, "joining every stream needs a folder as its output");
	if (!set->stream_count)
		return pk_slices_fail_empty(set, err);
	tree.targets = calloc(set->stream_count, sizeof(*tree.targets));
	if (!tree.targets)
		return pk_fail_nomem(err);
	r = fill_tree(set, &tree, err);
	for (size_t i = tree.made.count; r < 0 && i > 0; i--)
		rmdir(pk_names_get(&tree.made, i - 1, NULL));
	for (size_t i = 0; i < set->stream_count; i++)
		free(tree.targets[i].path);
	free(tree.targets);
	pk_names_free(&tree.made);
	return r;
}
