/* SPDX-License-Identifier: MIT */
/* The titled report writer, and the log of joins. */
#include "tests/slices/fixture.h"

#define RULE "===================="

static void lines_are_appended_and_titles_are_ruled(void)
{
	const char *const lines[] = { "title: Ops", "a title: no", "" };

	CU_ASSERT_EQUAL(pk_slices_report("r", lines, 3, 0, NULL), 0);
	CU_ASSERT_EQUAL(pk_slices_report("r", lines + 1, 1, 0, NULL), 0);
	assert_file("r", RULE " Ops" RULE "\na title: no\n\na title: no\n");
	CU_ASSERT_EQUAL(pk_slices_report("r", lines, 1, PK_SLICES_REPORT_START, NULL), 0);
	assert_file("r", RULE " Ops" RULE "\n");
	CU_ASSERT_EQUAL(pk_slices_report("r", NULL, 0, PK_SLICES_REPORT_START, NULL), 0);
	assert_file("r", "");
}

static void a_bad_line_leaves_the_old_report(void)
{
	const char *const lines[] = { "fine", NULL };

	write_text("r", "old\n");
	CU_ASSERT_EQUAL(pk_slices_report("r", lines, 2, PK_SLICES_REPORT_START, NULL), -EINVAL);
	assert_file("r", "old\n");
}

static void the_log_records_a_join_and_its_faults(void)
{
	const struct pk_slices_opts opts = { .flags = PK_SLICES_FORCE, .log = "log" };

	write_slice("d/h\n.slice_0", "A");
	write_slice("d/h\n.slice_2", "CC");
	write_text("log", "earlier\n");
	CU_ASSERT_EQUAL(join_with("d", "h", "out", opts).code, 0);
	assert_file("log", "earlier\n" RULE "h\\x0a" RULE "\n"
			   "source: d/h\\x0a\nresult: out\nslices: 2\nbytes: 3\nstate: broken\n"
			   "fault: d/h\\x0a.slice_1 is missing\n");
}

static void a_log_that_cannot_be_written_leaves_the_previous_result(void)
{
	const struct pk_slices_opts opts = { .log = "/dev/full" };

	write_slice("d/h.slice_0", "A");
	write_text("out", "previous");
	CU_ASSERT_EQUAL(join_with("d", "h", "out", opts).code, -ENOSPC);
	assert_file("out", "previous");
	CU_ASSERT_EQUAL(count_entries("."), 2);
}

static void the_log_cannot_be_the_result(void)
{
	const struct pk_slices_opts opts = { .log = "d/../out" };

	write_slice("d/h.slice_0", "A");
	CU_ASSERT_EQUAL(join_with("d", "h", "out", opts).code, -EINVAL);
	write_text("out", "history");
	CU_ASSERT_EQUAL(join_with("d", "h", "out", opts).code, -EINVAL);
	assert_file("out", "history");
}

const struct test report_tests[] = {
	TEST(lines_are_appended_and_titles_are_ruled),
	TEST(a_bad_line_leaves_the_old_report),
	TEST(the_log_records_a_join_and_its_faults),
	TEST(a_log_that_cannot_be_written_leaves_the_previous_result),
	TEST(the_log_cannot_be_the_result),
	END_OF_TESTS,
};
