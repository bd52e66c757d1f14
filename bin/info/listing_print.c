/* SPDX-License-Identifier: MIT */
/* Prints a list of dispatches as a table, CSV or JSON. */
#include <string.h>
#include <unistd.h>

#include "bin/info/listing.h"
#include "bin/print.h"

/* A terminal has no room for register counts and the like. */
static bool is_shown(const struct listing *listing, size_t column)
{
	if (!listing->columns[column].width)
		return false;
	if (listing->format == INFO_CSV || column < COLUMN_FIELDS ||
	    column >= listing->first_counter)
		return true;
	switch (column - COLUMN_FIELDS) {
	case PK_KERNEL_DISPATCH_ID:
	case PK_KERNEL_GPU:
	case PK_KERNEL_QUEUE_ID:
	case PK_KERNEL_PID:
	case PK_KERNEL_START:
	case PK_KERNEL_END:
	case PK_KERNEL_GRID_SIZE:
	case PK_KERNEL_WORKGROUP_SIZE:
		return true;
	default:
		return false;
	}
}

static void print_cell(const struct listing *listing, size_t column, bool is_heading)
{
	const char *heading = heading_of(listing, column);
	const char *text = is_heading ? heading : listing->columns[column].cell;
	size_t width = PK_MAX(listing->columns[column].width, strnlen(heading, MAX_WIDTH));
	bool is_text = is_heading
			       ? column >= listing->first_counter
			       : column <= COLUMN_NAME || column == COLUMN_FIELDS + PK_KERNEL_GPU;

	if (!is_shown(listing, column))
		return;
	if (listing->format == INFO_TABLE) {
		text = text ? text : "-";
		if (column != COLUMN_NAME)
			printf("%*s", (int)(width - strnlen(text, width)), "");
		print_text(stdout, text);
	} else if (text && is_text) {
		print_csv_text(text);
	} else if (text) {
		fputs(text, stdout);
	}
	fputs(column == COLUMN_NAME ? "\n" : listing->format == INFO_CSV ? "," : "  ", stdout);
}

/* The name goes last, as it may fill several lines of a terminal. */
static void print_cells(const struct listing *listing, bool is_heading)
{
	print_cell(listing, COLUMN_LOG, is_heading);
	for (size_t column = COLUMN_FIELDS; column < listing->headings.count; column++) {
		print_cell(listing, column, is_heading);
		if (column == COLUMN_FIELDS + PK_KERNEL_END)
			print_cell(listing, COLUMN_DURATION, is_heading);
	}
	print_cell(listing, COLUMN_NAME, is_heading);
}

static void print_row(struct listing *listing, bool first)
{
	const struct pk_buf *row = &listing->row;

	if (listing->format == INFO_JSON) {
		printf("%s\n  %.*s", first ? "" : ",", (int)row->len, row->data);
		return;
	}
	for (size_t column = 0; column < listing->headings.count; column++)
		listing->columns[column].cell = NULL;
	for (size_t at = 0; at < row->len; at += strlen(row->data + at) + 1) {
		uint32_t column;

		memcpy(&column, row->data + at, sizeof(column));
		at += sizeof(column);
		listing->columns[column].cell = row->data + at;
	}
	print_cells(listing, false);
}

/* The row's buffer has already held the longest row, so nothing here can run out of memory. */
static int print_rows(struct listing *listing, struct pk_error *err)
{
	const struct pk_hooks hooks = { .progress = isatty(STDOUT_FILENO) ? NULL : cli_progress };
	struct pk_buf *row = &listing->row;

	for (uint64_t i = 0; i < listing->row_count && !ferror(stdout); i++) {
		if (pk_progress(&hooks, "writing", i, listing->row_count, err) < 0)
			return -ECANCELED;
		if (fread(&row->len, sizeof(row->len), 1, listing->spool) != 1 ||
		    row->len >= row->capacity || fread(row->data, row->len, 1, listing->spool) != 1)
			return pk_spool_failed(err);
		print_row(listing, i == 0);
	}
	return 0;
}

int listing_print(struct listing *listing)
{
	struct pk_error err;

	if (fflush(listing->spool) != 0 || fseek(listing->spool, 0, SEEK_SET) != 0) {
		pk_spool_failed(&err);
		return cli_fail(&err);
	}
	if (listing->format == INFO_JSON)
		putchar('[');
	else
		print_cells(listing, true);
	if (print_rows(listing, &err) < 0)
		return cli_fail(&err);
	if (listing->format == INFO_JSON)
		puts("\n]");
	return CLI_OK;
}
