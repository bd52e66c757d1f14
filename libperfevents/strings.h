/* SPDX-License-Identifier: MIT */
/* The text operations that the rules are written in. Letter case is ASCII's, in any locale. */
#pragma once

#include "common/span.h"
#include "libperfevents/pool.h"

#define PK_EV_DIGITS "0123456789"

/* These three accept a NULL text, for an absent value. A list ends with NULL. */
static inline bool pk_ev_is(const char *text, const char *word)
{
	/* Looking keys up is most of the rules' work, and two letters tell nearly all apart. */
	return text && text[0] == word[0] &&
	       (!text[0] || (text[1] == word[1] && strcmp(text, word) == 0));
}

static inline bool pk_ev_has(const char *text, const char *part)
{
	return text && strstr(text, part);
}

bool pk_ev_is_one_of(const char *text, const char *const *list);

bool pk_ev_is_any_case(const char *text, const char *word);
/* What follows the prefix, which may be in any case; NULL if the text starts otherwise. */
const char *pk_ev_after_any_case(const char *text, const char *prefix);
/* True for valid UTF-8 without a NUL. */
bool pk_ev_is_text(const char *bytes, size_t len);

/* Each result is the text itself or lives in the pool. */
const char *pk_ev_lower(struct pk_ev_pool *pool, const char *text);
const char *pk_ev_upper(struct pk_ev_pool *pool, const char *text);
const char *pk_ev_ascii_only(struct pk_ev_pool *pool, const char *text);
/* Removes what Python counts as white space, Unicode's included, from both ends. */
const char *pk_ev_trim(struct pk_ev_pool *pool, const char *text);
/* Replaces every occurrence, from left to right. */
const char *pk_ev_replace(struct pk_ev_pool *pool, const char *text, const char *from,
			  const char *to);
const char *pk_ev_before_comma(struct pk_ev_pool *pool, const char *text);
/* 0x and lower-case digits, even for zero. */
const char *pk_ev_hex(struct pk_ev_pool *pool, uint64_t value);

/* Reads 64 bits in the base, 10 or 16, or in base 16 after 0x. Spaces around it are allowed. */
bool pk_ev_parse_number(const char *text, unsigned base, uint64_t *value);
