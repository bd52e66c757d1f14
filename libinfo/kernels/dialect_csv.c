/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/dialect_csv.h"

#include <stdlib.h>

void pk_kernel_csv_free(struct pk_kernel_csv *csv)
{
	pk_buf_free(&csv->header);
	pk_buf_free(&csv->mended);
	pk_buf_free(&csv->dispatch);
	pk_csv_free(&csv->row);
	free(csv->columns);
}

static bool mentions_kernel(struct pk_span line)
{
	for (size_t at = 0; at < line.len; at++)
		if (pk_span_starts_like(pk_span_from(line, at), "kernel"))
			return true;
	return false;
}

/* A name column alone is not enough: v3 lists kernel symbols under one too. */
static int check_header(const struct pk_csv_row *row, struct pk_error *err)
{
	const uint64_t signs = FIELD_BIT(PK_KERNEL_DISPATCH_ID) | FIELD_BIT(PK_KERNEL_GPU) |
			       FIELD_BIT(PK_KERNEL_START);
	const uint64_t vital = FIELD_BIT(ROLE_NAME) | BOTH_TIMES;
	const struct pk_span *repeated = NULL;
	uint64_t seen = 0;

	for (size_t i = 0; i < row->count; i++) {
		uint64_t bit = FIELD_BIT(pk_kernel_role(row->cells[i].value));

		if (bit & seen & vital)
			repeated = &row->cells[i].value;
		seen |= bit;
	}
	if (!(seen & FIELD_BIT(ROLE_NAME)) || !(seen & signs))
		return 0;
	if (repeated)
		return pk_fail(err, -EBADMSG,
			       "the column '%.*s' repeats an earlier one; remove one",
			       PK_QUOTED(*repeated));
	return 1;
}

static int take_header(struct pk_kernel_csv *csv, struct pk_span line, char separator,
		       struct pk_error *err)
{
	size_t count = pk_csv_width(&csv->row);

	csv->header.len = 0;
	pk_buf_add(&csv->header, line.at, line.len);
	if (csv->header.failed || PK_GROW(csv->columns, csv->columns_capacity, count) < 0)
		return pk_fail_nomem(err);
	memset(csv->column_of, 0, sizeof(csv->column_of));
	for (size_t i = 0; i < count; i++) {
		struct pk_span heading = pk_span_trim(csv->row.cells[i].value);
		int role = pk_kernel_role(heading);

		if (role < ROLE_IGNORED && csv->column_of[role])
			role = ROLE_IGNORED;
		if (role < ROLE_IGNORED)
			csv->column_of[role] = i + 1;
		heading.at = csv->header.data + (heading.at - line.at);
		csv->columns[i] = (struct pk_kernel_column){ role, heading };
	}
	csv->column_count = count;
	csv->separator = separator;
	return 1;
}

int pk_kernel_csv_read_header(struct pk_kernel_csv *csv, struct pk_span line, struct pk_error *err)
{
	if (!mentions_kernel(line))
		return 0;
	for (const char *separator = PK_CSV_SEPARATORS; *separator; separator++) {
		int r = pk_csv_split(&csv->row, line, *separator, err);

		if (r == 0)
			r = check_header(&csv->row, err);
		if (r != 0)
			return r < 0 ? r : take_header(csv, line, *separator, err);
	}
	return 0;
}

static struct pk_span cell_of(const struct pk_kernel_csv *csv, int role)
{
	size_t column = csv->column_of[role];

	return column ? pk_span_trim(csv->row.cells[column - 1].value) : pk_span_of("");
}

/* A row that was cut in its first cell still starts with a number or a quote. */
static bool is_note(const struct pk_csv_row *row)
{
	const struct pk_csv_cell *first = &row->cells[0];

	return row->count == 1 && !first->quoted && !pk_span_digits(first->value) &&
	       !pk_span_starts_like(first->value, "KERNEL_");
}

static bool has_unpaired_quote(struct pk_span text)
{
	bool is_open = false;

	for (size_t i = 0; i < text.len; i++)
		is_open ^= text.at[i] == '"';
	return is_open;
}

/* The cells after a name hold no separator, so the name's end can be found from the right. */
static struct pk_span name_by_its_end(const struct pk_kernel_csv *csv, struct pk_span line)
{
	const char *start = csv->row.cells[csv->column_of[ROLE_NAME] - 1].value.at;
	const char *end = pk_span_end(line);

	for (size_t i = csv->column_of[ROLE_NAME]; end && i < csv->column_count; i++)
		end = memrchr(start, csv->separator, end - start);
	if (!end || end == start || end[-1] != '"')
		return (struct pk_span){ 0 };
	return pk_span_between(start, end - 1);
}

/*
 * ROCm does not double the quotes in a name, so `step "a", b` seems to end early. Its quotes pair
 * up, which tells it from two rows that have run together.
 */
static int split_around_name(struct pk_kernel_csv *csv, struct pk_span line, struct pk_error *err)
{
	size_t column = csv->column_of[ROLE_NAME];
	struct pk_buf *mended = &csv->mended;
	struct pk_span name;

	if (csv->row.count < column || !csv->row.cells[column - 1].quoted ||
	    !has_unpaired_quote(csv->row.cells[column - 1].value))
		return 0;
	name = name_by_its_end(csv, line);
	if (!name.len || has_unpaired_quote(name))
		return 0;
	mended->len = 0;
	pk_buf_add(mended, line.at, name.at - line.at);
	for (size_t i = 0; i < name.len; i++)
		pk_buf_add(mended, (char[]){ name.at[i], '"' }, name.at[i] == '"' ? 2 : 1);
	pk_buf_add(mended, pk_span_end(name), pk_span_end(line) - pk_span_end(name));
	if (mended->failed)
		return pk_fail_nomem(err);
	return pk_csv_split(&csv->row, (struct pk_span){ mended->data, mended->len },
			    csv->separator, err);
}

/* Returns 1 if the line has the header's shape, or 0 if it is blank or a note. */
static int split_row(struct pk_kernel_csv *csv, struct pk_span line, struct pk_error *err)
{
	const struct pk_csv_row *row = &csv->row;
	int r = pk_csv_split(&csv->row, line, csv->separator, err);
	size_t width;

	if (r == 0 && (row->open_quote || row->count != csv->column_count))
		r = split_around_name(csv, line, err);
	if (r < 0)
		return r;
	if (row->open_quote)
		return pk_fail(err, -EBADMSG, "the row is cut or damaged: a quote is not closed");
	width = pk_csv_width(row);
	if (!width || is_note(row))
		return 0;
	if (row->count < csv->column_count || width > csv->column_count)
		return pk_fail(err, -EBADMSG, "the row has %zu columns, but the header has %zu",
			       row->count, csv->column_count);
	return 1;
}

static int add_counter_row(const struct pk_kernel_csv *csv, struct pk_kernel_record *record,
			   struct pk_error *err)
{
	return pk_kernel_record_add_counter(record, cell_of(csv, ROLE_COUNTER_NAME),
					    cell_of(csv, ROLE_COUNTER_VALUE), err);
}

static void add_identity(const struct pk_kernel_csv *csv, struct pk_buf *to)
{
	static const int roles[] = { PK_KERNEL_DISPATCH_ID,
				     PK_KERNEL_CORRELATION_ID,
				     PK_KERNEL_PID,
				     PK_KERNEL_GPU,
				     PK_KERNEL_START,
				     ROLE_NAME,
				     ROLE_GUID };

	for (size_t i = 0; i < PK_COUNT(roles); i++) {
		struct pk_span cell = cell_of(csv, roles[i]);

		pk_buf_add(to, cell.at, cell.len);
		pk_buf_add(to, "\n", 1);
	}
}

static int read_cells(struct pk_kernel_csv *csv, struct pk_kernel_record *record,
		      struct pk_error *err)
{
	int r = 0;

	record->decimal_comma = csv->separator != ',';
	for (size_t i = 0; r >= 0 && i < csv->column_count; i++) {
		const struct pk_kernel_column *column = &csv->columns[i];
		const struct pk_csv_cell *cell = &csv->row.cells[i];

		if (column->role <= ROLE_GUID)
			r = pk_kernel_record_set(record, column->role, cell, err);
		else if (column->role == ROLE_COUNTER)
			r = pk_kernel_record_add_counter(record, column->heading,
							 pk_span_trim(cell->value), err);
	}
	if (r >= 0 && pk_kernel_csv_has_counter_rows(csv)) {
		csv->dispatch.len = 0;
		add_identity(csv, &csv->dispatch);
		r = csv->dispatch.failed ? pk_fail_nomem(err) : add_counter_row(csv, record, err);
	}
	return r < 0 ? r : 1;
}

static bool is_other_kind(const struct pk_kernel_csv *csv)
{
	struct pk_span kind = cell_of(csv, ROLE_KIND);

	return kind.len && !pk_span_is_like(kind, "KERNEL_DISPATCH") &&
	       !pk_span_is_like(kind, "Kind");
}

int pk_kernel_csv_read(struct pk_kernel_csv *csv, struct pk_kernel_record *record,
		       struct pk_span line, struct pk_error *err)
{
	int r = split_row(csv, line, err), header;

	if (r > 0)
		r = is_other_kind(csv) ? 0 : read_cells(csv, record, err);
	if (r > 0 || (r < 0 && r != -EBADMSG))
		return r;
	/* Files that were joined with cat each bring their header. */
	header = pk_kernel_csv_read_header(csv, line, err);
	return header ? PK_MIN(header, 0) : r;
}

int pk_kernel_csv_read_counter(struct pk_kernel_csv *csv, struct pk_kernel_record *record,
			       struct pk_span line, struct pk_error *err)
{
	struct pk_buf *both = &csv->dispatch;
	size_t len = both->len;
	int r = split_row(csv, line, err);
	bool same;

	if (r == 0)
		return pk_csv_width(&csv->row) == 0;
	if (r < 0)
		return r == -EBADMSG ? 0 : r;
	add_identity(csv, both);
	if (both->failed)
		return pk_fail_nomem(err);
	same = both->len == 2 * len && memcmp(both->data, both->data + len, len) == 0;
	both->len = len;
	r = same ? add_counter_row(csv, record, err) : 0;
	return r < 0 ? r : same;
}
