/* SPDX-License-Identifier: MIT */
/* Reading perfmon's small tables, also after a spreadsheet has saved them. */
#pragma once

#include "libperfevents/bounds.h"
#include "libperfevents/pool.h"

struct pk_ev_csv_format {
	const char *const *columns;
	size_t column_count;
	size_t required; /* a header names at least this many of the first columns */
	bool header_is_optional;
};

struct pk_ev_csv {
	struct pk_ev_pool *pool;
	const struct pk_ev_csv_format *format;
	const char *name; /* for messages */
	const char *at, *end;
	char separator;
	bool is_spaced; /* the header has a space after its separators, so the rows do too */
	uint64_t line;	/* where the last row started */
	uint64_t next_line;
	size_t width;
	size_t places[PK_EV_MAX_COLUMNS]; /* where each of the format's columns stands in a row */
};

/* The text without a byte-order mark, and with LF line ends. */
const char *pk_ev_plain_lines(struct pk_ev_pool *pool, const char *text);

#define pk_ev_refuse_encoding(name, err) \
	pk_fail(err, -EBADMSG, "%s: not UTF-8 text, or holds a NUL; save it as UTF-8", name)

/*
 * Finds the header, which may follow a title and have its columns in any order and letter case,
 * separated by commas, semicolons or tabs. text ends with a NUL after len bytes and stays the
 * caller's.
 */
int pk_ev_csv_open(struct pk_ev_csv *csv, struct pk_ev_pool *pool,
		   const struct pk_ev_csv_format *format, const char *text, size_t len,
		   const char *name, struct pk_error *err);
/* Gives the next row that is not empty, a cell for each of the format's columns. 0 at the end. */
int pk_ev_csv_next(struct pk_ev_csv *csv, const char **cells, struct pk_error *err);

/* Fails with a message that starts with the file and the last row's line. */
#define pk_ev_csv_refuse(csv, err, ...)                                                         \
	(pk_error_set(err, -EBADMSG, (csv)->line, -1, __VA_ARGS__),                             \
	 pk_error_prefix(err, "%s: line %llu: ", (csv)->name, (unsigned long long)(csv)->line), \
	 -EBADMSG)
