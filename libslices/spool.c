/* SPDX-License-Identifier: MIT */
#include "libslices/spool.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/io.h"

#define STEP_BYTES 32768

static int cannot_use(struct pk_error *err)
{
	return pk_fail_errno(err, "cannot use a temporary file in %s (set TMPDIR)",
			     pk_scratch_dir());
}

int pk_slices_spool_admit(const struct spool *spool, uint64_t extra, const char *source,
			  struct pk_error *err)
{
	if (extra <= spool->limit - spool->size)
		return 0;
	return pk_fail(err, -E2BIG,
		       "%s: needs more than the limit of %" PRIu64
		       " bytes of temporary space; raise the limit, or unpack it first",
		       source, spool->limit);
}

static int append(struct spool *spool, const void *bytes, size_t len, const char *source,
		  struct pk_error *err)
{
	int r = pk_slices_spool_admit(spool, len, source, err);

	if (r < 0)
		return r;
	if (pk_pwrite_all(spool->fd, bytes, len, spool->size) < 0)
		return cannot_use(err);
	spool->size += len;
	return 0;
}

int pk_slices_spool_member(struct spool *spool, struct unpack *unpack, const struct member *member,
			   struct extent *extent, struct pk_error *err)
{
	int r = pk_slices_spool_admit(spool, PK_MAX(member->size, 0), member->path, err);
	char bytes[STEP_BYTES];
	ssize_t n = sizeof(bytes);

	if (r < 0)
		return r;
	if (spool->fd < 0)
		spool->fd = pk_scratch_open(err);
	if (spool->fd < 0)
		return spool->fd;
	extent->offset = spool->size;
	while (r == 0 && n == sizeof(bytes)) {
		n = pk_slices_unpack_read(unpack, bytes, sizeof(bytes), err);
		r = n < 0 ? (int)n : append(spool, bytes, n, member->path, err);
	}
	extent->size = spool->size - extent->offset;
	return r;
}

int pk_slices_spool_extract(const struct spool *spool, struct extent extent, const char *source,
			    struct pk_error *err)
{
	int r = pk_slices_spool_admit(spool, extent.size, source, err);
	int fd = r < 0 ? r : pk_scratch_open(err);
	char bytes[STEP_BYTES];

	for (uint64_t done = 0; fd >= 0 && done < extent.size; done += sizeof(bytes)) {
		size_t len = PK_MIN(sizeof(bytes), extent.size - done);

		if (pk_pread_full(spool->fd, bytes, len, extent.offset + done) != (ssize_t)len ||
		    pk_write_all(fd, bytes, len) < 0) {
			r = cannot_use(err);
			close(fd);
			return r;
		}
	}
	return fd;
}

void pk_slices_spool_close(struct spool *spool)
{
	if (spool->fd >= 0)
		close(spool->fd);
	spool->fd = -1;
}
