/* SPDX-License-Identifier: MIT */
/*
 * A list of dispatches. Its columns and their widths are known only after the last record, so its
 * rows wait in a temporary file. That also keeps memory constant, and a failure from printing half.
 */
#pragma once

#include "bin/info/info.h"
#include "common/error.h"
#include "common/names.h"
#include "common/spool.h"

/* One long label must not pad every row to its length. */
#define MAX_WIDTH 100

/* The first columns. The fields follow in their order, and then the counters as they appear. */
enum {
	COLUMN_LOG,
	COLUMN_NAME,
	COLUMN_DURATION,
	COLUMN_FIELDS
};

struct column {
	size_t width; /* 0 while no row has it */
	uint64_t last_row;
	unsigned repeats; /* in that row */
	const char *cell; /* of the row being printed */
};

struct listing {
	enum info_format format;
	bool name_logs;
	FILE *spool;
	uint64_t row_count;
	struct pk_names headings;
	struct column *columns;
	size_t columns_capacity;
	size_t first_counter;
	struct pk_buf row; /* a uint32_t column and a string for each cell; or the row's JSON */
	struct json_object *json, *json_counters;
	bool failed;
};

static inline const char *heading_of(const struct listing *listing, size_t column)
{
	return pk_names_get(&listing->headings, column, NULL);
}

/* These two are library-style: they return 0 or a negative errno. */
int listing_open(enum info_format format, bool name_logs, struct listing **out,
		 struct pk_error *err);
int listing_add(struct listing *listing, const struct pk_kernel *kernel, struct pk_error *err);
/* Returns a status. */
int listing_print(struct listing *listing);
void listing_free(struct listing *listing);
