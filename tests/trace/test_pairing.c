/* SPDX-License-Identifier: MIT */
/* Which calls of two ranks are one call. Times are in milliseconds. */
#include "libtrace/plan/job/pairing.h"
#include "tests/trace/suites.h"

#define MS 1000000
#define RUN(calls) ((struct pk_run){ calls, PK_COUNT(calls) })

static struct pk_run_call call(int64_t start, int64_t end, uint64_t step, uint32_t partner)
{
	return (struct pk_run_call){ start * MS, end * MS, PK_NO_ID, step, 0, partner };
}

static void calls_that_time_out_apart_are_paired_since_they_overlap(void)
{
	struct pk_run_call theirs[] = { call(0, 9, 1, 0), call(20, 21, 1, 0),
					call(30, 4030, 2, 0) };
	struct pk_run_call ours[] = { call(5, 9, 1, 0), call(31, 4070, 2, PK_UNPAIRED) };

	pk_pair_the_rest(RUN(ours), RUN(theirs), 0);
	CU_ASSERT_EQUAL(ours[1].partner, 2);
}

static void a_call_after_the_others_timeout_is_paired_only_within_its_step(void)
{
	struct pk_run_call theirs[] = { call(0, 9, 1, 0), call(30, 4030, 2, 0) };

	for (uint64_t step = 2; step <= 3; step++) {
		struct pk_run_call ours[] = { call(5, 9, 1, 0),
					      call(6000, 6001, step, PK_UNPAIRED) };

		pk_pair_the_rest(RUN(ours), RUN(theirs), 0);
		CU_ASSERT_EQUAL(ours[1].partner, step == 2 ? 1 : PK_UNPAIRED);
	}
}

static void calls_that_two_threads_start_at_once_go_by_their_ends(void)
{
	struct pk_run_call theirs[] = { call(0, 50, 1, 0), call(10, 90, 1, 0) };

	for (int64_t apart = 0; apart <= 5; apart += 5) {
		struct pk_run_call ours[] = { call(20, 90, 1, 0), call(20 + apart, 50, 1, 1) };

		pk_pair_the_rest(RUN(ours), RUN(theirs), 0);
		CU_ASSERT_EQUAL(ours[0].partner, apart ? 0 : 1);
		CU_ASSERT_EQUAL(ours[1].partner, apart ? 1 : 0);
	}
}

/* Our ninth call ends late, and just when their tenth does. */
static void a_call_that_a_busy_host_ends_late_keeps_its_place_in_the_step(void)
{
	const struct pk_pairing_terms terms = { .ends_loosely = true };
	struct pk_run_call ours[24], theirs[24];
	int64_t end = 0;

	for (uint32_t i = 0; i < PK_COUNT(ours); i++) {
		end += 10 + i * i * 7 % 43;
		ours[i] = theirs[i] = call(end - 5, end, i / 4, PK_UNPAIRED);
	}
	ours[8].end = theirs[9].end;
	ours[9].end += 3 * MS;
	CU_ASSERT_EQUAL(pk_pair(RUN(ours), RUN(theirs), &terms), PK_PAIRED_SURELY);
	for (uint32_t i = 0; i < PK_COUNT(ours); i++)
		CU_ASSERT_EQUAL(ours[i].partner, i);
}

const struct test pairing_tests[] = {
	TEST(calls_that_time_out_apart_are_paired_since_they_overlap),
	TEST(a_call_after_the_others_timeout_is_paired_only_within_its_step),
	TEST(calls_that_two_threads_start_at_once_go_by_their_ends),
	TEST(a_call_that_a_busy_host_ends_late_keeps_its_place_in_the_step),
	END_OF_TESTS,
};
