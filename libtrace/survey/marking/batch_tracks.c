/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/marking/batch_tracks.h"

static struct pk_span or_absent(struct pk_span field)
{
	return field.len ? field : (struct pk_span){ 0 };
}

int pk_batch_add_track(struct pk_batch *batch, struct pk_span pid, struct pk_span tid,
		       struct pk_cached_track *found)
{
	size_t count = batch->track_keys.count;
	uint64_t number;
	ssize_t track;

	pk_track_key(&batch->key, or_absent(pid), or_absent(tid));
	if (batch->key.failed || PK_GROW(batch->tallies, batch->tally_capacity, count + 1) < 0)
		return -ENOMEM;
	track = pk_names_add(&batch->track_keys, batch->key.data, batch->key.len);
	if (track < 0)
		return -ENOMEM;
	if (track == (ssize_t)count)
		batch->tallies[track] = (struct pk_track_tally){ .seen = PK_NO_ACTIVITY };
	found->track_plus_one = (uint32_t)track + 1;
	found->tid_is_plain = !tid.len || pk_is_plain_number(tid, UINT32_MAX, &number);
	return 0;
}
