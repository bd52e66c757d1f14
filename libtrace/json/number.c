/* SPDX-License-Identifier: MIT */
#include "libtrace/json/number.h"

#include <stdlib.h>

/* Far beyond any exponent that leaves a value other than 0 in range. */
#define HUGE_EXPONENT 1000000000

struct decimal {
	bool negative;
	struct pk_span whole, fraction;
	int64_t exponent;
};

static struct pk_span take_digits(const char **p, const char *end)
{
	const char *start = *p;

	while (*p < end && pk_is_digit(**p))
		++*p;
	return (struct pk_span){ start, *p - start };
}

static bool take_minus(const char **p, const char *end)
{
	return *p < end && (**p == '-' || **p == '+') && *(*p)++ == '-';
}

static bool split(struct pk_span text, struct decimal *number)
{
	const char *p = text.at, *end = p + text.len;

	*number = (struct decimal){ .negative = take_minus(&p, end) };
	number->whole = take_digits(&p, end);
	if (p < end && *p == '.') {
		p++;
		number->fraction = take_digits(&p, end);
	}
	if (p < end && (*p == 'e' || *p == 'E')) {
		bool negative = (p++, take_minus(&p, end));
		struct pk_span digits = take_digits(&p, end);

		if (!digits.len)
			return false;
		for (size_t i = 0; i < digits.len && number->exponent < HUGE_EXPONENT; i++)
			number->exponent = number->exponent * 10 + (digits.at[i] - '0');
		if (negative)
			number->exponent = -number->exponent;
	}
	return p == end && number->whole.len + number->fraction.len > 0;
}

static int digit_at(const struct decimal *number, int64_t place)
{
	size_t i = (size_t)place;

	if (place < 0 || i >= number->whole.len + number->fraction.len)
		return 0;
	return (i < number->whole.len ? number->whole.at[i]
				      : number->fraction.at[i - number->whole.len]) -
	       '0';
}

bool pk_parse_decimal(struct pk_span text, int scale, int64_t *value)
{
	struct decimal number;
	int64_t count, kept, sum = 0;
	bool above_half = false;
	int next;

	if (!text.len || !split(text, &number))
		return false;
	count = (int64_t)(number.whole.len + number.fraction.len);
	kept = (int64_t)number.whole.len + number.exponent + scale;
	for (int64_t i = 0; i < kept && (i < count || sum); i++)
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, digit_at(&number, i), &sum))
			return false;
	next = digit_at(&number, kept);
	for (int64_t i = kept + 1; next == 5 && i < count; i++)
		above_half |= digit_at(&number, i) != 0;
	if ((next > 5 || (next == 5 && (above_half || sum % 2))) &&
	    __builtin_add_overflow(sum, 1, &sum))
		return false;
	*value = number.negative ? -sum : sum;
	return true;
}

/* Up to here, both the digits and the power of ten are exact in a double. */
#define EXACT_DIGITS 15
/* Further digits lie far below a double's precision. */
#define MOST_DIGITS 40

static double exact_quotient(const char *digits, size_t count, int64_t decimals)
{
	double whole = 0, divisor = 1;

	for (size_t i = 0; i < count; i++)
		whole = whole * 10 + (digits[i] - '0');
	while (decimals--)
		divisor *= 10;
	return whole / divisor;
}

/* strtod() is given no decimal point, which is all that a locale changes. */
bool pk_parse_double(struct pk_span text, double *value)
{
	char digits[MOST_DIGITS + 2 + PK_DECIMAL_ROOM] = "0";
	bool is_negative = pk_span_opens_with(text, '-'), past_point = false, has_digit = false;
	size_t count = 0, at = is_negative;
	int64_t power = 0, exponent = 0;

	for (; at < text.len && (pk_is_digit(text.at[at]) || (text.at[at] == '.' && !past_point));
	     at++) {
		past_point |= text.at[at] == '.';
		if (text.at[at] == '.')
			continue;
		has_digit = true;
		power += (count == MOST_DIGITS) - past_point;
		if (count < MOST_DIGITS && (count || text.at[at] != '0'))
			digits[count++] = text.at[at];
	}
	if (at + 1 < text.len && (text.at[at] | ' ') == 'e' &&
	    pk_span_i64(pk_span_from(text, at + 1 + (text.at[at + 1] == '+')), &exponent))
		at = text.len;
	if (!has_digit || at < text.len)
		return false;
	power += PK_MAX(PK_MIN(exponent, INT32_MAX), INT32_MIN);
	if (count <= EXACT_DIGITS && power <= 0 && power >= -EXACT_DIGITS) {
		*value = exact_quotient(digits, count, -power);
	} else {
		char *end = stpcpy(digits + PK_MAX(count, 1), power < 0 ? "e-" : "e");

		*pk_put_integer(end, (uint64_t)llabs(power)) = '\0';
		*value = strtod(digits, NULL);
	}
	*value = is_negative ? -*value : *value;
	return true;
}

static size_t count_digits(struct pk_span text)
{
	size_t count = 0;

	while (count < text.len && pk_is_digit(text.at[count]))
		count++;
	return count;
}

struct pk_time_form pk_time_form_of(struct pk_span value)
{
	struct pk_span text = pk_unquoted(value);
	size_t whole = count_digits(text), fraction = 0;

	if (whole < text.len && text.at[whole] == '.')
		fraction = count_digits(pk_span_from(text, whole + 1));
	if (whole > 16 || fraction > 3 || whole + (fraction > 0) + fraction != text.len)
		return (struct pk_time_form){ 0 };
	return (struct pk_time_form){ text.len < value.len, (uint8_t)whole, (uint8_t)fraction };
}
