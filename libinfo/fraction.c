/* SPDX-License-Identifier: MIT */
#include "libinfo/fraction.h"

#include "common/digits.h"
#include "libinfo/numbers.h"

static bool add_decimals(struct pk_span digits, unsigned shift, struct decimal *number)
{
	if (pk_span_digits(digits) != digits.len)
		return false;
	while (digits.len && digits.at[digits.len - 1] == '0')
		digits.len--;
	if (digits.len > PK_INFO_MAX_DECIMALS)
		return false;
	for (size_t i = 0; i < shift; i++)
		number->whole = number->whole * 10 + (i < digits.len ? digits.at[i] - '0' : 0);
	for (size_t i = shift; i < digits.len; i++) {
		number->fraction = number->fraction * 10 + (unsigned)(digits.at[i] - '0');
		number->scale *= 10;
	}
	return true;
}

bool pk_info_decimal_parse(struct pk_span text, char point, unsigned shift, struct decimal *number)
{
	bool negative = pk_span_starts_like(text, "-");
	struct pk_span decimals = { text.at, 0 };
	uint64_t whole;

	text = pk_span_from(text, negative || pk_span_starts_like(text, "+"));
	if (!read_u64(text, &whole)) {
		size_t digits = pk_span_digits(text);

		if (!point || digits + 1 >= text.len || text.at[digits] != point ||
		    !read_u64((struct pk_span){ text.at, digits }, &whole))
			return false;
		decimals = pk_span_from(text, digits + 1);
	}
	*number = (struct decimal){ whole, 0, 1 };
	if ((decimals.len || shift) && !add_decimals(decimals, shift, number))
		return false;
	if (negative) {
		number->whole = -number->whole - (number->fraction != 0);
		number->fraction = number->fraction ? number->scale - number->fraction : 0;
	}
	return true;
}

/* All but the last eight digits of a number. The times in a stream mostly share them. */
struct head {
	uint64_t value;
	size_t len;
	char text[16];
};

static inline char *put_number(char *to, uint64_t value, struct head *head)
{
	if (value < PK_EIGHT_DIGITS)
		return pk_put_short(to, value);
	if (value / PK_EIGHT_DIGITS != head->value) {
		head->value = value / PK_EIGHT_DIGITS;
		head->len = (size_t)(pk_put_integer(head->text, head->value) - head->text);
	}
	memcpy(to, head->text, sizeof(head->text));
	return pk_put_digits(to + head->len, pk_spread_digits(value % PK_EIGHT_DIGITS), 0);
}

static inline char *put_value(char *to, int64_t value, char point, struct head *head)
{
	uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;

	if (value < 0)
		*to++ = '-';
	to = put_number(to, point ? size / 1000 : size, head);
	if (point) {
		*to++ = point;
		*to++ = (char)('0' + size / 100 % 10);
		*to++ = (char)('0' + size / 10 % 10);
		*to++ = (char)('0' + size % 10);
	}
	return to;
}

char *pk_info_decimal_format(char *to, int64_t value, char point)
{
	return put_value(to, value, point, &(struct head){ 0 });
}

char *pk_info_decimal_format_lines(char *to, const int64_t *values, size_t count, char point)
{
	struct head head = { 0 };

	for (size_t i = 0; i < count; i++) {
		to = put_value(to, values[i], point, &head);
		*to++ = '\n';
	}
	return to;
}
