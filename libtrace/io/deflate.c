/* SPDX-License-Identifier: MIT */
#include "libtrace/io/deflate.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#ifdef HAVE_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#endif

#include "common/inflate.h"
#include "common/spool.h"

#define ZLIB_MEMORY_LEVEL 8

struct pk_deflater {
	int level;
	bool uses_zlib;
	z_stream zlib;
#ifdef HAVE_ISAL
	struct isal_zstream isal;
	uint8_t isal_memory[ISAL_DEF_LVL3_DEFAULT];
#endif
};

struct pk_deflater *pk_deflater_new(int level)
{
	struct pk_deflater *deflater = calloc(1, sizeof(*deflater));

	if (!deflater)
		return NULL;
	deflater->level = level;
#ifdef HAVE_ISAL
	if (level <= ISAL_DEF_MAX_LEVEL)
		return deflater;
#endif
	deflater->uses_zlib = true;
	if (deflateInit2(&deflater->zlib, level, Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK) {
		free(deflater);
		return NULL;
	}
	return deflater;
}

#ifdef HAVE_ISAL
/*
 * ISA-L 2.30 hashes its state's address when it starts with no history, so that its output now and
 * then differs between threads. The first byte therefore goes in a stored block, as the history.
 */
static bool with_isal(struct pk_deflater *deflater, struct pk_span text, struct pk_buf *out,
		      uint32_t room, uint32_t *crc)
{
	const uint8_t first_block[] = { 0, 1, 0, 0xfe, 0xff, (uint8_t)*text.at };
	struct isal_zstream *state = &deflater->isal;

	memcpy(out->data + out->len, first_block, sizeof(first_block));
	isal_deflate_init(state);
	state->level = deflater->level;
	state->level_buf = deflater->isal_memory;
	state->level_buf_size = sizeof(deflater->isal_memory);
	state->flush = FULL_FLUSH;
	state->next_in = (uint8_t *)text.at + 1;
	state->avail_in = (uint32_t)text.len - 1;
	state->next_out = (uint8_t *)out->data + out->len + sizeof(first_block);
	state->avail_out = room - (uint32_t)sizeof(first_block);
	if (isal_deflate_set_dict(state, (uint8_t *)text.at, 1) != COMP_OK ||
	    isal_deflate(state) != COMP_OK || !state->avail_out)
		return false;
	out->len += room - state->avail_out;
	*crc = crc32_gzip_refl(0, (const uint8_t *)text.at, text.len);
	return true;
}

#endif

static bool with_zlib(z_stream *state, struct pk_span text, struct pk_buf *out, uint32_t room,
		      uint32_t *crc)
{
	state->next_in = (Bytef *)text.at;
	state->avail_in = (uInt)text.len;
	state->next_out = (Bytef *)out->data + out->len;
	state->avail_out = room;
	if (deflateReset(state) != Z_OK || deflate(state, Z_SYNC_FLUSH) != Z_OK ||
	    !state->avail_out)
		return false;
	out->len += room - state->avail_out;
	*crc = (uint32_t)crc32_z(0, (const Bytef *)text.at, text.len);
	return true;
}

int pk_deflate_piece(struct pk_deflater *deflater, struct pk_span text, struct pk_buf *out,
		     uint32_t *crc)
{
	/* More than either library needs for text that does not compress at all. */
	uint32_t room = (uint32_t)(text.len + text.len / 4 + 4096);

	if (!pk_buf_reserve(out, room))
		return -ENOMEM;
#ifdef HAVE_ISAL
	if (!deflater->uses_zlib)
		return with_isal(deflater, text, out, room, crc) ? 0 : -ENOMEM;
#endif
	return with_zlib(&deflater->zlib, text, out, room, crc) ? 0 : -ENOMEM;
}

void pk_gzip_trailer(char trailer[PK_GZIP_TRAILER_SIZE], uint32_t crc, uint64_t text_len)
{
	static const char empty_final_block[] = { 3, 0 };
	const uint32_t sums[] = { htole32(crc), htole32((uint32_t)text_len) };

	memcpy(mempcpy(trailer, empty_final_block, sizeof(empty_final_block)), sums, sizeof(sums));
}

int pk_deflate_member(struct pk_deflater *deflater, struct pk_span text, struct pk_buf *out)
{
	char trailer[PK_GZIP_TRAILER_SIZE];
	uint32_t crc;

	pk_buf_add(out, PK_GZIP_HEADER, sizeof(PK_GZIP_HEADER) - 1);
	if (pk_deflate_piece(deflater, text, out, &crc) < 0)
		return -ENOMEM;
	pk_gzip_trailer(trailer, crc, text.len);
	pk_buf_add(out, trailer, sizeof(trailer));
	return out->failed ? -ENOMEM : 0;
}

int pk_inflate_spooled(struct pk_span member, char *text, size_t len, struct pk_error *err)
{
	struct pk_inflate_io io = { (unsigned char *)member.at, member.len, (unsigned char *)text,
				    len };
	struct pk_inflater *inflater = pk_inflater_new();
	enum pk_inflate_result result =
		inflater ? pk_inflate_step(inflater, &io) : PK_INFLATE_NO_MEMORY;

	pk_inflater_free(inflater);
	if (result == PK_INFLATE_NO_MEMORY)
		return pk_fail_nomem(err);
	errno = EIO;
	return result == PK_INFLATE_MEMBER_END ? 0 : pk_spool_failed(err);
}

void pk_deflater_free(struct pk_deflater *deflater)
{
	if (deflater && deflater->uses_zlib)
		deflateEnd(&deflater->zlib);
	free(deflater);
}
