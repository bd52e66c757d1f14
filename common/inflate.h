/* SPDX-License-Identifier: MIT */
/* Decompresses gzip members, with ISA-L if it was found and with zlib otherwise. */
#pragma once

#include <stddef.h>

struct pk_inflater;

/* A step advances both pointers and lowers both lengths. */
struct pk_inflate_io {
	unsigned char *in;
	size_t in_len;
	unsigned char *out;
	size_t out_len;
};

enum pk_inflate_result {
	PK_INFLATE_GOING,
	PK_INFLATE_MEMBER_END, /* the next step starts a new member */
	PK_INFLATE_CORRUPT,
	PK_INFLATE_NO_MEMORY,
};

struct pk_inflater *pk_inflater_new(void);
enum pk_inflate_result pk_inflate_step(struct pk_inflater *inflater, struct pk_inflate_io *io);
/*
 * All that the inflater knows between two steps, as bytes that may be copied to another inflater.
 * NULL where that cannot be done, which is with zlib.
 */
void *pk_inflater_state(struct pk_inflater *inflater, size_t *size);
/* Saves the time of this member's checksum. No later member can then be read. */
void pk_inflater_skip_checksum(struct pk_inflater *inflater);
void pk_inflater_free(struct pk_inflater *inflater);
