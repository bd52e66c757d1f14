/* SPDX-License-Identifier: MIT */
/*
 * Compresses pieces of one gzip member independently, so that threads can share the work. Each
 * piece ends on a byte boundary and none is final, so they can simply be written one after another.
 */
#pragma once

#include <stdint.h>

#include "common/buf.h"

struct pk_deflater;

/* ISA-L, if it was found, serves the levels that it has; zlib serves the rest. */
struct pk_deflater *pk_deflater_new(int level);
/* The text is not empty. Replaces out's content and gives the text's CRC-32. Returns 0 or -ENOMEM.
 */
int pk_deflate_piece(struct pk_deflater *deflater, const struct pk_buf *text, struct pk_buf *out,
		     uint32_t *crc);
void pk_deflater_free(struct pk_deflater *deflater);
