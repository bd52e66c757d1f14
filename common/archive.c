/* SPDX-License-Identifier: MIT */
#include "common/archive.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"

#define BLOCK_SIZE 65536
#define TAR_RECORD_SIZE 512
#define TAR_MAGIC_OFFSET 257

/* libarchive's own gzip filter ignores the checksums, so it is fed the unpacked text. */
struct pk_archive_feed {
	struct pk_gzip *gzip;
	pk_read_fn *fetch;
	void *context;
	struct pk_error failure;     /* carried past libarchive, which would reword it */
	int64_t offset, last_header; /* in the unpacked text */
	char block[BLOCK_SIZE];
};

static la_ssize_t feed_block(struct archive *reader, void *context, const void **block)
{
	struct pk_archive_feed *feed = context;
	ssize_t n = pk_gzip_read(feed->gzip, feed->fetch, feed->context, feed->block,
				 sizeof(feed->block), &feed->failure);

	(void)reader;
	*block = feed->block;
	for (ssize_t at = 0; at + TAR_RECORD_SIZE <= n; at += TAR_RECORD_SIZE)
		if (memcmp(feed->block + at + TAR_MAGIC_OFFSET, "ustar", 5) == 0)
			feed->last_header = feed->offset + at;
	feed->offset += PK_MAX(n, 0);
	return n < 0 ? ARCHIVE_FATAL : n;
}

/* What went wrong beneath libarchive, or 0. Stray bytes after a whole archive harm nothing. */
static int feed_failure(const struct pk_archive *archive, bool is_whole, struct pk_error *err)
{
	const struct pk_archive_feed *feed = archive->feed;

	if (!feed)
		return 0;
	if (feed->failure.code)
		return pk_fail(err, feed->failure.code, "%s", feed->failure.message);
	if (feed->gzip->damage && (!is_whole || feed->gzip->has_unchecked))
		return pk_fail(err, -EBADMSG, "%s: %s", archive->name, feed->gzip->damage);
	return 0;
}

static int describe_failure(const struct pk_archive *archive, struct pk_error *err)
{
	const char *cause = archive_error_string(archive->reader);
	int r = feed_failure(archive, false, err);

	if (r < 0)
		return r;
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
		return describe_failure(archive, err);
	return 0;
}

PK_SHARED int pk_archive_open(struct pk_archive *archive, int fd, const char *name,
			      struct pk_error *err)
{
	int r = prepare(archive, name, err);

	if (r == 0 && archive_read_open_fd(archive->reader, fd, BLOCK_SIZE) != ARCHIVE_OK)
		r = describe_failure(archive, err);
	return r;
}

PK_SHARED int pk_archive_open_gzip(struct pk_archive *archive, pk_read_fn *fetch, void *context,
				   const char *name, struct pk_error *err)
{
	int r = prepare(archive, name, err);
	struct pk_archive_feed *feed;

	if (r < 0)
		return r;
	feed = archive->feed = calloc(1, sizeof(*feed));
	if (!feed || !(feed->gzip = pk_gzip_new()))
		return pk_fail_nomem(err);
	feed->fetch = fetch;
	feed->context = context;
	if (archive_read_open(archive->reader, feed, NULL, feed_block, NULL) != ARCHIVE_OK)
		return describe_failure(archive, err);
	return 0;
}

static int check_end(const struct pk_archive *archive, struct pk_error *err)
{
	struct archive *reader = archive->reader;
	bool is_tar = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
	int64_t end = archive_filter_bytes(reader, 0);
	/* libarchive accepts a tar that stops between two members, which would lose the rest. */
	bool is_cut = is_tar && end - archive_read_header_position(reader) < TAR_RECORD_SIZE;
	const void *padding;
	int r;

	/* The last checksum comes after everything else. */
	while (archive->feed && feed_block(reader, archive->feed, &padding) > 0)
		continue;
	r = feed_failure(archive, !is_cut, err);
	if (r == 0 && is_cut)
		return pk_fail(err, -EBADMSG, "%s: damaged: the archive is cut short",
			       archive->name);
	if (r == 0 && is_tar && archive->feed && archive->feed->last_header >= end)
		return pk_fail(err, -EBADMSG,
			       "%s: another archive follows the first; unpack both with tar -i",
			       archive->name);
	return r;
}

static int read_header(struct pk_archive *archive, struct pk_error *err)
{
	int status = archive_read_next_header(archive->reader, &archive->entry);

	archive->data = (struct pk_archive_data){ 0 };
	if (status == ARCHIVE_EOF)
		return check_end(archive, err);
	/* A warning here is about converting the name to the host's locale. */
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return describe_failure(archive, err);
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

PK_SHARED bool pk_archive_is_regular(const struct pk_archive *archive)
{
	return archive_entry_filetype(archive->entry) == AE_IFREG &&
	       !archive_entry_hardlink(archive->entry);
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
			return describe_failure(archive, err);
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
	if (archive->feed)
		pk_gzip_free(archive->feed->gzip);
	free(archive->feed);
	*archive = (struct pk_archive){ 0 };
}
