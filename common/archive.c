/* SPDX-License-Identifier: MIT */
#include "common/archive.h"

#include <string.h>

#include "common/error.h"

#define BLOCK_SIZE 65536
#define TAR_RECORD_SIZE 512

PK_SHARED int pk_archive_failure(const struct pk_archive *archive, struct pk_error *err)
{
	const char *cause = archive_error_string(archive->reader);

	if (archive_errno(archive->reader) == ENOMEM)
		return pk_fail_nomem(err);
	return pk_fail(err, -EBADMSG, "%s: damaged, or not a tar or zip archive: %s", archive->name,
		       cause ? cause : "it is cut short");
}

/* Only two formats: support for all of them would add 35 MB to a static program. */
static int prepare(struct pk_archive *archive, const char *name, struct pk_error *err)
{
	*archive = (struct pk_archive){ .reader = archive_read_new(), .name = name };
	if (!archive->reader)
		return pk_fail_nomem(err);
	if (archive_read_support_format_tar(archive->reader) != ARCHIVE_OK ||
	    archive_read_support_format_zip(archive->reader) != ARCHIVE_OK)
		return pk_archive_failure(archive, err);
	return 0;
}

PK_SHARED int pk_archive_open(struct pk_archive *archive, int fd, const char *name,
			      struct pk_error *err)
{
	int r = prepare(archive, name, err);

	if (r == 0 && archive_read_open_fd(archive->reader, fd, BLOCK_SIZE) != ARCHIVE_OK)
		r = pk_archive_failure(archive, err);
	return r;
}

PK_SHARED int pk_archive_open_fed(struct pk_archive *archive, archive_read_callback *feed,
				  void *context, const char *name, struct pk_error *err)
{
	int r = prepare(archive, name, err);

	if (r == 0 && archive_read_open(archive->reader, context, NULL, feed, NULL) != ARCHIVE_OK)
		r = pk_archive_failure(archive, err);
	return r;
}

/* libarchive accepts a tar that stops between two members, which would lose the later ones. */
static int check_end(const struct pk_archive *archive, struct pk_error *err)
{
	struct archive *reader = archive->reader;

	if ((archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
	    archive_filter_bytes(reader, 0) - archive_read_header_position(reader) <
		    TAR_RECORD_SIZE)
		return pk_fail(err, -EBADMSG, "%s: damaged: the archive is cut short",
			       archive->name);
	return 0;
}

static int read_header(struct pk_archive *archive, struct pk_error *err)
{
	int status = archive_read_next_header(archive->reader, &archive->entry);

	archive->data = (struct pk_archive_data){ 0 };
	if (status == ARCHIVE_EOF)
		return check_end(archive, err);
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

/* Not archive_read_data(), which forgets what it has read when it then meets damage. */
PK_SHARED ssize_t pk_archive_read(struct pk_archive *archive, void *bytes, size_t len,
				  struct pk_error *err)
{
	struct pk_archive_data *data = &archive->data;

	while (data->position >= data->block_offset + (int64_t)data->block_len) {
		int status = archive_read_data_block(archive->reader, &data->block,
						     &data->block_len, &data->block_offset);

		if (status != ARCHIVE_OK)
			data->block_len = 0;
		if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
			return pk_archive_failure(archive, err);
		if (status == ARCHIVE_EOF && data->position >= data->block_offset)
			return 0;
	}
	if (data->position < data->block_offset) {
		/* A hole in a sparse file. */
		len = PK_MIN(len, (uint64_t)(data->block_offset - data->position));
		memset(bytes, 0, len);
	} else {
		size_t used = data->position - data->block_offset;

		len = PK_MIN(len, data->block_len - used);
		memcpy(bytes, (const char *)data->block + used, len);
	}
	data->position += (int64_t)len;
	return (ssize_t)len;
}

PK_SHARED void pk_archive_close(struct pk_archive *archive)
{
	archive_read_free(archive->reader);
	*archive = (struct pk_archive){ 0 };
}
