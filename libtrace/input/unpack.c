/* SPDX-License-Identifier: MIT */
/* Turns the members of a tar, tar.gz or zip into sources, which are copied to the spool. */
#include <stdlib.h>
#include <unistd.h>

#include "common/archive.h"
#include "libtrace/input/discover.h"
#include "libtrace/input/sniff.h"
#include "libtrace/io/store_file.h"

static int read_member_piece(struct pk_archive *archive, struct pk_buf *tail, struct pk_error *err)
{
	char *to = pk_buf_reserve(tail, PK_COPY_SIZE);
	ssize_t n = to ? pk_archive_read(archive, to, PK_COPY_SIZE, err) : pk_fail_nomem(err);

	if (n > 0)
		tail->len += n;
	return (int)PK_MIN(n, 1);
}

/* What came before a damaged place is kept. Binary members, such as checkpoints, are not copied. */
static int copy_member(struct pk_merge *job, struct pk_archive *archive, struct pk_source *source,
		       struct pk_error *err)
{
	struct pk_spooled *copy = &source->store.copy;
	int r = 1, finished;
	enum pk_look look;

	while (r > 0 && copy->tail.len < PK_SNIFF_SIZE)
		r = read_member_piece(archive, &copy->tail, err);
	look = pk_sniff((struct pk_span){ copy->tail.data, PK_MIN(copy->tail.len, PK_SNIFF_SIZE) },
			&source->looks_like);
	if (look == PK_LOOKS_BINARY || look == PK_LOOKS_ARCHIVE) {
		source->content = PK_CONTENT_OTHER;
		pk_spooled_free(copy);
		return PK_MIN(r, 0);
	}
	/* The start of a file of zeros is enough to judge it by. */
	if (look == PK_LOOKS_ZEROED)
		r = PK_MIN(r, 0);
	while (r > 0 && (r = pk_spooled_spill(copy, &job->spool, err)) == 0 &&
	       (r = pk_job_advance(job, "unpacking", 0, err)) == 0)
		r = read_member_piece(archive, &copy->tail, err);
	finished = r == 0 || r == -EBADMSG ? pk_spooled_finish(copy, &job->spool, err) : r;
	return finished < 0 ? finished : r;
}

static int by_natural_path(const void *a, const void *b)
{
	const struct pk_source *const *left = a, *const *right = b;

	return strverscmp((*left)->path, (*right)->path);
}

static int add_members(struct pk_merge *job, struct pk_archive *archive, struct pk_error *err)
{
	size_t first = job->source_count;
	int r = 0;

	while (r == 0 && (r = pk_archive_next(archive, err)) > 0) {
		struct pk_source *source = pk_job_add_source(
			job, pk_format("%s:%s", archive->name, archive->member), false);

		r = source ? 0 : pk_fail_nomem(err);
		if (source && archive_entry_filetype(archive->entry) == AE_IFREG &&
		    !archive_entry_hardlink(archive->entry))
			r = copy_member(job, archive, source, err);
		else if (source)
			pk_source_set_other(source, "a link or a special file");
	}
	if (job->source_count > first)
		qsort(job->sources + first, job->source_count - first, sizeof(struct pk_source *),
		      by_natural_path);
	return r;
}

/* A file lets libarchive seek, to a zip's directory and past members that are not wanted. */
static int unpack_plain(struct pk_merge *job, const struct pk_store *store, struct pk_error *err)
{
	int fd = pk_store_open_fd(job, store, err), r;
	struct pk_archive archive;

	if (fd < 0)
		return fd;
	r = pk_archive_open(&archive, fd, store->name, err);
	if (r == 0)
		r = add_members(job, &archive, err);
	pk_archive_close(&archive);
	close(fd);
	return r;
}

struct feed {
	struct pk_merge *job;
	struct pk_stream *stream;
	struct pk_buf text;
	struct pk_error failure; /* carried past libarchive, which would reword it */
};

static la_ssize_t feed_text(struct archive *reader, void *context, const void **block)
{
	struct feed *feed = context;

	(void)reader;
	feed->text.len = 0;
	if (pk_job_advance(feed->job, "unpacking", 0, &feed->failure) < 0 ||
	    pk_stream_read(feed->stream, &feed->text, PK_COPY_SIZE, &feed->failure) < 0)
		return ARCHIVE_FATAL;
	*block = feed->text.data;
	return (la_ssize_t)feed->text.len;
}

static int unpack_gzip(struct pk_merge *job, struct pk_stream *stream, struct pk_error *err)
{
	struct feed feed = { .job = job, .stream = stream };
	struct pk_archive archive;
	const void *unwanted;
	int r = pk_archive_open_fed(&archive, feed_text, &feed, stream->store->name, err);

	if (r == 0)
		r = add_members(job, &archive, err);
	pk_archive_close(&archive);
	/* The checksum comes last. */
	while (r == 0 && feed_text(NULL, &feed, &unwanted) > 0)
		continue;
	pk_buf_free(&feed.text);
	if (feed.failure.code) {
		*err = feed.failure;
		return err->code;
	}
	if (stream->damage && (r == 0 || r == -EBADMSG))
		return pk_fail(err, -EBADMSG, "%s: %s", stream->store->name, stream->damage);
	return r;
}

static int unpack(struct pk_merge *job, const struct pk_store *store, struct pk_error *err)
{
	struct pk_stream stream;
	int r = pk_stream_open(&stream, store, &job->spool, err);

	if (r == 0)
		r = stream.inflater ? unpack_gzip(job, &stream, err)
				    : unpack_plain(job, store, err);
	pk_stream_close(&stream);
	return r == -EBADMSG ? pk_job_lose_path(job, store->name, err) : r;
}

int pk_job_expand_archive(struct pk_merge *job, struct pk_source *source, struct pk_error *err)
{
	struct pk_buf head = { 0 };
	const char *description;
	int r = pk_job_read_head(job, &source->store, &head, err);
	bool is_archive = r == 0 && pk_sniff((struct pk_span){ head.data, head.len },
					     &description) == PK_LOOKS_ARCHIVE;

	pk_buf_free(&head);
	if (!is_archive)
		return r;
	job->source_count--;
	r = unpack(job, &source->store, err);
	pk_source_free(source);
	return r;
}
