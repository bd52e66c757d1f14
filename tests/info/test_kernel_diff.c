/* SPDX-License-Identifier: MIT */
/* Comparing dispatches with a golden log, and their times with a baseline. */
#include <errno.h>

#include <profkit/info.h>

#include "common/buf.h"
#include "tests/info/suites.h"

static struct pk_kernels *open_rows(const char *path, const char *rows)
{
	char *text = pk_format("KernelName,BeginNs,EndNs\n%s", rows);
	struct pk_kernels *log;

	REQUIRE(text);
	write_text(path, text);
	free(text);
	REQUIRE(pk_kernels_open(path, NULL, &log, NULL) == 0);
	return log;
}

static void assert_differences(const char *golden_rows, const char *run_rows, unsigned flags,
			       const char *expected)
{
	const struct pk_kernel_diff_opts opts = { .size = sizeof(opts), .flags = flags };
	struct pk_kernels *golden = open_rows("golden", golden_rows);
	struct pk_kernels *run = open_rows("run", run_rows);
	const struct pk_kernel_difference *difference;
	const struct pk_kernel_diff_summary *summary;
	const struct pk_kernel *kernel;
	struct pk_buf text = { 0 };
	struct pk_kernel_diff *diff;
	size_t count = 0;

	REQUIRE(pk_kernel_diff_open(golden, &opts, &diff, NULL) == 0);
	while (pk_kernels_next(run, &kernel, NULL) > 0)
		CU_ASSERT_EQUAL(pk_kernel_diff_add(diff, kernel, NULL), 0);
	REQUIRE(pk_kernel_diff_finish(diff, &summary, NULL) == 0);
	for (; (difference = pk_kernel_diff_get(diff, count)); count++)
		pk_buf_printf(&text, "%s: %s\n", difference->kind, difference->message);
	CU_ASSERT_EQUAL(summary->differences, count);
	CU_ASSERT_EQUAL(count == 0, *expected == '\0');
	ASSERT_CONTAINS(count ? text.data : "", expected);
	pk_buf_free(&text);
	pk_kernel_diff_free(diff);
	pk_kernels_free(golden);
	pk_kernels_free(run);
}

static void suffixes_and_golden_times_do_not_count(void)
{
	assert_differences("a.kd,9,5\nb() [clone .kd],,\nc (.kd),1,1\n",
			   "a,1,2\nb() (.kd),9,10\nc.kd,1,2\n", 0, "");
	assert_differences("", "", 0, "");
}

static void names_are_compared_whole_and_in_order(void)
{
	assert_differences("\"f(a, b)\",1,2\n", "\"f(a, c)\",1,2\n", 0,
			   "missing: expected 1, got 0 of 'f(a, b)'\n"
			   "extra: expected 0, got 1 of 'f(a, c)'\n");
	assert_differences(
		"a,1,2\nb,1,2\nc,1,2\n", "a,1,2\nc,1,2\nb,1,2\n", 0,
		"order: dispatch 2 is 'c' (run: line 3), but the golden log has 'b' (line 3)\n");
	assert_differences("a,1,2\n", "", 0, "count: expected 1 dispatch, got 0\n");
	assert_differences("", "a,1,2\n", 0, "count: expected 0 dispatches, got 1\n");
}

static void an_unordered_comparison_still_counts_each_name(void)
{
	const char *golden = "a,1,2\nb,1,2\nb,1,2\n";

	assert_differences(golden, "b,1,2\na,1,2\nb,1,2\n", PK_KERNEL_DIFF_UNORDERED, "");
	assert_differences(golden, "b,1,2\na,1,2\na,1,2\n", PK_KERNEL_DIFF_UNORDERED,
			   "missing: expected 2, got 1 of 'b'");
}

static void each_dispatch_of_the_run_must_end_after_it_starts(void)
{
	const char *golden = "a,1,2\na,1,2\n";

	assert_differences(golden, "a,1,2\na,10,9\n", 0,
			   "time: run: line 3: the dispatch ends at 9");
	assert_differences(golden, "a,1,2\na,5,5\n", 0, "when it starts");
	assert_differences(golden, "a,1E+14,2E+14\na,1E+14,2E+14\n", 0, "rounded");
	assert_differences(golden, "a,1,2\na,None,None\n", 0, "line 3: the dispatch has no start");
	assert_differences(golden, "a,,\na,,\n", 0, "");
}

static struct pk_kernel_stats *sum_one_call(uint64_t ns, unsigned flags)
{
	const struct pk_kernel_stats_opts opts = { sizeof(opts), flags };
	const struct pk_kernel kernel = { .present = 1 << PK_KERNEL_START | 1 << PK_KERNEL_END,
					  .name = "a",
					  .end_ns = ns };
	struct pk_kernel_stats *stats;

	REQUIRE(pk_kernel_stats_open(&opts, &stats, NULL) == 0);
	REQUIRE(pk_kernel_stats_add(stats, &kernel, NULL) == 0);
	return stats;
}

static void a_gate_refuses_options_that_would_let_anything_pass(void)
{
	struct pk_kernel_changes_opts opts = { .size = sizeof(opts), .max_slowdown_ppm = 50000 };
	struct pk_kernel_stats *before = sum_one_call(100, PK_KERNEL_STATS_MEDIANS);
	struct pk_kernel_stats *after = sum_one_call(200, PK_KERNEL_STATS_MEDIANS);
	struct pk_kernel_stats *no_medians = sum_one_call(200, 0);
	struct pk_kernel_changes *changes;

	CU_ASSERT_EQUAL(pk_kernel_changes_open(before, after, &opts, &changes, NULL), -EINVAL);
	opts.flags = PK_KERNEL_CHANGES_LIMIT;
	CU_ASSERT_EQUAL(pk_kernel_changes_open(before, no_medians, &opts, &changes, NULL), -EINVAL);
	REQUIRE(pk_kernel_changes_open(before, after, &opts, &changes, NULL) == 0);
	pk_kernel_stats_free(before);
	pk_kernel_stats_free(after);
	pk_kernel_stats_free(no_medians);
	CU_ASSERT(pk_kernel_changes_get_summary(changes)->too_slow);
	CU_ASSERT_STRING_EQUAL(pk_kernel_changes_get(changes, 0)->name, "a");
	CU_ASSERT_PTR_NULL(pk_kernel_changes_get(changes, 1));
	pk_kernel_changes_free(changes);
}

const struct test kernel_diff_tests[] = {
	TEST(suffixes_and_golden_times_do_not_count),
	TEST(names_are_compared_whole_and_in_order),
	TEST(an_unordered_comparison_still_counts_each_name),
	TEST(each_dispatch_of_the_run_must_end_after_it_starts),
	TEST(a_gate_refuses_options_that_would_let_anything_pass),
	END_OF_TESTS,
};
