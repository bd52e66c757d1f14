/* SPDX-License-Identifier: MIT */
#include "libslices/commit.h"

#include <stdlib.h>

#include "libslices/storage.h"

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

static int stage(struct batch *batch, struct pk_error *err)
{
	struct copier copier = { 0 };
	int r = 0;

	for (size_t i = 0; i < batch->count; i++)
		copier.total += batch->streams[i].info.bytes;
	for (size_t i = 0; r == 0 && i < batch->count; i++) {
		struct pk_output *out;

		if (!is_written(&batch->targets[i]))
			continue;
		r = pk_output_set_open(&batch->outputs, batch->targets[i].path, &out, err);
		if (r == 0)
			r = pk_slices_copy(&copier, batch->set, &batch->streams[i], out, err);
		if (r == 0)
			r = pk_output_close(out, err);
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

static void publish(struct stream *stream, struct target *target)
{
	free((char *)stream->info.result);
	stream->info.result = target->path;
	target->path = NULL;
}

int pk_slices_write_batch(struct batch *batch, struct pk_error *err)
{
	int r = guard(batch, err);

	if (r == 0)
		r = pk_slices_fetch(batch->set, batch->streams, batch->count, err);
	if (r == 0)
		r = stage(batch, err);
	/* Before the renames: a log that cannot be written must leave the previous results. */
	if (r == 0 && batch->set->log)
		r = write_log(batch, err);
	if (r == 0)
		r = pk_output_set_commit(&batch->outputs, err);
	for (size_t i = 0; r == 0 && i < batch->count; i++)
		if (batch->targets[i].path)
			publish(&batch->streams[i], &batch->targets[i]);
	return r;
}

void pk_slices_end_batch(struct batch *batch)
{
	pk_output_set_free(&batch->outputs);
	for (size_t i = 0; i < batch->count; i++)
		free(batch->targets[i].path);
}
