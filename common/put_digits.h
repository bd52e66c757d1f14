/* SPDX-License-Identifier: MIT */
/* Writes digits eight at a time. Each step stores eight bytes, even if it returns an earlier end.
 */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define PK_EIGHT_DIGITS 100000000

/* The eight digits of a value below 10^8, as numbers from 0 to 9, the first in the lowest byte. */
static inline uint64_t pk_spread_digits(uint64_t value)
{
	uint64_t fours = value / 10000 | value % 10000 << 32;
	/* Multiplying and shifting divides every lane at once, by 100 and then by 10. */
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;

	return tens | (pairs - tens * 10) << 8;
}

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
