/* SPDX-License-Identifier: MIT */
/* The scanner with AVX2. Only its own functions use it, so the library runs on any x86-64. */
#include "libtrace/json/scan.h"

#ifdef __x86_64__

#include <immintrin.h>

#define SCAN_TARGET __attribute__((target("avx2,bmi,bmi2")))

SCAN_TARGET static inline __m256i load(const char *p)
{
	return _mm256_loadu_si256((const __m256i *)p);
}

SCAN_TARGET static inline unsigned bits(__m256i flags)
{
	return (unsigned)_mm256_movemask_epi8(flags);
}

SCAN_TARGET static inline const char *past_plain(const char *p)
{
	for (;; p += 32) {
		__m256i bytes = load(p);
		/*
		 * Flipping bit 1 turns '"' into ' ', so one signed comparison finds it, the
		 * controls and the bytes above 127.
		 */
		__m256i low = _mm256_cmpgt_epi8(_mm256_set1_epi8(' ' + 1),
						_mm256_xor_si256(bytes, _mm256_set1_epi8(2)));
		unsigned stops = bits(
			_mm256_or_si256(low, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'))));

		if (stops)
			return p + _tzcnt_u32(stops);
	}
}

SCAN_TARGET static inline const char *past_digits(const char *p)
{
	for (;; p += 32) {
		/* The sum puts the digits at the bottom of the signed range. */
		__m256i moved = _mm256_add_epi8(load(p), _mm256_set1_epi8(128 - '0'));
		unsigned stops = bits(_mm256_cmpgt_epi8(moved, _mm256_set1_epi8(-128 + 9)));

		if (stops)
			return p + _tzcnt_u32(stops);
	}
}

SCAN_TARGET static inline const char *past_spaces(const char *p)
{
	/* Each space stands at the index of its low four bits. */
	const __m256i spaces = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', 0, 0, '\r', 0, 0));

	for (;; p += 32) {
		__m256i bytes = load(p);
		unsigned stops =
			~bits(_mm256_cmpeq_epi8(bytes, _mm256_shuffle_epi8(spaces, bytes)));

		if (stops)
			return p + _tzcnt_u32(stops);
	}
}

SCAN_TARGET static inline unsigned equal_bytes(const char *a, const char *b)
{
	return _tzcnt_u32(~bits(_mm256_cmpeq_epi8(load(a), load(b))));
}

#include "libtrace/json/scan_grammar.h"

const struct pk_scanner *pk_scanner_avx2(void)
{
	static const struct pk_scanner scanner = { "avx2", scan_event, scan_value };
	bool usable = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
		      __builtin_cpu_supports("bmi2");

	return usable ? &scanner : NULL;
}

#else

const struct pk_scanner *pk_scanner_avx2(void)
{
	return NULL;
}

#endif
