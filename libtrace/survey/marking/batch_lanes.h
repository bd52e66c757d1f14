/* SPDX-License-Identifier: MIT */
/* Finds an event's lane in a batch, and counts it there. This runs for every event. */
#pragma once

#include "common/digits.h"
#include "libtrace/model/phase.h"
#include "libtrace/survey/marking/mark_events.h"

/* Fills found, but for its words. A field that is absent is empty. Returns 0 or -ENOMEM. */
int pk_batch_add_lane(struct pk_batch *batch, struct pk_span pid, struct pk_span tid,
		      struct pk_cached_lane *found);

/* Loads a value of up to 16 bytes, and zeros after it. */
static inline void pk_load_short(uint64_t words[2], struct pk_span value)
{
	static const char ones_then_zeros[32] = "\xff\xff\xff\xff\xff\xff\xff\xff"
						"\xff\xff\xff\xff\xff\xff\xff\xff";
	const char *mask = ones_then_zeros + 16 - value.len;

	words[0] = pk_load_word(value.at) & pk_load_word(mask);
	words[1] = pk_load_word(value.at + 8) & pk_load_word(mask + 8);
}

/* Even an empty field must point into padded text. Lent until the next call; NULL without memory.
 */
static inline const struct pk_cached_lane *pk_batch_lane(struct pk_batch *batch, struct pk_span pid,
							 struct pk_span tid)
{
	struct pk_cached_lane *cached = &batch->long_lane;
	uint64_t words[4];

	if (pid.len <= 16 && tid.len <= 16) {
		pk_load_short(words, pid);
		pk_load_short(words + 2, tid);
		cached = &batch->lane_cache[((words[0] + words[1]) * 31 + words[2] + words[3]) *
					    0x9e3779b97f4a7c15 /
					    (UINT64_MAX / PK_LANE_CACHE_SIZE + 1)];
		if (cached->lane_plus_one &&
		    !((cached->words[0] ^ words[0]) | (cached->words[1] ^ words[1]) |
		      (cached->words[2] ^ words[2]) | (cached->words[3] ^ words[3])))
			return cached;
		*cached = (struct pk_cached_lane){ .words = { words[0], words[1], words[2],
							      words[3] } };
	}
	return pk_batch_add_lane(batch, pid, tid, cached) < 0 ? NULL : cached;
}

/*
 * A slice that begins within the one that ended last so far, and outlasts it, partly overlaps it.
 * Finding every overlap would take a sort.
 */
static inline void pk_tally_event(struct pk_lane_tally *tally, char phase, struct pk_interval time)
{
	struct pk_interval *seen = &tally->seen.time;
	bool ends_last = time.end > seen->end;

	tally->seen.events++;
	tally->slices += (phase == 'X') | pk_phase_is(phase, PK_PHASE_SLICE | PK_PHASE_BEGIN);
	tally->has_overlaps |= ends_last & (time.start < seen->end) &
			       (time.start > tally->last_start) & (phase == 'X');
	tally->last_start = ends_last ? time.start : tally->last_start;
	*seen = pk_interval_hull(*seen, time);
}
