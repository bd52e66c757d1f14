/* SPDX-License-Identifier: MIT */
#include "libtrace/model/mark_packing.h"

#include <stddef.h>

#define FORM_BITS 10
#define LANE_BITS 12
#define TIME_SHIFT (FORM_BITS + LANE_BITS)
#define TIME_BITS (64 - TIME_SHIFT)
#define MOST_FORMS (1 << FORM_BITS)
#define MOST_LANES (1 << LANE_BITS)
#define TABLE_BITS 11
#define FORM_AT offsetof(struct pk_mark, start)

/* A mark's bytes after its time, with lane 0, and the gap since the last event as its start. */
struct form {
	uint32_t gap, len;
	uint64_t rest[2];
};

_Static_assert(sizeof(struct pk_mark) == FORM_AT + sizeof(struct form),
	       "a form and a time make a mark");

struct forms {
	struct form *list;
	size_t count;
	uint16_t table[1 << TABLE_BITS]; /* the last form with each hash; a lost one comes twice */
};

/* Times count from this far before the block's last, which is over half an hour. */
static uint64_t time_base(const struct pk_block *block)
{
	return (uint64_t)block->last_ts - (1ULL << (TIME_BITS - 1));
}

static inline struct form form_of(const struct pk_mark *mark, uint32_t last_end)
{
	static const struct pk_mark lane_bits = { .lane = 0xffffff };
	struct form form = { mark->start - last_end, mark->len, { 0 } };
	uint64_t mask[2];

	memcpy(form.rest, (const char *)(mark + 1) - sizeof(form.rest), sizeof(form.rest));
	memcpy(mask, (const char *)(&lane_bits + 1) - sizeof(mask), sizeof(mask));
	form.rest[0] &= ~mask[0];
	return form;
}

static inline size_t number_of(struct forms *forms, struct form form)
{
	uint64_t sum =
		form.rest[0] + form.rest[1] * 33 + ((uint64_t)form.len << 12) + form.gap * 64;
	uint16_t *number = &forms->table[sum * 0x9e3779b97f4a7c15 >> (64 - TABLE_BITS)];
	const struct form *known = &forms->list[*number];

	if ((known->gap ^ form.gap) | (known->len ^ form.len) | (known->rest[0] ^ form.rest[0]) |
	    (known->rest[1] ^ form.rest[1])) {
		*number = (uint16_t)forms->count;
		forms->list[forms->count++] = form;
	}
	return *number;
}

/* Returns the number of forms, or 0 if they are too many or the times too far apart. */
static size_t pack(const struct pk_mark *marks, const struct pk_block *block, uint64_t *words,
		   struct form *list)
{
	struct forms forms = { list, 1, { 0 } };
	uint64_t base = time_base(block), all_times = 0;
	uint32_t end = 0;

	list[0] = form_of(marks, 0);
	for (const struct pk_mark *mark = marks, *last = marks + block->mark_count; mark < last;
	     mark++) {
		uint64_t time = mark->flags & PK_MARK_TIMED ? (uint64_t)mark->ts - base : 0;

		if (forms.count == MOST_FORMS)
			return 0;
		*words++ = time << TIME_SHIFT | (uint64_t)mark->lane << FORM_BITS |
			   number_of(&forms, form_of(mark, end));
		all_times |= time;
		end = mark->start + mark->len;
	}
	return all_times >> TIME_BITS ? 0 : forms.count;
}

size_t pk_packed_size(const struct pk_block *block)
{
	if (!block->form_count)
		return block->mark_count * sizeof(struct pk_mark);
	return block->mark_count * sizeof(uint64_t) + block->form_count * sizeof(struct form) +
	       block->lane_count * sizeof(uint32_t);
}

void pk_pack_marks(const struct pk_mark *marks, size_t lane_count, struct pk_block *block,
		   struct pk_buf *to)
{
	size_t count = block->mark_count, whole_size = count * sizeof(*marks);
	uint64_t *words = (uint64_t *)pk_buf_reserve(to, whole_size);

	if (!words)
		return;
	block->last_ts = marks[count - 1].ts;
	block->lane_count = (uint16_t)lane_count;
	block->form_count = (uint16_t)pack(marks, block, words, (struct form *)(words + count));
	if (lane_count > MOST_LANES || pk_packed_size(block) > whole_size)
		block->form_count = 0;
	if (!block->form_count)
		memcpy(words, marks, whole_size);
	to->len += pk_packed_size(block);
}

void pk_number_lanes(const struct pk_block *block, void *packed, const uint32_t *numbers)
{
	size_t size = block->lane_count * sizeof(*numbers);
	struct pk_mark *whole = packed;

	if (block->form_count) {
		memcpy((char *)packed + pk_packed_size(block) - size, numbers, size);
		return;
	}
	for (size_t i = 0; i < block->mark_count; i++)
		whole[i].lane = numbers[whole[i].lane] & 0xffffff;
}

void pk_unpack_marks(const struct pk_block *block, struct pk_mark *marks)
{
	struct pk_mark *last = marks + block->mark_count;
	size_t words_size = block->mark_count * sizeof(uint64_t);
	size_t forms_size = block->form_count * sizeof(struct form);
	char *words = (char *)last - pk_packed_size(block);
	uint64_t base = time_base(block), word;
	struct form forms[MOST_FORMS];
	uint32_t lanes[MOST_LANES], end = 0;

	if (!block->form_count)
		return;
	memcpy(forms, words + words_size, forms_size);
	memcpy(lanes, words + words_size + forms_size, block->lane_count * sizeof(*lanes));
	/* At the very end, the words stay ahead of the marks that overwrite them. */
	words = memmove((char *)last - words_size, words, words_size);
	for (struct pk_mark *mark = marks; mark < last; mark++, words += sizeof(word)) {
		const struct form *form;

		memcpy(&word, words, sizeof(word));
		form = &forms[word % MOST_FORMS];
		memcpy((char *)mark + FORM_AT, form, sizeof(*form));
		mark->lane = lanes[word / MOST_FORMS % MOST_LANES] & 0xffffff;
		mark->ts = mark->flags & PK_MARK_TIMED ? (int64_t)(base + (word >> TIME_SHIFT)) : 0;
		mark->start = end + form->gap;
		end += form->gap + form->len;
	}
}
