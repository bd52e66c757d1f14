/* SPDX-License-Identifier: MIT */
#include "libtrace/json/key_cache.h"

#include "libtrace/json/number.h"
#include "libtrace/json/scan.h"

#define PROBES 4

static bool holds(const struct pk_cached_key *cached, const struct pk_cached_key *wanted)
{
	return cached->len == wanted->len &&
	       memcmp(cached->text, wanted->text, PK_CACHED_KEY_SIZE) == 0;
}

/* The place that holds the key, or else a free one, or else one to take over. */
static uint8_t place_for(const struct pk_key_cache *cache, const struct pk_cached_key *wanted)
{
	uint64_t hash = 0;
	unsigned place = 0;

	for (size_t i = 0; i < PK_CACHED_KEY_SIZE; i += sizeof(hash))
		hash = (hash + pk_load_word(wanted->text + i)) * 0x9e3779b97f4a7c15;
	for (unsigned probe = 0; probe < PROBES; probe++) {
		/* From 2 to 255, and odd for a key that opens an object. */
		place = 2 + 2 * (((unsigned)(hash >> 40) + probe) % 127) + (wanted->text[0] == '{');
		if (!cache->table[place].len || holds(&cache->table[place], wanted))
			break;
	}
	return (uint8_t)place;
}

static void put_first(struct pk_guesses *guesses, uint8_t place)
{
	uint8_t moved = place;

	for (size_t i = 0; i < PK_KEY_GUESSES; i++) {
		uint8_t old = guesses->of[i];

		guesses->of[i] = moved;
		if (old == place)
			break;
		moved = old;
	}
}

struct pk_cached_key *pk_key_cache_learn(struct pk_key_cache *cache, struct pk_guesses *guesses,
					 struct pk_span text, struct pk_span key)
{
	struct pk_cached_key wanted = { .len = (uint32_t)PK_MIN(text.len, PK_CACHED_KEY_SIZE + 1) };
	struct pk_cached_key *cached;
	uint8_t place;

	memcpy(wanted.text, text.at, PK_MIN(text.len, PK_CACHED_KEY_SIZE));
	place = place_for(cache, &wanted);
	cached = &cache->table[place];
	if (!holds(cached, &wanted))
		*cached = wanted;
	cached->closes = !key.at;
	cached->field = key.at ? (uint8_t)pk_field_of(key) : PK_OTHER_FIELD;
	put_first(guesses, place);
	return cached;
}
