/* SPDX-License-Identifier: MIT */
#include "libslices/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "libslices/storage.h"
#include "libslices/verify.h"

static struct location current(const struct pk_slices_reader *reader)
{
	return pk_slices_locate_piece(reader->set, reader->stream, reader->piece);
}

static int cannot_read(const struct pk_slices_reader *reader, struct pk_error *err)
{
	int cause = errno;
	struct location path = current(reader);

	errno = cause;
	return pk_fail_errno(err, "%s", path.text);
}

static int changed(const struct pk_slices_reader *reader, struct pk_error *err)
{
	return pk_fail(err, -EBADMSG,
		       "%s changed after it was verified; wait for the collector to finish",
		       current(reader).text);
}

static int enter_slice(struct pk_slices_reader *reader, const struct piece *piece,
		       struct pk_error *err)
{
	reader->piece = piece;
	reader->left = piece->size;
	reader->offset = piece->spooled ? piece->spool_offset : 0;
	reader->fd = piece->spooled ? reader->set->spool.fd
				    : open(current(reader).text, O_RDONLY | O_CLOEXEC);
	return reader->fd < 0 ? cannot_read(reader, err) : 0;
}

void pk_slices_reader_abandon(struct pk_slices_reader *reader)
{
	if (reader->piece && !reader->piece->spooled && reader->fd >= 0)
		close(reader->fd);
	reader->piece = NULL;
}

/* The size is checked last, which also catches a slice that grew while it was being copied. */
static int leave_slice(struct pk_slices_reader *reader, struct pk_error *err)
{
	struct stat st;
	int r = 0;

	if (!reader->piece->spooled) {
		if (fstat(reader->fd, &st) < 0)
			r = cannot_read(reader, err);
		else if ((uint64_t)st.st_size != reader->piece->size)
			r = changed(reader, err);
		if (close(reader->fd) < 0 && r == 0)
			r = cannot_read(reader, err);
	}
	reader->piece = NULL;
	return r;
}

int pk_slices_reader_ready(struct pk_slices_reader *reader, struct pk_error *err)
{
	while (!reader->left) {
		int r = reader->piece ? leave_slice(reader, err) : 0;
		const struct piece *piece;

		if (r < 0 || reader->next == reader->stream->piece_count)
			return r;
		piece = &reader->stream->pieces[reader->next++];
		r = piece->taken ? enter_slice(reader, piece, err) : 0;
		if (r < 0)
			return r;
	}
	return 1;
}

void pk_slices_reader_advance(struct pk_slices_reader *reader, size_t len)
{
	reader->offset += len;
	reader->left -= len;
	reader->position += len;
}

ssize_t pk_slices_reader_take(struct pk_slices_reader *reader, void *bytes, size_t len,
			      struct pk_error *err)
{
	size_t wanted = PK_MIN(len, reader->left);
	ssize_t n = pk_pread_full(reader->fd, bytes, wanted, reader->offset);

	if (n < 0)
		return cannot_read(reader, err);
	if ((size_t)n < wanted)
		return changed(reader, err);
	pk_slices_reader_advance(reader, n);
	return n;
}

int pk_slices_reader_open(struct pk_slices *set, size_t index, struct pk_slices_reader **out,
			  struct pk_error *err)
{
	int r = pk_slices_verify(set, index, err);

	*out = NULL;
	if (r == 0)
		r = pk_slices_fetch(set, &set->streams[index], 1, err);
	if (r < 0)
		return r;
	*out = malloc(sizeof(**out));
	if (!*out)
		return pk_fail_nomem(err);
	**out = (struct pk_slices_reader){ .set = set, .stream = &set->streams[index] };
	return 0;
}

/* Returns the number of bytes read from one slice, or 0 at the stream's end. */
static ssize_t read_step(struct pk_slices_reader *reader, char *bytes, size_t len,
			 struct pk_error *err)
{
	int r = pk_progress(&reader->set->hooks, "reading", reader->position,
			    reader->stream->info.bytes, err);

	if (r == 0)
		r = pk_slices_reader_ready(reader, err);
	return r <= 0 ? r : pk_slices_reader_take(reader, bytes, len, err);
}

int64_t pk_slices_reader_read(struct pk_slices_reader *reader, void *bytes, size_t len,
			      struct pk_error *err)
{
	size_t done = 0;

	if (reader->failure)
		return pk_fail(err, reader->failure, "%s: an earlier read failed",
			       reader->stream->info.path);
	while (done < len) {
		ssize_t n = read_step(reader, (char *)bytes + done, len - done, err);

		if (n < 0)
			return reader->failure = (int)n;
		if (n == 0)
			break;
		done += n;
	}
	return (int64_t)done;
}

void pk_slices_reader_free(struct pk_slices_reader *reader)
{
	if (reader)
		pk_slices_reader_abandon(reader);
	free(reader);
}
