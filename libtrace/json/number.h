/* SPDX-License-Identifier: MIT */
/* Decimal text to integers and back, never through a double. The common cases are inline. */
#pragma once

#include <endian.h>

#include "common/put_digits.h"
#include "libtrace/json/value.h"

/* The most that the writers below touch. They may scribble past the end that they return. */
#define PK_DECIMAL_ROOM 32

/* Reads a decimal, with any exponent, times 10^scale, rounded half to even. False if it overflows.
 */
bool pk_parse_decimal(struct pk_span text, int scale, int64_t *value);

static inline uint64_t pk_load_word(const char *text)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return le64toh(word);
}

/* How many of the word's bytes, from the first, are digits. */
static inline unsigned pk_leading_digits(uint64_t word)
{
	uint64_t values = word ^ 0x3030303030303030;
	uint64_t others = ((values + 0x7676767676767676) | values) & 0x8080808080808080;

	return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The value of the word's first count digits; count is from 1 to 8. */
static inline uint64_t pk_digits_value(uint64_t word, unsigned count)
{
	word = (word << (64 - 8 * count) & 0x0f0f0f0f0f0f0f0f) * (10 << 8 | 1) >> 8;
	word = (word & 0x00ff00ff00ff00ff) * (100 << 16 | 1) >> 16;
	return (word & 0x0000ffff0000ffff) * (10000ULL << 32 | 1) >> 32;
}

/* Reads microseconds, quoted or not, as nanoseconds. The text must be followed by scan padding. */
static inline bool pk_parse_microseconds(struct pk_span value, int64_t *ns)
{
	static const uint32_t powers[] = { 1,	   10,	    100,      1000,	      10000,
					   100000, 1000000, 10000000, PK_EIGHT_DIGITS };
	struct pk_span text = pk_unquoted(value);
	uint64_t word = pk_load_word(text.at), whole, thousandths = 0;
	size_t used = pk_leading_digits(word);
	unsigned more;

	if (!used)
		return pk_parse_decimal(text, 3, ns);
	whole = pk_digits_value(word, (unsigned)used);
	if (used == 8 && (more = pk_leading_digits(word = pk_load_word(text.at + 8)))) {
		whole = whole * powers[more] + pk_digits_value(word, more);
		used += more;
	}
	if (text.at[used] == '.') {
		word = pk_load_word(text.at + used + 1);
		more = pk_leading_digits(word);
		if (more - 1 < 3) {
			thousandths = pk_digits_value(word, more) * powers[3 - more];
			used += 1 + more;
		}
	}
	if (used != text.len || whole >= INT64_MAX / 1000)
		return pk_parse_decimal(text, 3, ns);
	*ns = (int64_t)(whole * 1000 + thousandths);
	return true;
}

/* Writes nanoseconds as microseconds: whole, or with three decimals. */
__attribute__((always_inline)) static inline char *pk_put_microseconds(char *to, int64_t ns)
{
	uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
	unsigned thousandths = (unsigned)(size % 1000);

	*to = '-';
	to = pk_put_integer(to + (ns < 0), size / 1000);
	if (!thousandths)
		return to;
	to[0] = '.';
	to[1] = (char)('0' + thousandths / 100);
	to[2] = (char)('0' + thousandths / 10 % 10);
	to[3] = (char)('0' + thousandths % 10);
	return to + 4;
}
