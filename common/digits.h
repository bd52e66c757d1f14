/* SPDX-License-Identifier: MIT */
/* Reads and writes decimal digits eight at a time: timestamps spend their time here. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define PK_EIGHT_DIGITS 100000000
#define PK_EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

static inline uint64_t pk_load_word(const char *text)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return le64toh(word);
}

/* Zero if all eight bytes are digits. Its lowest bit is in the first that is not. */
static inline uint64_t pk_non_digits(uint64_t word)
{
	uint64_t values = word ^ PK_EACH_BYTE('0');

	return ((values + PK_EACH_BYTE(0x80 - 10)) | values) & PK_EACH_BYTE(0x80);
}

/* How many of the word's bytes, from the first, are digits. */
static inline unsigned pk_leading_digits(uint64_t word)
{
	uint64_t others = pk_non_digits(word);

	return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The value of the word's first count digits; count is from 1 to 8. */
static inline uint64_t pk_digits_value(uint64_t word, unsigned count)
{
	word = (word << (64 - 8 * count) & 0x0f0f0f0f0f0f0f0f) * (10 << 8 | 1) >> 8;
	word = (word & 0x00ff00ff00ff00ff) * (100 << 16 | 1) >> 16;
	return (word & 0x0000ffff0000ffff) * (10000ULL << 32 | 1) >> 32;
}

/* The eight digits of a value below 10^8, as numbers from 0 to 9, the first in the lowest byte. */
static inline uint64_t pk_spread_digits(uint64_t value)
{
	uint64_t fours = value / 10000 | value % 10000 << 32;
	/* Multiplying and shifting divides every track at once, by 100 and then by 10. */
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;

	return tens | (pairs - tens * 10) << 8;
}

/* This and the next two store eight bytes a step, even if they return an earlier end. */
static inline char *pk_put_digits(char *to, uint64_t digits, unsigned skipped)
{
	uint64_t word = htole64((digits | 0x3030303030303030) >> 8 * skipped);

	memcpy(to, &word, sizeof(word));
	return to + 8 - skipped;
}

static inline char *pk_put_short(char *to, uint64_t value)
{
	uint64_t digits = pk_spread_digits(value);

	return pk_put_digits(to, digits, (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

/* The value is below 10^16. */
__attribute__((always_inline)) static inline char *pk_put_integer(char *to, uint64_t value)
{
	if (value < PK_EIGHT_DIGITS)
		return pk_put_short(to, value);
	to = pk_put_short(to, value / PK_EIGHT_DIGITS);
	return pk_put_digits(to, pk_spread_digits(value % PK_EIGHT_DIGITS), 0);
}

/* Any value. It touches at most 24 bytes. */
static inline char *pk_put_u64(char *to, uint64_t value)
{
	if (value < PK_EIGHT_DIGITS)
		return pk_put_short(to, value);
	to = pk_put_integer(to, value / PK_EIGHT_DIGITS);
	return pk_put_digits(to, pk_spread_digits(value % PK_EIGHT_DIGITS), 0);
}
