/* SPDX-License-Identifier: MIT */
/* How a block's marks, and its records, lie in the spool. */
#pragma once

#include "libtrace/model/source.h"

/* Rows, one for each of the block's events, and the bytes that follow them in memory. */
struct pk_block_part {
	const struct pk_block *block;
	void *rows;
	size_t row_size, extra;
};

int pk_store_block_part(const struct pk_env *env, struct pk_block_part part, uint64_t *offset,
			struct pk_error *err);
/* Takes all of the extra bytes, or none. */
int pk_load_block_part(const struct pk_env *env, struct pk_block_part part, uint64_t offset,
		       struct pk_error *err);
/* After its last reading, this lets the output grow into the memory of a converted block's text. */
void pk_discard_block_text(const struct pk_env *env, const struct pk_block *block);
