/* SPDX-License-Identifier: MIT */
/* Turns the members of a tar, tar.gz or zip into sources, which are copied to the spool. */
#include <stdlib.h>
#include <unistd.h>

#include "common/archive.h"
#include "common/text.h"
#include "libtrace/input/search.h"
#include "libtrace/io/store_file.h"
#include "libtrace/model/losses.h"

static int read_member_piece(struct pk_archive *archive, struct pk_buf *tail, struct pk_error *err)
{
	char *to = pk_buf_reserve(tail, PK_COPY_SIZE);
	ssize_t n = to ? pk_archive_read(archive, to, PK_COPY_SIZE, err) : pk_fail_nomem(err);

	if (n > 0)
		tail->len += n;
	return (int)PK_MIN(n, 1);
}

/* What came before a damaged place is kept. Binary members, such as checkpoints, are not copied. */
static int copy_member(const struct pk_env *env, struct pk_archive *archive,
		       struct pk_source *source, struct pk_error *err)
{
	struct pk_spooled *copy = &source->store.copy;
	int r = 1, finished;
	struct pk_span head;
	enum pk_look look;

	while (r > 0 && copy->tail.len < PK_HEAD_SIZE)
		r = read_member_piece(archive, &copy->tail, err);
	head = (struct pk_span){ copy->tail.data, PK_MIN(copy->tail.len, PK_HEAD_SIZE) };
	look = pk_sniff(head, &source->looks_like);
	if ((look == PK_LOOKS_BINARY || look == PK_LOOKS_ARCHIVE) &&
	    !pk_format_of_head(env, head, look)) {
		source->content = PK_CONTENT_OTHER;
		pk_spooled_free(copy);
		return PK_MIN(r, 0);
	}
	/* The start of a file of zeros is enough to judge it by. */
	if (look == PK_LOOKS_ZEROED)
		r = PK_MIN(r, 0);
	while (r > 0 && (r = pk_spooled_spill(copy, env->spool, err)) == 0 &&
	       (r = pk_env_advance(env, "unpacking", 0, err)) == 0)
		r = read_member_piece(archive, &copy->tail, err);
	finished = r == 0 || r == -EBADMSG ? pk_spooled_finish(copy, env->spool, err) : r;
	return finished < 0 ? finished : r;
}

static int by_natural_path(const void *a, const void *b)
{
	const struct pk_source *const *left = a, *const *right = b;

	return strverscmp((*left)->path, (*right)->path);
}

/* Each name's latest member so far. */
struct versions {
	struct pk_names names;
	size_t *places; /* in the list of sources */
	size_t capacity, part, replaced;
};

/*
 * tar -r and -u append a file's new version, and unpacking keeps the last. Archives that were
 * concatenated may come from different nodes, so among them a name proves nothing.
 */
static int replace_older(struct versions *versions, const struct pk_archive *archive,
			 struct pk_sources *sources, struct pk_error *err)
{
	const char *name = archive->member;
	size_t count;
	ssize_t number;

	while (pk_starts_with(name, "./"))
		name += 2;
	if (versions->part != archive->part)
		pk_names_free(&versions->names);
	versions->part = archive->part;
	count = versions->names.count;
	number = pk_names_add(&versions->names, name, strlen(name));
	if (number < 0 || PK_GROW(versions->places, versions->capacity, count + 1) < 0)
		return pk_fail_nomem(err);
	if (number == (ssize_t)count) {
		versions->places[number] = sources->count - 1;
		return 0;
	}
	pk_source_free(sources->list[versions->places[number]]);
	sources->list[versions->places[number]] = sources->list[--sources->count];
	versions->replaced++;
	return 0;
}

static int add_member(const struct pk_search *search, struct pk_archive *archive,
		      struct versions *versions, struct pk_error *err)
{
	struct pk_source *source = pk_sources_add(
		search->sources, pk_format("%s:%s", archive->name, archive->member), false);
	int r;

	if (!source)
		return pk_fail_nomem(err);
	if (!pk_archive_is_regular(archive)) {
		pk_source_set_other(source, "a link or a special file");
		return 0;
	}
	r = replace_older(versions, archive, search->sources, err);
	return r < 0 ? r : copy_member(search->env, archive, source, err);
}

static int add_members(const struct pk_search *search, struct pk_archive *archive,
		       struct pk_error *err)
{
	size_t first = search->sources->count;
	struct versions versions = { 0 };
	int r = 0;

	while (r == 0 && (r = pk_archive_next(archive, err)) != 0) {
		if (r > 0)
			r = add_member(search, archive, &versions, err);
		if (r == -EBADMSG && archive->can_go_on &&
		    pk_env_has(search->env, PK_MERGE_SALVAGE))
			r = pk_lose_path(search->env, search->sources, archive->name, err);
	}
	if (versions.replaced)
		pk_warn(&search->env->hooks,
			"%s: %zu member%s replaced by a later one of the same name, as in unpacking",
			archive->name, versions.replaced, versions.replaced == 1 ? " is" : "s are");
	pk_names_free(&versions.names);
	free(versions.places);
	if (search->sources->count > first)
		qsort(search->sources->list + first, search->sources->count - first,
		      sizeof(struct pk_source *), by_natural_path);
	return r;
}

/* A file lets libarchive seek, to a zip's directory and past members that are not wanted. */
static int unpack_plain(const struct pk_search *search, const struct pk_store *store,
			struct pk_error *err)
{
	int fd = pk_store_open_fd(search->env, store, err), r;
	struct pk_archive archive;

	if (fd < 0)
		return fd;
	r = pk_archive_open(&archive, fd, store->name, err);
	if (r == 0)
		r = add_members(search, &archive, err);
	pk_archive_close(&archive);
	close(fd);
	return r;
}

struct feed {
	const struct pk_env *env;
	struct pk_stream *stream;
};

static ssize_t fetch_packed(void *context, void *bytes, size_t len, struct pk_error *err)
{
	const struct feed *feed = context;
	int r = pk_env_advance(feed->env, "unpacking", 0, err);

	return r < 0 ? r : pk_stream_read_stored(feed->stream, bytes, len, err);
}

static int unpack_gzip(const struct pk_search *search, struct pk_stream *stream,
		       struct pk_error *err)
{
	struct feed feed = { search->env, stream };
	struct pk_archive archive;
	int r = pk_archive_open_gzip(&archive, fetch_packed, &feed, stream->store->name, err);

	if (r == 0)
		r = add_members(search, &archive, err);
	pk_archive_close(&archive);
	if (stream->damage && (r == 0 || r == -EBADMSG))
		return pk_fail(err, -EBADMSG, "%s: %s", stream->store->name, stream->damage);
	return r;
}

static int unpack(const struct pk_search *search, const struct pk_store *store,
		  struct pk_error *err)
{
	struct pk_stream stream;
	int r = pk_stream_open(&stream, store, search->env->spool, err);

	if (r == 0)
		r = stream.inflater ? unpack_gzip(search, &stream, err)
				    : unpack_plain(search, store, err);
	pk_stream_close(&stream);
	return r == -EBADMSG ? pk_lose_path(search->env, search->sources, store->name, err) : r;
}

int pk_expand_archive(const struct pk_search *search, struct pk_source *source,
		      struct pk_error *err)
{
	struct pk_buf head = { 0 };
	const char *description;
	int r = pk_read_head(search->env, &source->store, &head, err);
	bool is_archive = r == 0 && pk_sniff((struct pk_span){ head.data, head.len },
					     &description) == PK_LOOKS_ARCHIVE;

	pk_buf_free(&head);
	if (!is_archive)
		return r;
	search->sources->count--;
	r = unpack(search, &source->store, err);
	pk_source_free(source);
	return r;
}
