/* SPDX-License-Identifier: MIT */
/* Shapes pay only with wide vectors, and have been measured only with AVX2. */
#include "libtrace/json/shapes.h"

#include <errno.h>
#include <stdlib.h>

#ifdef __x86_64__

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define STEP 64
#define LONGEST_SHAPE 4096
#define TABLE_BITS 12
#define STORE_SIZE ((size_t)512 * 1024)

/*
 * In the store, each shape is followed by its pattern: its text, with the least digit that may
 * stand in each digit's place. That is '0' or '1'.
 */
struct pk_shapes {
	uint16_t table[1 << TABLE_BITS]; /* steps into the store, whose first shape is empty */
	size_t used;
	char *store; /* in room, at the start of a cache line */
	char room[STORE_SIZE + STEP];
};

TARGET static inline __m256i load(const char *p)
{
	return _mm256_loadu_si256((const __m256i *)p);
}

TARGET static inline __m256i equal(__m256i bytes, char byte)
{
	return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

/* The sum puts the digits at the top of the signed range. */
TARGET static inline __m256i digits(__m256i bytes)
{
	return _mm256_cmpgt_epi8(_mm256_add_epi8(bytes, _mm256_set1_epi8(127 - '9')),
				 _mm256_set1_epi8(127 - 10));
}

TARGET static inline uint64_t bits(__m256i low, __m256i high)
{
	return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

/* Puts each byte's lowest bit where bits() finds it, and 1 for any digit. */
TARGET static inline __m256i outline(__m256i bytes)
{
	return digits(bytes) | _mm256_slli_epi16(bytes, 7);
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	return ((hash << 29 | hash >> 35) + word) * 0x9e3779b97f4a7c15;
}

struct guess {
	size_t len; /* 0 if there is none */
	size_t place;
};

/* The event probably ends where its braces balance. Those in strings can only spoil the guess. */
TARGET static inline struct guess guess_shape(struct pk_span text)
{
	size_t most = PK_MIN(text.len, LONGEST_SHAPE);
	uint64_t hash = 0;
	int64_t depth = 0;

	for (size_t at = 0; at < most; at += STEP) {
		__m256i low = load(text.at + at), high = load(text.at + at + 32);
		uint64_t opens = bits(equal(low, '{'), equal(high, '{'));
		uint64_t closes = bits(equal(low, '}'), equal(high, '}'));
		uint64_t word = bits(outline(low), outline(high));

		for (; closes; closes = _blsr_u64(closes)) {
			uint64_t so_far = _blsmsk_u64(closes);

			if (--depth + _mm_popcnt_u64(opens & so_far) == 0)
				return (struct guess){ at + _tzcnt_u64(closes) + 1,
						       mix(hash, word & so_far) >>
							       (64 - TABLE_BITS) };
		}
		depth += _mm_popcnt_u64(opens);
		hash = mix(hash, word);
	}
	return (struct guess){ 0 };
}

/* Zero in each byte that equals the pattern's, or lies between its '0' or '1' and '9'. */
TARGET static inline __m256i misfit(const char *text, const char *pattern)
{
	__m256i least = load(pattern);
	__m256i range = equal(least | _mm256_set1_epi8(1), '1') &
			_mm256_sub_epi8(_mm256_set1_epi8('9'), least);

	return _mm256_subs_epu8(_mm256_sub_epi8(load(text), least), range);
}

TARGET static inline bool fits(const char *text, const char *pattern, size_t len)
{
	__m256i wrong = _mm256_setzero_si256();
	size_t at = 0;
	uint64_t right;

	for (; at + STEP < len; at += STEP)
		wrong |=
			misfit(text + at, pattern + at) | misfit(text + at + 32, pattern + at + 32);
	right = bits(equal(misfit(text + at, pattern + at), 0),
		     equal(misfit(text + at + 32, pattern + at + 32), 0));
	/* What follows the pattern was never written, so its bits are masked off. */
	return _mm256_testz_si256(wrong, wrong) && !_bzhi_u64(~right, (unsigned)(len - at));
}

TARGET size_t pk_shapes_match(const struct pk_shapes *shapes, struct pk_span text,
			      const struct pk_shape **found, size_t most)
{
	size_t count = 0;

	for (; count < most; count++) {
		struct guess guess = guess_shape(text);
		const struct pk_shape *shape =
			(const void *)(shapes->store + (size_t)shapes->table[guess.place] * STEP);

		if (!guess.len || shape->len != guess.len ||
		    !fits(text.at, (const char *)(shape + 1), guess.len))
			break;
		found[count] = shape;
		text = (struct pk_span){ text.at + guess.len, text.len - guess.len };
	}
	return count;
}

/*
 * Returns false for a text whose digits matter: those of a \u escape, and any after "id", which
 * may make the key id2. A number must not start with 0 and go on, so such a start has to stay
 * another digit.
 */
TARGET static bool draw_pattern(struct pk_span text, char *pattern)
{
	pattern[0] = *text.at;
	for (size_t at = 1; at < text.len; at += 32) {
		const char *p = text.at + at;
		__m256i before = load(p - 1), bytes = load(p), after = load(p + 1);
		__m256i may_be_0 =
			digits(before) | equal(before, '.') | equal(bytes, '0') | ~digits(after);
		__m256i least = _mm256_add_epi8(_mm256_set1_epi8('1'), may_be_0);
		__m256i matters = (equal(before, '\\') & equal(bytes, 'u')) |
				  (equal(before, 'i') & equal(bytes, 'd') & digits(after));

		if (_bzhi_u32((uint32_t)_mm256_movemask_epi8(matters),
			      (unsigned)PK_MIN(text.len - at, 32)))
			return false;
		_mm256_storeu_si256((__m256i *)(pattern + at),
				    (least & digits(bytes)) | (bytes & ~digits(bytes)));
	}
	return true;
}

static void forget_all(struct pk_shapes *shapes)
{
	memset(shapes->table, 0, sizeof(shapes->table));
	memset(shapes->store, 0, sizeof(struct pk_shape));
	shapes->used = sizeof(struct pk_shape);
}

static void describe(struct pk_shape *shape, const char *gap, const struct pk_json_event *event)
{
	*shape = (struct pk_shape){ .gap = (uint16_t)(event->text - gap),
				    .len = (uint16_t)(event->text + event->len - gap),
				    .present = (uint16_t)event->present };
	for (enum pk_field field = 0; field < PK_OTHER_FIELD; field++) {
		if (!pk_event_has(event, field))
			continue;
		shape->places[field][0] = (uint16_t)(event->fields[field].at - gap);
		shape->places[field][1] = (uint16_t)event->fields[field].len;
	}
}

TARGET struct pk_shape *pk_shapes_add(struct pk_shapes *shapes, const char *gap,
				      const struct pk_json_event *event)
{
	struct pk_span text = pk_span_between(gap, event->text + event->len);
	size_t size = sizeof(struct pk_shape) + (text.len + STEP - 1) / STEP * STEP;
	struct guess guess = guess_shape(text);
	struct pk_shape *shape;

	if (guess.len != text.len)
		return NULL;
	/* Drawing may run one byte past the pattern. */
	if (shapes->used + size >= STORE_SIZE)
		forget_all(shapes);
	shape = (void *)(shapes->store + shapes->used);
	if (!draw_pattern(text, (char *)(shape + 1)))
		return NULL;
	describe(shape, gap, event);
	shapes->table[guess.place] = (uint16_t)(shapes->used / STEP);
	shapes->used += size;
	return shape;
}

int pk_shapes_new(const struct pk_scanner *scanner, struct pk_shapes **shapes)
{
	*shapes = NULL;
	if (scanner != pk_scanner_avx2())
		return 0;
	/* aligned_alloc() would fragment glibc's heap, by 3 kB for each input. */
	*shapes = malloc(sizeof(**shapes));
	if (!*shapes)
		return -ENOMEM;
	(*shapes)->store = (*shapes)->room + -(uintptr_t)(*shapes)->room % STEP;
	forget_all(*shapes);
	return 0;
}

#else

int pk_shapes_new(const struct pk_scanner *scanner, struct pk_shapes **shapes)
{
	(void)scanner;
	*shapes = NULL;
	return 0;
}

size_t pk_shapes_match(const struct pk_shapes *shapes, struct pk_span text,
		       const struct pk_shape **found, size_t most)
{
	(void)shapes, (void)text, (void)found, (void)most;
	return 0;
}

struct pk_shape *pk_shapes_add(struct pk_shapes *shapes, const char *gap,
			       const struct pk_json_event *event)
{
	(void)shapes, (void)gap, (void)event;
	return NULL;
}

#endif
