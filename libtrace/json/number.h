/* SPDX-License-Identifier: MIT */
/* Decimal text to integers and back, never through a double. The common cases are inline. */
#pragma once

#include "common/digits.h"
#include "libtrace/json/value.h"

/* The most that the writers below touch. They may scribble past the end that they return. */
#define PK_DECIMAL_ROOM 32

/* Reads a decimal, with any exponent, times 10^scale, rounded half to even. False if it overflows.
 */
bool pk_parse_decimal(struct pk_span text, int scale, int64_t *value);

/* Reads such a decimal, in any locale. One too large gives an infinity. */
bool pk_parse_double(struct pk_span text, double *value);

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

/* Where the digits of such a value are. Values that differ only in their digits have one form. */
struct pk_time_form {
	uint8_t at, whole_digits, fraction_digits; /* no whole digits if it is not that simple */
};

struct pk_time_form pk_time_form_of(struct pk_span value);

/* pk_parse_microseconds(), but quicker. */
__attribute__((always_inline)) static inline bool
pk_read_time(struct pk_span value, struct pk_time_form form, int64_t *ns)
{
	static const uint32_t masks[] = { 0, 0xff, 0xffff, 0xffffff };
	const char *start = value.at + form.at, *end = start + form.whole_digits;
	uint64_t whole;

	if (!form.whole_digits)
		return pk_parse_decimal(pk_unquoted(value), 3, ns);
	if (form.whole_digits <= 8) {
		whole = pk_digits_value(pk_load_word(start), form.whole_digits);
	} else {
		whole = pk_digits_value(pk_load_word(start), form.whole_digits - 8) *
				PK_EIGHT_DIGITS +
			pk_digits_value(pk_load_word(end - 8), 8);
		if (whole >= INT64_MAX / 1000)
			return pk_parse_decimal(pk_unquoted(value), 3, ns);
	}
	*ns = (int64_t)whole * 1000;
	if (form.fraction_digits)
		*ns += (int64_t)pk_digits_value(pk_load_word(end + 1) & masks[form.fraction_digits],
						3);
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
