/* SPDX-License-Identifier: MIT */
/*
 * Marks go through the kernel twice, which for small events costs as much as their text. So those
 * of a block are spooled at half their size, if they all fit. Nearly all do.
 */
#pragma once

#include "libtrace/model/marks.h"

struct pk_packed_mark {
	uint64_t event, fields;
};

/* Sets the block's last_ts and is_packed. to has room for its marks, and is of use only if so. */
void pk_pack_marks(const struct pk_mark *marks, struct pk_block *block, struct pk_packed_mark *to);
/* from may be the second half of marks. */
void pk_unpack_marks(const void *from, const struct pk_block *block, struct pk_mark *marks);
