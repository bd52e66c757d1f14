/* SPDX-License-Identifier: MIT */
/* Reads a gzip file of any number of members, and compares each one's checksum. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include <profkit/base.h>

#include "common/inflate.h"

/* Gives up to len stored bytes. Returns their number, 0 at the end, or a failure. */
typedef ssize_t pk_read_fn(void *context, void *bytes, size_t len, struct pk_error *err);

/* Damage is no failure: the text ends early, and what came before may still be worth keeping. */
struct pk_gzip {
	const char *damage; /* why it ended early, or NULL */
	bool has_unchecked; /* some of the text that was given has met no checksum yet */
	bool is_past_first_member;

	bool ended, between_members;
	struct pk_inflater *inflater;
	struct pk_inflate_io io;
	unsigned char packed[64 * 1024];
};

bool pk_is_gzip(const void *bytes, size_t len);
/* NULL if memory runs out. */
struct pk_gzip *pk_gzip_new(void);
/* Unpacks what fetch gives. Returns fewer than len bytes only at the end. */
ssize_t pk_gzip_read(struct pk_gzip *gzip, pk_read_fn *fetch, void *context, void *bytes,
		     size_t len, struct pk_error *err);
void pk_gzip_free(struct pk_gzip *gzip);
