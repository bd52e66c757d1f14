/* SPDX-License-Identifier: MIT */
#include "libtrace/output/layout/rows.h"

#include <errno.h>
#include <stdlib.h>

#include "common/buf.h"

/* Trying every row would take quadratic time where thousands of slices overlap. */
#define NESTING_ROWS 16

struct pk_nesting_row {
	int64_t *ends; /* of the open slices, the innermost last */
	size_t depth, capacity;
	bool ends_in_leaf;
};

struct pk_flat_row {
	int64_t free_from;
	int number;
};

/* Perfetto draws two slices of no length at one time inside each other. */
static int64_t free_from(int64_t start, int64_t end)
{
	return end + (start == end && end < INT64_MAX);
}

static bool has_room(struct pk_nesting_row *row, int64_t start, int64_t end)
{
	for (; row->depth && row->ends[row->depth - 1] <= start; row->depth--)
		row->ends_in_leaf = false;
	return !row->depth || (!row->ends_in_leaf && end <= row->ends[row->depth - 1]);
}

static int enter(struct pk_nesting_row *row, int64_t start, int64_t end, bool is_leaf)
{
	if (row->depth == row->capacity && PK_GROW(row->ends, row->capacity, row->depth + 1) < 0)
		return -ENOMEM;
	row->ends[row->depth++] = is_leaf ? free_from(start, end) : end;
	row->ends_in_leaf = is_leaf;
	return 0;
}

static int reuse_flat_row(struct pk_rows *rows, int64_t until)
{
	struct pk_flat_row *heap = rows->flat, row = { until, heap->number };
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < rows->flat_count; at = child) {
		child += child + 1 < rows->flat_count &&
			 heap[child + 1].free_from < heap[child].free_from;
		if (until <= heap[child].free_from)
			break;
		heap[at] = heap[child];
	}
	heap[at] = row;
	return row.number;
}

static int add_flat_row(struct pk_rows *rows, int64_t until)
{
	size_t at = rows->flat_count;
	struct pk_flat_row row = { until, NESTING_ROWS + (int)at };

	if (PK_GROW(rows->flat, rows->flat_capacity, at + 1) < 0)
		return -ENOMEM;
	for (; at && rows->flat[(at - 1) / 2].free_from > until; at = (at - 1) / 2)
		rows->flat[at] = rows->flat[(at - 1) / 2];
	rows->flat[at] = row;
	rows->flat_count++;
	return row.number;
}

int pk_rows_place(struct pk_rows *rows, int64_t start, int64_t end, bool is_leaf)
{
	size_t row = 0;

	while (row < rows->nesting_count && !has_room(&rows->nesting[row], start, end))
		row++;
	if (row == NESTING_ROWS)
		return rows->flat_count && rows->flat->free_from <= start
			       ? reuse_flat_row(rows, free_from(start, end))
			       : add_flat_row(rows, free_from(start, end));
	if (row == rows->nesting_count) {
		if (PK_GROW(rows->nesting, rows->nesting_capacity, row + 1) < 0)
			return -ENOMEM;
		rows->nesting[rows->nesting_count++] = (struct pk_nesting_row){ 0 };
	}
	return enter(&rows->nesting[row], start, end, is_leaf) < 0 ? -ENOMEM : (int)row;
}

void pk_rows_free(struct pk_rows *rows)
{
	for (size_t i = 0; i < rows->nesting_count; i++)
		free(rows->nesting[i].ends);
	free(rows->nesting);
	free(rows->flat);
	*rows = (struct pk_rows){ 0 };
}
