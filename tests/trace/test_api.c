/* SPDX-License-Identifier: MIT */
/* What a program that embeds libtrace relies on. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <profkit/summary.h>

#include "common/buf.h"
#include "tests/trace/suites.h"

#define ONE_EVENT "[{\"ph\":\"X\",\"pid\":1,\"ts\":5,\"dur\":2,\"args\":{\"rate\":inf}}]"

static const char *const one_input[] = { "in.json" };

static void the_outcome_tells_of_each_input(void)
{
	const struct pk_merge_summary *summary;
	struct pk_merge *merge;

	write_text("in.json", ONE_EVENT);
	REQUIRE(pk_merge_run(one_input, 1, "out.json", NULL, &merge, NULL) == 0);
	summary = pk_merge_get_summary(merge);
	CU_ASSERT(summary->events_written == 1 && summary->base_ns == 5000 &&
		  summary->span_ns == 2000);
	ASSERT_TEXT(pk_merge_get_input(merge, 0)->label, "in");
	CU_ASSERT_PTR_NULL(pk_merge_get_input(merge, 1));
	CU_ASSERT_EQUAL(pk_merge_get_repairs(merge, 0, PK_MERGE_REPAIR_NON_FINITE), 1);
	pk_merge_free(merge);
}

static void a_fault_comes_with_its_offset(void)
{
	struct pk_merge *merge;
	struct pk_error err;

	write_text("in.json", "[{\"ph\":\"i\",\"ts\":1},{\"ph\" \"i\"}]");
	CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, "out.json", NULL, &merge, &err), -EBADMSG);
	CU_ASSERT_PTR_NULL(merge);
	CU_ASSERT_EQUAL(err.offset, 19);
	ASSERT_CONTAINS(err.message, "in.json: byte 25: a colon was expected");
}

static void options_of_other_releases_work_unless_they_ask_for_the_unknown(void)
{
	struct {
		struct pk_merge_opts opts;
		uint64_t later;
	} newer = { .opts.size = sizeof(newer) };
	const struct pk_merge_opts older = { .size = offsetof(struct pk_merge_opts, flags),
					     .flags = ~0U };

	write_text("in.json", ONE_EVENT);
	CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, "out.json", &older, NULL, NULL), 0);
	CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, "out.json", &newer.opts, NULL, NULL), 0);
	newer.later = 1;
	CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, "out.json", &newer.opts, NULL, NULL), -EINVAL);
	newer.later = 0;
	newer.opts.flags = 1U << 30;
	CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, "out.json", &newer.opts, NULL, NULL), -EINVAL);
}

static void a_field_that_would_be_ignored_is_refused(void)
{
	struct pk_merge_opts cases[] = { { .from_ns = 1 },
					 { .to_ns = 1 },
					 { .align_event = "sync" } };
	struct pk_error err;

	write_text("in.json", ONE_EVENT);
	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		cases[i].size = sizeof(*cases);
		CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, "out", &cases[i], NULL, &err), -EINVAL);
		ASSERT_CONTAINS(err.message, "PK_MERGE_");
	}
}

static int stop_when_used_up(void *user, const struct pk_progress *progress)
{
	(void)progress;
	return (*(int *)user)-- <= 0;
}

static void cancelling_at_any_call_leaves_no_file(void)
{
	int calls, allowed = 0;
	const struct pk_merge_opts opts = { .size = sizeof(opts),
					    .progress = stop_when_used_up,
					    .user = &calls,
					    .flags = PK_MERGE_FROM,
					    .report = "report.json" };

	write_text("in.json", ONE_EVENT);
	for (;; allowed++) {
		int r = (calls = allowed,
			 pk_merge_run(one_input, 1, "out.json", &opts, NULL, NULL));

		if (r == 0)
			break;
		REQUIRE(r == -ECANCELED && count_entries(".") == 1);
	}
	CU_ASSERT(allowed > 3);
}

static int import_one_kernel(void *user, int fd, const char *name, struct pk_merge_import *import,
			     struct pk_error *err)
{
	static const char *const args[] = { "grid", "64", "note", "a \"b\"", NULL };
	const struct pk_merge_kernel kernel = {
		sizeof(kernel), "k<\"a\">", "GPU 1", "queue 2", 7001, 9003, 1, args, 0
	};
	int r = pk_merge_import_kernel(import, &kernel, err);

	(void)user;
	(void)fd;
	(void)name;
	return r < 0 ? r : 1;
}

static void a_caller_can_import_its_own_format(void)
{
	const struct pk_merge_opts opts = { .size = sizeof(opts), .import = import_one_kernel };
	char *text;

	write_text("in.json", "some log\n");
	REQUIRE(pk_merge_run(one_input, 1, "out.json", &opts, NULL, NULL) == 0);
	text = read_bytes("out.json", NULL);
	ASSERT_CONTAINS(text, "\"baseTimeNanoseconds\":7001,");
	ASSERT_CONTAINS(text, "\"dur\":2.002,\"cat\":\"kernel\",\"name\":\"k<\\\"a\\\">\"");
	ASSERT_CONTAINS(text, "{\"grid\":64,\"note\":\"a \\\"b\\\"\"}");
	free(text);
}

static int change_input(void *user, const struct pk_progress *progress)
{
	(void)user;
	if (strcmp(progress->stage, "writing") == 0)
		write_text("in.json", ONE_EVENT "  ");
	return 0;
}

static void an_input_that_changes_between_the_passes_is_refused(void)
{
	const struct pk_merge_opts opts = { .size = sizeof(opts), .progress = change_input };
	struct pk_error err;

	write_text("in.json", ONE_EVENT);
	CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, "out.json", &opts, NULL, &err), -EIO);
	ASSERT_CONTAINS(err.message, "in.json: changed");
	CU_ASSERT_EQUAL(count_entries("."), 1);
}

static int list_kernel(void *user, const struct pk_merge_kernel_run *run, struct pk_error *err)
{
	(void)err;
	pk_buf_printf(user, "%s|%s|%d|%d|%d;", run->name, run->device, (int)run->input->rank,
		      (int)run->start_ns, (int)run->duration_ns);
	return 0;
}

static void each_kernel_is_given_without_an_output(void)
{
	struct pk_buf seen = { 0 };
	const struct pk_merge_opts opts = { .size = sizeof(opts),
					    .user = &seen,
					    .each_kernel = list_kernel };

	write_text(
		"in.json",
		"{\"distributedInfo\":{\"rank\":3},\"traceEvents\":["
		"{\"ph\":\"M\",\"name\":\"process_labels\",\"pid\":1,\"args\":{\"labels\":\"GPU 2\"}},"
		"{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"a\\\"b\",\"pid\":1,\"ts\":5,\"dur\":2},"
		"{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"host\",\"pid\":7,\"ts\":5,\"dur\":900},"
		"{\"ph\":\"X\",\"name\":\"Add\",\"pid\":1,\"ts\":8,\"dur\":1,\"args\":{\"Task Type\":\"AI_CORE\"}},"
		"{\"ph\":\"X\",\"name\":\"wait\",\"pid\":1,\"ts\":9,\"dur\":1,\"args\":{\"Task Type\":\"SDMA\"}}]}");
	REQUIRE(pk_merge_run(one_input, 1, NULL, &opts, NULL, NULL) == 0);
	ASSERT_TEXT(seen.data, "a\"b|GPU 2|3|5000|2000;Add|GPU 2|3|8000|1000;");
	CU_ASSERT_EQUAL(count_entries("."), 1);
	CU_ASSERT_EQUAL(pk_merge_run(one_input, 1, NULL, NULL, NULL, NULL), -EINVAL);
	pk_buf_free(&seen);
}

static int refuse_text(void *user, const char *text, size_t len)
{
	pk_buf_add(user, text, len);
	return -EPIPE;
}

static void a_summary_is_given_if_it_is_asked_for(void)
{
	const struct pk_merge_opts opts = { .size = sizeof(opts), .flags = PK_MERGE_SUM_UP };
	const struct pk_summary *summary;
	struct pk_buf text = { 0 };
	struct pk_merge *merge;

	write_text(
		"in.json",
		"[{\"ph\":\"X\",\"name\":\"ProfilerStep#4\",\"pid\":2,\"ts\":1,\"dur\":9},"
		"{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"k\",\"pid\":1,\"ts\":5,\"dur\":2}]");
	REQUIRE(pk_merge_run(one_input, 1, "out.json", NULL, &merge, NULL) == 0);
	CU_ASSERT_PTR_NULL(pk_summary_of(merge));
	pk_merge_free(merge);
	REQUIRE(pk_merge_run(one_input, 1, NULL, &opts, &merge, NULL) == 0);
	summary = pk_summary_of(merge);
	CU_ASSERT_EQUAL(pk_summary_get_overview(summary)->verdict, PK_SUMMARY_SLOW);
	CU_ASSERT_EQUAL(pk_summary_get_device(summary, 0, 0)->compute_ns, 2000);
	CU_ASSERT_EQUAL(pk_summary_get_step(summary, 0)->step, 4);
	CU_ASSERT_EQUAL(pk_summary_get_part(summary, 0, 0)->duration_ns, 9000);
	CU_ASSERT(!pk_summary_get_device(summary, 0, 1) && !pk_summary_get_device(summary, 1, 0) &&
		  !pk_summary_get_part(summary, 1, 0) && !pk_summary_get_straggler(summary, 0));
	CU_ASSERT_EQUAL(pk_summary_write_json(summary, refuse_text, &text, NULL), -EPIPE);
	ASSERT_CONTAINS(text.data, "\"name\": \"k\"");
	pk_buf_free(&text);
	pk_merge_free(merge);
}

const struct test api_tests[] = {
	TEST(the_outcome_tells_of_each_input),
	TEST(a_fault_comes_with_its_offset),
	TEST(options_of_other_releases_work_unless_they_ask_for_the_unknown),
	TEST(a_field_that_would_be_ignored_is_refused),
	TEST(cancelling_at_any_call_leaves_no_file),
	TEST(a_caller_can_import_its_own_format),
	TEST(an_input_that_changes_between_the_passes_is_refused),
	TEST(each_kernel_is_given_without_an_output),
	TEST(a_summary_is_given_if_it_is_asked_for),
	END_OF_TESTS,
};
