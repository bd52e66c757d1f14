/* SPDX-License-Identifier: MIT */
/* Joining one stream. */
#include <string.h>
#include <unistd.h>

#include "libslices/commit.h"
#include "libslices/verify.h"

/* The slice, if the stream is one plain file. */
static const struct piece *sole_file(const struct stream *stream)
{
	for (size_t i = 0; stream->info.slices == 1 && i < stream->piece_count; i++)
		if (stream->pieces[i].taken && !stream->pieces[i].spooled)
			return &stream->pieces[i];
	return NULL;
}

static struct target default_target(const struct pk_slices *set, const struct stream *stream)
{
	struct location joined = pk_slices_locate(set, stream, JOIN_SUFFIX);
	const struct piece *slice = sole_file(stream);

	if (!slice)
		return (struct target){ .path = strdup(joined.text) };
	if (access(joined.text, F_OK) == 0)
		pk_warn(&set->hooks, "%s is left from an earlier join, and is not this result",
			joined.text);
	return (struct target){ .path = strdup(pk_slices_locate_piece(set, stream, slice).text),
				.is_slice = true };
}

int pk_slices_join(struct pk_slices *set, size_t index, const char *output, struct pk_error *err)
{
	struct target target = { 0 };
	struct batch batch = { .set = set, .targets = &target, .count = 1 };
	int r;

	if (output && !*output)
		return pk_fail(err, -EINVAL, "the output's name is empty");
	if (!output && pk_slices_is_archive(set))
		return pk_fail(err, -EINVAL, "%s is an archive, so the result needs an output path",
			       set->root);
	r = pk_slices_verify(set, index, err);
	if (r < 0)
		return r;
	if (output)
		target.path = strdup(output);
	else
		target = default_target(set, &set->streams[index]);
	batch.streams = &set->streams[index];
	r = target.path ? pk_slices_write_batch(&batch, err) : pk_fail_nomem(err);
	pk_slices_end_batch(&batch);
	return r;
}
