/* SPDX-License-Identifier: MIT */
/* Gathers the rows and columns of a list of dispatches. */
#include "bin/info/listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/io.h"
#include "common/json.h"
#include "common/text.h"

#define MAX_COLUMNS 16384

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
		return pk_spool_failed(err);
	return 0;
}
