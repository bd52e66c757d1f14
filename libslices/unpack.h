/* SPDX-License-Identifier: MIT */
/* One pass over an archive, with tidy paths and with progress told. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/error.h"
#include "common/spool.h"

struct unpack;

struct member {
	const char *path; /* with no leading slash, and no empty or "." part */
	uint32_t place;	  /* from 1 */
	bool regular;
	int64_t size; /* -1 if the header does not say */
};

struct extent {
	uint64_t offset;
	uint64_t size;
};

/* Return 0 to go on, 1 to end the pass early, or a failure. */
typedef int (*member_fn)(void *context, struct unpack *unpack, const struct member *member,
			 struct pk_error *err);

/* Visits the members of the regular file fd, less folders. Only a whole pass checks the end. */
int pk_slices_unpack(int fd, const char *name, const struct pk_hooks *hooks, member_fn visit,
		     void *context, struct pk_error *err);
/* Reads from the member being visited. Returns fewer than len bytes only at its end. */
ssize_t pk_slices_unpack_read(struct unpack *unpack, void *bytes, size_t len, struct pk_error *err);
/* Appends the member being visited to the spool. */
int pk_slices_unpack_to_spool(struct unpack *unpack, const struct member *member,
			      struct pk_spool *spool, struct extent *extent, struct pk_error *err);
