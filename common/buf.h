/* SPDX-License-Identifier: MIT */
/* Growing byte strings and arrays. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "common/shared.h"

/*
 * A zeroed pk_buf is empty. A failed allocation sets failed and makes later additions do nothing,
 * so a run of them needs one check, at its end. An addition leaves a NUL after the data.
 */
struct pk_buf {
	char *data;
	size_t len;
	size_t capacity;
	bool failed;
};

/* Returns where up to extra bytes and a NUL may be written, or NULL. The caller advances len. */
char *pk_buf_reserve(struct pk_buf *buf, size_t extra);

static inline void pk_buf_add(struct pk_buf *buf, const void *bytes, size_t len)
{
	bool has_room = !buf->failed && buf->capacity - buf->len > len;
	char *end = has_room ? buf->data + buf->len : pk_buf_reserve(buf, len);

	if (!end)
		return;
	if (len)
		memcpy(end, bytes, len);
	end[len] = '\0';
	buf->len += len;
}

void pk_buf_puts(struct pk_buf *buf, const char *text);
PK_PRINTF(2) void pk_buf_printf(struct pk_buf *buf, const char *format, ...);
/* Hands the text to the caller, who frees it, and empties buf. NULL if an allocation failed. */
char *pk_buf_take(struct pk_buf *buf);
void pk_buf_free(struct pk_buf *buf);

/* Makes room for count items in the array that *array_pointer names. Returns 0 or -ENOMEM. */
int pk_grow(void *array_pointer, size_t *capacity, size_t count, size_t item_size);
#define PK_GROW(array, capacity, count) pk_grow(&(array), &(capacity), count, sizeof(*(array)))

/* qsort(), for an array that is often in order already. It may be NULL if count is 0. */
void pk_sort_if_needed(void *array, size_t count, size_t item_size,
		       int (*compare)(const void *, const void *));

/* A formatted string that the caller frees, or NULL. */
PK_PRINTF(1) char *pk_format(const char *format, ...);
