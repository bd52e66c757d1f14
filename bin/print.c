/* SPDX-License-Identifier: MIT */
#include "bin/print.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "bin/cli.h"
#include "common/json.h"
#include "common/printable.h"
#include "common/text.h"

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
	fputs(pk_looks_like_formula(text) ? "\"'" : "\"", stdout);
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		print_text_part(stdout, text, (size_t)(quote - text));
		fputs("\"\"", stdout);
	}
	print_text(stdout, text);
	putchar('"');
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

int table_print(struct table *table, FILE *stream)
{
	struct pk_buf line = { .failed = table->cells.failed };
	size_t widths[PK_MOST_COLUMNS] = { 0 };
	int status;

	if (!line.failed)
		pk_measure_columns(table->layout, &table->cells, widths);
	for (size_t at = 0; !line.failed && at < table->cells.len; line.len = 0) {
		at = pk_buf_add_row(&line, table->layout, &table->cells, at, widths);
		if (!line.failed)
			fwrite(line.data, 1, line.len, stream);
	}
	status = line.failed ? cli_error("out of memory") : CLI_OK;
	pk_buf_free(&line);
	pk_buf_free(&table->cells);
	return status;
}
