/* SPDX-License-Identifier: MIT */
/*
 * The scanner's grammar, compiled once for each instruction set. The including file defines
 * SCAN_TARGET and these steps, each of which returns the first byte that is not of its kind:
 *
 *   past_plain   printable ASCII other than '"' and '\'
 *   past_digits  0 to 9
 *   past_spaces  JSON's white space
 *
 * It also defines equal_bytes, which counts how many of the first PK_CACHED_KEY_SIZE two texts
 * share.
 */
#pragma once

#include "common/text.h"
#include "libtrace/io/bounds.h"
#include "libtrace/json/scan.h"

#define SCAN_STEP SCAN_TARGET __attribute__((always_inline)) static inline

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
		if (*p == '"')
			return p + 1;
	}
	return NULL;
}

SCAN_STEP const char *scan_digits(const char *p)
{
	const char *end = past_digits(p);

	return end > p ? end : NULL;
}

/* p is at the first digit. */
SCAN_STEP const char *scan_number(const char *p)
{
	p = *p == '0' ? p + 1 : past_digits(p);
	if (*p == '.' && !(p = scan_digits(p + 1)))
		return NULL;
	if ((*p | 0x20) != 'e')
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

/* Takes what comes before a member's value. If the object ends instead, key->at is NULL. */
SCAN_STEP const char *scan_to_value(const char *p, bool opens, struct pk_span *key)
{
	*key = (struct pk_span){ 0 };
	p = skip_spaces(p + opens);
	if (*p == '}')
		return p + 1;
	if (!opens && *p != ',')
		return NULL;
	key->at = opens ? p : skip_spaces(p + 1);
	if (*key->at != '"' || !(p = scan_string(key->at)))
		return NULL;
	key->len = p - key->at;
	p = skip_spaces(p);
	return *p == ':' ? skip_spaces(p + 1) : NULL;
}

SCAN_STEP void note_field(struct pk_json_event *event, enum pk_field field, const char *value,
			  const char *end)
{
	event->present |= 1U << field;
	event->fields[field] = (struct pk_span){ value, end - value };
}

/* Notes the fields if event is not NULL. */
SCAN_STEP const char *scan_members(const char *p, unsigned depth, struct pk_json_event *event)
{
	struct pk_span key;

	for (p = scan_to_value(p, true, &key); p && key.at; p = scan_to_value(p, false, &key)) {
		const char *value = p;

		p = scan_any(value, depth + 1);
		if (!p)
			return NULL;
		if (event)
			note_field(event, pk_field_of(key), value, p);
	}
	return p;
}

SCAN_TARGET static const char *scan_object(const char *p, unsigned depth)
{
	return depth < PK_MAX_DEPTH ? scan_members(p, depth, NULL) : NULL;
}

SCAN_TARGET static const char *scan_value(const char *text, unsigned depth)
{
	return scan_any(text, depth);
}

/* From here on, the same grammar again for text that is like what came before. */

struct taken_key {
	const char *end; /* NULL if the text is no key */
	struct pk_cached_key *cached;
};

SCAN_TARGET static struct taken_key learn_key(const char *p, bool opens, struct pk_key_cache *cache,
					      struct pk_guesses *guesses)
{
	struct pk_span key;
	const char *end = scan_to_value(p, opens, &key);

	return (struct taken_key){
		end,
		end ? pk_key_cache_learn(cache, guesses, (struct pk_span){ p, end - p }, key) : NULL
	};
}

/* A guess tells where the key ends before its text is even loaded, so the CPU can run ahead. */
SCAN_STEP struct taken_key take_key(const char *p, bool opens, struct pk_key_cache *cache,
				    struct pk_guesses *guesses)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < PK_KEY_GUESSES; i++) {
		struct pk_cached_key *cached = &cache->table[guesses->of[i]];

		/* An empty place has len 0, which wraps. */
		if (cached->len - 1 < equal_bytes(p, cached->text))
			return (struct taken_key){ p + cached->len, cached };
	}
	return learn_key(p, opens, cache, guesses);
}

SCAN_TARGET static const char *guess_object(const char *p, unsigned depth,
					    struct pk_key_cache *cache, struct pk_guesses *guesses);

SCAN_STEP const char *guess_members(const char *p, unsigned depth, struct pk_key_cache *cache,
				    struct pk_guesses *guesses, struct pk_json_event *event)
{
	struct taken_key taken = take_key(p, true, cache, guesses);

	while (taken.end && !taken.cached->closes) {
		/* The text may have more spaces than the guess. */
		const char *value = skip_spaces(taken.end);
		/* An inner object may take over the key's place. */
		enum pk_field field = taken.cached->field;

		p = *value == '{' ? guess_object(value, depth + 1, cache, &taken.cached->inner)
				  : scan_any(value, depth + 1);
		if (!p)
			return NULL;
		if (event)
			note_field(event, field, value, p);
		taken = take_key(p, false, cache, &taken.cached->next);
	}
	return taken.end;
}

SCAN_TARGET static const char *guess_object(const char *p, unsigned depth,
					    struct pk_key_cache *cache, struct pk_guesses *guesses)
{
	return depth < PK_MAX_DEPTH ? guess_members(p, depth, cache, guesses, NULL) : NULL;
}

SCAN_TARGET static const char *scan_event(const char *text, struct pk_key_cache *cache,
					  struct pk_json_event *event)
{
	const char *end;

	event->text = text;
	event->present = 0;
	end = cache ? guess_members(text, 0, cache, &cache->first, event)
		    : scan_members(text, 0, event);
	event->len = end ? end - text : 0;
	return end;
}
