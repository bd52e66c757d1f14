/* SPDX-License-Identifier: MIT */
/*
 * The scanner's grammar, compiled once for each instruction set. The including file defines
 * SCAN_TARGET and these steps, each of which returns the first byte that is not of its kind:
 *
 *   past_plain   printable ASCII other than '"' and '\'
 *   past_digits  0 to 9
 *   past_spaces  JSON's white space
 */
#pragma once

#include "common/text.h"
#include "libtrace/bounds.h"
#include "libtrace/scan.h"

#define SCAN_STEP SCAN_TARGET __attribute__((always_inline)) static inline
#define likely(condition) __builtin_expect(!!(condition), 1)

SCAN_TARGET static const char *scan_object(const char *p, unsigned depth);
SCAN_TARGET static const char *scan_array(const char *p, unsigned depth);

SCAN_STEP const char *skip_spaces(const char *p)
{
	if ((unsigned char)p[0] > ' ')
		return p;
	if (p[0] == ' ' && (unsigned char)p[1] > ' ')
		return p + 1;
	return past_spaces(p);
}

/* Takes one escape or multi-byte character. */
static const char *scan_special(const char *p)
{
	size_t length;
	long unit;

	if (*p != '\\') {
		length = (unsigned char)*p < ' ' ? 0 : pk_utf8_length(p, 4);
		return length ? p + length : NULL;
	}
	if (p[1] != 'u')
		return p[1] && strchr("\"\\/bfnrt", p[1]) ? p + 2 : NULL;
	unit = pk_escaped_unit(p);
	return unit < 0 || (unit >= 0xd800 && unit <= 0xdfff) ? NULL : p + 6;
}

SCAN_STEP const char *scan_string(const char *p)
{
	for (p++; p; p = scan_special(p)) {
		p = past_plain(p);
		if (likely(*p == '"'))
			return p + 1;
	}
	return NULL;
}

SCAN_STEP const char *scan_digits(const char *p)
{
	const char *end = past_digits(p);

	return likely(end > p) ? end : NULL;
}

/* p is at the first digit. */
SCAN_STEP const char *scan_number(const char *p)
{
	p = *p == '0' ? p + 1 : past_digits(p);
	if (*p == '.' && !(p = scan_digits(p + 1)))
		return NULL;
	if (likely((*p | 0x20) != 'e'))
		return p;
	return scan_digits(p + 1 + (p[1] == '+' || p[1] == '-'));
}

SCAN_STEP const char *scan_any(const char *p, unsigned depth)
{
	if (*p == '"')
		return scan_string(p);
	if (pk_is_digit(*p))
		return scan_number(p);
	if (*p == '{')
		return scan_object(p, depth);
	if (*p == '[')
		return scan_array(p, depth);
	if (*p == '-')
		return pk_is_digit(p[1]) ? scan_number(p + 1) : NULL;
	if (memcmp(p, "true", 4) == 0 || memcmp(p, "null", 4) == 0)
		return p + 4;
	return memcmp(p, "false", 5) == 0 ? p + 5 : NULL;
}

SCAN_TARGET static const char *scan_array(const char *p, unsigned depth)
{
	if (depth >= PK_MAX_DEPTH)
		return NULL;
	p = skip_spaces(p + 1);
	if (*p == ']')
		return p + 1;
	while ((p = scan_any(p, depth + 1))) {
		p = skip_spaces(p);
		if (*p != ',')
			return *p == ']' ? p + 1 : NULL;
		p = skip_spaces(p + 1);
	}
	return NULL;
}

/* Notes the fields if event is not NULL. */
SCAN_STEP const char *scan_members(const char *p, unsigned depth, struct pk_event *event)
{
	p = skip_spaces(p + 1);
	if (*p == '}')
		return p + 1;
	while (*p == '"') {
		const char *key = p, *key_end = scan_string(p), *value;

		if (!key_end || *(p = skip_spaces(key_end)) != ':')
			return NULL;
		value = skip_spaces(p + 1);
		p = scan_any(value, depth + 1);
		if (!p)
			return NULL;
		if (event) {
			enum pk_field field = pk_field_of((struct pk_span){ key, key_end - key });

			event->present |= 1U << field;
			event->fields[field] = (struct pk_span){ value, p - value };
		}
		p = skip_spaces(p);
		if (*p != ',')
			return *p == '}' ? p + 1 : NULL;
		p = skip_spaces(p + 1);
	}
	return NULL;
}

SCAN_TARGET static const char *scan_object(const char *p, unsigned depth)
{
	return depth < PK_MAX_DEPTH ? scan_members(p, depth, NULL) : NULL;
}

SCAN_TARGET static const char *scan_value(const char *text, unsigned depth)
{
	return scan_any(text, depth);
}

SCAN_TARGET static const char *scan_event(const char *text, struct pk_event *event)
{
	const char *end;

	event->text = text;
	event->present = 0;
	end = scan_members(text, 0, event);
	event->len = end ? end - text : 0;
	return end;
}
