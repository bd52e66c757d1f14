/* SPDX-License-Identifier: MIT */
/* Joining every stream into a tree of folders. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/dir.h"
#include "common/text.h"
#include "libslices/commit.h"
#include "libslices/verify.h"

static int plan_stream(struct batch *batch, size_t index, const char *top, struct pk_error *err)
{
	struct pk_slices *set = batch->set;
	const struct stream *stream = &set->streams[index];
	const char *path = stream->info.path;
	int r;

	if (pk_starts_with(path, "../") || strstr(path, "/../"))
		return pk_fail(
			err, -EINVAL,
			"%s: a name with '..' could lead out of %s; join that stream by its name",
			pk_slices_locate(set, stream, "").text, top);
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
	batch->targets[index].path =
		pk_format("%s%s%s" JOIN_SUFFIX, top, pk_ends_with(top, "/") ? "" : "/", path);
	return batch->targets[index].path ? 0 : pk_fail_nomem(err);
}

static int refuse_links(const char *top, const char *path, struct pk_error *err)
{
	for (size_t len = strlen(top); path[len];) {
		struct location part;
		struct stat st;

		len += 1 + strcspn(path + len + 1, "/");
		snprintf(part.text, sizeof(part.text), "%.*s", (int)len, path);
		if (lstat(part.text, &st) == 0 && S_ISLNK(st.st_mode))
			return pk_fail(err, -EINVAL,
				       "%s is a link and could lead out of %s; remove it",
				       part.text, top);
	}
	return 0;
}

static int make_way(struct batch *batch, const char *top, const char *path, struct pk_error *err)
{
	int r = refuse_links(top, path, err);

	return r < 0 ? r
		     : pk_output_set_folder(&batch->outputs, path, pk_path_base(path) - path - 1,
					    err);
}

int pk_slices_join_all(struct pk_slices *set, const char *outdir, struct pk_error *err)
{
	struct batch batch = { .set = set, .streams = set->streams, .count = set->stream_count };
	int r = 0;

	if (!outdir || !*outdir || strcmp(outdir, "-") == 0)
		return pk_fail(err, -EINVAL, "joining every stream needs a folder as its output");
	if (!batch.count)
		return pk_slices_fail_empty(set, err);
	batch.targets = calloc(batch.count, sizeof(*batch.targets));
	if (!batch.targets)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < batch.count; i++)
		r = plan_stream(&batch, i, outdir, err);
	for (size_t i = 0; r == 0 && i < batch.count; i++)
		if (batch.targets[i].path)
			r = make_way(&batch, outdir, batch.targets[i].path, err);
	if (r == 0)
		r = pk_slices_write_batch(&batch, err);
	pk_slices_end_batch(&batch);
	free(batch.targets);
	return r;
}
