/* SPDX-License-Identifier: MIT */
/* Where results go, what a failure leaves, and the reader. */
#include "tests/slices/fixture.h"

static void write_pair(void)
{
	write_slice("d/h.log.slice_0", "A");
	write_slice("d/h.log.slice_1", "B");
}

static void several_slices_are_joined_beside_them(void)
{
	write_pair();
	write_text("d/h.log.join", "stale");
	ASSERT_TEXT(join("d", "log", NULL, 0).result, "d/h.log.join");
	assert_file("d/h.log.join", "AB");
	CU_ASSERT_EQUAL(count_entries("d"), 5);
}

static void one_slice_is_its_own_result_despite_a_complete_marker(void)
{
	write_text("d/h.slice_0", "A");
	write_text("d/h.slice_0.complete", "");
	ASSERT_TEXT(join("d", "h", NULL, 0).result, "d/h.slice_0");
	CU_ASSERT_EQUAL(count_entries("d"), 2);
}

static void a_stale_result_beside_one_slice_is_warned_of(void)
{
	write_slice("d/h.slice_0", "A");
	write_text("d/h.join", "stale");
	ASSERT_CONTAINS(join("d", "h", NULL, 0).warnings, "d/h.join is left from an earlier join");
}

static void an_output_path_leaves_the_folder_untouched(void)
{
	struct stat before, after;

	write_pair();
	REQUIRE(stat("d", &before) == 0);
	assert_joins("d", "h", 0, "AB");
	REQUIRE(stat("d", &after) == 0);
	CU_ASSERT(!memcmp(&before.st_mtim, &after.st_mtim, sizeof(before.st_mtim)));
	CU_ASSERT_EQUAL(count_entries("d"), 4);
}

static void neither_result_nor_log_may_land_on_an_input(void)
{
	static const char *const paths[] = {
		"d/h.log.slice_0",
		"d/../d/h.log.slice_1.done",
		"d/h.log.slice_3",
		"d/other.slice_0",
		"link",
		"elsewhere",
	};

	write_pair();
	write_slice("d/other.slice_0", "O");
	write_text("elsewhere", "C");
	REQUIRE(symlink("d/other.slice_0", "link") == 0);
	REQUIRE(symlink("../elsewhere", "d/h.log.slice_2") == 0);
	for (size_t i = 0; i < sizeof(paths) / sizeof(paths[0]); i++) {
		const struct pk_slices_opts logged = { .log = paths[i] };

		CU_ASSERT_EQUAL(join("d", "h.log", paths[i], 0).code, -EINVAL);
		CU_ASSERT_EQUAL(join_with("d", "h.log", "result", logged).code, -EINVAL);
	}
	assert_warns("d", "h.log", 0, "ABC", "unverified");
	assert_joins("d", "other", 0, "O");
	CU_ASSERT_EQUAL(join("d", "h.log", "h.log.slice_0", 0).code, 0);
}

static int stop_at_zero(void *user, const struct pk_progress *progress)
{
	(void)progress;
	return (*(int *)user)-- == 0;
}

static void cancelling_at_any_point_leaves_the_previous_results(void)
{
	int stops = 0, countdown = 0;
	const struct pk_slices_opts opts = { .progress = stop_at_zero, .user = &countdown };

	write_pair();
	write_slice("d/data/z.slice_0", "Z");
	write_text("out/h.log.join", "previous");
	for (; join_with("d", NULL, "out", opts).code == -ECANCELED; countdown = ++stops) {
		assert_file("out/h.log.join", "previous");
		CU_ASSERT_EQUAL(count_entries("out"), 1);
	}
	CU_ASSERT(stops >= 8);
	assert_file("out/h.log.join", "AB");
	assert_file("out/data/z.join", "Z");
}

static int rewrite_second_slice(void *user, const struct pk_progress *progress)
{
	if (strcmp(progress->stage, "joining") == 0)
		write_text("d/h.log.slice_1", user);
	return 0;
}

static void a_slice_that_changes_during_the_join_fails_it(void)
{
	char contents[][8] = { "", "longer" };

	for (size_t i = 0; i < 2; i++) {
		const struct pk_slices_opts opts = { .progress = rewrite_second_slice,
						     .user = contents[i] };

		write_pair();
		ASSERT_CONTAINS(join_with("d", "h", NULL, opts).err.message, "slice_1 changed");
		CU_ASSERT_EQUAL(count_entries("d"), 4);
	}
}

static void one_broken_stream_stops_a_join_of_all(void)
{
	write_slice("d/device_0/data/a.slice_0", "A");
	write_slice("d/host/data/b.slice_0", "B");
	write_text("d/host/data/c.slice_0.zip", "");
	assert_refused("d", NULL, PK_SLICES_RECURSIVE, -EBADMSG, "c.slice_0.zip");
	ASSERT_CONTAINS(join("d", NULL, "x/y/", PK_SLICES_RECURSIVE | PK_SLICES_FORCE).warnings,
			"d/host/data/c has no usable slice");
	assert_file("x/y/device_0/data/a.join", "A");
	assert_file("x/y/host/data/b.join", "B");
	CU_ASSERT_EQUAL(count_entries("x/y/host/data"), 1);
}

static void links_to_folders_are_not_followed_except_data(void)
{
	write_slice("real/h.slice_0", "A");
	REQUIRE(mkdir("d", 0777) == 0 && symlink("../real", "d/data") == 0);
	REQUIRE(symlink(".", "d/loop") == 0);
	assert_warns("d", "h", PK_SLICES_RECURSIVE, "A", "d/loop is a link");
}

static void a_link_in_the_output_tree_is_refused(void)
{
	write_slice("d/data/h.slice_0", "A");
	REQUIRE(mkdir("outside", 0777) == 0 && mkdir("result", 0777) == 0);
	REQUIRE(symlink("../outside", "result/data") == 0);
	assert_refused("d", NULL, 0, -EINVAL, "result/data is a link");
	CU_ASSERT_EQUAL(count_entries("outside"), 0);
	REQUIRE(symlink("outside", "chosen") == 0);
	CU_ASSERT_EQUAL(join("d", NULL, "chosen", 0).code, 0);
	assert_file("outside/data/h.join", "A");
}

static void assert_read_in_random_steps(const char *expected, size_t len, uint64_t *seed)
{
	struct pk_slices_reader *reader;
	struct pk_slices *set;
	char bytes[400];

	REQUIRE(pk_slices_open("d", NULL, &set, NULL) == 0);
	REQUIRE(pk_slices_reader_open(set, 0, &reader, NULL) == 0);
	for (size_t at = 0; at < len;) {
		size_t wanted = next_random(seed) % sizeof(bytes);
		size_t due = wanted < len - at ? wanted : len - at;

		REQUIRE(pk_slices_reader_read(reader, bytes, wanted, NULL) == (int64_t)due);
		CU_ASSERT(!memcmp(bytes, expected + at, due));
		at += due;
	}
	CU_ASSERT_EQUAL(pk_slices_reader_read(reader, bytes, 1, NULL), 0);
	pk_slices_reader_free(reader);
	pk_slices_free(set);
}

static void random_slices_are_joined_and_read_in_numeric_order(void)
{
	char whole[120 * 200], path[32], *joined;
	size_t len = 0, joined_len;
	uint64_t seed = 1;

	for (size_t i = 0; i < sizeof(whole); i++)
		whole[i] = (char)next_random(&seed);
	for (int i = 0; i < 120; i++) {
		size_t size = next_random(&seed) % 4 ? next_random(&seed) % 200 : 0;

		snprintf(path, sizeof(path), "d/h.slice_%d", i);
		write_bytes(path, whole + len, size);
		len += size;
	}
	assert_read_in_random_steps(whole, len, &seed);
	CU_ASSERT_EQUAL(count_entries("d"), 120);
	REQUIRE(join("d", "h", NULL, 0).code == 0);
	joined = read_bytes("d/h.join", &joined_len);
	CU_ASSERT(joined_len == len && !memcmp(joined, whole, len));
	free(joined);
}

static void a_reader_never_skips_past_a_failure(void)
{
	struct pk_slices_reader *reader;
	struct pk_slices *set;
	char bytes[8];

	write_pair();
	REQUIRE(pk_slices_open("d", NULL, &set, NULL) == 0);
	REQUIRE(pk_slices_reader_open(set, 0, &reader, NULL) == 0);
	REQUIRE(unlink("d/h.log.slice_0") == 0);
	CU_ASSERT_EQUAL(pk_slices_reader_read(reader, bytes, sizeof(bytes), NULL), -ENOENT);
	CU_ASSERT_EQUAL(pk_slices_reader_read(reader, bytes, sizeof(bytes), NULL), -ENOENT);
	pk_slices_reader_free(reader);
	pk_slices_free(set);
}

static void a_reader_refuses_a_broken_stream(void)
{
	struct pk_slices_reader *reader;
	struct pk_slices *set;

	write_slice("d/h.slice_0", "A");
	write_slice("d/h.slice_2", "C");
	REQUIRE(pk_slices_open("d", NULL, &set, NULL) == 0);
	CU_ASSERT_EQUAL(pk_slices_reader_open(set, 0, &reader, NULL), -EBADMSG);
	CU_ASSERT_PTR_NULL(reader);
	pk_slices_free(set);
}

const struct test join_tests[] = {
	TEST(several_slices_are_joined_beside_them),
	TEST(one_slice_is_its_own_result_despite_a_complete_marker),
	TEST(a_stale_result_beside_one_slice_is_warned_of),
	TEST(an_output_path_leaves_the_folder_untouched),
	TEST(neither_result_nor_log_may_land_on_an_input),
	TEST(cancelling_at_any_point_leaves_the_previous_results),
	TEST(a_slice_that_changes_during_the_join_fails_it),
	TEST(one_broken_stream_stops_a_join_of_all),
	TEST(links_to_folders_are_not_followed_except_data),
	TEST(a_link_in_the_output_tree_is_refused),
	TEST(random_slices_are_joined_and_read_in_numeric_order),
	TEST(a_reader_never_skips_past_a_failure),
	TEST(a_reader_refuses_a_broken_stream),
	END_OF_TESTS,
};
