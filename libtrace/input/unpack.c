/* SPDX-License-Identifier: MIT */
/* Turns the members of a tar, tar.gz or zip into sources, which are copied to the spool. */
#include <stdlib.h>
#include <unistd.h>

#include "common/archive.h"
#include "common/text.h"
#include "libtrace/input/search.h"
#include "libtrace/io/bounds.h"
#include "libtrace/io/store_file.h"
#include "libtrace/model/losses.h"

/* Far smaller than a source, which matters until an archive is known to be within the limit. */
struct member {
	struct pk_spooled copy;
	const char *looks_like;
	bool is_other;
	size_t dots; /* how often "./" stood before its name */
};

/* What makes two members versions of one file, along with the name that follows it in a key. */
struct scope {
	uint32_t part, is_regular;
};

struct members {
	struct pk_names keys;
	struct member *list; /* by the keys' numbers */
	size_t capacity, replaced;
	struct pk_source *lost; /* holds the archive's losses, if it has any */
};

static int read_member_piece(struct pk_archive *archive, struct pk_buf *tail, struct pk_error *err)
{
	char *to = pk_buf_reserve(tail, PK_COPY_SIZE);
	ssize_t n = to ? pk_archive_read(archive, to, PK_COPY_SIZE, err) : pk_fail_nomem(err);

	if (n > 0)
		tail->len += n;
	return (int)PK_MIN(n, 1);
}

/* What came before a damaged place is kept. Binary members, such as checkpoints, are not copied. */
static int copy_member(const struct pk_env *env, struct pk_archive *archive, struct member *member,
		       struct pk_error *err)
{
	struct pk_spooled *copy = &member->copy;
	int r = 1, finished;
	struct pk_span head;
	enum pk_look look;

	while (r > 0 && copy->tail.len < PK_HEAD_SIZE)
		r = read_member_piece(archive, &copy->tail, err);
	head = (struct pk_span){ copy->tail.data, PK_MIN(copy->tail.len, PK_HEAD_SIZE) };
	look = pk_sniff(head, &member->looks_like);
	if ((look == PK_LOOKS_BINARY || look == PK_LOOKS_ARCHIVE) &&
	    !pk_is_zstd_or_xz(head.at, head.len) && !pk_format_of_head(env, head, look)) {
		member->is_other = true;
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

/*
 * tar -r and -u append a file's new version, and unpacking keeps the last. Archives that were
 * concatenated may come from different nodes, so among them a name proves nothing.
 * Returns the member's place in the list, which is left empty, or -ENOMEM.
 */
static ssize_t place_member(struct members *members, const struct pk_archive *archive)
{
	const struct scope scope = { (uint32_t)archive->part, pk_archive_is_regular(archive) };
	size_t count = members->keys.count, dots = 0;
	struct pk_buf key = { 0 };
	ssize_t place = -ENOMEM;

	while (pk_starts_with(archive->member + 2 * dots, "./"))
		dots++;
	pk_buf_add(&key, &scope, sizeof(scope));
	pk_buf_puts(&key, archive->member + 2 * dots);
	if (!key.failed && PK_GROW(members->list, members->capacity, count + 1) == 0)
		place = pk_names_add(&members->keys, key.data, key.len);
	pk_buf_free(&key);
	if (place < 0)
		return place;
	if ((size_t)place < count) {
		pk_spooled_free(&members->list[place].copy);
		members->replaced += scope.is_regular;
	}
	members->list[place] = (struct member){ .dots = dots };
	return place;
}

static int read_member(const struct pk_env *env, struct pk_archive *archive,
		       struct members *members, struct pk_error *err)
{
	ssize_t place = place_member(members, archive);

	if (place < 0)
		return pk_fail_nomem(err);
	if (members->keys.text.len > PK_MAX_MEMBER_NAMES_MIB * PK_MIB)
		return pk_fail(err, -E2BIG, "%s: its members' names exceed the limit of %d MiB",
			       archive->name, PK_MAX_MEMBER_NAMES_MIB);
	if (pk_archive_is_regular(archive))
		return copy_member(env, archive, &members->list[place], err);
	members->list[place].is_other = true;
	members->list[place].looks_like = "a link or a special file";
	return 0;
}

static int lose_member(const struct pk_search *search, const char *name, struct members *members,
		       struct pk_error *err)
{
	int r;

	if (members->lost)
		return pk_lose_source(search->env, members->lost, err);
	r = pk_lose_path(search->env, search->sources, name, err);
	if (r == 0)
		members->lost = search->sources->list[search->sources->count - 1];
	return r;
}

static int make_source(struct pk_sources *sources, const char *name, struct members *members,
		       size_t place)
{
	struct member *member = &members->list[place];
	struct pk_buf path = { 0 };
	struct pk_source *source;

	pk_buf_printf(&path, "%s:", name);
	for (size_t i = 0; i < member->dots; i++)
		pk_buf_puts(&path, "./");
	pk_buf_puts(&path, pk_names_get(&members->keys, place, NULL) + sizeof(struct scope));
	source = pk_sources_add(sources, pk_buf_take(&path), false);
	if (!source)
		return -ENOMEM;
	source->store.copy = member->copy;
	member->copy = (struct pk_spooled){ 0 };
	source->looks_like = member->looks_like;
	if (member->is_other)
		source->content = PK_CONTENT_OTHER;
	return 0;
}

static int make_sources(const struct pk_search *search, const char *name, struct members *members)
{
	struct pk_sources *sources = search->sources;
	size_t first = sources->count;

	for (size_t i = 0; i < members->keys.count; i++)
		if (make_source(sources, name, members, i) < 0)
			return -ENOMEM;
	if (sources->count > first)
		qsort(sources->list + first, sources->count - first, sizeof(struct pk_source *),
		      by_natural_path);
	if (members->replaced)
		pk_warn(&search->env->hooks,
			"%s: %zu member%s replaced by a later one of the same name, as in unpacking",
			name, members->replaced, members->replaced == 1 ? " is" : "s are");
	return 0;
}

static int add_members(const struct pk_search *search, struct pk_archive *archive,
		       struct pk_error *err)
{
	bool salvages = pk_env_has(search->env, PK_MERGE_SALVAGE);
	struct members members = { 0 };
	int r = 0;

	while (r == 0 && (r = pk_archive_next(archive, err)) != 0) {
		if (r > 0)
			r = read_member(search->env, archive, &members, err);
		if (r == -EBADMSG && archive->can_go_on && salvages)
			r = lose_member(search, archive->name, &members, err);
	}
	if ((r == 0 || r == -EBADMSG) && make_sources(search, archive->name, &members) < 0)
		r = pk_fail_nomem(err);
	for (size_t i = 0; i < members.keys.count; i++)
		pk_spooled_free(&members.list[i].copy);
	pk_names_free(&members.keys);
	free(members.list);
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
