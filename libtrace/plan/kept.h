/* SPDX-License-Identifier: MIT */
/* What a cut has decided for each event of a source, in two bits. */
#pragma once

#include "libtrace/plan/plan.h"

enum pk_keep_state {
	PK_DROPPED,
	PK_KEPT,
	PK_KEPT_UNBOUND, /* without its bind_id, since the arrow's other end is gone */
	PK_BANNED,	 /* dropped for good: nothing that it belongs to brings it back */
};

static inline size_t pk_kept_size(const struct pk_source_plan *source)
{
	return source->found->mark_count / 4 + 1;
}

static inline enum pk_keep_state pk_keep_state_of(const struct pk_source_plan *source,
						  uint64_t mark)
{
	return source->kept ? source->kept[mark / 4] >> mark % 4 * 2 & 3 : PK_KEPT;
}

static inline bool pk_is_kept(const struct pk_source_plan *source, uint64_t mark)
{
	enum pk_keep_state state = pk_keep_state_of(source, mark);

	return state == PK_KEPT || state == PK_KEPT_UNBOUND;
}

static inline void pk_set_keep_state(struct pk_source_plan *source, uint64_t mark,
				     enum pk_keep_state state)
{
	source->kept[mark / 4] ^=
		(uint8_t)((pk_keep_state_of(source, mark) ^ state) << mark % 4 * 2);
}

/* Keeps an event that is not banned. */
static inline void pk_keep(struct pk_source_plan *source, uint64_t mark)
{
	if (pk_keep_state_of(source, mark) != PK_BANNED)
		pk_set_keep_state(source, mark, PK_KEPT);
}

static inline void pk_keep_all(struct pk_source_plan *source)
{
	memset(source->kept, PK_KEPT * 0x55, pk_kept_size(source));
}
