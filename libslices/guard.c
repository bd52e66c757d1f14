/* SPDX-License-Identifier: MIT */
#include "libslices/commit.h"

#include <stdlib.h>
#include <string.h>

#include "common/dir.h"
#include "common/io.h"
#include "common/output.h"

static bool is_piece_of(const struct stream *stream, const struct stat *st)
{
	for (size_t i = 0; i < stream->piece_count; i++)
		if (stream->pieces[i].inode == st->st_ino && stream->pieces[i].device == st->st_dev)
			return true;
	return false;
}

static bool is_input(const struct pk_slices *set, const struct stream *streams, size_t count,
		     const char *path)
{
	struct stat st, archive;

	if (!pk_output_stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	if (pk_slices_is_archive(set))
		return fstat(set->archive_fd, &archive) == 0 && pk_same_file(&st, &archive);
	for (size_t i = 0; i < count; i++)
		if (is_piece_of(&streams[i], &st))
			return true;
	return false;
}

/* True if the file, which need not exist yet, would count as part of some stream of the set. */
static bool is_named_like_input(const struct pk_slices *set, const char *path)
{
	struct piece_name name;

	if (pk_slices_is_archive(set) || pk_slices_parse_name(path, &name) != 1 ||
	    name.kind == PIECE_STRAY)
		return false;
	for (size_t i = 0; i < set->stream_count; i++)
		if (pk_same_folder(path, pk_slices_locate(set, &set->streams[i], "").text))
			return true;
	return false;
}

int pk_slices_guard_inputs(const struct pk_slices *set, const struct stream *streams, size_t count,
			   const char *path, struct pk_error *err)
{
	char resolved[PATH_MAX];

	if (is_input(set, streams, count, path))
		return pk_fail(err, -EINVAL, "%s is an input; write to another file",
			       strcmp(path, "-") == 0 ? "standard output" : path);
	if (is_named_like_input(set, path) ||
	    (realpath(path, resolved) && is_named_like_input(set, resolved)))
		return pk_fail(err, -EINVAL,
			       "%s is named like the slices beside it; write to another file",
			       path);
	return 0;
}

static bool is_same_output(const char *a, const char *b)
{
	struct stat a_st, b_st;

	if (pk_output_stat(a, &a_st) && pk_output_stat(b, &b_st))
		return pk_same_file(&a_st, &b_st);
	return pk_same_path(a, b);
}

int pk_slices_guard_log(const struct pk_slices *set, const char *output, struct pk_error *err)
{
	if (set->log && is_same_output(set->log, output))
		return pk_fail(err, -EINVAL, "%s cannot be both the result and the log", output);
	return 0;
}
