/* SPDX-License-Identifier: MIT */
/*
 * Lets the scanner guess an object's punctuation and keys instead of parsing them.
 *
 * A cached key is all the text before, between or after an object's values, such as `, "tid": `. A
 * trace has few different ones, and they nearly always come in the same order. So each that was
 * parsed once is kept, with those that came after it. Text that equals a kept one is valid too, and
 * one comparison shows that. A wrong guess costs only time.
 */
#pragma once

#include "libtrace/json/value.h"

#define PK_CACHED_KEY_SIZE 32
#define PK_KEY_GUESSES 4

/* Places in the table, the latest first. Place 0 stays empty. */
struct pk_guesses {
	uint8_t of[PK_KEY_GUESSES];
};

struct pk_cached_key {
	char text[PK_CACHED_KEY_SIZE];
	uint32_t len;  /* text has only the start of a longer one, which is never guessed */
	uint8_t field; /* enum pk_field, of its key */
	bool closes;   /* it has no key, and ends the object */
	struct pk_guesses next;	 /* what follows the value */
	struct pk_guesses inner; /* what starts the value, if that is an object */
};

/* A zeroed table is empty. Keys that open an object never share a place with the others. */
struct pk_key_cache {
	struct pk_cached_key table[UINT8_MAX + 1];
	struct pk_guesses first;
};

/* Keeps a valid key and makes it the first of guesses. key.at is NULL if it closes the object. */
struct pk_cached_key *pk_key_cache_learn(struct pk_key_cache *cache, struct pk_guesses *guesses,
					 struct pk_span text, struct pk_span key);
