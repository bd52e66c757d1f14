/* SPDX-License-Identifier: MIT */
/* Printing results, so that users' text stays text. cli_finish() reports a failed write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/buf.h"

struct json_object;

/* Prints text with control characters and invalid UTF-8 as \xNN. */
void print_text(FILE *stream, const char *text);
/* The same for the first len bytes of a string, which end between two characters. */
void print_text_part(FILE *stream, const char *text, size_t len);
/* A quoted CSV cell that a spreadsheet will not run and a terminal will not obey. */
void print_csv_text(const char *text);

/* Prints the document and releases it. failed is the flag of pk_json_set(). Returns a status. */
int print_json(struct json_object *document, bool failed);

/* A size such as "1.2 MB", in the struct so that it can be used inside a printf() call. */
struct short_text {
	char text[32];
};
struct short_text format_size(uint64_t bytes);

/*
 * Aligned columns. layout has an 'l' or 'r' for each column. Add the headings and then the cells,
 * row by row; table_print() prints them, releases the table and returns a status.
 */
struct table {
	const char *layout;
	struct pk_buf cells; /* each followed by a NUL */
};
PK_PRINTF(2) void table_add(struct table *table, const char *format, ...);
int table_print(struct table *table, FILE *stream);
