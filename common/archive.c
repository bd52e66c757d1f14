/* SPDX-License-Identifier: MIT */
#include "common/archive.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/io.h"

#define BLOCK_SIZE 65536
#define TAR_RECORD_SIZE 512
#define TAR_CHECKSUM_OFFSET 148
#define TAR_CHECKSUM_SIZE 8
#define ZIP_MEMBER_MAGIC "PK\3\4"
#define ZIP_MAGIC_SIZE 4

/* libarchive's own gzip filter ignores the checksums, so it is fed the unpacked text. */
struct pk_archive_feed {
	struct pk_gzip *gzip;
	pk_read_fn *fetch;
	void *context;
	struct pk_error failure; /* carried past libarchive, which would reword it */
	int64_t offset;		 /* of block, in the unpacked text */
	size_t len, given;	 /* what block holds, and how much of that libarchive has had */
	char block[BLOCK_SIZE];
};

/* Returns the length of the next block. Only the last is short, so no record lies in two. */
static ssize_t refill(struct pk_archive_feed *feed)
{
	ssize_t n = pk_gzip_read(feed->gzip, feed->fetch, feed->context, feed->block,
				 sizeof(feed->block), &feed->failure);

	feed->offset += (int64_t)feed->len;
	feed->len = PK_MAX(n, 0);
	feed->given = 0;
	return n;
}

static la_ssize_t feed_block(struct archive *reader, void *context, const void **block)
{
	struct pk_archive_feed *feed = context;
	size_t len;

	(void)reader;
	if (feed->given == feed->len && refill(feed) < 0)
		return ARCHIVE_FATAL;
	*block = feed->block + feed->given;
	len = feed->len - feed->given;
	feed->given = feed->len;
	return (la_ssize_t)len;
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
static int open_reader(struct pk_archive *archive, int64_t offset, struct pk_error *err)
{
	struct archive *reader = archive_read_new();
	int status;

	if (!reader)
		return pk_fail_nomem(err);
	archive_read_free(archive->reader);
	archive->reader = reader;
	archive->start = offset;
	status = archive_read_support_format_tar(reader);
	/* A zip's directory would lead back to its start. */
	if (status == ARCHIVE_OK)
		status = offset ? archive_read_support_format_zip_streamable(reader)
				: archive_read_support_format_zip(reader);
	if (status != ARCHIVE_OK)
		return describe_failure(archive, err);
	if (archive->feed) {
		archive->feed->given = offset - archive->feed->offset;
		status = archive_read_open(reader, archive->feed, NULL, feed_block, NULL);
	} else if (offset && lseek(archive->fd, offset, SEEK_SET) < 0) {
		return pk_fail_errno(err, "%s", archive->name);
	} else {
		status = archive_read_open_fd(reader, archive->fd, BLOCK_SIZE);
	}
	return status == ARCHIVE_OK ? 0 : describe_failure(archive, err);
}

PK_SHARED int pk_archive_open(struct pk_archive *archive, int fd, const char *name,
			      struct pk_error *err)
{
	*archive = (struct pk_archive){ .name = name, .fd = fd };
	return open_reader(archive, 0, err);
}

PK_SHARED int pk_archive_open_gzip(struct pk_archive *archive, pk_read_fn *fetch, void *context,
				   const char *name, struct pk_error *err)
{
	struct pk_archive_feed *feed = calloc(1, sizeof(*feed));

	*archive = (struct pk_archive){ .name = name, .feed = feed };
	if (!feed || !(feed->gzip = pk_gzip_new()))
		return pk_fail_nomem(err);
	feed->fetch = fetch;
	feed->context = context;
	return open_reader(archive, 0, err);
}

PK_SHARED int64_t pk_archive_position(const struct pk_archive *archive)
{
	return archive->start + archive_filter_bytes(archive->reader, 0);
}

PK_SHARED bool pk_archive_is_zip(const struct pk_archive *archive)
{
	return (archive_format(archive->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

/* Reads past libarchive, and only forwards. Returns less than a record's size only at the end. */
static ssize_t read_record(const struct pk_archive *archive, int64_t offset,
			   char record[TAR_RECORD_SIZE], struct pk_error *err)
{
	struct pk_archive_feed *feed = archive->feed;
	ssize_t n = 1;

	if (!feed) {
		n = pk_pread_full(archive->fd, record, TAR_RECORD_SIZE, offset);
		return n < 0 ? pk_fail_errno(err, "%s", archive->name) : n;
	}
	while (n > 0 && offset >= feed->offset + (int64_t)feed->len)
		n = refill(feed);
	if (n <= 0)
		return n < 0 ? feed_failure(archive, false, err) : 0;
	if (offset < feed->offset)
		return describe_failure(archive, err);
	n = PK_MIN(TAR_RECORD_SIZE, feed->offset + (int64_t)feed->len - offset);
	memcpy(record, feed->block + (offset - feed->offset), n);
	return n;
}

static bool is_zeros(const char *bytes, size_t len)
{
	return !*bytes && memcmp(bytes, bytes + 1, len - 1) == 0;
}

/* By its checksum, since the oldest format has no magic. */
static bool is_tar_header(const char record[TAR_RECORD_SIZE])
{
	char digits[TAR_CHECKSUM_SIZE + 1] = { 0 };
	unsigned long sum = 0;

	memcpy(digits, record + TAR_CHECKSUM_OFFSET, TAR_CHECKSUM_SIZE);
	for (size_t i = 0; i < TAR_RECORD_SIZE; i++)
		sum += i - TAR_CHECKSUM_OFFSET < TAR_CHECKSUM_SIZE ? ' ' : (unsigned char)record[i];
	return strtoul(digits, NULL, 8) == sum;
}

/* What lies between a place in a tar and the next header, or the end. */
struct gap {
	int64_t end;
	bool has_data, ends_in_zeros, opens_archive;
};

/* Returns whether a header follows. A walk to the end also meets the last gzip checksum. */
static int find_tar_header(const struct pk_archive *archive, struct gap *gap, struct pk_error *err)
{
	char record[TAR_RECORD_SIZE] = { 0 };
	ssize_t n;

	*gap = (struct gap){ .end = pk_archive_position(archive) };
	for (; (n = read_record(archive, gap->end, record, err)) > 0; gap->end += n) {
		bool is_empty = is_zeros(record, n);

		if (!is_empty && n == TAR_RECORD_SIZE && is_tar_header(record))
			return 1;
		if (!gap->has_data && n >= ZIP_MAGIC_SIZE)
			gap->opens_archive = pk_is_gzip(record, n) ||
					     memcmp(record, ZIP_MEMBER_MAGIC, ZIP_MAGIC_SIZE) == 0;
		gap->has_data |= !is_empty;
		gap->ends_in_zeros = is_empty && n == TAR_RECORD_SIZE;
	}
	return (int)n;
}

/* Returns whether a member starts after *offset, and moves there. */
static int find_zip_header(const struct pk_archive *archive, int64_t *offset, struct pk_error *err)
{
	char record[TAR_RECORD_SIZE] = { 0 };
	ssize_t n;

	for (++*offset; (n = read_record(archive, *offset, record, err)) >= ZIP_MAGIC_SIZE;
	     *offset += n - (ZIP_MAGIC_SIZE - 1)) {
		const char *found = memmem(record, n, ZIP_MEMBER_MAGIC, ZIP_MAGIC_SIZE);

		if (found) {
			*offset += found - record;
			return 1;
		}
	}
	return (int)PK_MIN(n, 0);
}

/*
 * Zeros end a tar, but another may follow, and a lost page looks the same. A signature after the
 * last is harmless; data that a header or a tar's own end follows was a member. Returns whether
 * there is more to read.
 */
static int pass_tar_end(struct pk_archive *archive, struct pk_error *err)
{
	int64_t end = pk_archive_position(archive);
	int64_t start = archive->start + archive_read_header_position(archive->reader);
	/* libarchive accepts a tar that stops between two members, which would lose the rest. */
	bool is_cut = end - start < TAR_RECORD_SIZE;
	struct gap gap;
	int more = find_tar_header(archive, &gap, err), r = more;

	if (more >= 0)
		r = more ? open_reader(archive, gap.end, err) : feed_failure(archive, !is_cut, err);
	if (r < 0)
		return r;
	if (is_cut)
		return pk_fail(err, -EBADMSG, "%s: damaged: the archive is cut short",
			       archive->name);
	archive->can_go_on = more;
	if (gap.opens_archive)
		return pk_fail(err, -EBADMSG,
			       "%s: an archive of another kind follows the tar; give them apart",
			       archive->name);
	if (gap.has_data && (more || gap.ends_in_zeros))
		return pk_fail(err, -EBADMSG,
			       "%s: damaged: zero bytes stand in place of the header at byte %lld",
			       archive->name, (long long)start);
	archive->part += more;
	return more;
}

static int pass_zip_end(const struct pk_archive *archive, struct pk_error *err)
{
	/* The last checksum comes after everything else. */
	while (archive->feed && refill(archive->feed) > 0)
		continue;
	return feed_failure(archive, true, err);
}

/* Fails in any case, but first moves to the next header, for a caller that salvages. */
static int pass_bad_header(struct pk_archive *archive, int status, struct pk_error *err)
{
	struct gap gap = { .end = pk_archive_position(archive) };
	int r = describe_failure(archive, err), more = 0;

	if (r == -EBADMSG && status == ARCHIVE_RETRY)
		more = find_tar_header(archive, &gap, err);
	else if (r == -EBADMSG && pk_archive_is_zip(archive) && !archive->feed)
		more = find_zip_header(archive, &gap.end, err);
	if (more <= 0)
		return more < 0 ? more : r;
	more = open_reader(archive, gap.end, err);
	archive->can_go_on = more == 0;
	return more < 0 ? more : r;
}

static int read_header(struct pk_archive *archive, struct pk_error *err)
{
	int status;

	archive->data = (struct pk_archive_data){ 0 };
	for (;;) {
		int r;

		archive->can_go_on = false;
		status = archive_read_next_header(archive->reader, &archive->entry);
		if (status != ARCHIVE_EOF)
			break;
		r = pk_archive_is_zip(archive) ? pass_zip_end(archive, err)
					       : pass_tar_end(archive, err);
		if (r <= 0)
			return r;
	}
	if (++archive->members > PK_ARCHIVE_MAX_MEMBERS)
		return pk_fail(err, -E2BIG, "%s: more than the limit of %d members", archive->name,
			       PK_ARCHIVE_MAX_MEMBERS);
	/* A warning here is about converting the name to the host's locale. */
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return pass_bad_header(archive, status, err);
	archive->can_go_on = true;
	return 1;
}

PK_SHARED int pk_archive_next(struct pk_archive *archive, struct pk_error *err)
{
	do {
		int r = read_header(archive, err);

		if (r <= 0)
			return r;
	} while (archive_entry_filetype(archive->entry) == AE_IFDIR && !archive->with_folders);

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

/* Each member of a zip is packed by itself. In a tar, nothing can be read after such a fault. */
static int describe_bad_member(struct pk_archive *archive, struct pk_error *err)
{
	const char *cause = archive_error_string(archive->reader);

	archive->can_go_on = pk_archive_is_zip(archive) && !archive->feed &&
			     archive_errno(archive->reader) != ENOMEM;
	if (!archive->can_go_on)
		return describe_failure(archive, err);
	cause = cause ? cause : "it is cut short";
	return pk_fail(err, -EBADMSG, "%s: damaged: member %s: %.*s", archive->name,
		       archive->member, (int)strcspn(cause, "\n"), cause);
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
			return describe_bad_member(archive, err);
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
