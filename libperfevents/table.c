/* SPDX-License-Identifier: MIT */
#include "libperfevents/table.h"

#include "common/error.h"
#include "common/text.h"
#include "libperfevents/strings.h"

#define MAX_TITLE_ROWS 16
#define NOWHERE SIZE_MAX

struct row {
	const char *cells[PK_EV_MAX_COLUMNS];
	size_t count;
};

/* The length of the line end that starts the text, or 0. */
static size_t line_end(const char *text)
{
	return *text == '\r' ? 1 + (text[1] == '\n') : *text == '\n';
}

/* Moves past a quoted text and adds what it stands for. False if the quote is never closed. */
static bool read_quoted(struct pk_ev_csv *csv, struct pk_buf *cell)
{
	for (csv->at++; *csv->at;) {
		size_t end = line_end(csv->at);

		if (*csv->at == '"' && *++csv->at != '"')
			return true;
		pk_buf_add(cell, end ? "\n" : csv->at, 1);
		csv->at += end ? end : 1;
		csv->next_line += end != 0;
	}
	return false;
}

static int read_cell(struct pk_ev_csv *csv, const char **out, struct pk_error *err)
{
	const char stops[] = { csv->separator, '\r', '\n', '\0' };
	struct pk_buf cell = { 0 };
	bool is_closed = *csv->at != '"' || read_quoted(csv, &cell);
	size_t rest = strcspn(csv->at, stops);
	int r = is_closed ? 0 : pk_ev_csv_refuse(csv, err, "a quote is never closed");

	pk_buf_add(&cell, csv->at, rest);
	csv->at += rest;
	csv->pool->failed |= cell.failed;
	*out = cell.len ? pk_ev_copy(csv->pool, cell.data, cell.len) : "";
	pk_buf_free(&cell);
	return pk_ev_pool_result(csv->pool, r, err);
}

/* Reads one row, less the blank cells at its end. */
static int read_row(struct pk_ev_csv *csv, struct row *row, struct pk_error *err)
{
	csv->line = csv->next_line;
	row->count = 0;
	for (size_t i = 0; i < PK_EV_MAX_COLUMNS; i++) {
		int r = read_cell(csv, &row->cells[i], err);

		if (r < 0)
			return r;
		if (*pk_ev_trim(csv->pool, row->cells[i]))
			row->count = i + 1;
		if (*csv->at != csv->separator) {
			csv->at += line_end(csv->at);
			csv->next_line++;
			return 0;
		}
		csv->at++;
		if (csv->is_spaced)
			csv->at += strspn(csv->at, " ");
	}
	return pk_fail_line(err, -E2BIG, csv->line,
			    "%s: line %llu: more than the limit of %d columns", csv->name,
			    (unsigned long long)csv->line, PK_EV_MAX_COLUMNS);
}

static bool take_as_header(struct pk_ev_csv *csv, const struct row *row)
{
	for (size_t column = 0; column < csv->format->column_count; column++) {
		csv->places[column] = NOWHERE;
		for (size_t i = row->count; i--;)
			if (pk_ev_is_any_case(pk_ev_trim(csv->pool, row->cells[i]),
					      csv->format->columns[column]))
				csv->places[column] = i;
		if (column < csv->format->required && csv->places[column] == NOWHERE)
			return false;
	}
	csv->width = row->count;
	csv->is_spaced = row->count > 1 && *row->cells[1] == ' ';
	return true;
}

static bool find_header(struct pk_ev_csv *csv)
{
	struct row row;

	for (int i = 0; i <= MAX_TITLE_ROWS && read_row(csv, &row, NULL) == 0; i++)
		if (take_as_header(csv, &row))
			return true;
	return false;
}

int pk_ev_csv_open(struct pk_ev_csv *csv, struct pk_ev_pool *pool,
		   const struct pk_ev_csv_format *format, const char *text, size_t len,
		   const char *name, struct pk_error *err)
{
	const struct pk_ev_csv start = {
		.pool = pool,
		.format = format,
		.name = name,
		.at = text + pk_bom_length(text, len),
		.separator = ',',
		.next_line = 1,
		.width = format->column_count,
	};

	if (!pk_ev_is_text(text, len))
		return pk_fail(err, -EBADMSG,
			       "%s: not UTF-8 text, or holds a NUL; save it as UTF-8", name);
	for (const char *separator = ",;\t"; *separator; separator++) {
		*csv = start;
		csv->separator = *separator;
		if (find_header(csv))
			return 0;
	}
	if (!format->header_is_optional)
		return pk_fail(err, -EBADMSG, "%s: no header line with the columns from %s to %s",
			       name, format->columns[0], format->columns[format->required - 1]);
	*csv = start;
	for (size_t column = 0; column < format->column_count; column++)
		csv->places[column] = column;
	return 0;
}

int pk_ev_csv_next(struct pk_ev_csv *csv, const char **cells, struct pk_error *err)
{
	struct row row = { .count = 0 };

	while (!row.count) {
		int r;

		if (!*csv->at)
			return 0;
		r = read_row(csv, &row, err);
		if (r < 0)
			return r;
	}
	if (row.count > csv->width)
		return pk_ev_csv_refuse(csv, err,
					"%zu cells in %zu columns; quote a cell that holds '%c'",
					row.count, csv->width, csv->separator);
	for (size_t column = 0; column < csv->format->column_count; column++)
		cells[column] =
			csv->places[column] < row.count ? row.cells[csv->places[column]] : "";
	return 1;
}
