/* SPDX-License-Identifier: MIT */
#include "common/buf.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PK_SHARED int pk_grow(void *array_pointer, size_t *capacity, size_t count, size_t item_size)
{
	size_t wanted = PK_MAX(count, *capacity * 2);
	void *array;

	if (count <= *capacity)
		return 0;
	memcpy(&array, array_pointer, sizeof(array));
	array = reallocarray(array, wanted, item_size);
	if (!array)
		return -ENOMEM;
	memcpy(array_pointer, &array, sizeof(array));
	*capacity = wanted;
	return 0;
}

PK_SHARED void pk_sort_if_needed(void *array, size_t count, size_t item_size,
				 int (*compare)(const void *, const void *))
{
	const char *item = array;

	for (size_t i = 1; i < count; i++, item += item_size) {
		if (compare(item, item + item_size) > 0) {
			qsort(array, count, item_size, compare);
			return;
		}
	}
}

PK_SHARED char *pk_buf_reserve(struct pk_buf *buf, size_t extra)
{
	if (!buf->failed && buf->capacity - buf->len <= extra &&
	    PK_GROW(buf->data, buf->capacity, buf->len + extra + 1) < 0)
		buf->failed = true;
	return buf->failed ? NULL : buf->data + buf->len;
}

PK_SHARED void pk_buf_puts(struct pk_buf *buf, const char *text)
{
	pk_buf_add(buf, text, strlen(text));
}

PK_SHARED void pk_buf_printf(struct pk_buf *buf, const char *format, ...)
{
	va_list args;
	char *end;
	int len;

	va_start(args, format);
	len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	end = len < 0 ? NULL : pk_buf_reserve(buf, len);
	if (!end) {
		buf->failed = true;
		return;
	}
	va_start(args, format);
	buf->len += vsnprintf(end, (size_t)len + 1, format, args);
	va_end(args);
}

PK_SHARED char *pk_buf_take(struct pk_buf *buf)
{
	char *text = NULL;

	pk_buf_add(buf, "", 0);
	if (!buf->failed) {
		text = buf->data;
		buf->data = NULL;
	}
	pk_buf_free(buf);
	return text;
}

PK_SHARED void pk_buf_free(struct pk_buf *buf)
{
	free(buf->data);
	*buf = (struct pk_buf){ 0 };
}

PK_SHARED char *pk_format(const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	return len < 0 ? NULL : text;
}
