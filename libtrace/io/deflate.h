/* SPDX-License-Identifier: MIT */
/*
 * Compresses pieces of one gzip member independently, so that threads can share the work. Each
 * piece ends on a byte boundary and none is final, so they can simply be written one after another.
 */
#pragma once

#include <stdint.h>

#include "common/buf.h"
#include "common/error.h"
#include "common/span.h"

/* Deflate, no name and no time, so that equal merges are equal files; made on Unix. */
#define PK_GZIP_HEADER "\x1f\x8b\x08\0\0\0\0\0\0\x03"
#define PK_GZIP_TRAILER_SIZE 10

#define PK_QUICKEST_LEVEL 1

struct pk_deflater;

/* ISA-L, if it was found, serves the levels that it has; zlib serves the rest. */
struct pk_deflater *pk_deflater_new(int level);
/* The text is not empty. Appends to out and gives the text's CRC-32. Returns 0 or -ENOMEM.
 */
int pk_deflate_piece(struct pk_deflater *deflater, struct pk_span text, struct pk_buf *out,
		     uint32_t *crc);
/* What follows a member's last piece. */
void pk_gzip_trailer(char trailer[PK_GZIP_TRAILER_SIZE], uint32_t crc, uint64_t text_len);
/* Appends a whole member. Returns 0 or -ENOMEM. */
int pk_deflate_member(struct pk_deflater *deflater, struct pk_span text, struct pk_buf *out);
/* Undoes that, for a member from the spool whose text has that length. */
int pk_inflate_spooled(struct pk_span member, char *text, size_t len, struct pk_error *err);
void pk_deflater_free(struct pk_deflater *deflater);
