/* SPDX-License-Identifier: MIT */
/*
 * Marks go through the kernel twice, which for small events costs as much as their text. But apart
 * from their times, a block's marks come in few forms. So the spool gets one word for each mark,
 * with its time and the number of its form, and then a list of the forms.
 */
#pragma once

#include "libtrace/model/marks.h"

/* Fills an empty buffer, and sets the block's last_ts and form_count. With 0, marks stay whole. */
void pk_pack_marks(const struct pk_mark *marks, struct pk_block *block, struct pk_buf *to);
/* No more than the marks take when they are whole. */
size_t pk_packed_size(const struct pk_block *block);
/* Gives each of the packed marks the lane numbers[lane]. */
void pk_renumber_lanes(const struct pk_block *block, char *packed, const uint32_t *numbers);
/* The packed bytes are at the end of the room for the marks. */
void pk_unpack_marks(const struct pk_block *block, struct pk_mark *marks);
