/* SPDX-License-Identifier: MIT */
/* Text helpers that behave alike in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/buf.h"

/* 3 if the text starts with a UTF-8 byte-order mark, else 0. */
size_t pk_bom_length(const char *text, size_t len);
/* The length of the valid UTF-8 character that starts the text, or 0 if there is none. */
size_t pk_utf8_length(const char *text, size_t len);
/*
 * The length of the character that starts the text, if a terminal or a page may show it as it is.
 * It is 0 for invalid UTF-8, for C0 and C1 controls, and for those that reorder or break a line.
 */
size_t pk_printable_length(const char *text);
/* Adds the text with U+FFFD in place of each byte that is not valid UTF-8. */
void pk_buf_add_utf8(struct pk_buf *buf, const char *text, size_t len);
/* The same, as it stands between the quotes of a JSON string. */
void pk_buf_add_escaped_bytes(struct pk_buf *buf, const char *text, size_t len);
void pk_buf_add_escaped(struct pk_buf *buf, const char *text);
/* Also escapes all that is not printable ASCII, as Python's json module does. */
void pk_buf_add_escaped_ascii(struct pk_buf *buf, const char *text);

bool pk_starts_with(const char *text, const char *prefix);
bool pk_ends_with(const char *text, const char *suffix);
/* True if all len bytes, at least one, are the decimal digits of a number that fits. */
bool pk_parse_u64(const char *text, size_t len, uint64_t *value);

/* "s" unless count is 1. */
static inline const char *pk_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
