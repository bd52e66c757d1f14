/* SPDX-License-Identifier: MIT */
#include "libtrace/model/digests.h"

#include <errno.h>
#include <stdlib.h>

#include "common/buf.h"

/* One to one, and each bit of the result depends on every bit of x. */
static uint64_t scramble(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

struct pk_digest pk_digest_of(struct pk_span text)
{
	uint64_t low = scramble(text.len), high = ~text.len;

	for (size_t at = 0; at < text.len; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, text.at + at, PK_MIN(sizeof(word), text.len - at));
		high = scramble(high + low + word);
		low = scramble(low ^ word);
	}
	return (struct pk_digest){ { (uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high } };
}

/* The slot that holds the digest, or the free one where it belongs. */
static uint32_t *find_slot(const struct pk_digests *table, struct pk_digest digest)
{
	for (size_t i = digest.words[0];; i++) {
		uint32_t *slot = &table->slots[i & (table->slot_count - 1)];

		if (!*slot || memcmp(&table->list[*slot - 1], &digest, sizeof(digest)) == 0)
			return slot;
	}
}

/* The old slots go first, so that the two never take memory together. */
static int double_slots(struct pk_digests *table)
{
	size_t count = table->slot_count ? table->slot_count * 2 : 8;

	free(table->slots);
	table->slots = calloc(count, sizeof(*table->slots));
	table->slot_count = table->slots ? count : 0;
	if (!table->slots) {
		table->count = 0;
		return -ENOMEM;
	}
	for (size_t i = 0; i < table->count; i++)
		*find_slot(table, table->list[i]) = (uint32_t)i + 1;
	return 0;
}

int pk_digests_add(struct pk_digests *table, struct pk_digest digest)
{
	uint32_t *slot;

	if (table->count * 4 >= table->slot_count * 3 && double_slots(table) < 0)
		return -ENOMEM;
	slot = find_slot(table, digest);
	if (*slot)
		return 0;
	if (PK_GROW(table->list, table->capacity, table->count + 1) < 0)
		return -ENOMEM;
	table->list[table->count++] = digest;
	*slot = (uint32_t)table->count;
	return 0;
}

ssize_t pk_digests_find(const struct pk_digests *table, struct pk_digest digest)
{
	uint32_t held = table->count ? *find_slot(table, digest) : 0;

	return held ? (ssize_t)held - 1 : -ENOENT;
}

void pk_digests_free(struct pk_digests *table)
{
	free(table->list);
	free(table->slots);
	*table = (struct pk_digests){ 0 };
}
