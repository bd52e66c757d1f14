/* SPDX-License-Identifier: MIT */
/* Reads decimal digits eight at a time: timestamps spend their time here. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "common/put_digits.h"

#define PK_EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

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
