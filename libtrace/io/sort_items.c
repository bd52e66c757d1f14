/* SPDX-License-Identifier: MIT */
#include "libtrace/io/sort_items.h"

#include <errno.h>
#include <stdalign.h>

/* How far back an item is moved to lengthen a stretch that is in order. */
#define NEAR 8
/* Keys that lie this close together are dealt out first. */
#define MOST_PILES 1024

struct order {
	size_t size;
	bool longest_first;
};

static uint64_t key_at(const struct pk_records *items, size_t index, size_t size)
{
	return ((const struct pk_item *)(const void *)(items->bytes + index * size))->key;
}

/* Tracks take turns in a file, which would break every stretch. */
static void deal_by_key(struct pk_records *items, struct pk_records *spare, size_t size)
{
	struct pk_records old = *items;
	uint64_t least = UINT64_MAX, most = 0;
	size_t next[MOST_PILES + 1] = { 0 };

	for (size_t i = 0; i < old.count; i++) {
		least = PK_MIN(least, key_at(&old, i, size));
		most = PK_MAX(most, key_at(&old, i, size));
		if (most - least >= MOST_PILES)
			return;
	}
	if (most == least)
		return;
	for (size_t i = 0; i < old.count; i++)
		next[key_at(&old, i, size) - least + 1]++;
	for (size_t i = 1; i < MOST_PILES; i++)
		next[i] += next[i - 1];
	for (size_t i = 0; i < old.count; i++)
		pk_copy_record(spare->bytes + next[key_at(&old, i, size) - least]++ * size,
			       old.bytes + i * size, size);
	*items = (struct pk_records){ spare->bytes, old.count, spare->capacity };
	*spare = old;
}

/* Puts a stretch from list on in order, as long a one as comes cheaply. Returns its length. */
static size_t order_stretch(char *list, size_t count, struct order order)
{
	for (size_t i = 1; i < count; i++) {
		alignas(struct pk_item) char item[PK_MAX_RECORD_SIZE];
		char *at = list + i * order.size;

		if (!pk_item_precedes(at, at - order.size, order.longest_first))
			continue;
		if (i > NEAR &&
		    pk_item_precedes(at, at - (NEAR + 1) * order.size, order.longest_first))
			return i;
		pk_copy_record(item, at, order.size);
		do {
			pk_copy_record(at, at - order.size, order.size);
			at -= order.size;
		} while (at > list && pk_item_precedes(item, at - order.size, order.longest_first));
		pk_copy_record(at, item, order.size);
	}
	return count;
}

/* The first of the sorted items before this one that belongs after it. */
static char *place_of(const char *item, char *list, struct order order)
{
	size_t low = 0, high = (size_t)(item - list) / order.size;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (pk_item_precedes(item, list + middle * order.size, order.longest_first))
			high = middle;
		else
			low = middle + 1;
	}
	return list + low * order.size;
}

/* Merges two neighbouring stretches, and touches only the part in which they overlap. */
static void merge(char *to, const char *right, const char *end, char *room, struct order order)
{
	const char *left = room, *left_end;

	to = place_of(right, to, order);
	left_end = room + (right - to);
	memcpy(room, to, (size_t)(right - to));
	for (; left < left_end && right < end; to += order.size) {
		const char **next =
			pk_item_precedes(right, left, order.longest_first) ? &right : &left;

		pk_copy_record(to, *next, order.size);
		*next += order.size;
	}
	memcpy(to, left, (size_t)(left_end - left));
}

int pk_sort_items(struct pk_sorter *sorter)
{
	const struct order order = { pk_record_size(sorter), sorter->longest_first };
	struct pk_records *items = &sorter->items, *spare = &sorter->spare;
	/* Each stretch that waits is more than twice as long as the next. */
	size_t starts[66], depth = 0, done = 0;

	if (items->count < 2)
		return 0;
	if (pk_grow(&spare->bytes, &spare->capacity, items->count, order.size) < 0)
		return -ENOMEM;
	deal_by_key(items, spare, order.size);
	while (done < items->count) {
		starts[depth++] = done;
		done += order_stretch(items->bytes + done * order.size, items->count - done, order);
		for (; depth > 1; depth--) {
			size_t left = starts[depth - 2], right = starts[depth - 1];

			if (done < items->count && right - left > 2 * (done - right))
				break;
			merge(items->bytes + left * order.size, items->bytes + right * order.size,
			      items->bytes + done * order.size, spare->bytes, order);
		}
	}
	return 0;
}
