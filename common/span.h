/* SPDX-License-Identifier: MIT */
/* Views of text, and tests of ASCII characters that behave alike in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Text that belongs to somebody else. at is NULL if it is absent. */
struct pk_span {
	const char *at;
	size_t len;
};

static inline bool pk_is_space(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline bool pk_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* The digit's value, or -1. */
static inline int pk_hex_value(char c)
{
	if (pk_is_digit(c))
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static inline bool pk_span_opens_with(struct pk_span value, char first)
{
	return value.len && *value.at == first;
}

static inline bool pk_span_has_prefix(struct pk_span text, const char *prefix)
{
	return text.len >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static inline struct pk_span pk_span_of(const char *text)
{
	return (struct pk_span){ text, text ? strlen(text) : 0 };
}
