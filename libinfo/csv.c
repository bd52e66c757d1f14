/* SPDX-License-Identifier: MIT */
#include "libinfo/csv.h"

#include <stdlib.h>

#include "libinfo/digits.h"

static const char *skip_blanks(const char *at, const char *end, char separator)
{
	while (at < end && is_blank(*at) && *at != separator)
		at++;
	return at;
}

static const char *find_closing_quote(const char *at, const char *end, char separator)
{
	while ((at = memchr(at, '"', end - at))) {
		const char *after = skip_blanks(at + 1, end, separator);

		if (after == end || *after == separator)
			return at;
		at += at[1] == '"' ? 2 : 1;
	}
	return NULL;
}

bool pk_info_closes_quote(struct slice text, char separator)
{
	return find_closing_quote(text.text, slice_end(text), separator);
}

/* Eight bytes at a time, as most cells are too short to repay a call of memchr(). */
static const char *find_separator(const char *at, const char *end, char separator)
{
	for (uint64_t word; end - at >= (ptrdiff_t)sizeof(word); at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		word = le64toh(word) ^ EACH_BYTE((unsigned char)separator);
		/* The lowest bit that stays set is in the first byte that was zero. */
		word = (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
		if (word)
			return at + __builtin_ctzll(word) / 8;
	}
	while (at < end && *at != separator)
		at++;
	return at;
}

/* Returns the separator after the cell, or end; NULL if its quote stays open. */
static const char *read_cell(struct pk_info_cell *cell, const char *at, const char *end,
			     char separator)
{
	const char *start = skip_blanks(at, end, separator);

	cell->quoted = start < end && *start == '"';
	if (cell->quoted) {
		at = find_closing_quote(start + 1, end, separator);
		cell->value = slice_between(start + 1, at ? at : end);
		return at ? skip_blanks(at + 1, end, separator) : NULL;
	}
	at = find_separator(start, end, separator);
	cell->value = slice_trim(slice_between(start, at));
	return at;
}

int pk_info_row_split(struct pk_info_row *row, struct slice line, char separator,
		      struct pk_error *err)
{
	const char *at = line.text, *end = slice_end(line);

	for (size_t count = 0; count < PK_INFO_MAX_COLUMNS; at++) {
		if (count == row->capacity && PK_GROW(row->cells, row->capacity, count + 1) < 0)
			return pk_fail_nomem(err);
		at = read_cell(&row->cells[count++], at, end, separator);
		if (!at || at == end) {
			row->count = count;
			row->open_quote = !at;
			return 0;
		}
	}
	return pk_fail(err, -E2BIG, "more than the limit of %d columns", PK_INFO_MAX_COLUMNS);
}

size_t pk_info_row_width(const struct pk_info_row *row)
{
	size_t width = row->count;

	while (width && !row->cells[width - 1].value.len)
		width--;
	return width;
}

void pk_info_row_free(struct pk_info_row *row)
{
	free(row->cells);
	*row = (struct pk_info_row){ 0 };
}

void pk_info_cell_copy(const struct pk_info_cell *cell, struct pk_buf *to)
{
	struct slice rest = cell->value;
	const char *quote;

	while (cell->quoted && (quote = memchr(rest.text, '"', rest.len))) {
		size_t len = (size_t)(quote - rest.text) + 1;

		pk_buf_add(to, rest.text, len);
		rest = slice_from(rest, len + (len < rest.len && quote[1] == '"'));
	}
	pk_buf_add(to, rest.text, rest.len);
}
