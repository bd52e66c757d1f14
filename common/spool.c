/* SPDX-License-Identifier: MIT */
#include "common/spool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/error.h"
#include "common/io.h"

#define SPILL_SIZE ((size_t)256 * 1024)
/* Less room than this is not worth a write and a read of its own. */
#define LEAST_REUSED 2048

PK_SHARED void pk_spool_init(struct pk_spool *spool, uint64_t limit)
{
	*spool = (struct pk_spool){ PTHREAD_MUTEX_INITIALIZER, .fd = -1, .limit = limit };
}

PK_SHARED void pk_spool_close(struct pk_spool *spool)
{
	if (spool->fd >= 0)
		close(spool->fd);
	spool->fd = -1;
	free(spool->released);
	spool->released = NULL;
	spool->released_count = spool->released_capacity = 0;
}

PK_SHARED int pk_spool_past_limit(const struct pk_spool *spool, struct pk_error *err)
{
	return pk_fail(err, -E2BIG,
		       "the job needs more than the limit of %" PRIu64
		       " bytes of temporary space; unpack archives first, or raise --max-temp",
		       spool->limit);
}

PK_SHARED int pk_spool_failed(struct pk_error *err)
{
	return pk_fail_errno(err, "cannot use the temporary file in %s (set TMPDIR)",
			     pk_scratch_dir());
}

static int admit(const struct pk_spool *spool, uint64_t extra, struct pk_error *err)
{
	return extra > spool->limit - spool->size ? pk_spool_past_limit(spool, err) : 0;
}

PK_SHARED int pk_spool_admit(struct pk_spool *spool, uint64_t extra, struct pk_error *err)
{
	int r;

	pthread_mutex_lock(&spool->lock);
	r = admit(spool, extra, err);
	pthread_mutex_unlock(&spool->lock);
	return r;
}

static bool is_in_memory(int fd)
{
	struct statfs mount;

	return fstatfs(fd, &mount) == 0 && mount.f_type == TMPFS_MAGIC;
}

static int reserve(struct pk_spool *spool, size_t len, uint64_t *offset, struct pk_error *err)
{
	int r = admit(spool, len, err);

	if (r < 0)
		return r;
	if (spool->fd < 0) {
		int fd = pk_scratch_open(err);

		if (fd < 0)
			return fd;
		spool->fd = fd;
		spool->is_in_memory = is_in_memory(fd);
	}
	*offset = spool->size;
	spool->size += len;
	return 0;
}

PK_SHARED int pk_spool_write(struct pk_spool *spool, const void *bytes, size_t len,
			     uint64_t *offset, struct pk_error *err)
{
	int r;

	pthread_mutex_lock(&spool->lock);
	r = reserve(spool, len, offset, err);
	pthread_mutex_unlock(&spool->lock);
	if (r == 0 && pk_pwrite_all(spool->fd, bytes, len, *offset) < 0)
		r = pk_spool_failed(err);
	return r;
}

PK_SHARED int pk_spool_read(const struct pk_spool *spool, void *bytes, size_t len, uint64_t offset,
			    struct pk_error *err)
{
	ssize_t n = pk_pread_full(spool->fd, bytes, len, offset);

	if (n == (ssize_t)len)
		return 0;
	errno = n < 0 ? (int)-n : EIO;
	return pk_spool_failed(err);
}

/* A disk's file system may first write the bytes out, which would cost more than it saves. */
PK_SHARED void pk_spool_discard(const struct pk_spool *spool, size_t len, uint64_t offset)
{
	/* If this fails, they are freed with the spool. */
	if (spool->is_in_memory)
		(void)fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
				(off_t)offset, (off_t)len);
}

PK_SHARED int pk_spool_extract(const struct pk_spool *spool, uint64_t offset, uint64_t size,
			       struct pk_error *err)
{
	int r = admit(spool, size, err);
	int fd = r < 0 ? r : pk_scratch_open(err);
	char bytes[32768];

	for (uint64_t done = 0; fd >= 0 && done < size; done += sizeof(bytes)) {
		size_t len = PK_MIN(sizeof(bytes), size - done);

		r = pk_spool_read(spool, bytes, len, offset + done, err);
		if (r == 0 && pk_write_all(fd, bytes, len) < 0)
			r = pk_spool_failed(err);
		if (r < 0) {
			close(fd);
			return r;
		}
	}
	return fd;
}

/* Finds room for the extent's bytes, or for the first of them. */
static int find_room(struct pk_spool *spool, struct pk_room *room, struct pk_error *err)
{
	struct pk_room *released;

	if (!spool->released_count)
		return reserve(spool, room->len, &room->offset, err);
	released = &spool->released[spool->released_count - 1];
	*room = (struct pk_room){ released->offset, PK_MIN(room->len, released->len) };
	released->offset += room->len;
	released->len -= room->len;
	spool->released_count -= released->len < LEAST_REUSED;
	return 0;
}

static int flush(struct pk_spooled *text, struct pk_spool *spool, struct pk_error *err)
{
	if (text->tail.failed)
		return pk_fail_nomem(err);
	for (size_t done = 0; done < text->tail.len;) {
		struct pk_room room = { .len = text->tail.len - done };
		int r;

		if (PK_GROW(text->pieces, text->piece_capacity, text->piece_count + 1) < 0)
			return pk_fail_nomem(err);
		pthread_mutex_lock(&spool->lock);
		r = find_room(spool, &room, err);
		pthread_mutex_unlock(&spool->lock);
		if (r < 0)
			return r;
		if (pk_pwrite_all(spool->fd, text->tail.data + done, room.len, room.offset) < 0)
			return pk_spool_failed(err);
		done += room.len;
		text->size += room.len;
		text->pieces[text->piece_count++] = (struct pk_piece){ room.offset, text->size };
	}
	text->tail.len = 0;
	return 0;
}

PK_SHARED int pk_spooled_spill(struct pk_spooled *text, struct pk_spool *spool,
			       struct pk_error *err)
{
	return text->tail.len >= SPILL_SIZE || text->tail.failed ? flush(text, spool, err) : 0;
}

PK_SHARED int pk_spooled_finish(struct pk_spooled *text, struct pk_spool *spool,
				struct pk_error *err)
{
	int r = text->tail.len || text->tail.failed ? flush(text, spool, err) : 0;

	pk_buf_free(&text->tail);
	return r;
}

static size_t piece_holding(const struct pk_spooled *text, uint64_t offset)
{
	size_t low = 0, high = text->piece_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (text->pieces[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Where the first of those bytes lie, up to the end of their piece. */
static struct pk_room first_extent(const struct pk_spooled *text, size_t len, uint64_t offset)
{
	size_t i = piece_holding(text, offset);
	uint64_t start = i ? text->pieces[i - 1].end : 0;

	return (struct pk_room){ text->pieces[i].offset + (offset - start),
				 PK_MIN(len, text->pieces[i].end - offset) };
}

PK_SHARED int pk_spooled_read(const struct pk_spooled *text, const struct pk_spool *spool,
			      void *bytes, size_t len, uint64_t offset, struct pk_error *err)
{
	for (size_t done = 0; done < len;) {
		struct pk_room part = first_extent(text, len - done, offset + done);
		int r = pk_spool_read(spool, (char *)bytes + done, part.len, part.offset, err);

		if (r < 0)
			return r;
		done += part.len;
	}
	return 0;
}

/* Without the memory to note it, the room simply stays unused. */
PK_SHARED void pk_spooled_release(const struct pk_spooled *text, struct pk_spool *spool,
				  uint64_t len, uint64_t offset)
{
	pthread_mutex_lock(&spool->lock);
	for (uint64_t done = 0; spool->fd >= 0 && done < len;) {
		struct pk_room part =
			first_extent(text, PK_MIN(len - done, SIZE_MAX), offset + done);

		if (part.len >= LEAST_REUSED && PK_GROW(spool->released, spool->released_capacity,
							spool->released_count + 1) == 0)
			spool->released[spool->released_count++] = part;
		done += part.len;
	}
	pthread_mutex_unlock(&spool->lock);
}

PK_SHARED int pk_spooled_append_to(const struct pk_spooled *text, const struct pk_spool *spool,
				   struct pk_buf *buf, struct pk_error *err)
{
	char *to = pk_buf_reserve(buf, text->size);

	if (!to)
		return pk_fail_nomem(err);
	buf->len += text->size;
	return pk_spooled_read(text, spool, to, text->size, 0, err);
}

PK_SHARED void pk_spooled_free(struct pk_spooled *text)
{
	pk_buf_free(&text->tail);
	free(text->pieces);
	*text = (struct pk_spooled){ 0 };
}
