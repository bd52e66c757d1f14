/* SPDX-License-Identifier: MIT */
/* What makes a stream broken or doubtful, and what a forced join then gives. */
#include "tests/slices/fixture.h"

static void a_backup_copy_is_not_joined_twice(void)
{
	write_slice("d/h.slice_0", "A");
	write_text("d/h.slice_0.bak", "A");
	write_slice("d/h.slice_1", "B");
	assert_joins("d", "h", 0, "AB");
}

static void a_renamed_last_slice_is_warned_of(void)
{
	write_slice("d/h.slice_0", "A");
	write_text("d/h.slice_1.gz", "B");
	write_text("d/h.slice_99999999999999999999", "C");
	assert_warns("d", "h", 0, "A", "d/h.slice_1* is ignored");
	assert_warns("d", "h", 0, "A", "its number is too large");
}

static void gaps_are_faults(void)
{
	write_slice("d/h.slice_3", "D");
	write_slice("d/h.slice_5", "F");
	write_slice("d/h.slice_10", "K");
	assert_refused("d", "h", 0, -EBADMSG, "d/h.slice_4 is missing (the first of 2 faults)");
	assert_warns("d", "h", PK_SLICES_FORCE, "DFK", "d/h.slice_6 to slice_9 are missing");
}

static void a_late_start_is_a_fault_only_where_nothing_ages(void)
{
	write_slice("d/aging.api.slice_2", "C");
	write_slice("d/unaging.api.slice_2", "U");
	write_slice("d/ts_track.data.0.slice_1", "T");
	assert_warns("d", "aging.api", 0, "C", "slice_0 to slice_1 are gone");
	assert_refused("d", "unaging.api", 0, -EBADMSG, "never aged");
	assert_refused("d", "ts_track", 0, -EBADMSG, "ts_track.data.0.slice_0 is missing");
}

static void a_done_file_reveals_a_lost_last_slice(void)
{
	write_slice("d/h.slice_0", "A");
	write_text("d/h.slice_1.done", "filesize:1\n");
	assert_refused("d", "h", 0, -EBADMSG, "h.slice_1.done exists, but its slice is missing");
}

static void two_spellings_of_a_number_are_a_fault(void)
{
	write_slice("d/h.slice_1", "A");
	write_slice("d/h.slice_01", "BB");
	assert_refused("d", "h", 0, -EBADMSG, "d/h.slice_01 is a duplicate");
	assert_warns("d", "h", PK_SLICES_FORCE, "A", "duplicate");
}

static void a_slice_that_is_only_zipped_is_a_fault(void)
{
	write_text("d/h.slice_0.zip", "");
	write_slice("d/h.slice_1", "B");
	assert_refused("d", "h", 0, -EBADMSG, "d/h.slice_0.zip is the only copy");
	assert_warns("d", "h", PK_SLICES_FORCE, "B", "h.slice_0.zip");
	write_slice("d/h.slice_0", "A");
	assert_joins("d", "h", PK_SLICES_UNZIP, "AB");
}

static void a_size_that_differs_from_its_done_file_is_a_fault(void)
{
	write_text("d/h.slice_0", "A");
	write_text("d/h.slice_0.done", "filesize:9\n");
	write_slice("d/h.slice_1", "B");
	assert_refused("d", "h", 0, -EBADMSG,
		       "d/h.slice_0 holds 1 byte, but its .done file says 9");
	assert_warns("d", "h", PK_SLICES_FORCE, "AB", "says 9");
}

static void a_slice_that_is_no_file_is_a_fault(void)
{
	write_slice("d/h.slice_0", "A");
	REQUIRE(mkdir("d/h.slice_1", 0777) == 0);
	REQUIRE(mkfifo("d/h.slice_2", 0666) == 0);
	REQUIRE(symlink("nowhere", "d/h.slice_3") == 0);
	assert_refused("d", "h", 0, -EBADMSG, "h.slice_1 is not a regular file (the first of 3");
	CU_ASSERT_EQUAL(join("d", "h", NULL, 0).code, -EBADMSG);
	CU_ASSERT(access("d/h.join", F_OK) < 0);
}

static void force_cannot_make_a_stream_of_nothing(void)
{
	write_text("d/h.slice_0.zip", "");
	assert_refused("d", "h", PK_SLICES_FORCE, -EBADMSG, "d/h has no usable slice");
}

static void slices_with_no_done_file_make_one_warning(void)
{
	write_slice("d/h.slice_0", "A");
	write_text("d/h.slice_1", "B");
	write_text("d/h.slice_2", "C");
	write_text("d/h.slice_2.done", "");
	assert_warns("d", "h", 0, "ABC", "d/h.slice_1 to slice_2 are unverified");
}

static void a_done_file_may_be_saved_in_other_ways(void)
{
	static const char *const forms[] = {
		"filesize:2",
		"filesize:2\r\nstarttime:0\r\n",
		"starttime:0\rfilesize:2\r",
		"\357\273\277filesize:2\n",
		"\ntitle\n\n FileSize :\t02 \n",
	};

	write_text("d/h.slice_0", "AB");
	for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
		write_text("d/h.slice_0.done", forms[i]);
		assert_joins("d", "h", 0, "AB");
	}
}

static void a_done_file_with_no_clear_size_is_a_fault(void)
{
	static const char *const forms[] = {
		"filesize:",
		"filesize:2x",
		"filesize:-2",
		"starttime:0\n",
		"filesize:1\nfilesize:2\n",
		"filesize:18446744073709551618",
	};
	char oversized[5000];

	write_text("d/h.slice_0", "AB");
	for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
		write_text("d/h.slice_0.done", forms[i]);
		assert_refused("d", "h", 0, -EBADMSG, "filesize:BYTES");
	}
	snprintf(oversized, sizeof(oversized), "%-4097s", "filesize:2");
	write_text("d/h.slice_0.done", oversized);
	assert_refused("d", "h", 0, -EBADMSG, "filesize:BYTES");
}

static void inspecting_lists_the_problems_in_order(void)
{
	static const struct pk_slices_problem expected[] = {
		{ PK_SLICES_PROBLEM_AGED, 0, 0, 1, "aged" },
		{ PK_SLICES_PROBLEM_NO_DONE, 0, 2, 2, "no_done" },
		{ PK_SLICES_PROBLEM_GAP, 1, 3, UINT64_MAX - 1, "gap" },
	};
	const struct pk_slices_stream *stream;
	struct pk_slices *set;

	write_text("d/h.slice_2", "AB");
	write_slice("d/h.slice_18446744073709551615", "C");
	REQUIRE(pk_slices_open("d", NULL, &set, NULL) == 0);
	stream = pk_slices_get_stream(set, 0);
	CU_ASSERT_EQUAL(stream->state, PK_SLICES_STATE_UNCHECKED);
	REQUIRE(pk_slices_inspect(set, 0, NULL) == 0 && stream->problem_count == 3);
	CU_ASSERT_EQUAL(stream->state, PK_SLICES_STATE_BROKEN);
	CU_ASSERT(stream->slices == 2 && stream->bytes == 3 && stream->verified == 1);
	for (size_t i = 0; i < 3; i++) {
		const struct pk_slices_problem *problem = pk_slices_get_problem(set, 0, i);

		CU_ASSERT(problem->kind == expected[i].kind && problem->fault == expected[i].fault);
		CU_ASSERT(problem->first == expected[i].first && problem->last == expected[i].last);
		ASSERT_TEXT(pk_slices_problem_name(problem->kind), expected[i].message);
	}
	CU_ASSERT_PTR_NULL(pk_slices_get_problem(set, 0, 3));
	pk_slices_free(set);
}

static void a_flood_of_warnings_is_cut_short_but_shows_faults(void)
{
	char path[32];

	for (int i = 0; i < 50; i++) {
		snprintf(path, sizeof(path), "d/h.slice_%d", i);
		(i % 2 ? write_slice : write_text)(path, "");
	}
	write_slice("d/h.slice_51", "Z");
	assert_warns("d", "h", PK_SLICES_FORCE, "Z", "d/h.slice_50 is missing");
	assert_warns("d", "h", PK_SLICES_FORCE, "Z", "d/h has 6 more problems");
}

const struct test verify_tests[] = {
	TEST(a_backup_copy_is_not_joined_twice),
	TEST(a_renamed_last_slice_is_warned_of),
	TEST(gaps_are_faults),
	TEST(a_late_start_is_a_fault_only_where_nothing_ages),
	TEST(a_done_file_reveals_a_lost_last_slice),
	TEST(two_spellings_of_a_number_are_a_fault),
	TEST(a_slice_that_is_only_zipped_is_a_fault),
	TEST(a_size_that_differs_from_its_done_file_is_a_fault),
	TEST(a_slice_that_is_no_file_is_a_fault),
	TEST(force_cannot_make_a_stream_of_nothing),
	TEST(slices_with_no_done_file_make_one_warning),
	TEST(a_done_file_may_be_saved_in_other_ways),
	TEST(a_done_file_with_no_clear_size_is_a_fault),
	TEST(inspecting_lists_the_problems_in_order),
	TEST(a_flood_of_warnings_is_cut_short_but_shows_faults),
	END_OF_TESTS,
};
