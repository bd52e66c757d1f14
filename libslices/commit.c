/* SPDX-License-Identifier: MIT */
#include "libslices/commit.h"

#include <stdlib.h>

#include "libslices/storage.h"

struct batch {
	struct pk_slices *set;
	struct stream *streams;
	struct target *targets;
	size_t count;
};

static bool is_written(const struct target *target)
{
	return target->path && !target->is_slice;
}

static int guard(const struct batch *batch, struct pk_error *err)
{
	const struct pk_slices *set = batch->set;
	int r = set->log ? pk_slices_guard_inputs(set, batch->streams, batch->count, set->log, err)
			 : 0;

	for (size_t i = 0; r == 0 && i < batch->count; i++) {
		const struct target *target = &batch->targets[i];

		if (!is_written(target))
			continue;
		r = pk_slices_guard_inputs(set, &batch->streams[i], 1, target->path, err);
		if (r == 0)
			r = pk_slices_guard_log(set, target->path, err);
	}
	return r;
}

/* Each file is closed before the next is opened, so that any number fit the limit on open files. */
static int stage(const struct batch *batch, struct pk_error *err)
{
	struct copier copier = { 0 };
	int r = 0;

	for (size_t i = 0; i < batch->count; i++)
		copier.total += batch->streams[i].info.bytes;
	for (size_t i = 0; r == 0 && i < batch->count; i++) {
		struct target *target = &batch->targets[i];

		if (!is_written(target))
			continue;
		r = pk_output_open(&target->out, target->path, err);
		if (r == 0)
			r = pk_slices_copy(&copier, batch->set, &batch->streams[i], &target->out,
					   err);
		if (r == 0)
			r = pk_output_close(&target->out, err);
	}
	free(copier.buffer);
	return r;
}

static int write_log(const struct batch *batch, struct pk_error *err)
{
	struct pk_buf report = { 0 };
	int r;

	for (size_t i = 0; i < batch->count; i++)
		if (batch->targets[i].path)
			pk_slices_add_record(&report, batch->set, &batch->streams[i],
					     batch->targets[i].path);
	r = pk_slices_append_report(batch->set->log, &report, err);
	pk_buf_free(&report);
	return r;
}

static int commit(struct stream *stream, struct target *target, struct pk_error *err)
{
	int r = is_written(target) ? pk_output_commit(&target->out, err) : 0;

	if (r < 0 || !target->path)
		return r;
	free((char *)stream->info.result);
	stream->info.result = target->path;
	target->path = NULL;
	return 0;
}

int pk_slices_write_batch(struct pk_slices *set, struct stream *streams, struct target *targets,
			  size_t count, struct pk_error *err)
{
	const struct batch batch = { set, streams, targets, count };
	int r = guard(&batch, err);

	if (r == 0)
		r = pk_slices_fetch(set, streams, count, err);
	if (r == 0)
		r = stage(&batch, err);
	/* Before the renames: a log that cannot be written must leave the previous results. */
	if (r == 0 && set->log)
		r = write_log(&batch, err);
	for (size_t i = 0; i < count; i++) {
		if (r == 0)
			r = commit(&streams[i], &targets[i], err);
		pk_output_discard(&targets[i].out);
		free(targets[i].path);
		targets[i].path = NULL;
	}
	return r;
}
