/* SPDX-License-Identifier: MIT */
#include "libtrace/io/sort_items.h"

#include <errno.h>

/* How far back an item is moved to lengthen a stretch that is in order. */
#define NEAR 8
/* Keys that lie this close together are dealt out first. */
#define MOST_PILES 1024

static void swap_room(struct pk_items *items, struct pk_items *spare)
{
	struct pk_items old = *items;

	*items = (struct pk_items){ spare->list, old.count, spare->capacity };
	*spare = old;
}

/* Lanes take turns in a file, which would break every stretch. */
static void deal_by_key(struct pk_items *items, struct pk_items *spare)
{
	uint64_t least = UINT64_MAX, most = 0;
	size_t next[MOST_PILES + 1] = { 0 };

	for (size_t i = 0; i < items->count; i++) {
		least = PK_MIN(least, items->list[i].key);
		most = PK_MAX(most, items->list[i].key);
		if (most - least >= MOST_PILES)
			return;
	}
	if (most == least)
		return;
	for (size_t i = 0; i < items->count; i++)
		next[items->list[i].key - least + 1]++;
	for (size_t i = 1; i < MOST_PILES; i++)
		next[i] += next[i - 1];
	for (size_t i = 0; i < items->count; i++)
		spare->list[next[items->list[i].key - least]++] = items->list[i];
	swap_room(items, spare);
}

/* Puts a stretch from list on in order, as long a one as comes cheaply. Returns its length. */
static size_t order_stretch(struct pk_item *list, size_t count, bool longest_first)
{
	for (size_t i = 1; i < count; i++) {
		struct pk_item item;
		size_t at = i;

		if (!pk_item_precedes(&list[i], &list[i - 1], longest_first))
			continue;
		if (i > NEAR && pk_item_precedes(&list[i], &list[i - NEAR - 1], longest_first))
			return i;
		item = list[i];
		do
			list[at] = list[at - 1];
		while (--at && pk_item_precedes(&item, &list[at - 1], longest_first));
		list[at] = item;
	}
	return count;
}

/* The first of the sorted items that comes after this one. */
static size_t place_of(const struct pk_item *item, const struct pk_item *list, size_t count,
		       bool longest_first)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (pk_item_precedes(item, &list[middle], longest_first))
			count = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Merges two neighbouring stretches, and touches only the part in which they overlap. */
static void merge(struct pk_item *to, struct pk_item *right, const struct pk_item *end,
		  struct pk_item *room, bool longest_first)
{
	const struct pk_item *left = room, *left_end;

	to += place_of(right, to, (size_t)(right - to), longest_first);
	left_end = room + (right - to);
	memcpy(room, to, (size_t)(right - to) * sizeof(*to));
	while (left < left_end && right < end)
		*to++ = pk_item_precedes(right, left, longest_first) ? *right++ : *left++;
	memcpy(to, left, (size_t)(left_end - left) * sizeof(*to));
}

int pk_sort_items(struct pk_items *items, struct pk_items *spare, bool longest_first)
{
	/* Each stretch that waits is more than twice as long as the next. */
	size_t starts[66], depth = 0, done = 0;

	if (items->count < 2)
		return 0;
	if (PK_GROW(spare->list, spare->capacity, items->count) < 0)
		return -ENOMEM;
	deal_by_key(items, spare);
	while (done < items->count) {
		starts[depth++] = done;
		done += order_stretch(items->list + done, items->count - done, longest_first);
		for (; depth > 1; depth--) {
			size_t left = starts[depth - 2], right = starts[depth - 1];

			if (done < items->count && right - left > 2 * (done - right))
				break;
			merge(items->list + left, items->list + right, items->list + done,
			      spare->list, longest_first);
		}
	}
	return 0;
}
