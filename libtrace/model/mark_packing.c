/* SPDX-License-Identifier: MIT */
#include "libtrace/model/mark_packing.h"

/* The word "event". gap is the text between two events. */
#define FLAG_BITS 6
#define GAP_BITS 5
#define LEN_BITS 13
#define TIME_BITS 40
/* The word "fields": pid, ts, and either tid or id, each a place and a length; which; the lane. */
#define AT_BITS 11
#define FIELD_LEN_BITS 5
#define LANE_BITS 15

/* Pushes a value into the word, and notes in *excess the bits that do not fit. */
static inline void push(uint64_t *word, uint64_t value, unsigned bits, uint64_t *excess)
{
	*excess |= value >> bits;
	*word = *word << bits | value;
}

static inline uint64_t pop(uint64_t *word, unsigned bits)
{
	uint64_t value = *word & ((1ULL << bits) - 1);

	*word >>= bits;
	return value;
}

static inline void push_field(uint64_t *word, const struct pk_mark *mark, enum pk_field field,
			      uint64_t *excess)
{
	push(word, mark->field_at[field], AT_BITS, excess);
	push(word, mark->field_len[field], FIELD_LEN_BITS, excess);
}

static inline void pop_field(uint64_t *word, struct pk_mark *mark, enum pk_field field)
{
	mark->field_len[field] = (uint8_t)pop(word, FIELD_LEN_BITS);
	mark->field_at[field] = (uint16_t)pop(word, AT_BITS);
}

/* Times count from this far before the block's last, which is some nine minutes. */
static uint64_t time_base(const struct pk_block *block)
{
	return (uint64_t)block->last_ts - (1ULL << (TIME_BITS - 1));
}

void pk_pack_marks(const struct pk_mark *marks, struct pk_block *block, struct pk_packed_mark *to)
{
	uint64_t excess = 0, base;
	uint32_t end = 0;

	block->last_ts = marks[block->mark_count - 1].ts;
	base = time_base(block);
	for (const struct pk_mark *mark = marks; mark < marks + block->mark_count; mark++) {
		uint64_t has_id = PK_MIN(mark->field_len[PK_ID], 1);
		uint64_t event = 0, fields = 0;

		push(&event, mark->flags & PK_MARK_TIMED ? (uint64_t)mark->ts - base : 0, TIME_BITS,
		     &excess);
		push(&event, mark->len, LEN_BITS, &excess);
		push(&event, mark->start - end, GAP_BITS, &excess);
		push(&event, mark->flags, FLAG_BITS, &excess);
		push(&fields, mark->lane, LANE_BITS, &excess);
		push_field(&fields, mark, PK_PID, &excess);
		push_field(&fields, mark, PK_TS, &excess);
		push_field(&fields, mark, has_id ? PK_ID : PK_TID, &excess);
		push(&fields, has_id, 1, &excess);
		excess |= has_id & (mark->field_len[PK_TID] != 0);
		end = mark->start + mark->len;
		*to++ = (struct pk_packed_mark){ event, fields };
	}
	block->is_packed = !excess;
}

void pk_unpack_marks(const void *from, const struct pk_block *block, struct pk_mark *marks)
{
	uint64_t base = time_base(block);
	uint32_t end = 0;

	for (size_t i = 0, count = block->mark_count; i < count; i++) {
		struct pk_mark *mark = &marks[i];
		struct pk_packed_mark packed;
		unsigned flags;

		memcpy(&packed, (const char *)from + i * sizeof(packed), sizeof(packed));
		flags = (unsigned)pop(&packed.event, FLAG_BITS);
		*mark = (struct pk_mark){ .start = end + (uint32_t)pop(&packed.event, GAP_BITS) };
		mark->len = (uint32_t)pop(&packed.event, LEN_BITS);
		mark->ts = flags & PK_MARK_TIMED ? (int64_t)(base + packed.event) : 0;
		end = mark->start + mark->len;
		pop_field(&packed.fields, mark, pop(&packed.fields, 1) ? PK_ID : PK_TID);
		pop_field(&packed.fields, mark, PK_TS);
		pop_field(&packed.fields, mark, PK_PID);
		mark->lane = packed.fields & 0xffffff;
		mark->flags = flags & 0xff;
	}
}
