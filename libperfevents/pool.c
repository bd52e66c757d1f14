/* SPDX-License-Identifier: MIT */
#include "libperfevents/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

#define BLOCK_SIZE ((size_t)64 << 10)

struct pk_ev_block {
	struct pk_ev_block *older;
	uint64_t words[];
};

static bool add_block(struct pk_ev_pool *pool, size_t size)
{
	struct pk_ev_block *block = calloc(1, sizeof(*block) + size);

	if (!block) {
		pool->failed = true;
		return false;
	}
	block->older = pool->newest;
	pool->newest = block;
	pool->used = 0;
	pool->size = size;
	return true;
}

void *pk_ev_alloc(struct pk_ev_pool *pool, size_t size)
{
	size_t rounded = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
	bool fits = pool->newest && rounded <= pool->size - pool->used;

	if (!fits && !add_block(pool, PK_MAX(rounded, BLOCK_SIZE)))
		return NULL;
	pool->used += rounded;
	return (char *)pool->newest->words + pool->used - rounded;
}

int pk_ev_pool_result(const struct pk_ev_pool *pool, int result, struct pk_error *err)
{
	return pool->failed ? pk_fail_nomem(err) : result;
}

void pk_ev_pool_free(struct pk_ev_pool *pool)
{
	while (pool->newest) {
		struct pk_ev_block *block = pool->newest;

		pool->newest = block->older;
		free(block);
	}
	*pool = (struct pk_ev_pool){ 0 };
}

const char *pk_ev_copy(struct pk_ev_pool *pool, const char *text, size_t len)
{
	char *copy = pk_ev_alloc(pool, len + 1);

	return copy ? memcpy(copy, text, len) : "";
}

const char *pk_ev_format(struct pk_ev_pool *pool, const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	text = len < 0 ? NULL : pk_ev_alloc(pool, (size_t)len + 1);
	if (!text) {
		pool->failed = true;
		return "";
	}
	va_start(args, format);
	vsnprintf(text, (size_t)len + 1, format, args);
	va_end(args);
	return text;
}
