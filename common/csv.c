/* SPDX-License-Identifier: MIT */
#include "common/csv.h"

#include <stdlib.h>

#include "common/digits.h"

static const char *skip_blanks(const char *at, const char *end, char separator)
{
	while (at < end && pk_is_blank(*at) && *at != separator)
		at++;
	return at;
}

PK_SHARED const char *pk_csv_closing_quote(struct pk_span text, char separator,
					   enum pk_csv_style style)
{
	const char *at = text.at, *end = pk_span_end(text);

	while ((at = memchr(at, '"', end - at))) {
		const char *after = skip_blanks(at + 1, end, separator);

		if (after == end || *after == separator || (style != PK_CSV_LOOSE && at[1] != '"'))
			return at;
		at += at[1] == '"' ? 2 : 1;
	}
	return NULL;
}

/* Eight bytes at a time, as most cells are too short to repay a call of memchr(). */
static inline const char *find_separator(const char *at, const char *end, char separator)
{
	for (; end - at >= 8; at += 8) {
		uint64_t word = pk_load_word(at) ^ PK_EACH_BYTE((unsigned char)separator);

		/* The lowest bit that stays set is in the first byte that was zero. */
		word = (word - PK_EACH_BYTE(1)) & ~word & PK_EACH_BYTE(0x80);
		if (word)
			return at + __builtin_ctzll(word) / 8;
	}
	while (at < end && *at != separator)
		at++;
	return at;
}

/* Returns the separator after the cell, or end; NULL if its quote stays open. */
__attribute__((always_inline)) static inline const char *read_cell(struct pk_csv_cell *cell,
								   const char *at, const char *end,
								   char separator,
								   enum pk_csv_style style)
{
	const char *start = style == PK_CSV_EXACT ? at : skip_blanks(at, end, separator), *quote;

	cell->quoted = start < end && *start == '"';
	cell->tail_len = 0;
	if (!cell->quoted) {
		at = find_separator(start, end, separator);
		cell->value = pk_span_between(start, at);
		if (style == PK_CSV_LOOSE)
			cell->value = pk_span_trim(cell->value);
		return at;
	}
	quote = pk_csv_closing_quote(pk_span_between(start + 1, end), separator, style);
	cell->value = pk_span_between(start + 1, quote ? quote : end);
	if (!quote)
		return NULL;
	if (style == PK_CSV_LOOSE)
		return skip_blanks(quote + 1, end, separator);
	at = find_separator(quote + 1, end, separator);
	cell->tail_len = at - (quote + 1);
	return at;
}

PK_SHARED int pk_csv_split(struct pk_csv_row *row, struct pk_span line, char separator,
			   struct pk_error *err)
{
	const char *at = line.at, *end = pk_span_end(line);

	for (size_t count = 0; count < PK_CSV_MAX_COLUMNS; at++) {
		if (count == row->capacity && PK_GROW(row->cells, row->capacity, count + 1) < 0)
			return pk_fail_nomem(err);
		/* Dispatch logs are long, so their style gets a copy with no tests of it. */
		at = row->style == PK_CSV_LOOSE
			     ? read_cell(&row->cells[count++], at, end, separator, PK_CSV_LOOSE)
			     : read_cell(&row->cells[count++], at, end, separator, row->style);
		if (!at || at == end) {
			row->count = count;
			row->open_quote = !at;
			return 0;
		}
	}
	return pk_fail(err, -E2BIG, "more than the limit of %d columns", PK_CSV_MAX_COLUMNS);
}

PK_SHARED size_t pk_csv_width(const struct pk_csv_row *row)
{
	size_t width = row->count;

	while (width && !row->cells[width - 1].value.len)
		width--;
	return width;
}

PK_SHARED void pk_csv_free(struct pk_csv_row *row)
{
	free(row->cells);
	*row = (struct pk_csv_row){ 0 };
}

PK_SHARED void pk_csv_copy(const struct pk_csv_cell *cell, struct pk_buf *to)
{
	struct pk_span rest = cell->value;
	const char *quote;

	while (cell->quoted && (quote = memchr(rest.at, '"', rest.len))) {
		size_t len = (size_t)(quote - rest.at) + 1;

		pk_buf_add(to, rest.at, len);
		rest = pk_span_from(rest, len + (len < rest.len && quote[1] == '"'));
	}
	pk_buf_add(to, rest.at, rest.len);
	if (cell->tail_len)
		pk_buf_add(to, pk_span_end(cell->value) + 1, cell->tail_len);
}
