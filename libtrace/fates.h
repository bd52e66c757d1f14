/* SPDX-License-Identifier: MIT */
/* What a cut has decided for each event of a source, in two bits. */
#pragma once

#include "libtrace/source.h"

enum pk_fate {
	PK_DROPPED,
	PK_KEPT,
	PK_KEPT_UNBOUND, /* without its bind_id, since the arrow's other end is gone */
	PK_BANNED,	 /* dropped for good: nothing that it belongs to brings it back */
};

static inline size_t pk_fates_size(const struct pk_source *source)
{
	return source->mark_count / 4 + 1;
}

static inline enum pk_fate pk_fate_of(const struct pk_source *source, uint64_t mark)
{
	return source->fates ? source->fates[mark / 4] >> mark % 4 * 2 & 3 : PK_KEPT;
}

static inline bool pk_is_kept(const struct pk_source *source, uint64_t mark)
{
	enum pk_fate fate = pk_fate_of(source, mark);

	return fate == PK_KEPT || fate == PK_KEPT_UNBOUND;
}

static inline void pk_set_fate(struct pk_source *source, uint64_t mark, enum pk_fate fate)
{
	source->fates[mark / 4] ^= (uint8_t)((pk_fate_of(source, mark) ^ fate) << mark % 4 * 2);
}

/* Keeps an event that is not banned. */
static inline void pk_keep(struct pk_source *source, uint64_t mark)
{
	if (pk_fate_of(source, mark) != PK_BANNED)
		pk_set_fate(source, mark, PK_KEPT);
}
