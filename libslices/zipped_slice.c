/* SPDX-License-Identifier: MIT */
#include "libslices/storage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/buf.h"
#include "common/dir.h"

/* The slice is the member that has its name or else the only member, if that is no other piece. */
struct search {
	struct pk_spool *spool;
	const char *slice_name;
	size_t files;
	size_t namesakes;
	uint32_t place; /* of the best member so far; 0 if there is none */
	struct extent extent;
};

static int consider_member(void *context, struct unpack *unpack, const struct member *member,
			   struct pk_error *err)
{
	struct search *search = context;
	struct piece_name other;

	(void)unpack, (void)err;
	if (!member->regular || pk_slices_is_apple_double(member->path))
		return 0;
	search->files++;
	if (strcmp(pk_path_base(member->path), search->slice_name) == 0) {
		search->namesakes++;
		search->place = member->place;
	} else if (!search->place && pk_slices_parse_name(member->path, &other) == 0) {
		search->place = member->place;
	}
	return 0;
}

static int spool_member(void *context, struct unpack *unpack, const struct member *member,
			struct pk_error *err)
{
	struct search *search = context;

	if (member->place != search->place)
		return 0;
	return pk_slices_unpack_to_spool(unpack, member, search->spool, &search->extent, err);
}

static int spool_slice(struct search *search, int fd, const char *zip, const struct pk_hooks *hooks,
		       struct pk_error *err)
{
	int r = pk_slices_unpack(fd, zip, hooks, consider_member, search, err);

	if (r < 0)
		return r;
	if (search->namesakes != 1 && !(search->files == 1 && search->place))
		return pk_fail(err, -EBADMSG, "%s does not hold exactly one %s", zip,
			       search->slice_name);
	return pk_slices_unpack(fd, zip, hooks, spool_member, search, err);
}

static int open_zip(const struct pk_slices *set, const struct piece *piece, const char *zip,
		    struct pk_error *err)
{
	int fd;

	if (piece->spooled)
		return pk_spool_extract(&set->spool, piece->spool_offset, piece->size, err);
	fd = open(zip, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? pk_fail_errno(err, "%s", zip) : fd;
}

int pk_slices_unzip(struct pk_slices *set, const struct stream *stream, struct piece *piece,
		    struct pk_error *err)
{
	struct location zip = pk_slices_locate_piece(set, stream, piece);
	char *slice_name = pk_format("%s" SLICE_MARK "%0*" PRIu64, stream->info.name, piece->digits,
				     piece->number);
	struct search search = { .spool = &set->spool, .slice_name = slice_name };
	int fd = slice_name ? open_zip(set, piece, zip.text, err) : pk_fail_nomem(err);
	int r = fd < 0 ? fd : spool_slice(&search, fd, zip.text, &set->hooks, err);

	free(slice_name);
	if (fd >= 0 && close(fd) < 0 && r == 0)
		r = pk_fail_errno(err, "%s", zip.text);
	if (r < 0)
		return r;
	piece->spool_offset = search.extent.offset;
	piece->size = search.extent.size;
	piece->spooled = piece->unzipped = true;
	return 0;
}
