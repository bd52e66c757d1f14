/* SPDX-License-Identifier: MIT */
/* Memory for many small strings and records that all end together. */
#pragma once

#include <stdbool.h>

#include <profkit/base.h>

#include "common/shared.h"

/*
 * A zeroed pool is empty. A failed allocation sets failed, and calls that make a string then give
 * "". Rules can so be written without a check on each line, with pk_ev_pool_result() at their end.
 */
struct pk_ev_pool {
	struct pk_ev_block *newest;
	size_t used, size; /* of the newest block */
	bool failed;
};

/* Zeroed memory, aligned for pointers and 64-bit numbers; or NULL. */
void *pk_ev_alloc(struct pk_ev_pool *pool, size_t size);
/* result, unless the pool ran out of memory, which may well be what caused another error. */
int pk_ev_pool_result(const struct pk_ev_pool *pool, int result, struct pk_error *err);
void pk_ev_pool_free(struct pk_ev_pool *pool);

const char *pk_ev_copy(struct pk_ev_pool *pool, const char *text, size_t len);
PK_PRINTF(2) const char *pk_ev_format(struct pk_ev_pool *pool, const char *format, ...);
