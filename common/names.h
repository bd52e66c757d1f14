/* SPDX-License-Identifier: MIT */
/* A hash table that numbers distinct byte strings 0, 1, 2... in the order of their arrival. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/buf.h"

/* A zeroed table is empty. Keep what belongs to each name in an array beside it. */
struct pk_names {
	size_t count;
	struct pk_buf text; /* the names, each followed by a NUL */
	size_t *ends;
	size_t ends_capacity;
	uint32_t *slots; /* a name's number plus one; 0 is free */
	size_t slot_count;
};

/* Returns the name's number, which is the former count if it is new; or -ENOMEM. */
ssize_t pk_names_add(struct pk_names *names, const void *name, size_t len);
/* Returns the name's number, or -ENOENT. */
ssize_t pk_names_find(const struct pk_names *names, const void *name, size_t len);
/* The text is NUL-terminated and lent until the next addition. len may be NULL. */
const char *pk_names_get(const struct pk_names *names, size_t number, size_t *len);
void pk_names_free(struct pk_names *names);
