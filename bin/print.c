/* SPDX-License-Identifier: MIT */
#include "bin/print.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "bin/cli.h"
#include "common/json.h"
#include "common/text.h"

#define MAX_COLUMNS 32

void print_text_part(FILE *stream, const char *text, size_t len)
{
	for (const char *end = text + len; text < end;) {
		size_t run = 0, length;

		while (text + run < end && (length = pk_printable_length(text + run)))
			run += length;
		fwrite(text, 1, run, stream);
		text += run;
		if (text < end)
			fprintf(stream, "\\x%02x", (unsigned char)*text++);
	}
}

void print_text(FILE *stream, const char *text)
{
	print_text_part(stream, text, strlen(text));
}

void print_csv_text(const char *text)
{
	char first = text[strspn(text, "'")];

	fputs(first && strchr("=+-@", first) ? "\"'" : "\"", stdout);
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		print_text_part(stdout, text, (size_t)(quote - text));
		fputs("\"\"", stdout);
	}
	print_text(stdout, text);
	putchar('"');
}

static size_t printed_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		size_t length = pk_printable_length(text);

		width += length ? 1 : strlen("\\x00");
		text += length ? length : 1;
	}
	return width;
}

int print_json(struct json_object *document, bool failed)
{
	struct pk_buf text = { .failed = failed };
	int status = CLI_OK;

	pk_buf_add_json(&text, document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
	if (text.failed)
		status = cli_error("out of memory");
	else
		puts(text.data);
	pk_buf_free(&text);
	json_object_put(document);
	return status;
}

struct short_text format_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
	double size = (double)bytes;
	struct short_text result;
	size_t unit = 0;

	for (; size >= 1000 && unit + 1 < PK_COUNT(units); unit++)
		size /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit > 0, size, units[unit]);
	return result;
}

void table_add(struct table *table, const char *format, ...)
{
	va_list args;
	char *cell;
	int len;

	va_start(args, format);
	len = vasprintf(&cell, format, args);
	va_end(args);
	if (len < 0) {
		table->cells.failed = true;
		return;
	}
	pk_buf_add(&table->cells, cell, strlen(cell) + 1);
	free(cell);
}

static void print_cell(FILE *stream, const char *cell, size_t width, char alignment, bool last)
{
	int padding = (int)(width - printed_width(cell));

	if (alignment == 'r')
		fprintf(stream, "%*s", padding, "");
	print_text(stream, cell);
	if (last)
		fputc('\n', stream);
	else
		fprintf(stream, "%*s", alignment == 'r' ? 2 : padding + 2, "");
}

int table_print(struct table *table, FILE *stream)
{
	size_t columns = strnlen(table->layout, MAX_COLUMNS), widths[MAX_COLUMNS] = { 0 };
	const struct pk_buf *cells = &table->cells;
	int status = cells->failed ? cli_error("out of memory") : CLI_OK;
	size_t len = cells->failed || !columns ? 0 : cells->len;

	for (size_t at = 0, i = 0; at < len; at += strlen(cells->data + at) + 1, i++) {
		size_t width = printed_width(cells->data + at);

		widths[i % columns] = PK_MAX(widths[i % columns], width);
	}
	for (size_t at = 0, i = 0; at < len; at += strlen(cells->data + at) + 1, i++)
		print_cell(stream, cells->data + at, widths[i % columns],
			   table->layout[i % columns], (i + 1) % columns == 0);
	pk_buf_free(&table->cells);
	return status;
}
