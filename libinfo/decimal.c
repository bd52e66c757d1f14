/* SPDX-License-Identifier: MIT */
#include "libinfo/decimal.h"

#include "libinfo/digits.h"

#define EIGHT_DIGITS 100000000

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

/* A byte for each of eight digits, the first lowest: halves, then quarters, then single digits. */
static uint64_t spread_digits(uint64_t value)
{
	uint64_t word = value / 10000 | (value % 10000) << 32;
	/* Multiplying and shifting divides every lane at once, by 100 and then by 10. */
	uint64_t high = (word * 10486 >> 20) & 0x0000007f0000007f;

	word = high | (word - high * 100) << 16;
	high = (word * 103 >> 10) & 0x000f000f000f000f;
	return high | (word - high * 10) << 8;
}

/* Always stores eight bytes, even where it returns an earlier end. */
static inline char *put_digits(char *to, uint64_t value, bool leading)
{
	uint64_t word = spread_digits(value);
	int zeros = !leading ? 0 : word ? __builtin_ctzll(word) / 8 : 7;

	word = htole64(word >> 8 * zeros | EACH_BYTE('0'));
	memcpy(to, &word, sizeof(word));
	return to + 8 - zeros;
}

/* All but the last eight digits of a number. The times in a stream mostly share them. */
struct head {
	uint64_t value;
	size_t len;
	char text[16];
};

static void set_head(struct head *head, uint64_t value)
{
	char *to = head->text;

	if (value >= EIGHT_DIGITS)
		to = put_digits(to, value / EIGHT_DIGITS, true);
	if (value)
		to = put_digits(to, value % EIGHT_DIGITS, value < EIGHT_DIGITS);
	head->value = value;
	head->len = (size_t)(to - head->text);
}

static inline char *put_value(char *to, int64_t value, char point, struct head *head)
{
	uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
	uint64_t whole = point ? size / 1000 : size;

	if (value < 0)
		*to++ = '-';
	if (whole / EIGHT_DIGITS != head->value)
		set_head(head, whole / EIGHT_DIGITS);
	memcpy(to, head->text, sizeof(head->text));
	to = put_digits(to + head->len, whole % EIGHT_DIGITS, !head->len);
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
