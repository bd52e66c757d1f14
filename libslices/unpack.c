/* SPDX-License-Identifier: MIT */
#include "libslices/unpack.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/archive.h"
#include "common/dir.h"
#include "common/io.h"

#define STEP_BYTES 32768

struct unpack {
	int fd;
	uint64_t file_size;
	uint64_t packed_offset; /* in a tar.gz */
	const char *name;
	const struct pk_hooks *hooks;
	struct pk_archive members;
};

static int tell_progress(const struct unpack *unpack, struct pk_error *err)
{
	uint64_t done = unpack->members.feed ? unpack->packed_offset
					     : (uint64_t)pk_archive_position(&unpack->members);

	return pk_progress(unpack->hooks, "unpacking", done, unpack->file_size, err);
}

static ssize_t fetch_packed(void *context, void *bytes, size_t len, struct pk_error *err)
{
	struct unpack *unpack = context;
	ssize_t n = tell_progress(unpack, err);

	if (n < 0)
		return n;
	n = pk_pread_full(unpack->fd, bytes, len, unpack->packed_offset);
	if (n < 0)
		return pk_fail_errno(err, "%s", unpack->name);
	unpack->packed_offset += n;
	return n;
}

static int start(struct unpack *unpack, struct pk_error *err)
{
	char magic[2] = { 0 };
	struct stat st;

	if (fstat(unpack->fd, &st) < 0 || lseek(unpack->fd, 0, SEEK_SET) < 0 ||
	    pk_pread_full(unpack->fd, magic, sizeof(magic), 0) < 0)
		return pk_fail_errno(err, "%s", unpack->name);
	unpack->file_size = st.st_size;
	if (pk_is_gzip(magic, sizeof(magic)))
		return pk_archive_open_gzip(&unpack->members, fetch_packed, unpack, unpack->name,
					    err);
	return pk_archive_open(&unpack->members, unpack->fd, unpack->name, err);
}

static int visit_member(struct unpack *unpack, member_fn visit, void *context, struct pk_error *err)
{
	struct archive_entry *entry = unpack->members.entry;
	char path[PATH_MAX];
	const struct member member = {
		.path = path,
		.place = (uint32_t)unpack->members.members,
		.regular = pk_archive_is_regular(&unpack->members),
		.size = archive_entry_size_is_set(entry) ? archive_entry_size(entry) : -1,
	};
	int r = tell_progress(unpack, err);

	if (r < 0)
		return r;
	if (strlen(unpack->members.member) >= sizeof(path))
		return pk_fail(err, -E2BIG,
			       "%s: the name of member %u exceeds the limit of %zu bytes",
			       unpack->name, member.place, sizeof(path) - 1);
	pk_path_tidy(path, unpack->members.member);
	return visit(context, unpack, &member, err);
}

int pk_slices_unpack(int fd, const char *name, const struct pk_hooks *hooks, member_fn visit,
		     void *context, struct pk_error *err)
{
	struct unpack unpack = { .fd = fd, .name = name, .hooks = hooks };
	int r;

	errno = 0;
	r = start(&unpack, err);
	while (r == 0 && (r = pk_archive_next(&unpack.members, err)) > 0)
		r = visit_member(&unpack, visit, context, err);
	/* libarchive calls some failed allocations damage, which a forced join would go past. */
	if (r == -EBADMSG && errno == ENOMEM)
		r = pk_fail_nomem(err);
	pk_archive_close(&unpack.members);
	return PK_MIN(r, 0);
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

int pk_slices_unpack_to_spool(struct unpack *unpack, const struct member *member,
			      struct pk_spool *spool, struct extent *extent, struct pk_error *err)
{
	int r = pk_spool_admit(spool, PK_MAX(member->size, 0), err);
	char bytes[STEP_BYTES];
	ssize_t n = sizeof(bytes);
	uint64_t offset;

	/* Only one thread writes, so the pieces lie end to end. */
	extent->offset = spool->size;
	while (r == 0 && n == sizeof(bytes)) {
		n = pk_slices_unpack_read(unpack, bytes, sizeof(bytes), err);
		r = n < 0 ? (int)n : pk_spool_write(spool, bytes, n, &offset, err);
	}
	extent->size = spool->size - extent->offset;
	return r;
}
