/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cpu_quota.h"
#include "common/dir.h"
#include "common/error.h"
#include "common/io.h"
#include "common/json.h"
#include "common/names.h"
#include "common/options.h"
#include "common/output.h"
#include "common/parallel.h"
#include "common/spool.h"
#include "common/text.h"
#include "tests/support/harness.h"

static void assert_file(const char *path, const char *expected)
{
	char *text = read_bytes(path, NULL);

	ASSERT_TEXT(text, expected);
	free(text);
}

static void discarded_output_leaves_the_earlier_file(void)
{
	struct pk_output out;

	write_text("out", "old");
	REQUIRE(pk_output_open(&out, "out", NULL) == 0);
	CU_ASSERT_EQUAL(pk_output_write(&out, "new", 3, NULL), 0);
	pk_output_discard(&out);
	assert_file("out", "old");
	CU_ASSERT_EQUAL(count_entries("."), 1);
}

static void committed_output_keeps_the_link_and_the_mode(void)
{
	struct pk_output out;
	struct stat st;

	write_text("real", "old");
	REQUIRE(chmod("real", 0640) == 0 && symlink("real", "link") == 0);
	REQUIRE(pk_output_open(&out, "link", NULL) == 0);
	CU_ASSERT_EQUAL(pk_output_write(&out, "new", 3, NULL), 0);
	CU_ASSERT_EQUAL(pk_output_commit(&out, NULL), 0);
	assert_file("real", "new");
	CU_ASSERT(stat("real", &st) == 0 && (st.st_mode & 0777) == 0640);
}

static void options_of_older_and_newer_callers_are_understood(void)
{
	size_t older[1] = { sizeof(older) }, newer[3] = { sizeof(newer), 7, 0 }, ours[2] = { 1, 1 };

	CU_ASSERT(pk_options_copy(ours, sizeof(ours), older, NULL) == 0 && ours[1] == 0);
	CU_ASSERT(pk_options_copy(ours, sizeof(ours), newer, NULL) == 0 && ours[1] == 7);
	CU_ASSERT_EQUAL(ours[0], sizeof(ours));
	CU_ASSERT(pk_options_copy(ours, sizeof(ours), NULL, NULL) == 0 && ours[0] == sizeof(ours));
	newer[2] = 1;
	CU_ASSERT_EQUAL(pk_options_copy(ours, sizeof(ours), newer, NULL), -EINVAL);
}

static void names_keep_their_numbers_as_the_table_grows(void)
{
	struct pk_names names = { 0 };
	char name[32];

	for (int round = 0; round < 2; round++)
		for (int i = 0; i < 1000; i++)
			CU_ASSERT_EQUAL(pk_names_add(&names, name, sprintf(name, "name %d", i)), i);
	ASSERT_TEXT(pk_names_get(&names, 999, NULL), "name 999");
	CU_ASSERT_EQUAL(pk_names_find(&names, "name", 4), -ENOENT);
	pk_names_free(&names);
}

static void only_shortest_form_utf8_is_valid(void)
{
	CU_ASSERT_EQUAL(pk_utf8_length("\xf0\x9f\x98\x80", 4), 4);
	CU_ASSERT_EQUAL(pk_utf8_length("\xf0\x9f\x98", 3), 0);
	CU_ASSERT_EQUAL(pk_utf8_length("\xc0\xaf", 2), 0);
	CU_ASSERT_EQUAL(pk_utf8_length("\xed\xa0\x80", 3), 0);
	CU_ASSERT_EQUAL(pk_utf8_length("\xf4\x90\x80\x80", 4), 0);
}

static void folders_are_listed_in_natural_order(void)
{
	struct pk_dir dir;

	write_text("rank10", "");
	write_text("rank2", "");
	REQUIRE(pk_dir_read(&dir, ".", NULL) == 0 && dir.count == 2);
	ASSERT_TEXT(dir.entries[0]->d_name, "rank2");
	pk_dir_free(&dir);
}

static void json_errors_name_file_and_line(void)
{
	struct json_object *document;
	struct pk_error err;

	write_text("a.json", "\xef\xbb\xbf{\r\n\"a\": 1\r\n}\r\n");
	CU_ASSERT_EQUAL(pk_json_load("a.json", 100, &document, &err), 0);
	json_object_put(document);
	CU_ASSERT_EQUAL(pk_json_load("a.json", 5, &document, &err), -E2BIG);
	write_text("a.json", "{\n\"a\": 1}\nx");
	CU_ASSERT_EQUAL(pk_json_load("a.json", 100, &document, &err), -EBADMSG);
	ASSERT_CONTAINS(err.message, "a.json: line 3");
}

static int fail_from_item_5(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	(void)context, (void)worker;
	return item >= 5 ? pk_fail(err, -EIO, "item %zu", item) : 0;
}

static void parallel_work_reports_its_first_failure(void)
{
	struct pk_error err;

	CU_ASSERT_EQUAL(pk_parallel_for(4, 100, fail_from_item_5, NULL, &err), -EIO);
	ASSERT_TEXT(err.message, "item 5");
}

static void the_tightest_cpu_quota_above_the_process_counts(void)
{
	CU_ASSERT_EQUAL(pk_cpu_quota("."), PK_NO_CPU_QUOTA);
	write_text("proc/self/cgroup", "0::/pods/job\n");
	write_text("proc/self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
					  "2 1 0:2 / /c\\040g rw shared:9 - cgroup2 cgroup2 rw\n");
	write_text("c g/pods/job/cpu.max", "max 100000\n");
	CU_ASSERT_EQUAL(pk_cpu_quota("."), PK_NO_CPU_QUOTA);
	write_text("c g/cpu.max", "800000 100000\n");
	CU_ASSERT_EQUAL(pk_cpu_quota("."), 8);
	write_text("c g/pods/cpu.max", "250000 100000\n");
	CU_ASSERT_EQUAL(pk_cpu_quota("."), 3);
	write_text("c g/pods/job/cpu.max", "1000 100000\n");
	CU_ASSERT_EQUAL(pk_cpu_quota("."), 1);
}

static void a_version_1_container_s_cpu_quota_is_found(void)
{
	write_text("proc/self/cgroup", "4:cpu,cpuacct:/docker/ab\n3:cpuset:/other\n0::/\n");
	write_text("proc/self/mountinfo",
		   "2 1 0:2 /docker/ab /cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
		   "3 1 0:2 /docker/a /neighbour ro - cgroup cgroup rw,cpu\n");
	write_text("neighbourb/cpu.cfs_quota_us", "1\n");
	write_text("neighbourb/cpu.cfs_period_us", "1\n");
	write_text("cpu/cpu.cfs_period_us", "50000\n");
	write_text("cpu/cpu.cfs_quota_us", "-1\n");
	CU_ASSERT_EQUAL(pk_cpu_quota("."), PK_NO_CPU_QUOTA);
	write_text("cpu/cpu.cfs_quota_us", "200000\n");
	CU_ASSERT_EQUAL(pk_cpu_quota("."), 4);
}

/* Two texts of 'a' and 'b', whose pieces alternate in the spool. */
static void spool_in_turns(struct pk_spool *spool, struct pk_spooled texts[2], size_t pieces)
{
	char piece[50000];

	for (size_t i = 0; i < 2 * pieces; i++) {
		memset(piece, i % 2 ? 'b' : 'a', sizeof(piece));
		pk_buf_add(&texts[i % 2].tail, piece, sizeof(piece));
		REQUIRE(pk_spooled_finish(&texts[i % 2], spool, NULL) == 0);
	}
}

static void released_room_is_used_again_and_all_other_bytes_are_spared(void)
{
	struct pk_spooled texts[3] = { 0 };
	struct pk_buf read[3] = { 0 };
	struct pk_spool spool;
	uint64_t size;

	pk_spool_init(&spool, UINT64_MAX);
	spool_in_turns(&spool, texts, 4);
	size = spool.size;
	pk_spooled_release(&texts[0], &spool, 170000, 10001);
	REQUIRE(pk_buf_reserve(&texts[2].tail, 170005));
	memset(texts[2].tail.data, 0, texts[2].tail.len = 170005);
	REQUIRE(pk_spooled_finish(&texts[2], &spool, NULL) == 0);
	CU_ASSERT_EQUAL(spool.size, size + 5);
	for (size_t i = 0; i < 3; i++)
		REQUIRE(pk_spooled_append_to(&texts[i], &spool, &read[i], NULL) == 0);
	CU_ASSERT_PTR_NULL(memchr(read[0].data, 0, 10001));
	CU_ASSERT_PTR_NULL(memchr(read[0].data + 180001, 0, read[0].len - 180001));
	CU_ASSERT_PTR_NULL(memchr(read[1].data, 0, read[1].len));
	CU_ASSERT(!*read[2].data && !memcmp(read[2].data, read[2].data + 1, read[2].len - 1));
	for (size_t i = 0; i < 3; i++) {
		pk_buf_free(&read[i]);
		pk_spooled_free(&texts[i]);
	}
	pk_spool_close(&spool);
}

static void the_version_macros_name_the_release_that_is_built(void)
{
	char text[32];

	snprintf(text, sizeof(text), "%d.%d.%d", PK_VERSION_MAJOR, PK_VERSION_MINOR,
		 PK_VERSION_PATCH);
	ASSERT_TEXT(text, pk_version());
	CU_ASSERT(PK_VERSION_AT_LEAST(PK_VERSION_MAJOR, PK_VERSION_MINOR, PK_VERSION_PATCH));
	CU_ASSERT(PK_VERSION_AT_LEAST(0, 99, 99));
	CU_ASSERT(!PK_VERSION_AT_LEAST(PK_VERSION_MAJOR, PK_VERSION_MINOR, PK_VERSION_PATCH + 1));
}

int main(void)
{
	static const struct test tests[] = {
		TEST(discarded_output_leaves_the_earlier_file),
		TEST(committed_output_keeps_the_link_and_the_mode),
		TEST(options_of_older_and_newer_callers_are_understood),
		TEST(names_keep_their_numbers_as_the_table_grows),
		TEST(only_shortest_form_utf8_is_valid),
		TEST(folders_are_listed_in_natural_order),
		TEST(json_errors_name_file_and_line),
		TEST(parallel_work_reports_its_first_failure),
		TEST(the_tightest_cpu_quota_above_the_process_counts),
		TEST(a_version_1_container_s_cpu_quota_is_found),
		TEST(released_room_is_used_again_and_all_other_bytes_are_spared),
		TEST(the_version_macros_name_the_release_that_is_built),
		END_OF_TESTS,
	};

	return run_tests((const struct test *const[]){ tests, NULL });
}
