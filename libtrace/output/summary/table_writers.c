/* SPDX-License-Identifier: MIT */
#include "libtrace/output/summary/table_writers.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "libtrace/output/summary/terminal.h"

/* Columns are fitted to so many rows at a time. */
#define ROWS_AT_ONCE 1000
#define LONGEST_CELL 64

struct writing {
	struct pk_printer *out;
	const struct pk_table *table;
	char layout[PK_MOST_COLUMNS + 1]; /* the rest is for text */
	struct pk_grid grid;
	size_t rows;
};

static void add_csv_text(struct pk_buf *csv, const char *text)
{
	pk_buf_puts(csv, pk_looks_like_formula(text) ? "\"'" : "\"");
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		pk_buf_add_printable(csv, text, (size_t)(quote - text));
		pk_buf_puts(csv, "\"\"");
	}
	pk_buf_add_printable(csv, text, strlen(text));
	pk_buf_puts(csv, "\"");
}

static void add_csv_cell(struct pk_buf *csv, enum pk_column_type type, const struct pk_cell *cell)
{
	if (cell->is_null)
		return;
	if (type == PK_COLUMN_TEXT)
		add_csv_text(csv, cell->as.text);
	else if (type == PK_COLUMN_REAL)
		pk_add_real(csv, cell->as.real);
	else
		pk_buf_printf(csv, "%" PRId64, cell->as.integer);
}

static int add_csv_row(void *user, const struct pk_cell *cells, struct pk_error *err)
{
	const struct writing *writing = user;
	size_t count = writing->table->column_count;

	for (size_t i = 0; i < count; i++) {
		add_csv_cell(&writing->out->text, writing->table->columns[i].type, &cells[i]);
		pk_buf_puts(&writing->out->text, i + 1 < count ? "," : "\n");
	}
	return pk_printer_spill(writing->out, err);
}

static void start_csv(struct writing *writing)
{
	size_t count = writing->table->column_count;

	for (size_t i = 0; i < count; i++)
		pk_buf_printf(&writing->out->text, "%s%s", writing->table->columns[i].name,
			      i + 1 < count ? "," : "\n");
}

static struct pk_phrase say_cell(enum pk_column_type type, const struct pk_cell *cell)
{
	struct pk_phrase phrase = { "-" };

	if (cell->is_null)
		return phrase;
	if (type == PK_COLUMN_TEXT)
		return pk_say_name_within(cell->as.text, LONGEST_CELL);
	if (type == PK_COLUMN_DURATION)
		return pk_say_time(cell->as.integer);
	if (type == PK_COLUMN_BYTES)
		return pk_say_bytes(cell->as.integer);
	if (type == PK_COLUMN_REAL)
		return pk_say_count(cell->as.real);
	snprintf(phrase.text, sizeof(phrase.text), "%" PRId64, cell->as.integer);
	return phrase;
}

static int add_text_row(void *user, const struct pk_cell *cells, struct pk_error *err)
{
	struct writing *writing = user;

	for (size_t i = 0; i < writing->table->column_count; i++)
		pk_grid_add(&writing->grid,
			    say_cell(writing->table->columns[i].type, &cells[i]).text);
	if (++writing->rows % ROWS_AT_ONCE == 0)
		pk_grid_flush(&writing->grid, &writing->out->text);
	return pk_printer_spill(writing->out, err);
}

/* A cell that shows its unit needs none in its heading. */
static void add_heading(struct pk_grid *grid, const struct pk_column *column)
{
	const char *unit = column->type == PK_COLUMN_DURATION ? "_ns"
			   : column->type == PK_COLUMN_BYTES  ? "_bytes"
							      : "";
	size_t len = strlen(column->name) - (pk_ends_with(column->name, unit) ? strlen(unit) : 0);

	for (size_t i = 0; i < len; i++) {
		char c = column->name[i];

		pk_buf_printf(&grid->cells, "%c", c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
	}
	pk_grid_add(grid, "");
}

static void start_text(struct writing *writing)
{
	writing->grid.layout = writing->layout;
	for (size_t i = 0; i < writing->table->column_count; i++) {
		writing->layout[i] = writing->table->columns[i].type == PK_COLUMN_TEXT ? 'l' : 'r';
		add_heading(&writing->grid, &writing->table->columns[i]);
	}
}

int pk_write_table(struct pk_printer *out, enum pk_table_format format,
		   const struct pk_table *table, const struct pk_plan *plan,
		   const struct pk_summary *summary, struct pk_error *err)
{
	struct writing writing = { .out = out, .table = table };
	int r;

	if (format == PK_TABLE_JSON) {
		r = pk_print_rows(out, table, plan, summary, err);
		pk_buf_puts(&out->text, "\n");
	} else if (format == PK_TABLE_CSV) {
		start_csv(&writing);
		r = table->rows(plan, summary, &(struct pk_row_sink){ add_csv_row, &writing }, err);
	} else {
		start_text(&writing);
		r = table->rows(plan, summary, &(struct pk_row_sink){ add_text_row, &writing },
				err);
		pk_grid_flush(&writing.grid, &out->text);
	}
	if (r == 0)
		return pk_printer_finish(out, err);
	pk_buf_free(&out->text);
	return r;
}
