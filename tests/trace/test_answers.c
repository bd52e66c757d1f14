/* SPDX-License-Identifier: MIT */
/* Tables and comparisons through the public header, and the phrases that people read. */
#include <errno.h>

#include <profkit/summary.h>

#include "libtrace/analysis/phrases.h"
#include "tests/trace/suites.h"

static void write_steps(const char *path, int length)
{
	struct pk_buf text = { 0 };

	for (int step = 0; step < 3; step++)
		pk_buf_printf(
			&text,
			"{\"ph\":\"X\",\"name\":\"ProfilerStep#%d\",\"pid\":1,\"ts\":%d,\"dur\":%d}\n"
			"{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"k\",\"pid\":0,\"ts\":%d,\"dur\":%d}\n",
			step, step * length, length, step * length, length);
	write_text(path, text.data);
	pk_buf_free(&text);
}

static int add_duration(void *user, const struct pk_cell *cells, struct pk_error *err)
{
	(void)err;
	*(int64_t *)user += cells[2].as.integer;
	return 0;
}

static int stop(void *user, const struct pk_cell *cells, struct pk_error *err)
{
	(void)cells;
	++*(int *)user;
	return err->code = -EPIPE;
}

static void an_open_merge_gives_its_tables_again_and_again(void)
{
	struct pk_merge *merge;
	int64_t total = 0;
	int rows = 0;

	write_steps("in.json", 1000);
	REQUIRE(pk_merge_open((const char *const[]){ "in.json" }, 1, NULL, &merge, NULL) == 0);
	ASSERT_TEXT(pk_table_get_column("steps", 2)->name, "duration_ns");
	for (int i = 0; i < 2; i++)
		CU_ASSERT_EQUAL(pk_merge_table(merge, "steps", add_duration, &total, NULL), 0);
	CU_ASSERT_EQUAL(total, 6000000);
	for (int i = 0; i < 2; i++)
		CU_ASSERT_EQUAL(pk_merge_table(merge, "work", stop, &rows, NULL), -EPIPE);
	CU_ASSERT_EQUAL(rows, 2);
	CU_ASSERT_EQUAL(pk_merge_table(merge, "other", stop, &rows, NULL), -EINVAL);
	pk_merge_free(merge);
}

static void a_finished_merge_has_a_comparison_but_no_tables(void)
{
	const struct pk_merge_opts opts = { .size = sizeof(opts),
					    .baselines = (const char *const[]){ "old.json" },
					    .baseline_count = 1 };
	const struct pk_comparison *comparison;
	struct pk_merge *merge;
	int rows = 0;

	write_steps("old.json", 1000);
	write_steps("new.json", 1200);
	REQUIRE(pk_merge_run((const char *const[]){ "new.json" }, 1, NULL, &opts, &merge, NULL) ==
		0);
	comparison = pk_summary_get_comparison(pk_summary_of(merge));
	CU_ASSERT_EQUAL(comparison->verdict, PK_COMPARISON_SLOWER);
	CU_ASSERT_EQUAL(pk_comparison_check(comparison, 0.19, NULL), -ERANGE);
	CU_ASSERT_EQUAL(pk_comparison_check(comparison, 0.21, NULL), 0);
	REQUIRE(comparison->change_count == 1);
	CU_ASSERT_EQUAL(pk_summary_get_change(pk_summary_of(merge), 0)->after_ns, 1200000);
	CU_ASSERT_PTR_NULL(pk_summary_get_change(pk_summary_of(merge), 1));
	CU_ASSERT_EQUAL(pk_merge_table(merge, "steps", stop, &rows, NULL), -EINVAL);
	pk_merge_free(merge);
}

#define ASSERT_SAYS(phrase, wanted)                   \
	do {                                          \
		const struct pk_phrase said = phrase; \
		ASSERT_TEXT(said.text, wanted);       \
	} while (0)

static void figures_are_rounded_to_three_digits(void)
{
	ASSERT_SAYS(pk_say_time(58749999), "58.7 ms");
	ASSERT_SAYS(pk_say_time(177600000), "178 ms");
	ASSERT_SAYS(pk_say_time(9996), "10.0 us");
	ASSERT_SAYS(pk_say_time(999600000), "1.00 s");
	ASSERT_SAYS(pk_say_time(-40), "-40 ns");
	ASSERT_SAYS(pk_say_number(0.00157), "0.0016");
	ASSERT_SAYS(pk_say_bytes(306684384), "307 MB");
	ASSERT_SAYS(pk_say_share(1, 1000), "<1%");
	ASSERT_SAYS(pk_say_share(999, 1000), "99%");
	ASSERT_SAYS(pk_say_gain(58700000, 177600000, true), "up to 58.7 ms a step (33%)");
}

static void a_list_of_ranks_stays_short(void)
{
	int64_t ranks[1000];

	for (int i = 0; i < 1000; i++)
		ranks[i] = i;
	ASSERT_SAYS(pk_say_ranks(ranks + 2, 1), "rank 2");
	ASSERT_SAYS(pk_say_ranks(ranks, 1000), "ranks 0-999");
	ASSERT_SAYS(pk_say_ranks(((const int64_t[]){ 0, 1, 3 }), 3), "ranks 0, 1 and 3");
	for (int i = 0; i < 1000; i++)
		ranks[i] *= 8;
	ASSERT_SAYS(pk_say_ranks(ranks, 1000), "ranks 0, 8, 16, 24 and 996 more");
}

static void a_shortened_name_keeps_what_tells_kernels_apart(void)
{
	ASSERT_SAYS(
		pk_say_name(
			"void at::native::vectorized_elementwise_kernel<4, at::native::"
			"(anonymous namespace)::AddFunctor<float>, at::detail::Array<char*, 3> >"
			"(int, at::native::AddFunctor<float>, at::detail::Array<char*, 3>)"),
		"vectorized_elementwise_kernel<4, AddFunctor<float>, Array<char*, 3> >");
	ASSERT_SAYS(pk_say_name_among(
			    "Cijk_Alik_Bljk_BBS_BH_Bias_MT16x16_MI16_SN_LDSB0_WG16_4_4",
			    (const char *const[]){
				    "Cijk_Alik_Bljk_BBS_BH_Bias_MT16x32_MI16_SN_LDSB0_WG16_4_4" },
			    1, 30),
		    "Cijk_Alik_...MT16x16_MI16_S...");
	ASSERT_SAYS(pk_say_name("enumerate(DataLoader)#_Iter.__next__"), "enumerate(DataLoader)");
	ASSERT_SAYS(pk_say_name("aten::item"), "aten::item");
	ASSERT_SAYS(pk_say_name_within("volta_scudnn_128x64_relu_interior_nn_v1", 24),
		    "volta_scudnn_1...r_nn_v1");
	ASSERT_SAYS(pk_say_name_within("\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9", 7),
		    "\xc3\xa9...");
}

const struct test answer_tests[] = {
	TEST(an_open_merge_gives_its_tables_again_and_again),
	TEST(a_finished_merge_has_a_comparison_but_no_tables),
	TEST(figures_are_rounded_to_three_digits),
	TEST(a_list_of_ranks_stays_short),
	TEST(a_shortened_name_keeps_what_tells_kernels_apart),
	END_OF_TESTS,
};
