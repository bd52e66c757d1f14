/* SPDX-License-Identifier: MIT */
/* A table declares its columns once, and emits its rows to whoever prints or collects them. */
#pragma once

#include "common/error.h"
#include "libtrace/analysis/summary.h"

struct pk_plan;

struct pk_row_sink {
	pk_row_fn take;
	void *user;
};

struct pk_table {
	const char *name;
	const struct pk_column *columns;
	size_t column_count;
	/* Runs on the caller's thread, and may run any number of times. */
	int (*rows)(const struct pk_plan *plan, const struct pk_summary *summary,
		    struct pk_row_sink *sink, struct pk_error *err);
};

/* NULL if there is none of that name. */
const struct pk_table *pk_table_named(const char *name);

static inline int pk_emit_row(struct pk_row_sink *sink, const struct pk_cell *cells,
			      struct pk_error *err)
{
	return sink->take(sink->user, cells, err);
}

/* NULL gives a null cell. */
static inline struct pk_cell pk_text_cell(const char *text)
{
	return (struct pk_cell){ !text, { .text = text } };
}

static inline struct pk_cell pk_integer_cell(int64_t value)
{
	return (struct pk_cell){ 0, { .integer = value } };
}

/* For a rank, a step or a size: a negative one is unknown, and gives a null cell. */
static inline struct pk_cell pk_known_cell(int64_t value)
{
	return (struct pk_cell){ value < 0, { .integer = value } };
}

/* For a rate: 0 is unknown, and gives a null cell. */
static inline struct pk_cell pk_rate_cell(double value)
{
	return (struct pk_cell){ !(value > 0), { .real = value } };
}

/* work_table.c */
extern const struct pk_table pk_work_table;
