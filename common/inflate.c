/* SPDX-License-Identifier: MIT */
#include "common/inflate.h"

#include <stdbool.h>
#include <stdlib.h>

#include "common/shared.h"

#ifdef HAVE_ISAL

#include <isa-l/igzip_lib.h>

struct pk_inflater {
	struct inflate_state state;
	struct isal_gzip_header header;
	bool is_past_header;
};

static void start_member(struct pk_inflater *inflater)
{
	isal_inflate_init(&inflater->state);
	inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
	inflater->header = (struct isal_gzip_header){ 0 };
	inflater->is_past_header = false;
}

/* isal_inflate() would read the header too, but forgets its flags if it comes in two pieces. */
static int inflate_member(struct pk_inflater *inflater)
{
	if (!inflater->is_past_header) {
		int status = isal_read_gzip_header(&inflater->state, &inflater->header);

		if (status != ISAL_DECOMP_OK)
			return status == ISAL_END_INPUT ? ISAL_DECOMP_OK : status;
		inflater->is_past_header = true;
	}
	return isal_inflate(&inflater->state);
}

PK_SHARED struct pk_inflater *pk_inflater_new(void)
{
	struct pk_inflater *inflater = calloc(1, sizeof(*inflater));

	if (inflater)
		start_member(inflater);
	return inflater;
}

PK_SHARED enum pk_inflate_result pk_inflate_step(struct pk_inflater *inflater,
						 struct pk_inflate_io *io)
{
	struct inflate_state *state = &inflater->state;
	int status;

	state->next_in = io->in;
	state->avail_in = (uint32_t)io->in_len;
	state->next_out = io->out;
	state->avail_out = (uint32_t)io->out_len;
	status = inflate_member(inflater);
	*io = (struct pk_inflate_io){ state->next_in, state->avail_in, state->next_out,
				      state->avail_out };
	if (status != ISAL_DECOMP_OK)
		return PK_INFLATE_CORRUPT;
	if (state->block_state != ISAL_BLOCK_FINISH)
		return PK_INFLATE_GOING;
	start_member(inflater);
	return PK_INFLATE_MEMBER_END;
}

PK_SHARED void *pk_inflater_state(struct pk_inflater *inflater, size_t *size)
{
	*size = sizeof(*inflater);
	return inflater;
}

PK_SHARED void pk_inflater_skip_checksum(struct pk_inflater *inflater)
{
	inflater->state.crc_flag = ISAL_DEFLATE;
}

PK_SHARED void pk_inflater_free(struct pk_inflater *inflater)
{
	free(inflater);
}

#else

#include <zlib.h>

#define GZIP_WRAPPER 16

struct pk_inflater {
	z_stream state;
};

PK_SHARED struct pk_inflater *pk_inflater_new(void)
{
	struct pk_inflater *inflater = calloc(1, sizeof(*inflater));

	if (inflater && inflateInit2(&inflater->state, GZIP_WRAPPER + MAX_WBITS) != Z_OK) {
		free(inflater);
		return NULL;
	}
	return inflater;
}

PK_SHARED enum pk_inflate_result pk_inflate_step(struct pk_inflater *inflater,
						 struct pk_inflate_io *io)
{
	z_stream *state = &inflater->state;
	int status;

	state->next_in = io->in;
	state->avail_in = (uInt)io->in_len;
	state->next_out = io->out;
	state->avail_out = (uInt)io->out_len;
	status = inflate(state, Z_NO_FLUSH);
	*io = (struct pk_inflate_io){ state->next_in, state->avail_in, state->next_out,
				      state->avail_out };
	if (status == Z_OK || status == Z_BUF_ERROR)
		return PK_INFLATE_GOING;
	if (status == Z_STREAM_END && inflateReset(state) == Z_OK)
		return PK_INFLATE_MEMBER_END;
	return status == Z_MEM_ERROR ? PK_INFLATE_NO_MEMORY : PK_INFLATE_CORRUPT;
}

PK_SHARED void *pk_inflater_state(struct pk_inflater *inflater, size_t *size)
{
	(void)inflater;
	*size = 0;
	return NULL;
}

PK_SHARED void pk_inflater_skip_checksum(struct pk_inflater *inflater)
{
	inflateValidate(&inflater->state, false);
}

PK_SHARED void pk_inflater_free(struct pk_inflater *inflater)
{
	if (inflater)
		inflateEnd(&inflater->state);
	free(inflater);
}

#endif
