/* SPDX-License-Identifier: MIT */
/*
 * A 64-bit hash of a text, however it is cut into pieces. Merged traces store it, so it must never
 * change. It tells recordings apart; it is no defence against somebody who wants a collision.
 *
 * A usual hash would cost a merge a tenth of its time. So the text is laid out in rows, and beyond
 * the first block only the sums of each block's columns are mixed in. A change in any one place
 * still always changes the result.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* No power of two, which lines of equal length would be more likely to divide. */
#define PK_FINGERPRINT_ROW 224

/* A zeroed one is ready. */
struct pk_fingerprint {
	uint64_t hash, rows;
	uint64_t sums[PK_FINGERPRINT_ROW / sizeof(uint64_t)];
	char row[PK_FINGERPRINT_ROW]; /* the one that is not yet full */
	size_t row_len;
};

void pk_fingerprint_add(struct pk_fingerprint *state, const char *text, size_t len);
/* Never 0, which may stand for none. */
uint64_t pk_fingerprint_finish(struct pk_fingerprint *state);
