/* SPDX-License-Identifier: MIT */
/* Pieces of text that end by length, and ASCII tests that ignore the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "common/shared.h"

struct slice {
	const char *text;
	size_t len;
};

/* The arguments of "%.*s" that quote a slice in a message. */
#define QUOTED(slice) (int)PK_MIN((slice).len, 60), (slice).text

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline char to_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

static inline bool is_letter(char c)
{
	return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

static inline struct slice slice_of(const char *text)
{
	return (struct slice){ text, strlen(text) };
}

static inline struct slice slice_between(const char *start, const char *end)
{
	return (struct slice){ start, (size_t)(end - start) };
}

static inline struct slice slice_from(struct slice slice, size_t start)
{
	return (struct slice){ slice.text + start, slice.len - start };
}

static inline const char *slice_end(struct slice slice)
{
	return slice.text + slice.len;
}

static inline struct slice slice_trim(struct slice slice)
{
	while (slice.len && is_blank(slice.text[0]))
		slice = slice_from(slice, 1);
	while (slice.len && is_blank(slice.text[slice.len - 1]))
		slice.len--;
	return slice;
}

/* The number of digits at the start. */
static inline size_t slice_digits(struct slice slice)
{
	size_t count = 0;

	while (count < slice.len && is_digit(slice.text[count]))
		count++;
	return count;
}

static inline const char *slice_find(struct slice slice, const char *part)
{
	return memmem(slice.text, slice.len, part, strlen(part));
}

/* This and the next ignore letter case. */
static inline bool slice_starts(struct slice slice, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++)
		if (i == slice.len || to_lower(slice.text[i]) != to_lower(prefix[i]))
			return false;
	return true;
}

static inline bool slice_is(struct slice slice, const char *word)
{
	return slice.len == strlen(word) && slice_starts(slice, word);
}
