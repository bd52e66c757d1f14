/* SPDX-License-Identifier: MIT */
/* Slice numbers, choosing a stream and finding names. */
#include "tests/slices/fixture.h"

static void the_number_is_that_of_the_last_mark(void)
{
	static const char *const others[] = {
		"a.slice_007x",
		"a.slice_",
		"a.slice_-1",
		"a.slice_1.done",
		"msprof_1_slice_2.json",
		".slice_1",
		"a.slice_1/b",
		"a.slice_18446744073709551616",
		"",
	};
	uint64_t number;

	CU_ASSERT(pk_slices_number("a.slice_9.slice_0", &number, NULL) == 0 && number == 0);
	CU_ASSERT(pk_slices_number("d.slice_1/a.slice_007", &number, NULL) == 0 && number == 7);
	CU_ASSERT(pk_slices_number("a.slice_18446744073709551615", &number, NULL) == 0 &&
		  number == UINT64_MAX);
	for (size_t i = 0; i < sizeof(others) / sizeof(others[0]); i++)
		CU_ASSERT_EQUAL(pk_slices_number(others[i], &number, NULL), -EINVAL);
}

static void device_1_is_not_mixed_with_device_10(void)
{
	write_slice("d/h.data.1.slice_0", "A");
	write_slice("d/h.data.1.slice_1", "B");
	write_slice("d/h.data.10.slice_0", "x");
	write_slice("d/h.data.10.slice_1", "y");
	assert_joins("d", "h.data.1", 0, "AB");
	assert_joins("d", "h.data.10", 0, "xy");
	assert_refused("d", "h.data", PK_SLICES_FORCE, -ENOTUNIQ, "one of: h.data.1, h.data.10");
}

static void aging_is_not_mixed_with_unaging(void)
{
	write_slice("d/aging.api.slice_0", "A");
	write_slice("d/unaging.api.slice_0", "U");
	assert_joins("d", "aging.api", 0, "A");
	assert_joins("d", "unag", 0, "U");
	assert_refused("d", "api", 0, -ENOTUNIQ, "aging.api, unaging.api");
}

static void a_match_inside_a_number_or_unaging_is_warned_of(void)
{
	write_slice("d/h.data.10.slice_0", "x");
	write_slice("d/unaging.api.slice_0", "U");
	assert_warns("d", "h.data.1", 0, "x", "matches only h.data.10");
	assert_warns("d", "aging.api", 0, "U", "matches only unaging.api");
	assert_joins("d", "data.10", 0, "x");
}

static void a_file_that_is_no_slice_is_passed_over(void)
{
	write_slice("d/h.data.0.slice_0", "A");
	write_text("d/h.data.txt", "notes");
	write_text("d/._h.data.0.slice_0", "macOS attributes");
	assert_joins("d", "h.data", 0, "A");
}

static void a_folder_with_no_slices_is_an_error(void)
{
	write_text("d/host_start.log.0", "log");
	assert_refused("d", "host_start.log", 0, -ENOENT, "no file is named like a slice");
	assert_refused("d", NULL, 0, -ENOENT, "no file is named like a slice");
	assert_refused("absent", "h", 0, -ENOENT, "absent: No such file");
}

static void an_empty_name_is_refused(void)
{
	write_slice("d/a.slice_0", "A");
	write_slice("d/b.slice_0", "B");
	assert_refused("d", "", 0, -EINVAL, "empty");
}

static void data_is_searched_after_the_top(void)
{
	write_slice("d/top.log.slice_0", "T");
	write_slice("d/data/low.log.slice_0", "L");
	write_slice("d/data/top.slice_0", "exact");
	write_slice("d/other/far.slice_0", "F");
	assert_joins("d", "log", 0, "T");
	assert_joins("d/", "low", 0, "L");
	assert_joins("d", "top", 0, "exact");
	assert_refused("d", "far", 0, -ENOENT, "the streams are: data/low.log, data/top, top.log");
}

static void a_path_tells_namesakes_apart(void)
{
	write_slice("d/h.slice_0", "top");
	write_slice("d/data/h.slice_0", "data");
	write_slice("d/run/host/data/h.slice_0", "host");
	assert_warns("d", "h", 0, "top", "data/h has the same name");
	assert_joins("d", "data/h", PK_SLICES_RECURSIVE, "data");
	assert_joins("d", "host/data/h", PK_SLICES_RECURSIVE, "host");
}

static void a_long_list_of_streams_says_how_many_it_leaves_out(void)
{
	char path[128];

	for (int i = 0; i < 30; i++) {
		snprintf(path, sizeof(path), "d/%0100d.slice_0", i);
		write_text(path, "");
	}
	assert_refused("d", "x", 0, -ENOENT, " and 15 more");
}

static void assert_found(const char *text, const char *expected)
{
	struct pk_slices_names *names;
	char all[256] = "";
	size_t count, len = 0;

	REQUIRE(pk_slices_find("d", text, NULL, &names, NULL) == 0);
	count = pk_slices_names_count(names);
	for (size_t i = 0; i < count; i++)
		len += snprintf(all + len, sizeof(all) - len, "%s ", pk_slices_names_get(names, i));
	ASSERT_TEXT(all, expected);
	CU_ASSERT_PTR_NULL(pk_slices_names_get(names, count));
	pk_slices_names_free(names);
}

static void find_gives_every_name_in_natural_order(void)
{
	write_slice("d/h.slice_10", "");
	write_slice("d/h.slice_2", "");
	write_text("d/h.slice_3.zip", "");
	write_text("d/h.join", "");
	assert_found("h.", "h.join h.slice_2 h.slice_10 ");
	assert_found("start", "");
	write_text("d/data/start.log", "");
	write_text("d/data/h.slice_0", "");
	assert_found("start", "data/start.log ");
	assert_found("slice", "h.slice_2 h.slice_10 ");
}

static void unknown_flags_and_streams_are_refused(void)
{
	struct pk_slices *set;

	write_slice("d/h.slice_0", "A");
	assert_refused("d", "h", 1U << 20, -EINVAL, "does not know");
	REQUIRE(pk_slices_open("d", NULL, &set, NULL) == 0);
	CU_ASSERT_PTR_NULL(pk_slices_get_stream(set, 1));
	CU_ASSERT_EQUAL(pk_slices_join(set, 1, "result", NULL), -EINVAL);
	pk_slices_free(set);
}

const struct test name_tests[] = {
	TEST(the_number_is_that_of_the_last_mark),
	TEST(device_1_is_not_mixed_with_device_10),
	TEST(aging_is_not_mixed_with_unaging),
	TEST(a_match_inside_a_number_or_unaging_is_warned_of),
	TEST(a_file_that_is_no_slice_is_passed_over),
	TEST(a_folder_with_no_slices_is_an_error),
	TEST(an_empty_name_is_refused),
	TEST(data_is_searched_after_the_top),
	TEST(a_path_tells_namesakes_apart),
	TEST(a_long_list_of_streams_says_how_many_it_leaves_out),
	TEST(find_gives_every_name_in_natural_order),
	TEST(unknown_flags_and_streams_are_refused),
	END_OF_TESTS,
};
