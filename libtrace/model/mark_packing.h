/* SPDX-License-Identifier: MIT */
/*
 * Marks go through the kernel twice, which for small events costs as much as their text. But apart
 * from their times and lanes, a block's marks come in few forms. So the spool gets one word for
 * each mark, with its time, lane and form, and then the lists of the forms and of the lanes.
 */
#pragma once

#include "libtrace/model/marks.h"

/*
 * Fills an empty buffer with at least one mark, whose lanes are below lane_count. Sets the block's
 * last_ts, lane_count and form_count. If form_count is 0, the marks did not fit and stay whole.
 */
void pk_pack_marks(const struct pk_mark *marks, size_t lane_count, struct pk_block *block,
		   struct pk_buf *to);
/* No more than the marks take when they are whole. */
size_t pk_packed_size(const struct pk_block *block);
/* Must follow once: it gives each of the packed marks the lane numbers[lane]. */
void pk_number_lanes(const struct pk_block *block, void *packed, const uint32_t *numbers);
/* The packed bytes are at the end of the room for the marks. */
void pk_unpack_marks(const struct pk_block *block, struct pk_mark *marks);
