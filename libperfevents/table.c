/* SPDX-License-Identifier: MIT */
#include "libperfevents/table.h"

#include "common/csv.h"
#include "common/text.h"
#include "libperfevents/strings.h"

#define MAX_TITLE_ROWS 16
#define NOWHERE SIZE_MAX

struct row {
	const char *cells[PK_EV_MAX_COLUMNS];
	size_t count;
};

/* Splits the row at csv->at and moves past it. It has several lines if a quoted cell does. */
static int split_row(struct pk_ev_csv *csv, struct pk_csv_row *split, struct pk_error *err)
{
	const char *end = csv->at;

	for (csv->line = csv->next_line;;) {
		int r;

		end = strchrnul(end, '\n');
		r = pk_csv_split(split, pk_span_between(csv->at, end), csv->separator, err);
		if (r == -ENOMEM) {
			csv->pool->failed = true;
			return r;
		}
		if (r < 0 || split->count > PK_EV_MAX_COLUMNS)
			return pk_fail_line(err, -E2BIG, csv->line,
					    "%s: line %llu: more than the limit of %d columns",
					    csv->name, (unsigned long long)csv->line,
					    PK_EV_MAX_COLUMNS);
		if (!split->open_quote)
			break;
		end = pk_csv_closing_quote(pk_span_between(end, csv->end), csv->separator,
					   split->style);
		if (!end)
			return pk_ev_csv_refuse(csv, err, "a quote is never closed");
	}
	for (end += end < csv->end; csv->at < end; csv->at++)
		csv->next_line += *csv->at == '\n';
	return 0;
}

/* Reads one row, less the blank cells at its end. */
static int read_row(struct pk_ev_csv *csv, struct row *row, struct pk_error *err)
{
	struct pk_csv_row split = { .style = csv->is_spaced ? PK_CSV_SPACED : PK_CSV_EXACT };
	struct pk_buf cell = { 0 };
	int r = split_row(csv, &split, err);

	row->count = 0;
	for (size_t i = 0; r == 0 && i < split.count; i++) {
		cell.len = 0;
		pk_csv_copy(&split.cells[i], &cell);
		row->cells[i] = cell.len ? pk_ev_copy(csv->pool, cell.data, cell.len) : "";
		if (*pk_ev_trim(csv->pool, row->cells[i]))
			row->count = i + 1;
	}
	csv->pool->failed |= cell.failed;
	pk_buf_free(&cell);
	pk_csv_free(&split);
	return pk_ev_pool_result(csv->pool, r, err);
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

const char *pk_ev_plain_lines(struct pk_ev_pool *pool, const char *text)
{
	text += pk_bom_length(text, strlen(text));
	return pk_ev_replace(pool, pk_ev_replace(pool, text, "\r\n", "\n"), "\r", "\n");
}

int pk_ev_csv_open(struct pk_ev_csv *csv, struct pk_ev_pool *pool,
		   const struct pk_ev_csv_format *format, const char *text, size_t len,
		   const char *name, struct pk_error *err)
{
	const char *lines = pk_ev_plain_lines(pool, text);
	const struct pk_ev_csv start = {
		.pool = pool,
		.format = format,
		.name = name,
		.at = lines,
		.end = lines + strlen(lines),
		.separator = ',',
		.next_line = 1,
		.width = format->column_count,
	};

	if (!pk_ev_is_text(text, len))
		return pk_ev_refuse_encoding(name, err);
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
