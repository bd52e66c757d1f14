/* SPDX-License-Identifier: MIT */
/* The scanner with NEON. */
#include "libtrace/json/scan.h"

#ifdef __AARCH64EL__

#include <arm_neon.h>
#include <sys/auxv.h>

#define SCAN_TARGET

static inline uint8x16_t load(const char *p)
{
	return vld1q_u8((const uint8_t *)p);
}

/* Four bits for each byte of flags. */
static inline uint64_t nibbles(uint8x16_t flags)
{
	return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(flags), 4)), 0);
}

static inline const char *past_plain(const char *p)
{
	for (;; p += 16) {
		uint8x16_t bytes = load(p);
		/* Signed, so that bytes above 127 count as below ' '. */
		uint8x16_t low = vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(' '));
		uint8x16_t marks = vorrq_u8(vceqq_u8(bytes, vdupq_n_u8('"')),
					    vceqq_u8(bytes, vdupq_n_u8('\\')));
		uint64_t stops = nibbles(vorrq_u8(low, marks));

		if (stops)
			return p + __builtin_ctzll(stops) / 4;
	}
}

static inline const char *past_digits(const char *p)
{
	for (;; p += 16) {
		uint64_t stops =
			nibbles(vcgtq_u8(vsubq_u8(load(p), vdupq_n_u8('0')), vdupq_n_u8(9)));

		if (stops)
			return p + __builtin_ctzll(stops) / 4;
	}
}

static inline const char *past_spaces(const char *p)
{
	/* Each space stands at the index of its low four bits. */
	static const uint8_t spaces[16] = { [0] = ' ', [9] = '\t', [10] = '\n', [13] = '\r' };

	for (;; p += 16) {
		uint8x16_t bytes = load(p);
		uint8x16_t found = vqtbl1q_u8(vld1q_u8(spaces), vandq_u8(bytes, vdupq_n_u8(15)));
		uint64_t stops = ~nibbles(vceqq_u8(bytes, found));

		if (stops)
			return p + __builtin_ctzll(stops) / 4;
	}
}

static inline unsigned equal_bytes(const char *a, const char *b)
{
	for (unsigned at = 0; at < PK_CACHED_KEY_SIZE; at += 16) {
		uint64_t stops = ~nibbles(vceqq_u8(load(a + at), load(b + at)));

		if (stops)
			return at + __builtin_ctzll(stops) / 4;
	}
	return PK_CACHED_KEY_SIZE;
}

#include "libtrace/json/scan_grammar.h"

const struct pk_scanner *pk_scanner_neon(void)
{
	static const struct pk_scanner scanner = { "neon", scan_event, scan_value };

	return getauxval(AT_HWCAP) & HWCAP_ASIMD ? &scanner : NULL;
}

#else

const struct pk_scanner *pk_scanner_neon(void)
{
	return NULL;
}

#endif
