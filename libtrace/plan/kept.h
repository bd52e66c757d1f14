/* SPDX-License-Identifier: MIT */
/* What a cut has decided for each event of a source, in two bits. */
#pragma once

#include "libtrace/plan/plan.h"
#include "libtrace/timeline/timeline.h"

enum pk_keep_state {
	PK_DROPPED,
	PK_KEPT,
	PK_KEPT_UNBOUND, /* a slice that loses any bind_id, since no other end of it is kept */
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
	return pk_keep_state_of(source, mark) != PK_DROPPED;
}

static inline void pk_set_keep_state(struct pk_source_plan *source, uint64_t mark,
				     enum pk_keep_state state)
{
	source->kept[mark / 4] ^=
		(uint8_t)((pk_keep_state_of(source, mark) ^ state) << mark % 4 * 2);
}

static inline bool pk_joins_kept_slices(const struct pk_source_plan *source,
					const struct pk_flow *flow)
{
	return flow->from.slice != PK_NO_SLICE && flow->to.slice != PK_NO_SLICE &&
	       pk_is_kept(source, flow->from.slice_mark) && pk_is_kept(source, flow->to.slice_mark);
}
