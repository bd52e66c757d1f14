/* SPDX-License-Identifier: MIT */
/* The list of dispatches, as a table, CSV or JSON. */
#include "bin/info_listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bin/print.h"
#include "common/io.h"
#include "common/json.h"
#include "common/names.h"
#include "common/text.h"

#define MAX_COLUMNS 16384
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

void listing_free(struct listing *listing)
{
	if (!listing)
		return;
	if (listing->spool)
		fclose(listing->spool);
	pk_names_free(&listing->headings);
	pk_buf_free(&listing->row);
	free(listing->columns);
	free(listing);
}

/* Returns 0 and sets failed if memory runs out. */
static size_t find_column(struct listing *listing, const char *heading)
{
	size_t count = listing->headings.count;
	ssize_t column = PK_GROW(listing->columns, listing->columns_capacity, count + 1);

	if (column == 0) {
		listing->columns[count] = (struct column){ 0 };
		column = pk_names_add(&listing->headings, heading, strlen(heading));
	}
	listing->failed |= column < 0;
	return column < 0 ? 0 : (size_t)column;
}

static const char *heading_of(const struct listing *listing, size_t column)
{
	return pk_names_get(&listing->headings, column, NULL);
}

int listing_open(enum info_format format, bool name_logs, struct listing **out,
		 struct pk_error *err)
{
	struct listing *listing = *out = calloc(1, sizeof(*listing));
	int fd;

	if (!listing)
		return pk_fail_nomem(err);
	listing->format = format;
	listing->name_logs = name_logs;
	find_column(listing, "log");
	find_column(listing, "kernel_name");
	find_column(listing, "duration_ns");
	for (int field = 0; pk_kernel_field_name(field); field++)
		find_column(listing, pk_kernel_field_name(field));
	if (listing->failed)
		return pk_fail_nomem(err);
	listing->first_counter = listing->headings.count;
	/* With these two, even an empty list reads back as a dispatch log. */
	listing->columns[COLUMN_NAME].width = 1;
	listing->columns[COLUMN_FIELDS + PK_KERNEL_DISPATCH_ID].width = 1;
	fd = pk_scratch_open(err);
	if (fd < 0)
		return fd;
	listing->spool = fdopen(fd, "w+");
	if (listing->spool)
		return 0;
	close(fd);
	return pk_fail_nomem(err);
}

static void add_cell(struct listing *listing, size_t column, const char *text)
{
	size_t len = strlen(text), *width = &listing->columns[column].width;

	*width = PK_MAX(*width, PK_MIN(len, MAX_WIDTH));
	pk_buf_add(&listing->row, &(uint32_t){ (uint32_t)column }, sizeof(uint32_t));
	pk_buf_add(&listing->row, text, len + 1);
}

static void add_text(struct listing *listing, size_t column, const char *text)
{
	if (listing->format == INFO_JSON)
		pk_json_set(listing->json, heading_of(listing, column), pk_json_text(text),
			    &listing->failed);
	else
		add_cell(listing, column, text);
}

static void add_number(struct listing *listing, size_t column, uint64_t value)
{
	char text[24];

	if (listing->format == INFO_JSON) {
		pk_json_set(listing->json, heading_of(listing, column),
			    json_object_new_uint64(value), &listing->failed);
		return;
	}
	snprintf(text, sizeof(text), "%" PRIu64, value);
	add_cell(listing, column, text);
}

/* A name that one dispatch repeats, as for each instance of a block, becomes NAME#2 and so on. */
static size_t find_counter_column(struct listing *listing, const char *name)
{
	struct pk_buf heading = { 0 };
	size_t column;

	pk_buf_add_utf8(&heading, name, strlen(name));
	column = heading.failed ? 0 : find_column(listing, heading.data);
	while (!heading.failed && !listing->failed) {
		struct column *found = &listing->columns[column];

		if (column >= listing->first_counter && found->last_row != listing->row_count) {
			found->last_row = listing->row_count;
			found->repeats = 0;
			break;
		}
		pk_buf_printf(&heading, "#%u", found->repeats++ + 2);
		column = heading.failed ? 0 : find_column(listing, heading.data);
	}
	listing->failed |= heading.failed;
	pk_buf_free(&heading);
	return column;
}

static void add_counter(struct listing *listing, const char *name, const char *value)
{
	size_t column = find_counter_column(listing, name);

	/* json-c prints the text that it is given, so no digit is lost. */
	if (listing->format == INFO_JSON)
		pk_json_set(listing->json_counters, heading_of(listing, column),
			    json_object_new_double_s(0, value), &listing->failed);
	else
		add_cell(listing, column, value);
}

static void add_cells(struct listing *listing, const struct pk_kernel *kernel)
{
	uint64_t ns;

	if (listing->name_logs)
		add_text(listing, COLUMN_LOG, kernel->log);
	add_text(listing, COLUMN_NAME, kernel->name);
	for (int field = 0; pk_kernel_field_name(field); field++) {
		if (!pk_kernel_has(kernel, field))
			continue;
		if (field == PK_KERNEL_GPU)
			add_text(listing, COLUMN_FIELDS + field, kernel->gpu);
		else
			add_number(listing, COLUMN_FIELDS + field, pk_kernel_get(kernel, field));
	}
	if (pk_kernel_duration(kernel, &ns, NULL) == 0)
		add_number(listing, COLUMN_DURATION, ns);
	if (listing->format == INFO_JSON)
		listing->json_counters = pk_json_set(listing->json, "counters",
						     json_object_new_object(), &listing->failed);
	for (const char *const *counter = kernel->counters;
	     *counter && listing->headings.count <= MAX_COLUMNS; counter += 2)
		add_counter(listing, counter[0], counter[1]);
}

static int spool_failed(struct pk_error *err)
{
	return pk_fail_errno(err, "cannot use a temporary file in %s (set TMPDIR)",
			     pk_scratch_dir());
}

int listing_add(struct listing *listing, const struct pk_kernel *kernel, struct pk_error *err)
{
	struct pk_buf *row = &listing->row;

	listing->row_count++;
	row->len = 0;
	listing->json = listing->format == INFO_JSON ? json_object_new_object() : NULL;
	add_cells(listing, kernel);
	if (listing->format == INFO_JSON)
		pk_buf_add_json(row, listing->json, JSON_C_TO_STRING_SPACED);
	json_object_put(listing->json);
	if (listing->failed || row->failed)
		return pk_fail_nomem(err);
	if (listing->headings.count > MAX_COLUMNS)
		return pk_fail(err, -E2BIG,
			       "%s: line %" PRIu64 ": more than the limit of %d columns",
			       kernel->log, kernel->line, MAX_COLUMNS);
	if (fwrite(&row->len, sizeof(row->len), 1, listing->spool) != 1 ||
	    fwrite(row->data, row->len, 1, listing->spool) != 1)
		return spool_failed(err);
	return 0;
}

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
			return spool_failed(err);
		print_row(listing, i == 0);
	}
	return 0;
}

int listing_print(struct listing *listing)
{
	struct pk_error err;

	if (fflush(listing->spool) != 0 || fseek(listing->spool, 0, SEEK_SET) != 0) {
		spool_failed(&err);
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
