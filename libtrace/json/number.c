/* SPDX-License-Identifier: MIT */
#include "libtrace/json/number.h"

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
