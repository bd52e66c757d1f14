/* SPDX-License-Identifier: MIT */
/* Spreads the slices of one track over rows, in each of which they nest properly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one has no rows. */
struct pk_rows {
	struct pk_nesting_row *nesting; /* the first few, which are tried in turn */
	size_t nesting_count, nesting_capacity;
	struct pk_flat_row *flat; /* the others: a heap, with the row that is free first on top */
	size_t flat_count, flat_capacity;
};

/*
 * Slices must come by start, and the longer first. Nothing is put inside a leaf. Returns the
 * slice's row, counted from 0, or -ENOMEM.
 */
int pk_rows_place(struct pk_rows *rows, int64_t start, int64_t end, bool is_leaf);
void pk_rows_free(struct pk_rows *rows);
