/* SPDX-License-Identifier: MIT */
#include "libtrace/io/decompress.h"

#include <archive.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/span.h"

struct pk_decompressor {
	struct archive *reader;
	pk_read_fn *fetch;
	void *context;
	struct pk_error failure; /* of fetch, carried past libarchive */
	const char *damage;
	bool is_open, ended;
	struct pk_span unread; /* of the block that libarchive lent */
	char packed[64 * 1024];
};

bool pk_is_zstd_or_xz(const void *bytes, size_t len)
{
	const struct pk_span head = { bytes, len };

	/* pzstd starts with a frame to skip. */
	return pk_span_has_prefix(head, "\x28\xb5\x2f\xfd") ||
	       pk_span_has_prefix(head, "\x50\x2a\x4d\x18") || pk_span_has_prefix(head, "\3757zXZ");
}

struct pk_decompressor *pk_decompressor_new(pk_read_fn *fetch, void *context)
{
	struct pk_decompressor *decompressor = calloc(1, sizeof(*decompressor));

	if (!decompressor || !(decompressor->reader = archive_read_new())) {
		free(decompressor);
		return NULL;
	}
	decompressor->fetch = fetch;
	decompressor->context = context;
	return decompressor;
}

static la_ssize_t fetch_block(struct archive *reader, void *context, const void **block)
{
	struct pk_decompressor *decompressor = context;
	ssize_t n = decompressor->fetch(decompressor->context, decompressor->packed,
					sizeof(decompressor->packed), &decompressor->failure);

	(void)reader;
	*block = decompressor->packed;
	return n < 0 ? ARCHIVE_FATAL : n;
}

static int open_reader(struct pk_decompressor *decompressor)
{
	struct archive *reader = decompressor->reader;
	struct archive_entry *entry;
	int status;

	decompressor->is_open = true;
	/* A libarchive without the library would run a program in its place, and warns of that. */
	if (archive_read_support_filter_zstd(reader) != ARCHIVE_OK ||
	    archive_read_support_filter_xz(reader) != ARCHIVE_OK) {
		decompressor->damage = "this libarchive lacks zstd or xz; unpack the file first";
		return ARCHIVE_FATAL;
	}
	status = archive_read_support_format_raw(reader);
	if (status == ARCHIVE_OK)
		status = archive_read_support_format_empty(reader);
	if (status == ARCHIVE_OK)
		status = archive_read_open(reader, decompressor, NULL, fetch_block, NULL);
	return status == ARCHIVE_OK ? archive_read_next_header(reader, &entry) : status;
}

static int next_block(struct pk_decompressor *decompressor, struct pk_error *err)
{
	int status = decompressor->is_open ? ARCHIVE_OK : open_reader(decompressor);
	const void *block = NULL;
	la_int64_t offset;
	size_t len = 0;

	if (status == ARCHIVE_OK)
		status = archive_read_data_block(decompressor->reader, &block, &len, &offset);
	if (status == ARCHIVE_OK) {
		decompressor->unread = (struct pk_span){ block, len };
		return 0;
	}
	decompressor->ended = true;
	if (decompressor->failure.code)
		return pk_fail(err, decompressor->failure.code, "%s",
			       decompressor->failure.message);
	if (status != ARCHIVE_EOF && archive_errno(decompressor->reader) == ENOMEM)
		return pk_fail_nomem(err);
	if (status != ARCHIVE_EOF && !decompressor->damage)
		decompressor->damage = "the compressed data is corrupt or cut short";
	return 0;
}

ssize_t pk_decompressor_read(struct pk_decompressor *decompressor, void *bytes, size_t len,
			     struct pk_error *err)
{
	struct pk_span *unread = &decompressor->unread;
	size_t done = 0;

	while (done < len && !decompressor->ended) {
		size_t part = PK_MIN(len - done, unread->len);
		int r = part ? 0 : next_block(decompressor, err);

		if (r < 0)
			return r;
		if (!part)
			continue;
		memcpy((char *)bytes + done, unread->at, part);
		*unread = pk_span_from(*unread, part);
		done += part;
	}
	return (ssize_t)done;
}

const char *pk_decompressor_damage(const struct pk_decompressor *decompressor)
{
	return decompressor->damage;
}

void pk_decompressor_free(struct pk_decompressor *decompressor)
{
	if (decompressor)
		archive_read_free(decompressor->reader);
	free(decompressor);
}
