/* SPDX-License-Identifier: MIT */
#include "libinfo/fraction.h"

#include "common/put_digits.h"
#include "libinfo/digits.h"

static bool add_decimals(struct slice digits, unsigned shift, struct decimal *number)
{
	if (slice_digits(digits) != digits.len)
		return false;
	while (digits.len && digits.text[digits.len - 1] == '0')
		digits.len--;
	if (digits.len > PK_INFO_MAX_DECIMALS)
		return false;
	for (size_t i = 0; i < shift; i++)
		number->whole = number->whole * 10 + (i < digits.len ? digits.text[i] - '0' : 0);
	for (size_t i = shift; i < digits.len; i++) {
		number->fraction = number->fraction * 10 + (unsigned)(digits.text[i] - '0');
		number->scale *= 10;
	}
	return true;
}

bool pk_info_decimal_parse(struct slice text, char point, unsigned shift, struct decimal *number)
{
	bool negative = slice_starts(text, "-");
	struct slice decimals = { text.text, 0 };
	uint64_t whole;

	text = slice_from(text, negative || slice_starts(text, "+"));
	if (!slice_to_u64(text, &whole)) {
		size_t digits = slice_digits(text);

		if (!point || digits + 1 >= text.len || text.text[digits] != point ||
		    !slice_to_u64((struct slice){ text.text, digits }, &whole))
			return false;
		decimals = slice_from(text, digits + 1);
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
