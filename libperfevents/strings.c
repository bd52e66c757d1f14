/* SPDX-License-Identifier: MIT */
#include "libperfevents/strings.h"

#include <inttypes.h>

#include "common/text.h"

#define ASCII_SPACES " \t\n\v\f\r\x1c\x1d\x1e\x1f"

bool pk_ev_is_one_of(const char *text, const char *const *list)
{
	while (*list && !pk_ev_is(text, *list))
		list++;
	return *list != NULL;
}

const char *pk_ev_after_any_case(const char *text, const char *prefix)
{
	for (; *prefix; text++, prefix++)
		if (pk_to_lower(*text) != pk_to_lower(*prefix))
			return NULL;
	return text;
}

bool pk_ev_is_any_case(const char *text, const char *word)
{
	return pk_ev_is(pk_ev_after_any_case(text, word), "");
}

static bool is_ascii(char c)
{
	return (unsigned char)c < 0x80;
}

static bool is_all_ascii(const char *bytes, size_t len)
{
	uint64_t seen = 0, word;

	for (; len >= sizeof(word); bytes += sizeof(word), len -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		seen |= word;
	}
	while (len--)
		seen |= (unsigned char)*bytes++;
	return !(seen & UINT64_C(0x8080808080808080));
}

bool pk_ev_is_text(const char *bytes, size_t len)
{
	if (memchr(bytes, '\0', len))
		return false;
	if (is_all_ascii(bytes, len))
		return true;
	for (size_t at = 0, length; at < len; at += length)
		if (!(length = pk_utf8_length(bytes + at, len - at)))
			return false;
	return true;
}

/* Leaves out the characters that map to NUL. */
static const char *translate(struct pk_ev_pool *pool, const char *text, char (*map)(char))
{
	char *result = pk_ev_alloc(pool, strlen(text) + 1);

	if (!result)
		return "";
	for (char *end = result; *text; text++) {
		*end = map(*text);
		end += *end != '\0';
	}
	return result;
}

static char upper_char(char c)
{
	return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
}

static char ascii_char(char c)
{
	return is_ascii(c) ? c : '\0';
}

const char *pk_ev_lower(struct pk_ev_pool *pool, const char *text)
{
	return translate(pool, text, pk_to_lower);
}

const char *pk_ev_upper(struct pk_ev_pool *pool, const char *text)
{
	return translate(pool, text, upper_char);
}

const char *pk_ev_ascii_only(struct pk_ev_pool *pool, const char *text)
{
	return translate(pool, text, ascii_char);
}

/* The length of the white-space character that starts the text, or 0. */
static size_t space_length(const char *text)
{
	static const char *const wide_spaces[] = {
		"\xc2\x85", u8"\u00a0", u8"\u1680", u8"\u2000", u8"\u2001", u8"\u2002", u8"\u2003",
		u8"\u2004", u8"\u2005", u8"\u2006", u8"\u2007", u8"\u2008", u8"\u2009", u8"\u200a",
		u8"\u2028", u8"\u2029", u8"\u202f", u8"\u205f", u8"\u3000",
	};

	if (is_ascii(*text))
		return *text && *text <= ' ' && strchr(ASCII_SPACES, *text);
	for (size_t i = 0; i < PK_COUNT(wide_spaces); i++)
		if (pk_starts_with(text, wide_spaces[i]))
			return strlen(wide_spaces[i]);
	return 0;
}

const char *pk_ev_trim(struct pk_ev_pool *pool, const char *text)
{
	size_t len;

	while ((len = space_length(text)))
		text += len;
	for (len = strlen(text); len;) {
		size_t last = len - 1;

		while (last && (text[last] & 0xc0) == 0x80)
			last--;
		if (!space_length(text + last))
			break;
		len = last;
	}
	return text[len] ? pk_ev_copy(pool, text, len) : text;
}

const char *pk_ev_replace(struct pk_ev_pool *pool, const char *text, const char *from,
			  const char *to)
{
	size_t from_len = strlen(from), count = 0;
	char *result, *end;

	for (const char *at = text; (at = strstr(at, from)); at += from_len)
		count++;
	if (!count)
		return text;
	end = result = pk_ev_alloc(pool, strlen(text) + count * strlen(to) + 1);
	if (!result)
		return "";
	for (const char *at; (at = strstr(text, from)); text = at + from_len)
		end = stpcpy(mempcpy(end, text, at - text), to);
	stpcpy(end, text);
	return result;
}

const char *pk_ev_before_comma(struct pk_ev_pool *pool, const char *text)
{
	const char *comma = strchr(text, ',');

	return comma ? pk_ev_copy(pool, text, comma - text) : text;
}

const char *pk_ev_hex(struct pk_ev_pool *pool, uint64_t value)
{
	return pk_ev_format(pool, "0x%" PRIx64, value);
}

bool pk_ev_parse_number(const char *text, unsigned base, uint64_t *value)
{
	static const char digits[] = "0123456789abcdef";
	const char *start, *digit;

	text += strspn(text, ASCII_SPACES);
	if (pk_ev_after_any_case(text, "0x")) {
		text += 2;
		base = 16;
	}
	*value = 0;
	for (start = text; (digit = memchr(digits, pk_to_lower(*text), base)); text++)
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit - digits, value))
			return false;
	return text > start && !text[strspn(text, ASCII_SPACES)];
}
