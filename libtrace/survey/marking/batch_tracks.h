/* SPDX-License-Identifier: MIT */
/* Finds an event's track in a batch, and counts it there. This runs for every event. */
#pragma once

#include "common/digits.h"
#include "libtrace/model/phase.h"
#include "libtrace/survey/marking/mark_events.h"

/* Fills found, but for its words. A field that is absent is empty. Returns 0 or -ENOMEM. */
int pk_batch_add_track(struct pk_batch *batch, struct pk_span pid, struct pk_span tid,
		       struct pk_cached_track *found);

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
static inline const struct pk_cached_track *pk_batch_track(struct pk_batch *batch,
							   struct pk_span pid, struct pk_span tid)
{
	struct pk_cached_track *cached = &batch->long_track;
	uint64_t words[4];

	if (pid.len <= 16 && tid.len <= 16) {
		pk_load_short(words, pid);
		pk_load_short(words + 2, tid);
		cached = &batch->track_cache[((words[0] + words[1]) * 31 + words[2] + words[3]) *
					     0x9e3779b97f4a7c15 /
					     (UINT64_MAX / PK_TRACK_CACHE_SIZE + 1)];
		if (cached->track_plus_one &&
		    !((cached->words[0] ^ words[0]) | (cached->words[1] ^ words[1]) |
		      (cached->words[2] ^ words[2]) | (cached->words[3] ^ words[3])))
			return cached;
		*cached = (struct pk_cached_track){ .words = { words[0], words[1], words[2],
							       words[3] } };
	}
	return pk_batch_add_track(batch, pid, tid, cached) < 0 ? NULL : cached;
}

/* The time is none if the event may prove to have none. */
static inline void pk_tally_event(struct pk_batch *batch, const struct pk_mark *mark, char phase,
				  struct pk_interval time, int64_t duration)
{
	struct pk_track_tally *tally = &batch->tallies[mark->track];
	bool has_range = phase == 'X' && (mark->flags & PK_MARK_TIMED) && mark->ts != INT64_MAX;

	tally->seen.events++;
	tally->seen.time = pk_interval_hull(tally->seen.time, time);
	tally->slices += has_range || pk_phase_is(phase, PK_PHASE_SLICE | PK_PHASE_BEGIN);
	batch->sizes[batch->mark_count] =
		has_range ? pk_range_size(pk_end_after(mark->ts, duration) - mark->ts,
					  mark->flags & PK_MARK_KERNEL)
			  : PK_NO_RANGE;
}

/* Makes room for that many more marks. This and the next return 0 or -ENOMEM. */
static inline int pk_batch_reserve(struct pk_batch *batch, size_t more)
{
	size_t count = batch->mark_count + more;

	if (count <= PK_MIN(batch->mark_capacity, batch->size_capacity))
		return 0;
	return PK_GROW(batch->marks, batch->mark_capacity, count) < 0
		       ? -ENOMEM
		       : PK_GROW(batch->sizes, batch->size_capacity, count);
}

/*
 * Flows differ by category and name as well as by id. Their lengths tell those apart well enough,
 * since two flows that are taken for one only cost a timeline.
 */
static inline int pk_tally_flow_start(struct pk_batch *batch, struct pk_span id,
				      struct pk_span category, struct pk_span name)
{
	uint64_t key = pk_id_key(id) + ((uint64_t)(category.len << 8 ^ name.len) << 32);

	return pk_ranges_add(
		&batch->flow_starts,
		(struct pk_range){ (int64_t)(key % (UINT64_C(1) << 62)), pk_range_size(1, true) });
}
