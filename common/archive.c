/* SPDX-License-Identifier: MIT */
#include "common/archive.h"

#include "common/error.h"

#define BLOCK_SIZE 65536

PK_SHARED int pk_archive_failure(const struct pk_archive *archive, struct pk_error *err)
{
	const char *cause = archive_error_string(archive->reader);

	if (archive_errno(archive->reader) == ENOMEM)
		return pk_fail_nomem(err);
	return pk_fail(err, -EBADMSG, "%s: damaged, or not a tar or zip archive: %s", archive->name,
		       cause ? cause : "it is cut short");
}

PK_SHARED int pk_archive_open(struct pk_archive *archive, int fd, const char *name,
			      struct pk_error *err)
{
	struct archive *reader = archive_read_new();
	int r;

	*archive = (struct pk_archive){ .reader = reader, .name = name };
	if (!reader)
		return pk_fail_nomem(err);
	/* Only these three: support for every format would add 35 MB to a static program. */
	if (archive_read_support_filter_gzip(reader) == ARCHIVE_OK &&
	    archive_read_support_format_tar(reader) == ARCHIVE_OK &&
	    archive_read_support_format_zip(reader) == ARCHIVE_OK &&
	    archive_read_open_fd(reader, fd, BLOCK_SIZE) == ARCHIVE_OK)
		return 0;
	r = pk_archive_failure(archive, err);
	pk_archive_close(archive);
	return r;
}

static int read_header(struct pk_archive *archive, struct pk_error *err)
{
	int status = archive_read_next_header(archive->reader, &archive->entry);

	if (status == ARCHIVE_EOF)
		return 0;
	/* A warning here is about converting the name to the host's locale. */
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return pk_archive_failure(archive, err);
	if (++archive->members > PK_ARCHIVE_MAX_MEMBERS)
		return pk_fail(err, -E2BIG, "%s: more than the limit of %d members", archive->name,
			       PK_ARCHIVE_MAX_MEMBERS);
	return 1;
}

PK_SHARED int pk_archive_next(struct pk_archive *archive, struct pk_error *err)
{
	do {
		int r = read_header(archive, err);

		if (r <= 0)
			return r;
	} while (archive_entry_filetype(archive->entry) == AE_IFDIR);

	archive->member = archive_entry_pathname(archive->entry);
	if (!archive->member)
		return pk_fail(err, -EBADMSG,
			       "%s: the name of member %zu cannot be read; use a UTF-8 locale",
			       archive->name, archive->members);
	if (archive_entry_is_encrypted(archive->entry))
		return pk_fail(err, -EBADMSG, "%s: %s is encrypted; unpack the archive first",
			       archive->name, archive->member);
	return 1;
}

PK_SHARED ssize_t pk_archive_read(struct pk_archive *archive, void *bytes, size_t len,
				  struct pk_error *err)
{
	ssize_t n = archive_read_data(archive->reader, bytes, len);

	return n < 0 ? pk_archive_failure(archive, err) : n;
}

PK_SHARED void pk_archive_close(struct pk_archive *archive)
{
	archive_read_free(archive->reader);
	*archive = (struct pk_archive){ 0 };
}
