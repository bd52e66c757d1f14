/* SPDX-License-Identifier: MIT */
#include "libslices/storage.h"

#include <stdlib.h>

#include "common/buf.h"

static int spool_piece(struct pk_slices *set, struct unpack *unpack, const struct member *member,
		       struct piece *piece, struct pk_error *err)
{
	struct extent extent;
	int r = pk_slices_unpack_to_spool(unpack, member, &set->spool, &extent, err);

	if (r < 0)
		return r;
	if (member->size >= 0 && extent.size != (uint64_t)member->size)
		return pk_fail(err, -EBADMSG, "%s: damaged: %s differs in size from its header",
			       set->root, member->path);
	piece->spool_offset = extent.offset;
	piece->size = extent.size;
	piece->spooled = true;
	return 0;
}

static int read_done(struct unpack *unpack, struct piece *piece, struct pk_error *err)
{
	char text[DONE_MAX_BYTES + 1];
	ssize_t len = pk_slices_unpack_read(unpack, text, sizeof(text), err);

	if (len < 0)
		return (int)len;
	piece->verdict = (uint8_t)pk_slices_parse_done(text, len, &piece->size);
	return 0;
}

static int note_member(void *context, struct unpack *unpack, const struct member *member,
		       struct pk_error *err)
{
	struct pk_slices *set = context;
	struct piece *piece;
	int r = pk_slices_add_file(set, member->path, &piece, err);

	if (r < 0 || !piece)
		return r;
	piece->member = member->place;
	piece->regular = member->regular;
	piece->size = PK_MAX(member->size, 0);
	if (!piece->regular)
		return 0;
	if (piece->kind == PIECE_DONE)
		return read_done(unpack, piece, err);
	/* Only their bytes tell the size of these, and verifying needs it. */
	if ((piece->kind == PIECE_ZIP && (set->flags & PK_SLICES_UNZIP)) ||
	    (piece->kind == PIECE_SLICE && member->size < 0))
		return spool_piece(set, unpack, member, piece, err);
	return 0;
}

int pk_slices_scan_archive(struct pk_slices *set, struct pk_error *err)
{
	return pk_slices_unpack(set->archive_fd, set->root, &set->hooks, note_member, set, err);
}

struct wanted {
	struct piece *piece;
};

struct fetch {
	struct pk_slices *set;
	struct wanted *wanted; /* in the archive's order */
	size_t count;
	size_t capacity;
	size_t next;
	uint64_t bytes;
};

static int want_stream(struct fetch *fetch, struct stream *stream, struct pk_error *err)
{
	for (size_t i = 0; i < stream->piece_count; i++) {
		struct piece *piece = &stream->pieces[i];

		if (!piece->taken || piece->spooled)
			continue;
		if (PK_GROW(fetch->wanted, fetch->capacity, fetch->count + 1) < 0)
			return pk_fail_nomem(err);
		fetch->wanted[fetch->count++].piece = piece;
		if (__builtin_add_overflow(fetch->bytes, piece->size, &fetch->bytes))
			fetch->bytes = UINT64_MAX;
	}
	return 0;
}

static int compare_places(const void *left, const void *right)
{
	const struct wanted *a = left, *b = right;

	return (int)a->piece->member - (int)b->piece->member;
}

static int changed(const struct pk_slices *set, struct pk_error *err)
{
	return pk_fail(err, -EBADMSG, "%s changed while it was being read", set->root);
}

static int fetch_member(void *context, struct unpack *unpack, const struct member *member,
			struct pk_error *err)
{
	struct fetch *fetch = context;
	struct piece *piece = fetch->wanted[fetch->next].piece;
	struct piece_name name;
	int r;

	if (member->place != piece->member)
		return 0;
	if (pk_slices_parse_name(member->path, &name) != 1 || name.number != piece->number ||
	    pk_names_find(&fetch->set->paths, member->path, name.stream_len) != piece->stream ||
	    (uint64_t)member->size != piece->size)
		return changed(fetch->set, err);
	r = spool_piece(fetch->set, unpack, member, piece, err);
	return r < 0 ? r : ++fetch->next == fetch->count;
}

static int fetch_wanted(struct fetch *fetch, struct pk_error *err)
{
	struct pk_slices *set = fetch->set;
	int r = pk_spool_admit(&set->spool, fetch->bytes, err);

	if (r < 0)
		return r;
	qsort(fetch->wanted, fetch->count, sizeof(*fetch->wanted), compare_places);
	r = pk_slices_unpack(set->archive_fd, set->root, &set->hooks, fetch_member, fetch, err);
	return r == 0 && fetch->next < fetch->count ? changed(set, err) : r;
}

int pk_slices_fetch(struct pk_slices *set, struct stream *streams, size_t count,
		    struct pk_error *err)
{
	struct fetch fetch = { .set = set };
	int r = 0;

	if (!pk_slices_is_archive(set))
		return 0;
	for (size_t i = 0; r == 0 && i < count; i++)
		r = want_stream(&fetch, &streams[i], err);
	if (r == 0 && fetch.count)
		r = fetch_wanted(&fetch, err);
	free(fetch.wanted);
	return r;
}
