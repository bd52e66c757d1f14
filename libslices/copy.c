/* SPDX-License-Identifier: MIT */
#include "libslices/commit.h"

#include <stdlib.h>
#include <unistd.h>

#include "libslices/reader.h"

/* The first is small enough to keep Ctrl-C prompt, the second to stay in the CPU's cache. */
#define KERNEL_STEP_BYTES (8 << 20)
#define BUFFER_BYTES (128 << 10)

static int tell_progress(const struct copier *copier, const struct pk_slices_reader *reader,
			 struct pk_error *err)
{
	return pk_progress(&reader->set->hooks, "joining", copier->done + reader->position,
			   copier->total, err);
}

static bool copy_in_kernel(struct pk_slices_reader *reader, const struct pk_output *out)
{
	off64_t offset = (off64_t)reader->offset;
	ssize_t n = copy_file_range(reader->fd, &offset, out->fd, NULL,
				    PK_MIN(reader->left, KERNEL_STEP_BYTES), 0);

	if (n > 0)
		pk_slices_reader_advance(reader, n);
	return n > 0;
}

/* Not pk_output_write(), which would wait out a signal when the output is a stalled pipe. */
static int copy_through_buffer(const struct copier *copier, struct pk_slices_reader *reader,
			       const struct pk_output *out, struct pk_error *err)
{
	ssize_t len = pk_slices_reader_take(reader, copier->buffer, BUFFER_BYTES, err);
	int r = len < 0 ? (int)len : 0;

	for (ssize_t done = 0; r == 0 && done < len;) {
		ssize_t n = write(out->fd, copier->buffer + done, len - done);

		if (n < 0 && errno != EINTR)
			return pk_fail_errno(err, "cannot write %s", out->name);
		done += PK_MAX(n, 0);
		if (done < len)
			r = tell_progress(copier, reader, err);
	}
	return r;
}

/* Whatever made the kernel refuse, read() and write() either work or tell which file is at fault.
 */
static int copy_step(struct copier *copier, struct pk_slices_reader *reader,
		     const struct pk_output *out, struct pk_error *err)
{
	int r = tell_progress(copier, reader, err);

	if (r < 0 || (!copier->buffer && copy_in_kernel(reader, out)))
		return r;
	if (!copier->buffer)
		copier->buffer = malloc(BUFFER_BYTES);
	return copier->buffer ? copy_through_buffer(copier, reader, out, err) : pk_fail_nomem(err);
}

int pk_slices_copy(struct copier *copier, struct pk_slices *set, const struct stream *stream,
		   const struct pk_output *out, struct pk_error *err)
{
	struct pk_slices_reader reader = { .set = set, .stream = stream };
	int r = 0;

	while (r == 0 && (r = pk_slices_reader_ready(&reader, err)) > 0)
		r = copy_step(copier, &reader, out, err);
	if (r == 0)
		r = tell_progress(copier, &reader, err);
	pk_slices_reader_abandon(&reader);
	copier->done += reader.position;
	return r;
}
