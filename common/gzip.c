/* SPDX-License-Identifier: MIT */
#include "common/gzip.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"

PK_SHARED bool pk_is_gzip(const void *bytes, size_t len)
{
	return len >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

PK_SHARED struct pk_gzip *pk_gzip_new(void)
{
	struct pk_gzip *gzip = calloc(1, sizeof(*gzip));

	if (gzip && (gzip->inflater = pk_inflater_new()))
		return gzip;
	free(gzip);
	return NULL;
}

/* Returns whether packed bytes are at hand, or a failure. */
static int fetch_packed(struct pk_gzip *gzip, pk_read_fn *fetch, void *context,
			struct pk_error *err)
{
	struct pk_inflate_io *io = &gzip->io;

	for (;;) {
		ssize_t n;

		/* Tapes and some archivers pad the last member with zeros. */
		for (; gzip->between_members && io->in_len && !*io->in; io->in++)
			io->in_len--;
		if (io->in_len)
			return 1;
		n = fetch(context, gzip->packed, sizeof(gzip->packed), err);
		if (n <= 0)
			return (int)n;
		io->in = gzip->packed;
		io->in_len = n;
	}
}

static int inflate_some(struct pk_gzip *gzip, bool has_input, struct pk_error *err)
{
	size_t room = gzip->io.out_len;
	enum pk_inflate_result result;

	if (!has_input && gzip->between_members) {
		gzip->ended = true;
		return 0;
	}
	gzip->is_past_first_member |= gzip->between_members;
	result = pk_inflate_step(gzip->inflater, &gzip->io);
	gzip->between_members = result == PK_INFLATE_MEMBER_END;
	gzip->has_unchecked =
		!gzip->between_members && (gzip->has_unchecked || gzip->io.out_len < room);
	if (result == PK_INFLATE_NO_MEMORY)
		return pk_fail_nomem(err);
	if (result == PK_INFLATE_CORRUPT)
		gzip->damage = "the gzip data is corrupt";
	else if (result == PK_INFLATE_GOING && !has_input && gzip->io.out_len == room)
		gzip->damage = "the gzip file is cut short";
	gzip->ended = gzip->damage != NULL;
	return 0;
}

PK_SHARED ssize_t pk_gzip_read(struct pk_gzip *gzip, pk_read_fn *fetch, void *context, void *bytes,
			       size_t len, struct pk_error *err)
{
	gzip->io.out = bytes;
	gzip->io.out_len = len;
	while (gzip->io.out_len && !gzip->ended) {
		int r = fetch_packed(gzip, fetch, context, err);

		if (r >= 0)
			r = inflate_some(gzip, r, err);
		if (r < 0)
			return r;
	}
	return (ssize_t)(len - gzip->io.out_len);
}

PK_SHARED void pk_gzip_free(struct pk_gzip *gzip)
{
	if (gzip)
		pk_inflater_free(gzip->inflater);
	free(gzip);
}
