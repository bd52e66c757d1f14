/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "libtrace/io/page_packing.h"
#include "libtrace/io/sorter.h"
#include "tests/trace/suites.h"

/* Each column gets differences of another width and shift, from none to all 32 bits. */
static void fill_rows(uint32_t *rows, size_t count, size_t columns, uint64_t *state)
{
	for (size_t k = 0; k < columns; k++) {
		uint64_t mask = (UINT64_C(1) << next_random(state) % 36) - 1;
		uint64_t shift = next_random(state) % 2 ? next_random(state) % 32 : 0;
		uint64_t base = next_random(state);

		for (size_t i = 0; i < count; i++)
			rows[i * columns + k] =
				(uint32_t)(base + ((next_random(state) & mask) << shift));
	}
}

static void any_page_is_unpacked_as_it_was(void)
{
	uint64_t state = 1;

	for (size_t size = 16; size <= PK_MAX_ROW_SIZE; size += 4) {
		for (size_t count = 1; count <= PK_ROWS_PER_PAGE; count++) {
			uint32_t *rows = malloc(count * size), *back = malloc(count * size);
			char packed[PK_PACKED_ROOM(PK_MAX_ROW_SIZE)];
			size_t len;

			REQUIRE(rows && back);
			fill_rows(rows, count, size / 4, &state);
			len = pk_pack_page(rows, count, size, packed);
			CU_ASSERT(len <= PK_PACKED_ROOM(size));
			CU_ASSERT_EQUAL(pk_unpack_page(packed, count, size, back), len);
			CU_ASSERT(memcmp(rows, back, count * size) == 0);
			free(rows);
			free(back);
		}
	}
}

struct tally {
	uint64_t count, last_key, sum;
	struct pk_sorter *next;
};

static int tally_item(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct tally *tally = context;

	if (item->key < tally->last_key)
		return -EDOM;
	tally->count++;
	tally->last_key = item->key;
	tally->sum += item->key * item->tag;
	return tally->next ? pk_sorter_add(tally->next, item, err) : 0;
}

/* There are so many runs that some are joined. */
static void a_drained_sorter_gives_all_in_order_and_its_room_to_the_next(void)
{
	enum {
		COUNT = 100000
	};
	struct pk_meter meter = { 0 };
	struct pk_spool spool;
	const struct pk_env env = { .tuning.chunk_size = 1024, .spool = &spool, .meter = &meter };
	struct pk_sorter first = { .env = &env }, second = { .env = &env };
	struct tally swept = { 0 }, drained = { .next = &second }, again = { 0 };
	uint64_t state = 1, sum = 0, size;

	pk_spool_init(&spool, UINT64_MAX);
	for (uint64_t i = 0; i < COUNT; i++) {
		const struct pk_item item = { next_random(&state) >> 32, .tag = i };

		sum += item.key * item.tag;
		REQUIRE(pk_sorter_add(&first, &item, NULL) == 0);
	}
	CU_ASSERT_EQUAL(first.joined_count, 1);
	CU_ASSERT_EQUAL(pk_sorter_sweep(&first, tally_item, &swept, NULL), 0);
	size = spool.size;
	CU_ASSERT(size < COUNT * sizeof(struct pk_item) / 3);
	CU_ASSERT_EQUAL(pk_sorter_drain(&first, tally_item, &drained, NULL), 0);
	CU_ASSERT(spool.released_count > 0);
	CU_ASSERT_EQUAL(pk_sorter_drain(&second, tally_item, &again, NULL), 0);
	CU_ASSERT(swept.count == COUNT && drained.count == COUNT && again.count == COUNT);
	CU_ASSERT(swept.sum == sum && drained.sum == sum && again.sum == sum);
	pk_spool_close(&spool);
}

const struct test sorting_tests[] = {
	TEST(any_page_is_unpacked_as_it_was),
	TEST(a_drained_sorter_gives_all_in_order_and_its_room_to_the_next),
	END_OF_TESTS,
};
