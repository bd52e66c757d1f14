/* SPDX-License-Identifier: MIT */
#include "libslices/unpack.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/archive.h"
#include "common/io.h"
#include "libslices/gzip_sum.h"

#define BLOCK_BYTES 65536

struct unpack {
	int fd;
	uint64_t file_size;
	const char *name;
	const struct pk_hooks *hooks;
	struct pk_archive members;
	/* Of a tar.gz: this reader inflates, and feeds members, so that the bytes can be summed. */
	struct pk_archive gzip;
	struct gzip_sum sum;
	struct pk_error gzip_failure; /* carried past libarchive, which would reword it */
	char block[BLOCK_BYTES];
};

static int tell_progress(const struct unpack *unpack, struct pk_error *err)
{
	struct archive *outer = unpack->gzip.reader ? unpack->gzip.reader : unpack->members.reader;

	return pk_progress(unpack->hooks, "unpacking", archive_filter_bytes(outer, -1),
			   unpack->file_size, err);
}

static ssize_t inflate_block(struct unpack *unpack, struct pk_error *err)
{
	ssize_t n = tell_progress(unpack, err);

	if (n == 0)
		n = pk_archive_read(&unpack->gzip, unpack->block, sizeof(unpack->block), err);
	if (n > 0)
		pk_slices_gzip_sum_add(&unpack->sum, unpack->block, n);
	return n;
}

static la_ssize_t feed_tar(struct archive *reader, void *context, const void **block)
{
	struct unpack *unpack = context;
	ssize_t n = inflate_block(unpack, &unpack->gzip_failure);

	(void)reader;
	*block = unpack->block;
	return n < 0 ? ARCHIVE_FATAL : n;
}

/* The failure r, or that of the gzip layer if it is the cause. */
static int first_failure(const struct unpack *unpack, int r, struct pk_error *err)
{
	if (!unpack->gzip_failure.code)
		return r;
	if (err)
		*err = unpack->gzip_failure;
	return unpack->gzip_failure.code;
}

static int open_tar_gz(struct unpack *unpack, struct pk_error *err)
{
	struct archive *gzip = archive_read_new();
	struct archive_entry *whole;

	unpack->gzip = (struct pk_archive){ .reader = gzip, .name = unpack->name };
	if (!gzip)
		return pk_fail_nomem(err);
	pk_slices_gzip_sum_start(&unpack->sum);
	if (archive_read_support_filter_gzip(gzip) != ARCHIVE_OK ||
	    archive_read_support_format_raw(gzip) != ARCHIVE_OK ||
	    archive_read_open_fd(gzip, unpack->fd, BLOCK_BYTES) != ARCHIVE_OK ||
	    archive_read_next_header(gzip, &whole) != ARCHIVE_OK)
		return pk_archive_failure(&unpack->gzip, err);
	return pk_archive_open_fed(&unpack->members, feed_tar, unpack, unpack->name, err);
}

static int start(struct unpack *unpack, struct pk_error *err)
{
	char magic[2] = { 0 };
	struct stat st;

	if (fstat(unpack->fd, &st) < 0 || lseek(unpack->fd, 0, SEEK_SET) < 0 ||
	    pk_pread_full(unpack->fd, magic, sizeof(magic), 0) < 0)
		return pk_fail_errno(err, "%s", unpack->name);
	unpack->file_size = st.st_size;
	if (memcmp(magic, "\x1f\x8b", sizeof(magic)) == 0)
		return open_tar_gz(unpack, err);
	return pk_archive_open(&unpack->members, unpack->fd, unpack->name, err);
}

/* The trailer is searched for, since some tar programs pad the compressed file. */
static int check_gzip_end(struct unpack *unpack, struct pk_error *err)
{
	size_t tail = PK_MIN(unpack->file_size, sizeof(unpack->block));
	unsigned char trailer[GZIP_TRAILER_BYTES];
	ssize_t n;

	do
		n = inflate_block(unpack, err);
	while (n > 0);
	if (n < 0)
		return (int)n;
	n = pk_pread_full(unpack->fd, unpack->block, tail, unpack->file_size - tail);
	if (n < 0)
		return pk_fail_errno(err, "%s", unpack->name);
	pk_slices_gzip_sum_trailer(&unpack->sum, trailer);
	if (memmem(unpack->block, n, trailer, sizeof(trailer)))
		return 0;
	return pk_fail(
		err, -EBADMSG,
		"%s: the gzip checksum does not match: the file is damaged, or is made of several gzip parts and must be unpacked first",
		unpack->name);
}

static void tidy_path(char *to, const char *from)
{
	const char *start = to;

	while (*from) {
		size_t len = strcspn(from, "/");

		if (len > 1 || (len == 1 && *from != '.')) {
			if (to != start)
				*to++ = '/';
			to = mempcpy(to, from, len);
		}
		from += len + (from[len] == '/');
	}
	*to = '\0';
}

static int visit_member(struct unpack *unpack, member_fn visit, void *context, struct pk_error *err)
{
	struct archive_entry *entry = unpack->members.entry;
	char path[PATH_MAX];
	const struct member member = {
		.path = path,
		.place = (uint32_t)unpack->members.members,
		/* A hard link has its bytes in another member, and would read as empty. */
		.regular =
			archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry),
		.size = archive_entry_size_is_set(entry) ? archive_entry_size(entry) : -1,
	};
	int r = tell_progress(unpack, err);

	if (r < 0)
		return r;
	if (strlen(unpack->members.member) >= sizeof(path))
		return pk_fail(err, -E2BIG,
			       "%s: the name of member %u exceeds the limit of %zu bytes",
			       unpack->name, member.place, sizeof(path) - 1);
	tidy_path(path, unpack->members.member);
	return visit(context, unpack, &member, err);
}

static int visit_members(struct unpack *unpack, member_fn visit, void *context,
			 struct pk_error *err)
{
	int r;

	while ((r = pk_archive_next(&unpack->members, err)) > 0) {
		r = visit_member(unpack, visit, context, err);
		if (r != 0)
			return PK_MIN(r, 0);
	}
	return r == 0 && unpack->gzip.reader ? check_gzip_end(unpack, err) : r;
}

int pk_slices_unpack(int fd, const char *name, const struct pk_hooks *hooks, member_fn visit,
		     void *context, struct pk_error *err)
{
	struct unpack *unpack = calloc(1, sizeof(*unpack));
	int r;

	if (!unpack)
		return pk_fail_nomem(err);
	unpack->fd = fd;
	unpack->name = name;
	unpack->hooks = hooks;
	errno = 0;
	r = start(unpack, err);
	if (r == 0)
		r = visit_members(unpack, visit, context, err);
	r = first_failure(unpack, r, err);
	/* libarchive calls some failed allocations damage, which a forced join would go past. */
	if (r == -EBADMSG && errno == ENOMEM)
		r = pk_fail_nomem(err);
	pk_archive_close(&unpack->members);
	pk_archive_close(&unpack->gzip);
	free(unpack);
	return r;
}

ssize_t pk_slices_unpack_read(struct unpack *unpack, void *bytes, size_t len, struct pk_error *err)
{
	int r = tell_progress(unpack, err);
	size_t done = 0;

	while (r == 0 && done < len) {
		ssize_t n =
			pk_archive_read(&unpack->members, (char *)bytes + done, len - done, err);

		if (n <= 0)
			return n < 0 ? n : (ssize_t)done;
		done += n;
	}
	return r < 0 ? r : (ssize_t)done;
}
