/* SPDX-License-Identifier: MIT */
#include "libtrace/io/fingerprint.h"

#include <string.h>

#include "common/shared.h"

#define ROW PK_FINGERPRINT_ROW
#define BLOCK_ROWS 128
/* These are mixed in one by one, so that small traces with swapped or opposite changes differ. */
#define HEAD_ROWS BLOCK_ROWS

typedef uint64_t four_words __attribute__((vector_size(32), aligned(1), may_alias));

__attribute__((always_inline)) static inline void sum_rows(uint64_t *sums, const char *text,
							   size_t count)
{
	four_words *to = (four_words *)sums;
	four_words a = to[0], b = to[1], c = to[2], d = to[3], e = to[4], f = to[5], g = to[6];

	for (const char *end = text + count * ROW; text < end; text += ROW) {
		const four_words *row = (const four_words *)text;

		a += row[0], b += row[1], c += row[2], d += row[3];
		e += row[4], f += row[5], g += row[6];
	}
	to[0] = a, to[1] = b, to[2] = c, to[3] = d, to[4] = e, to[5] = f, to[6] = g;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void sum_rows_avx2(uint64_t *sums, const char *text,
							  size_t count)
{
	sum_rows(sums, text, count);
}
#endif

static void sum_rows_fastest(uint64_t *sums, const char *text, size_t count)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		sum_rows_avx2(sums, text, count);
		return;
	}
#endif
	sum_rows(sums, text, count);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static void mix_sums(struct pk_fingerprint *state)
{
	uint64_t hash = state->hash;

	for (size_t i = 0; i < PK_COUNT(state->sums); i++)
		hash = mix(hash, state->sums[i]);
	state->hash = hash;
	memset(state->sums, 0, sizeof(state->sums));
}

static void add_rows(struct pk_fingerprint *state, const char *text, size_t count)
{
	while (count) {
		size_t room = state->rows < HEAD_ROWS ? 1 : BLOCK_ROWS - state->rows % BLOCK_ROWS;
		size_t taken = PK_MIN(count, room);

		sum_rows_fastest(state->sums, text, taken);
		if (taken == room)
			mix_sums(state);
		state->rows += taken;
		text += taken * ROW;
		count -= taken;
	}
}

void pk_fingerprint_add(struct pk_fingerprint *state, const char *text, size_t len)
{
	size_t first = PK_MIN(len, ROW - state->row_len);

	if (!len)
		return;
	memcpy(state->row + state->row_len, text, first);
	state->row_len += first;
	if (state->row_len < ROW)
		return;
	add_rows(state, state->row, 1);
	add_rows(state, text + first, (len - first) / ROW);
	state->row_len = (len - first) % ROW;
	memcpy(state->row, text + len - state->row_len, state->row_len);
}

uint64_t pk_fingerprint_finish(struct pk_fingerprint *state)
{
	uint64_t hash;

	memset(state->row + state->row_len, 0, ROW - state->row_len);
	sum_rows_fastest(state->sums, state->row, 1);
	mix_sums(state);
	hash = mix(state->hash, state->rows * ROW + state->row_len);
	return hash ? hash : 1;
}
