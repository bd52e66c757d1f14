/* SPDX-License-Identifier: MIT */
#include "common/text.h"

#include <string.h>

PK_SHARED size_t pk_bom_length(const char *text, size_t len)
{
	return len >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

PK_SHARED size_t pk_utf8_length(const char *text, size_t len)
{
	const unsigned char *bytes = (const unsigned char *)text;
	unsigned char lead = len ? bytes[0] : 0xff;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	/* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
	unsigned char low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	unsigned char high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

	if (lead < 0x80)
		return 1;
	if (lead < 0xc2 || lead > 0xf4 || len < length || bytes[1] < low || bytes[1] > high)
		return 0;
	for (size_t i = 2; i < length; i++)
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
	return length;
}

/* Decodes the character that starts the text, and returns its length. A stray byte is itself. */
static size_t decode(const char *text, unsigned *code)
{
	size_t len = pk_utf8_length(text, strnlen(text, 4));

	*code = len > 1 ? (unsigned char)*text & (0x7fU >> len) : (unsigned char)*text;
	for (size_t i = 1; i < len; i++)
		*code = *code << 6 | (text[i] & 0x3f);
	return len;
}

PK_SHARED size_t pk_printable_length(const char *text)
{
	/* After C0 and C1: direction marks, line separators, embeddings, overrides and isolates. */
	static const unsigned controls[][2] = { { 0, 0x1f },	    { 0x7f, 0x9f },
						{ 0x61c, 0x61c },   { 0x200e, 0x200f },
						{ 0x2028, 0x202e }, { 0x2066, 0x2069 } };
	unsigned code;
	size_t len = decode(text, &code);

	for (size_t i = 0; i < PK_COUNT(controls) && code >= controls[i][0]; i++)
		if (code <= controls[i][1])
			return 0;
	return len;
}

PK_SHARED void pk_buf_add_utf8(struct pk_buf *buf, const char *text, size_t len)
{
	size_t start = 0;

	for (size_t at = 0, length; at < len; at += length) {
		length = pk_utf8_length(text + at, len - at);
		if (length)
			continue;
		pk_buf_add(buf, text + start, at - start);
		pk_buf_puts(buf, "\xef\xbf\xbd");
		length = 1;
		start = at + 1;
	}
	pk_buf_add(buf, text + start, len - start);
}

/* Whether all eight bytes are printable ASCII other than '"' and '\\'. */
static inline bool is_plain_word(const char *text)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	/* A byte that is too low, or that the exclusive or made zero, borrows its top bit. */
	return !((word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
		  ((word ^ ones * '\\') - ones)) &
		 ones * 0x80);
}

/* How many bytes from the start are such. */
static size_t plain_length(const char *text, size_t len)
{
	const size_t word = sizeof(uint64_t);
	size_t at = 0;

	while (len - at >= word && is_plain_word(text + at))
		at += word;
	if (at && len - at < word && is_plain_word(text + len - word))
		return len;
	while (at < len && (signed char)text[at] >= ' ' && text[at] != '"' && text[at] != '\\')
		at++;
	return at;
}

/* Adds the one character that starts the text, and returns how many bytes it took. */
static size_t add_special(struct pk_buf *buf, const char *text, size_t len)
{
	static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	const char *special = memchr(specials, *text, sizeof(specials) - 1);
	size_t length = PK_MAX(pk_utf8_length(text, len), 1);

	if (special)
		pk_buf_add(buf, (char[]){ '\\', letters[special - specials] }, 2);
	else if ((unsigned char)*text < ' ')
		pk_buf_printf(buf, "\\u%04x", *text);
	else
		pk_buf_add_utf8(buf, text, length);
	return length;
}

PK_SHARED void pk_buf_add_escaped_bytes(struct pk_buf *buf, const char *text, size_t len)
{
	for (size_t taken; len; text += taken, len -= taken) {
		taken = plain_length(text, len);
		if (taken)
			pk_buf_add(buf, text, taken);
		else
			taken = add_special(buf, text, len);
	}
}

PK_SHARED void pk_buf_add_escaped(struct pk_buf *buf, const char *text)
{
	pk_buf_add_escaped_bytes(buf, text, strlen(text));
}

/* Adds the first character as UTF-16 code units, and returns how many bytes it took. */
static size_t add_code_units(struct pk_buf *buf, const char *text)
{
	unsigned code;
	size_t len = decode(text, &code);

	if (code > 0xffff)
		pk_buf_printf(buf, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10),
			      0xdc00 + (code & 0x3ff));
	else
		pk_buf_printf(buf, "\\u%04x", code);
	return PK_MAX(len, 1);
}

PK_SHARED void pk_buf_add_escaped_ascii(struct pk_buf *buf, const char *text)
{
	while (*text) {
		size_t run = 0;

		while (text[run] && (unsigned char)text[run] < 0x7f)
			run++;
		pk_buf_add_escaped_bytes(buf, text, run);
		text += run ? run : add_code_units(buf, text);
	}
}

PK_SHARED bool pk_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

PK_SHARED bool pk_ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

PK_SHARED bool pk_parse_u64(const char *text, size_t len, uint64_t *value)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < len; i++) {
		unsigned digit = (unsigned char)text[i] - (unsigned)'0';

		if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = sum;
	return len > 0;
}
