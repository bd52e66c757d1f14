/* SPDX-License-Identifier: MIT */
/* Looking into JSON text that the scanner has already found valid. Spans include quotes. */
#pragma once

#include <stdint.h>

#include "common/span.h"
#include "common/text.h"

/* A string's text without its quotes, still escaped; any other value as it is. */
static inline struct pk_span pk_unquoted(struct pk_span value)
{
	return pk_span_opens_with(value, '"') ? (struct pk_span){ value.at + 1, value.len - 2 }
					      : value;
}

/* A value without quotes, or without the ".0" that a data frame adds to a whole number. */
static inline struct pk_span pk_plain_text(struct pk_span value)
{
	if (value.len > 2 && memcmp(value.at + value.len - 2, ".0", 2) == 0)
		return (struct pk_span){ value.at, value.len - 2 };
	return pk_unquoted(value);
}

/* The code unit of the \uXXXX at text, or -1. It reads no further than the first wrong byte. */
long pk_escaped_unit(const char *text);
/* Writes the character as UTF-8 and returns its length, at most 4. */
size_t pk_encode_utf8(char *to, long character);

/* Whether value is a string that reads as these bytes once its escapes are undone. */
bool pk_span_is_bytes(struct pk_span value, const char *text, size_t len);
bool pk_span_is(struct pk_span value, const char *text);
/* Whether value is a string that is this text, or matches it as an fnmatch(3) pattern. */
bool pk_span_matches(struct pk_span value, const char *glob);
/* Undoes the escapes in what stood between a string's quotes. The caller frees it. May be NULL. */
char *pk_unescape(struct pk_span text);
/* The same, to memory of the text's length, which is enough. Returns the end. */
char *pk_put_unescaped(char *to, struct pk_span text);
/* Reads a whole number, quoted or not. */
bool pk_span_u64(struct pk_span value, uint64_t *number);
bool pk_span_i64(struct pk_span value, int64_t *number);
uint64_t pk_span_hash(uint64_t seed, struct pk_span value);
uint64_t pk_hash_bytes(uint64_t seed, struct pk_span text);

/* Walks an object's members or an array's elements. Any other value has none. */
struct pk_walk {
	struct pk_span rest;
	bool in_object;
	struct pk_span key, value;
};
struct pk_walk pk_walk_start(struct pk_span container);
bool pk_walk_next(struct pk_walk *walk);
/* The value of the object's first member of that name. */
struct pk_span pk_span_member(struct pk_span object, const char *key);
