/* SPDX-License-Identifier: MIT */
/*
 * A packed page is its first row, and then for each column a width, a shift and the bits. Four rows
 * are handled at a time, so a difference is that to the fourth row before.
 */
#include "libtrace/io/page_packing.h"

#include <stdint.h>
#include <string.h>

typedef uint32_t quad __attribute__((vector_size(16)));
typedef int32_t signed_quad __attribute__((vector_size(16)));

#define QUADS (PK_ROWS_PER_PAGE / 4)
#define WORD_BITS 32

static inline quad load(const char *bytes)
{
	quad value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static inline void store(char *bytes, quad value)
{
	memcpy(bytes, &value, sizeof(value));
}

static inline void transpose(quad q[4])
{
	quad a = { q[0][0], q[1][0], q[0][1], q[1][1] }, b = { q[2][0], q[3][0], q[2][1], q[3][1] };
	quad c = { q[0][2], q[1][2], q[0][3], q[1][3] }, d = { q[2][2], q[3][2], q[2][3], q[3][3] };

	q[0] = (quad){ a[0], a[1], b[0], b[1] };
	q[1] = (quad){ a[2], a[3], b[2], b[3] };
	q[2] = (quad){ c[0], c[1], d[0], d[1] };
	q[3] = (quad){ c[2], c[3], d[2], d[3] };
}

/* Four columns are handled together. The last four may overlap those before them. */
static size_t group_at(size_t done, size_t row_size)
{
	return done + sizeof(quad) <= row_size ? done : row_size - sizeof(quad);
}

/* The bits that are set in any difference, and in any difference but for its sign. */
struct spread {
	quad bits, magnitudes;
};

static struct spread take_differences(const char *rows, size_t quads, size_t row_size,
				      quad columns[4][QUADS])
{
	quad first = load(rows), last[4] = { first, first, first, first };
	struct spread spread = { { 0 }, { 0 } };

	for (size_t i = 0; i < quads; i++) {
		quad differences[4];

#pragma GCC unroll 4
		for (size_t k = 0; k < 4; k++, rows += row_size) {
			quad row = load(rows), difference = row - last[k];

			last[k] = row;
			differences[k] = difference;
			spread.bits |= difference;
			spread.magnitudes |= difference ^ (quad)((signed_quad)difference >> 31);
		}
		transpose(differences);
#pragma GCC unroll 4
		for (size_t k = 0; k < 4; k++)
			columns[k][i] = differences[k];
	}
	return spread;
}

static void add_differences(quad columns[4][QUADS], quad first, size_t quads, size_t row_size,
			    char *rows)
{
	quad last[4] = { first, first, first, first };

	for (size_t i = 0; i < quads; i++) {
		quad differences[4] = { columns[0][i], columns[1][i], columns[2][i],
					columns[3][i] };

		transpose(differences);
#pragma GCC unroll 4
		for (size_t k = 0; k < 4; k++, rows += row_size) {
			last[k] += differences[k];
			store(rows, last[k]);
		}
	}
}

static char *pack_column(const quad *column, size_t quads, uint32_t bits, uint32_t magnitudes,
			 char *to)
{
	int shift = bits ? __builtin_ctz(bits) : 0, filled = 0;
	int width = bits ? WORD_BITS - __builtin_clz(magnitudes << 1 | 1) - shift : 0;
	quad word = { 0 };

	*to++ = (char)width;
	*to++ = (char)shift;
	for (size_t i = 0; width && i < quads; i++) {
		quad value = column[i] >> shift & UINT32_MAX >> (WORD_BITS - width);

		word |= value << filled;
		filled += width;
		if (filled < WORD_BITS)
			continue;
		store(to, word);
		to += sizeof(word);
		filled -= WORD_BITS;
		word = value >> 1 >> (width - filled - 1);
	}
	if (!filled)
		return to;
	store(to, word);
	return to + sizeof(word);
}

static const char *unpack_column(const char *from, size_t quads, quad *column)
{
	int width = (uint8_t)*from++, shift = (uint8_t)*from++, left = 0;
	quad word = { 0 };

	if (!width)
		memset(column, 0, QUADS * sizeof(*column));
	for (size_t i = 0; width && i < quads; i++) {
		quad value = word;

		if (left < width) {
			word = load(from);
			from += sizeof(word);
			value |= word << left;
			word = word >> 1 >> (width - left - 1);
			left += WORD_BITS;
		} else {
			word >>= width;
		}
		left -= width;
		column[i] = (quad)((signed_quad)(value << (WORD_BITS - width)) >>
				   (WORD_BITS - width - shift));
	}
	return from;
}

size_t pk_pack_page(const void *rows, size_t count, size_t row_size, char *packed)
{
	char filled_up[PK_ROWS_PER_PAGE * PK_MAX_ROW_SIZE], *to = packed + row_size;
	size_t quads = (count + 3) / 4;
	const char *from = rows;

	if (count % 4) {
		memcpy(filled_up, rows, count * row_size);
		for (size_t i = count; i % 4; i++)
			memcpy(filled_up + i * row_size, from + (count - 1) * row_size, row_size);
		from = filled_up;
	}
	memcpy(packed, from, row_size);
	for (size_t done = 0; done < row_size; done += sizeof(quad)) {
		size_t at = group_at(done, row_size);
		quad columns[4][QUADS];
		struct spread spread = take_differences(from + at, quads, row_size, columns);

		for (size_t k = (done - at) / sizeof(uint32_t); k < 4; k++)
			to = pack_column(columns[k], quads, spread.bits[k], spread.magnitudes[k],
					 to);
	}
	return (size_t)(to - packed);
}

size_t pk_unpack_page(const char *packed, size_t count, size_t row_size, void *rows)
{
	char filled_up[PK_ROWS_PER_PAGE * PK_MAX_ROW_SIZE], *to = count % 4 ? filled_up : rows;
	quad columns[PK_MAX_ROW_SIZE / sizeof(uint32_t)][QUADS];
	const char *from = packed + row_size;
	size_t quads = (count + 3) / 4;

	for (size_t k = 0; k < row_size / sizeof(uint32_t); k++)
		from = unpack_column(from, quads, columns[k]);
	for (size_t done = 0; done < row_size; done += sizeof(quad)) {
		size_t at = group_at(done, row_size);

		add_differences(&columns[at / sizeof(uint32_t)], load(packed + at), quads, row_size,
				to + at);
	}
	if (count % 4)
		memcpy(rows, filled_up, count * row_size);
	return (size_t)(from - packed);
}
