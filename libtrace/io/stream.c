/* SPDX-License-Identifier: MIT */
#include "libtrace/io/stream.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/error.h"
#include "common/io.h"

/* A checkpoint comes this long before the end of a read, and so before the event that it splits. */
#define CHECKPOINT_LEAD ((size_t)8 * 1024)
#define SKIP_SIZE ((size_t)64 * 1024)

uint64_t pk_store_size(const struct pk_store *store)
{
	return store->is_file ? (uint64_t)store->file.st_size : store->copy.size;
}

static void end_damaged(struct pk_stream *stream, const char *damage, int cause)
{
	stream->ended = true;
	if (!stream->damage) {
		stream->damage = damage;
		stream->damage_errno = cause;
	}
}

ssize_t pk_stream_read_stored(void *context, void *to, size_t len, struct pk_error *err)
{
	struct pk_stream *stream = context;
	const struct pk_store *store = stream->store;
	ssize_t n = (ssize_t)PK_MIN(len, pk_store_size(store) - stream->stored_offset);

	if (store->is_file) {
		n = pk_pread_full(stream->fd, to, n, stream->stored_offset);
		if (n < 0) {
			end_damaged(stream, "cannot be read", (int)-n);
			return 0;
		}
	} else {
		int r = pk_spooled_read(&store->copy, stream->spool, to, n, stream->stored_offset,
					err);

		if (r < 0)
			return r;
	}
	stream->stored_offset += n;
	return n;
}

int pk_stream_open(struct pk_stream *stream, const struct pk_store *store,
		   const struct pk_spool *spool, struct pk_error *err)
{
	unsigned char magic[8];
	ssize_t n;

	*stream = (struct pk_stream){ .store = store, .spool = spool, .fd = -1 };
	if (store->is_file && (stream->fd = open(store->name, O_RDONLY | O_CLOEXEC)) < 0) {
		if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
			return pk_fail_errno(err, "%s", store->name);
		end_damaged(stream, "cannot be read", errno);
		return 0;
	}
	n = pk_stream_read_stored(stream, magic, sizeof(magic), err);
	stream->stored_offset = 0;
	if (n > 0 && pk_is_gzip(magic, n))
		stream->inflater = pk_gzip_new();
	else if (n > 0 && pk_is_zstd_or_xz(magic, n))
		stream->decompressor = pk_decompressor_new(pk_stream_read_stored, stream);
	else
		return (int)PK_MIN(n, 0);
	return pk_stream_is_compressed(stream) ? 0 : pk_fail_nomem(err);
}

static ssize_t read_unpacked(struct pk_stream *stream, char *to, size_t len, struct pk_error *err)
{
	struct pk_gzip *gzip = stream->inflater;
	ssize_t n = gzip ? pk_gzip_read(gzip, pk_stream_read_stored, stream, to, len, err)
			 : pk_decompressor_read(stream->decompressor, to, len, err);
	const char *damage = gzip ? gzip->damage : pk_decompressor_damage(stream->decompressor);

	if (damage)
		end_damaged(stream, damage, 0);
	return n;
}

static int read_text(struct pk_stream *stream, struct pk_buf *buf, size_t len, struct pk_error *err)
{
	char *to = pk_buf_reserve(buf, len);
	ssize_t n;

	if (!to)
		return pk_fail_nomem(err);
	if (stream->ended)
		return 0;
	n = pk_stream_is_compressed(stream) ? read_unpacked(stream, to, len, err)
					    : pk_stream_read_stored(stream, to, len, err);
	if (n < 0)
		return (int)n;
	if (stream->fingerprint)
		pk_fingerprint_add(stream->fingerprint, to, n);
	buf->len += n;
	stream->offset += n;
	stream->ended |= (size_t)n < len;
	return 0;
}

static int add_checkpoint(struct pk_stream *stream, struct pk_error *err)
{
	struct pk_checkpoints *all = stream->checkpoints;
	struct pk_checkpoint checkpoint = {
		stream->offset, .stored_offset = stream->stored_offset - stream->inflater->io.in_len
	};
	size_t size;
	const void *state = pk_inflater_state(stream->inflater->inflater, &size);
	int r;

	if (!state || stream->ended || stream->inflater->between_members)
		return 0;
	if (PK_GROW(all->list, all->capacity, all->count + 1) < 0)
		return pk_fail_nomem(err);
	r = pk_spool_write(all->spool, state, size, &checkpoint.state_offset, err);
	if (r == 0)
		all->list[all->count++] = checkpoint;
	return r;
}

int pk_stream_read(struct pk_stream *stream, struct pk_buf *buf, size_t len, struct pk_error *err)
{
	const struct pk_checkpoints *all = stream->checkpoints;
	size_t lead = PK_MIN(len, CHECKPOINT_LEAD);
	int r;

	if (!all || !stream->inflater ||
	    stream->offset + len - lead <
		    (all->count ? all->list[all->count - 1].offset : 0) + all->spacing)
		return read_text(stream, buf, len, err);
	r = read_text(stream, buf, len - lead, err);
	if (r == 0)
		r = add_checkpoint(stream, err);
	return r < 0 ? r : read_text(stream, buf, lead, err);
}

int pk_stream_peek(const struct pk_stream *stream, struct pk_buf *buf, uint64_t offset, size_t len,
		   struct pk_error *err)
{
	struct pk_stream own = { stream->store, stream->spool, stream->fd,
				 .stored_offset = offset };
	int r;

	buf->len = 0;
	r = read_text(&own, buf, len, err);
	return r < 0 ? r : buf->len == len;
}

void pk_stream_pass(struct pk_stream *stream, const struct pk_buf *buf, uint64_t offset)
{
	size_t known = stream->offset - offset;

	if (stream->fingerprint)
		pk_fingerprint_add(stream->fingerprint, buf->data + known, buf->len - known);
	stream->offset = stream->stored_offset = offset + buf->len;
}

size_t pk_checkpoints_before(const struct pk_checkpoints *checkpoints, uint64_t offset)
{
	size_t low = 0, high = checkpoints->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (checkpoints->list[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Moves on to the last checkpoint before the offset, if the stream has yet to reach that. */
static int leap(struct pk_stream *stream, const struct pk_checkpoints *checkpoints, uint64_t offset,
		struct pk_error *err)
{
	size_t count = pk_checkpoints_before(checkpoints, offset), size;
	const struct pk_checkpoint *checkpoint = count ? &checkpoints->list[count - 1] : NULL;
	void *state = pk_inflater_state(stream->inflater->inflater, &size);

	if (!checkpoint || checkpoint->offset <= stream->offset)
		return 0;
	stream->offset = checkpoint->offset;
	stream->stored_offset = checkpoint->stored_offset;
	stream->inflater->io.in_len = 0;
	stream->inflater->between_members = false;
	return pk_spool_read(stream->spool, state, size, checkpoint->state_offset, err);
}

int pk_stream_changed(const struct pk_store *store, struct pk_error *err)
{
	return pk_fail(err, -EIO, "%s: changed or became unreadable during the merge; try again",
		       store->name);
}

bool pk_file_is_unchanged(int fd, const struct stat *found)
{
	struct stat now;

	return fstat(fd, &now) == 0 && pk_same_file(&now, found) && now.st_size == found->st_size &&
	       now.st_mtim.tv_sec == found->st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == found->st_mtim.tv_nsec;
}

int pk_stream_check_unchanged(const struct pk_stream *stream, struct pk_error *err)
{
	const struct pk_store *store = stream->store;

	return !store->is_file || pk_file_is_unchanged(stream->fd, &store->file)
		       ? 0
		       : pk_stream_changed(store, err);
}

int pk_stream_reread(struct pk_stream *stream, const struct pk_checkpoints *checkpoints,
		     struct pk_buf *buf, uint64_t offset, size_t len, struct pk_error *err)
{
	size_t held = buf->len;
	int r = 0;

	if (stream->inflater)
		r = leap(stream, checkpoints, offset, err);
	else if (!stream->decompressor)
		stream->offset = stream->stored_offset = offset;
	/* The first reading has compared the checksum. Only by it could a second member be found.
	 */
	if (stream->inflater && checkpoints->has_one_member)
		pk_inflater_skip_checksum(stream->inflater->inflater);
	while (r == 0 && stream->offset < offset && !stream->ended) {
		r = pk_stream_read(stream, buf, PK_MIN(offset - stream->offset, SKIP_SIZE), err);
		buf->len = held;
	}
	if (r == 0)
		r = pk_stream_read(stream, buf, len, err);
	if (r == 0 && buf->len < held + len)
		r = pk_stream_changed(stream->store, err);
	return r < 0 ? r : pk_stream_check_unchanged(stream, err);
}

void pk_stream_close(struct pk_stream *stream)
{
	if (stream->store && stream->fd >= 0)
		close(stream->fd);
	pk_gzip_free(stream->inflater);
	pk_decompressor_free(stream->decompressor);
	*stream = (struct pk_stream){ 0 };
}

int pk_stream_fingerprint(struct pk_stream *stream, uint64_t *result, struct pk_error *err)
{
	struct pk_buf text = { 0 };
	int r = 0;

	for (; r == 0 && !stream->ended; text.len = 0)
		r = pk_stream_read(stream, &text, PK_COPY_SIZE, err);
	pk_buf_free(&text);
	*result = pk_fingerprint_finish(stream->fingerprint);
	return r;
}

int pk_store_fingerprint(const struct pk_store *store, const struct pk_spool *spool,
			 uint64_t *result, struct pk_error *err)
{
	struct pk_fingerprint fingerprint = { 0 };
	struct pk_stream stream;
	int r = pk_stream_open(&stream, store, spool, err);

	stream.fingerprint = &fingerprint;
	if (r == 0)
		r = pk_stream_fingerprint(&stream, result, err);
	if (r == 0)
		r = pk_stream_check_unchanged(&stream, err);
	pk_stream_close(&stream);
	return r;
}
