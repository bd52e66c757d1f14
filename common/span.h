/* SPDX-License-Identifier: MIT */
/* Views of text, and tests of ASCII characters that behave alike in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "common/shared.h"

/* Text that belongs to somebody else. at is NULL if it is absent. */
struct pk_span {
	const char *at;
	size_t len;
};

/* The arguments of "%.*s" that quote a span in a message. */
#define PK_QUOTED(text) (int)PK_MIN((text).len, 60), (text).at

static inline bool pk_is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline char pk_to_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

static inline bool pk_is_letter(char c)
{
	return pk_to_lower(c) >= 'a' && pk_to_lower(c) <= 'z';
}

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

static inline bool pk_span_equals(struct pk_span text, const char *word)
{
	return text.len == strlen(word) && pk_span_has_prefix(text, word);
}

static inline struct pk_span pk_span_of(const char *text)
{
	return (struct pk_span){ text, text ? strlen(text) : 0 };
}

static inline struct pk_span pk_span_between(const char *start, const char *end)
{
	return (struct pk_span){ start, (size_t)(end - start) };
}

static inline struct pk_span pk_span_from(struct pk_span text, size_t start)
{
	return (struct pk_span){ text.at + start, text.len - start };
}

static inline const char *pk_span_end(struct pk_span text)
{
	return text.at + text.len;
}

static inline struct pk_span pk_span_trim(struct pk_span text)
{
	while (text.len && pk_is_blank(text.at[0]))
		text = pk_span_from(text, 1);
	while (text.len && pk_is_blank(text.at[text.len - 1]))
		text.len--;
	return text;
}

/* The number of digits at the start. */
static inline size_t pk_span_digits(struct pk_span text)
{
	size_t count = 0;

	while (count < text.len && pk_is_digit(text.at[count]))
		count++;
	return count;
}

static inline const char *pk_span_find(struct pk_span text, const char *part)
{
	return memmem(text.at, text.len, part, strlen(part));
}

/* This and the next ignore letter case. */
static inline bool pk_span_starts_like(struct pk_span text, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++)
		if (i == text.len || pk_to_lower(text.at[i]) != pk_to_lower(prefix[i]))
			return false;
	return true;
}

static inline bool pk_span_is_like(struct pk_span text, const char *word)
{
	return text.len == strlen(word) && pk_span_starts_like(text, word);
}
