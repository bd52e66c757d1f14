/* SPDX-License-Identifier: MIT */
/* Exact decimal numbers, to and from text. */
#pragma once

#include <stdint.h>

#include "common/span.h"

typedef __int128 int128;
typedef unsigned __int128 uint128;

#define PK_INFO_MAX_DECIMALS 18
/* Room for any int64_t with a sign and a point. */
#define PK_INFO_NUMBER_SIZE 24

/* whole + fraction / scale, where the fraction is below the scale and never negative. */
struct decimal {
	int128 whole;
	uint64_t fraction;
	uint64_t scale;
};

/*
 * Reads [+-]DIGITS[point DIGITS] and multiplies it by 10^shift, which is at most 10^9. The digits
 * before the point must fit 64 bits. If point is 0, none is allowed.
 */
bool pk_info_decimal_parse(struct pk_span text, char point, unsigned shift, struct decimal *number);
/* Writes value, or value / 1000 with three decimals unless point is 0. Returns the end; no NUL. */
char *pk_info_decimal_format(char *to, int64_t value, char point);
/* The same for each value, and a newline after it. Each needs PK_INFO_NUMBER_SIZE bytes of room. */
char *pk_info_decimal_format_lines(char *to, const int64_t *values, size_t count, char point);

static inline bool fits_int64(int128 value)
{
	return value >= INT64_MIN && value <= INT64_MAX;
}

/* The quotient rounded down, and a remainder that is never negative. divisor is positive. */
static inline int128 divide_down(int128 dividend, int128 divisor, int128 *remainder)
{
	int128 quotient = dividend >= 0 ? (int128)((uint128)dividend / (uint128)divisor)
					: ~(int128)((uint128)~dividend / (uint128)divisor);

	*remainder = dividend - quotient * divisor;
	return quotient;
}

/* whole + remainder / divisor, to the nearest integer and in a tie to the even one. */
static inline int128 round_half_even(int128 whole, int128 remainder, int128 divisor)
{
	return whole + (2 * remainder + (whole & 1) > divisor);
}

static inline int128 round_toward_zero(int128 whole, int128 remainder)
{
	return whole + (whole < 0 && remainder);
}
