/* SPDX-License-Identifier: MIT */
#include "libtrace/json/value.h"

#include <fnmatch.h>

long pk_escaped_unit(const char *text)
{
	long unit = 0;

	if (text[0] != '\\' || text[1] != 'u')
		return -1;
	for (int i = 2; i < 6; i++) {
		int digit = pk_hex_value(text[i]);

		if (digit < 0)
			return -1;
		unit = unit << 4 | digit;
	}
	return unit;
}

size_t pk_encode_utf8(char *to, long character)
{
	static const unsigned char leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
	size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

	for (size_t i = length - 1; i > 0; i--, character >>= 6)
		to[i] = (char)(0x80 | (character & 0x3f));
	to[0] = (char)(leads[length] | character);
	return length;
}

/* Takes one byte or escape from the text. The scanner lets no surrogate through. */
static size_t take_unescaped(struct pk_span *text, char bytes[4])
{
	static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
	size_t taken = 1, length = 1;

	bytes[0] = text->at[0];
	if (bytes[0] == '\\' && text->at[1] == 'u') {
		length = pk_encode_utf8(bytes, pk_escaped_unit(text->at));
		taken = 6;
	} else if (bytes[0] == '\\') {
		const char *letter = strchr(letters, text->at[1]);

		bytes[0] = letter ? controls[letter - letters] : text->at[1];
		taken = 2;
	}
	text->at += taken;
	text->len -= taken;
	return length;
}

bool pk_span_is_bytes(struct pk_span value, const char *text, size_t len)
{
	struct pk_span rest = pk_unquoted(value);
	char bytes[4];

	if (!pk_span_opens_with(value, '"') || rest.len < len)
		return false;
	while (rest.len) {
		size_t length = take_unescaped(&rest, bytes);

		if (length > len || bytes[0] != *text ||
		    (length > 1 && memcmp(bytes, text, length) != 0))
			return false;
		text += length;
		len -= length;
	}
	return len == 0;
}

bool pk_span_is(struct pk_span value, const char *text)
{
	return pk_span_is_bytes(value, text, strlen(text));
}

char *pk_put_unescaped(char *to, struct pk_span text)
{
	if (!memchr(text.at, '\\', text.len))
		return mempcpy(to, text.at, text.len);
	while (text.len)
		to += take_unescaped(&text, to);
	return to;
}

char *pk_unescape(struct pk_span text)
{
	struct pk_buf plain = { 0 };
	char bytes[4];

	while (text.len)
		pk_buf_add(&plain, bytes, take_unescaped(&text, bytes));
	return pk_buf_take(&plain);
}

bool pk_span_matches(struct pk_span value, const char *glob)
{
	struct pk_span rest = pk_unquoted(value);
	size_t plain = strcspn(glob, "*?[\\"), len = 0;
	char text[4096]; /* a longer name is judged by its start */

	if (!pk_span_opens_with(value, '"'))
		return false;
	/* Most names differ at once. */
	while (rest.len && len + 4 < sizeof(text)) {
		size_t at = len;

		len += take_unescaped(&rest, text + at);
		if (at < plain && text[at] != glob[at])
			return false;
	}
	text[len] = '\0';
	return strcmp(text, glob) == 0 || fnmatch(glob, text, 0) == 0;
}

bool pk_span_u64(struct pk_span value, uint64_t *number)
{
	value = pk_unquoted(value);
	return pk_parse_u64(value.at, value.len, number);
}

bool pk_span_i64(struct pk_span value, int64_t *number)
{
	struct pk_span text = pk_plain_text(value);
	bool negative = pk_span_opens_with(text, '-');
	uint64_t size;

	if (!text.len || !pk_parse_u64(text.at + negative, text.len - negative, &size) ||
	    size > INT64_MAX)
		return false;
	*number = negative ? -(int64_t)size : (int64_t)size;
	return true;
}

uint64_t pk_span_hash(uint64_t seed, struct pk_span value)
{
	return pk_hash_bytes(seed, pk_unquoted(value));
}

uint64_t pk_hash_bytes(uint64_t seed, struct pk_span text)
{
	uint64_t hash = seed;

	for (size_t i = 0; i <= text.len; i++) {
		hash = (hash ^ (i < text.len ? (unsigned char)text.at[i] : 0x100)) *
		       0x9e3779b97f4a7c15;
		hash ^= hash >> 29;
	}
	return hash;
}

static const char *past_string(const char *p)
{
	for (p++; *p != '"'; p++)
		p += *p == '\\';
	return p + 1;
}

/* Each rank of a large job may list all the others. Stays at p unless the array is flat. */
static const char *skip_numbers(const char *p, const char *end)
{
	const char *close = memchr(p, ']', end - p);

	return close && !memchr(p, '"', close - p) && !memchr(p, '[', close - p) ? close : p;
}

static const char *past_container(const char *p, const char *end)
{
	for (size_t depth = 0;;) {
		char c = *p;

		p = c == '"' ? past_string(p) : p + 1;
		if (c == '[' && *p >= '0' && *p <= '9')
			p = skip_numbers(p, end);
		depth += c == '{' || c == '[';
		if ((c == '}' || c == ']') && --depth == 0)
			return p;
	}
}

static bool is_separator(char c)
{
	return c == ',' || c == ':' || pk_is_space(c);
}

static struct pk_span take_value(struct pk_span *rest)
{
	const char *start = rest->at, *end = start + rest->len, *p;

	while (start < end && is_separator(*start))
		start++;
	if (start == end)
		return (struct pk_span){ 0 };
	if (*start == '"')
		p = past_string(start);
	else if (*start == '{' || *start == '[')
		p = past_container(start, end);
	else
		for (p = start; p < end && !is_separator(*p);)
			p++;
	*rest = (struct pk_span){ p, end - p };
	return (struct pk_span){ start, p - start };
}

struct pk_walk pk_walk_start(struct pk_span container)
{
	struct pk_walk walk = { .in_object = pk_span_opens_with(container, '{') };

	if (walk.in_object || pk_span_opens_with(container, '['))
		walk.rest = (struct pk_span){ container.at + 1, container.len - 2 };
	return walk;
}

bool pk_walk_next(struct pk_walk *walk)
{
	if (!walk->rest.len)
		return false;
	if (walk->in_object)
		walk->key = take_value(&walk->rest);
	walk->value = take_value(&walk->rest);
	return walk->value.at;
}

struct pk_span pk_span_member(struct pk_span object, const char *key)
{
	for (struct pk_walk walk = pk_walk_start(object); walk.in_object && pk_walk_next(&walk);)
		if (pk_span_is(walk.key, key))
			return walk.value;
	return (struct pk_span){ 0 };
}
