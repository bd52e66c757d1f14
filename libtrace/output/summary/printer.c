/* SPDX-License-Identifier: MIT */
#include "libtrace/output/summary/printer.h"

#include <inttypes.h>

#include "common/text.h"

#define PIECE_SIZE 65536
#define MILLION 1000000

static int pass_on(struct pk_printer *out, size_t least, struct pk_error *err)
{
	if (out->result >= 0 && out->text.failed)
		out->result = -ENOMEM;
	if (out->text.len >= least) {
		if (out->result >= 0)
			out->result = out->write(out->user, out->text.data, out->text.len);
		out->text.len = 0;
	}
	if (out->result == -ENOMEM)
		return pk_fail_nomem(err);
	return out->result < 0 ? pk_fail(err, out->result, "cannot write the result") : 0;
}

int pk_printer_spill(struct pk_printer *out, struct pk_error *err)
{
	return pass_on(out, PIECE_SIZE, err);
}

int pk_printer_finish(struct pk_printer *out, struct pk_error *err)
{
	int r = pass_on(out, 1, err);

	pk_buf_free(&out->text);
	return r;
}

void pk_add_real(struct pk_buf *text, double value)
{
	double size = PK_MIN(value < 0 ? -value : value, 1e12);
	uint64_t scaled = (uint64_t)(size * MILLION + 0.5), fraction = scaled % MILLION;
	int decimals = 6;

	for (; decimals > 1 && fraction % 10 == 0; decimals--)
		fraction /= 10;
	pk_buf_printf(text, "%s%" PRIu64 ".%0*" PRIu64, value < 0 ? "-" : "", scaled / MILLION,
		      decimals, fraction);
}

void pk_print_key(struct pk_printer *out, const char *gap, const char *key)
{
	pk_printer_spill(out, NULL);
	if (!out->is_first)
		pk_buf_puts(&out->text, ",");
	if (!out->is_first || *gap == '\n')
		pk_buf_puts(&out->text, gap);
	if (key) {
		pk_buf_puts(&out->text, "\"");
		pk_buf_puts(&out->text, key);
		pk_buf_puts(&out->text, "\": ");
	}
	out->is_first = false;
}

void pk_print_open(struct pk_printer *out, const char *gap, const char *key, const char *bracket)
{
	if (gap)
		pk_print_key(out, gap, key);
	pk_buf_puts(&out->text, bracket);
	out->is_first = true;
}

void pk_print_close(struct pk_printer *out, const char *bracket)
{
	pk_buf_puts(&out->text, bracket);
	out->is_first = false;
}

void pk_print_cell(struct pk_printer *out, const char *key, enum pk_column_type type,
		   struct pk_cell cell)
{
	pk_print_key(out, " ", key);
	if (cell.is_null) {
		pk_buf_puts(&out->text, "null");
	} else if (type == PK_COLUMN_TEXT) {
		pk_buf_puts(&out->text, "\"");
		pk_buf_add_escaped_ascii(&out->text, cell.as.text);
		pk_buf_puts(&out->text, "\"");
	} else if (type == PK_COLUMN_REAL) {
		pk_add_real(&out->text, cell.as.real);
	} else {
		pk_buf_printf(&out->text, "%" PRId64, cell.as.integer);
	}
}

void pk_print_number(struct pk_printer *out, const char *key, int64_t value)
{
	pk_print_cell(out, key, PK_COLUMN_INTEGER, pk_known_cell(value));
}

void pk_print_string(struct pk_printer *out, const char *key, const char *value)
{
	pk_print_cell(out, key, PK_COLUMN_TEXT, pk_text_cell(value));
}

struct listing {
	struct pk_printer *out;
	const struct pk_table *table;
};

static int print_row(void *user, const struct pk_cell *cells, struct pk_error *err)
{
	const struct listing *listing = user;
	const struct pk_column *columns = listing->table->columns;

	pk_print_open(listing->out, "\n  ", NULL, "{");
	for (size_t i = 0; i < listing->table->column_count; i++)
		pk_print_cell(listing->out, columns[i].name, columns[i].type, cells[i]);
	pk_print_close(listing->out, "}");
	return pk_printer_spill(listing->out, err);
}

int pk_print_rows(struct pk_printer *out, const struct pk_table *table, const struct pk_plan *plan,
		  const struct pk_summary *summary, struct pk_error *err)
{
	struct listing listing = { out, table };
	int r;

	pk_print_open(out, NULL, NULL, "[");
	r = table->rows(plan, summary, &(struct pk_row_sink){ print_row, &listing }, err);
	if (r == 0)
		pk_print_close(out, "]");
	return r;
}
