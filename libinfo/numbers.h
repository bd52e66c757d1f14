/* SPDX-License-Identifier: MIT */
/* Whole numbers as logs and spreadsheets write them. */
#pragma once

#include "common/digits.h"
#include "common/span.h"
#include "common/text.h"

/* Any number of this many digits fits 64 bits. */
#define SAFE_DIGITS 19

/* As pk_parse_u64(), but faster on long numbers. */
static inline bool read_u64(struct pk_span digits, uint64_t *value)
{
	uint64_t sum = 0;
	size_t at = 0;

	if (!digits.len || digits.len > SAFE_DIGITS)
		return pk_parse_u64(digits.at, digits.len, value);
	for (; at + 8 <= digits.len; at += 8) {
		uint64_t word = pk_load_word(digits.at + at);

		if (pk_non_digits(word))
			return false;
		sum = sum * PK_EIGHT_DIGITS + pk_digits_value(word, 8);
	}
	for (; at < digits.len; at++) {
		if (!pk_is_digit(digits.at[at]))
			return false;
		sum = sum * 10 + (unsigned)(digits.at[at] - '0');
	}
	*value = sum;
	return true;
}

/* Whether the text is a number such as 8.1097E+14, which is how spreadsheets drop digits. */
static inline bool is_scientific(struct pk_span text)
{
	size_t at = pk_span_digits(text);

	if (!at)
		return false;
	if (at < text.len && (text.at[at] == '.' || text.at[at] == ','))
		at += 1 + pk_span_digits(pk_span_from(text, at + 1));
	if (at == text.len || pk_to_lower(text.at[at++]) != 'e')
		return false;
	at += at < text.len && (text.at[at] == '+' || text.at[at] == '-');
	return at < text.len && at + pk_span_digits(pk_span_from(text, at)) == text.len;
}
