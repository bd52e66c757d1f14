/* SPDX-License-Identifier: MIT */
/* Reads decimal digits eight at a time: streams of timestamps spend their time here. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "common/text.h"
#include "libinfo/slice.h"

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))
/* Any number of this many digits fits 64 bits. */
#define SAFE_DIGITS 19

static inline bool read_eight_digits(const char *text, uint64_t *value)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	word = le64toh(word) ^ EACH_BYTE('0');
	if ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xf0))
		return false;
	/* Neighbours combine into pairs, the pairs into fours, and the fours into the whole. */
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	*value = (word * 10000 + (word >> 32)) & 0xffffffff;
	return true;
}

/* As pk_parse_u64(). */
static inline bool slice_to_u64(struct slice digits, uint64_t *value)
{
	uint64_t sum = 0, eight;
	size_t at = 0;

	if (!digits.len || digits.len > SAFE_DIGITS)
		return pk_parse_u64(digits.text, digits.len, value);
	for (; at + 8 <= digits.len; at += 8) {
		if (!read_eight_digits(digits.text + at, &eight))
			return false;
		sum = sum * 100000000 + eight;
	}
	for (; at < digits.len; at++) {
		if (!is_digit(digits.text[at]))
			return false;
		sum = sum * 10 + (unsigned)(digits.text[at] - '0');
	}
	*value = sum;
	return true;
}

/* Whether the text is a number such as 8.1097E+14, which is how spreadsheets drop digits. */
static inline bool slice_is_scientific(struct slice text)
{
	size_t at = slice_digits(text);

	if (!at)
		return false;
	if (at < text.len && (text.text[at] == '.' || text.text[at] == ','))
		at += 1 + slice_digits(slice_from(text, at + 1));
	if (at == text.len || to_lower(text.text[at++]) != 'e')
		return false;
	at += at < text.len && (text.text[at] == '+' || text.text[at] == '-');
	return at < text.len && at + slice_digits(slice_from(text, at)) == text.len;
}
