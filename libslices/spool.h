/* SPDX-License-Identifier: MIT */
/* One nameless temporary file that holds the slices taken out of archives. */
#pragma once

#include "libslices/unpack.h"

struct spool {
	int fd; /* -1 until it is needed */
	uint64_t size;
	uint64_t limit;
};

struct extent {
	uint64_t offset;
	uint64_t size;
};

/* Refuses, with -E2BIG, extra bytes that would pass the limit. source is for the message. */
int pk_slices_spool_admit(const struct spool *spool, uint64_t extra, const char *source,
			  struct pk_error *err);
/* Appends the member being visited. */
int pk_slices_spool_member(struct spool *spool, struct unpack *unpack, const struct member *member,
			   struct extent *extent, struct pk_error *err);
/* Returns the descriptor of another nameless file, which holds just that extent. */
int pk_slices_spool_extract(const struct spool *spool, struct extent extent, const char *source,
			    struct pk_error *err);
void pk_slices_spool_close(struct spool *spool);
