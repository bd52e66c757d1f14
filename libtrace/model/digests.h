/* SPDX-License-Identifier: MIT */
/*
 * Numbers distinct texts 0, 1, 2... as pk_names does, but keeps only 96 bits of each, and so at
 * most 23 bytes. Among 40 million texts, two agree by chance once in 10^14 merges.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/span.h"

struct pk_digest {
	uint32_t words[3];
};

/* A zeroed table is empty. */
struct pk_digests {
	struct pk_digest *list;
	size_t count, capacity;
	uint32_t *slots; /* a digest's number plus one; 0 is free */
	size_t slot_count;
};

struct pk_digest pk_digest_of(struct pk_span text);
/* Returns 0 or -ENOMEM, after which the table can only be freed. */
int pk_digests_add(struct pk_digests *table, struct pk_digest digest);
/* Returns the digest's number, or -ENOENT. */
ssize_t pk_digests_find(const struct pk_digests *table, struct pk_digest digest);
void pk_digests_free(struct pk_digests *table);
