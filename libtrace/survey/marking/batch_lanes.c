/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/marking/batch_lanes.h"

static struct pk_span or_absent(struct pk_span field)
{
	return field.len ? field : (struct pk_span){ 0 };
}

int pk_batch_add_lane(struct pk_batch *batch, struct pk_span pid, struct pk_span tid,
		      struct pk_cached_lane *found)
{
	size_t count = batch->lane_keys.count;
	uint64_t number;
	ssize_t lane;

	pk_lane_key(&batch->key, or_absent(pid), or_absent(tid));
	if (batch->key.failed || PK_GROW(batch->tallies, batch->tally_capacity, count + 1) < 0)
		return -ENOMEM;
	lane = pk_names_add(&batch->lane_keys, batch->key.data, batch->key.len);
	if (lane < 0)
		return -ENOMEM;
	if (lane == (ssize_t)count)
		batch->tallies[lane] = (struct pk_lane_tally){ .seen = PK_NO_ACTIVITY };
	found->lane_plus_one = (uint32_t)lane + 1;
	found->tid_is_plain = !tid.len || pk_is_plain_number(tid, UINT32_MAX, &number);
	return 0;
}
