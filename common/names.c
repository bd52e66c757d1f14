/* SPDX-License-Identifier: MIT */
#include "common/names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static size_t hash_bytes(const char *bytes, size_t len)
{
	uint64_t hash = len, word;

	for (; len >= sizeof(word); bytes += sizeof(word), len -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; len; len--)
		word = word << 8 | (unsigned char)*bytes++;
	return mix(mix(hash, word), 0);
}

PK_SHARED const char *pk_names_get(const struct pk_names *names, size_t number, size_t *len)
{
	size_t start = number ? names->ends[number - 1] + 1 : 0;

	if (len)
		*len = names->ends[number] - start;
	return names->text.data + start;
}

/* The slot that holds the name, or the free one where it belongs. */
static uint32_t *find_slot(const struct pk_names *names, const void *name, size_t len)
{
	for (size_t i = hash_bytes(name, len);; i++) {
		uint32_t *slot = &names->slots[i & (names->slot_count - 1)];
		const char *held;
		size_t held_len;

		if (!*slot)
			return slot;
		held = pk_names_get(names, *slot - 1, &held_len);
		if (held_len == len && (!len || memcmp(held, name, len) == 0))
			return slot;
	}
}

static int double_slots(struct pk_names *names)
{
	size_t count = names->slot_count ? names->slot_count * 2 : 8;
	uint32_t *slots = count <= UINT32_MAX ? calloc(count, sizeof(*slots)) : NULL;

	if (!slots)
		return -ENOMEM;
	free(names->slots);
	names->slots = slots;
	names->slot_count = count;
	for (size_t i = 0; i < names->count; i++) {
		size_t len;
		const char *name = pk_names_get(names, i, &len);

		*find_slot(names, name, len) = (uint32_t)i + 1;
	}
	return 0;
}

PK_SHARED ssize_t pk_names_find(const struct pk_names *names, const void *name, size_t len)
{
	uint32_t held = names->count ? *find_slot(names, name, len) : 0;

	return held ? (ssize_t)held - 1 : -ENOENT;
}

PK_SHARED ssize_t pk_names_add(struct pk_names *names, const void *name, size_t len)
{
	uint32_t *slot;

	if (names->count * 2 >= names->slot_count && double_slots(names) < 0)
		return -ENOMEM;
	slot = find_slot(names, name, len);
	if (*slot)
		return (ssize_t)*slot - 1;
	if (PK_GROW(names->ends, names->ends_capacity, names->count + 1) < 0)
		return -ENOMEM;
	pk_buf_add(&names->text, name, len);
	if (names->text.failed)
		return -ENOMEM;
	names->ends[names->count++] = names->text.len++;
	*slot = (uint32_t)names->count;
	return (ssize_t)names->count - 1;
}

PK_SHARED void pk_names_free(struct pk_names *names)
{
	pk_buf_free(&names->text);
	free(names->ends);
	free(names->slots);
	*names = (struct pk_names){ 0 };
}
