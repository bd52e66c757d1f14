/* SPDX-License-Identifier: MIT */
#include "tests/support/harness.h"

#include <CUnit/TestRun.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/dir.h"
#include "common/io.h"

void assert_text(const char *actual, const char *expected, int whole, const char *file,
		 unsigned line)
{
	int holds = actual && (whole ? !strcmp(actual, expected) : !!strstr(actual, expected));

	if (!holds)
		fprintf(stderr, "expected: %s\nactual:   %s\n", expected, actual ? actual : "NULL");
	CU_assertImplementation(holds, line, "the text is as expected", file, "", CU_FALSE);
}

void write_bytes(const char *path, const void *bytes, size_t len)
{
	char parent[4096];
	FILE *file;

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		mkdir(parent, 0777);
	}
	/* Truncating a file makes ext4 wait for the disk. */
	unlink(path);
	file = fopen(path, "wb");
	REQUIRE(file);
	CU_ASSERT(!len || fwrite(bytes, 1, len, file) == len);
	CU_ASSERT_EQUAL(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
	write_bytes(path, text, strlen(text));
}

char *read_bytes(const char *path, size_t *len)
{
	struct pk_buf buf = { 0 };

	REQUIRE(pk_read_file(path, SIZE_MAX, &buf, NULL) == 0);
	if (len)
		*len = buf.len;
	return buf.data;
}

size_t count_entries(const char *dir)
{
	struct pk_dir listing;
	size_t count;

	REQUIRE(pk_dir_read(&listing, dir, NULL) == 0);
	count = listing.count;
	pk_dir_free(&listing);
	return count;
}

uint64_t next_random(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static int remove_entry(const char *path, const struct stat *st, int kind, struct FTW *place)
{
	(void)st, (void)kind, (void)place;
	return remove(path);
}

static int passes(CU_pSuite suite, const struct test *test)
{
	CU_pTest added = CU_add_test(suite, test->name, test->run);
	char scratch[4096];

	snprintf(scratch, sizeof(scratch), "%s/profkit-test.XXXXXX", pk_scratch_dir());
	if (!added || !mkdtemp(scratch) || chdir(scratch) < 0)
		return 0;
	CU_run_test(suite, added);
	for (CU_pFailureRecord failure = CU_get_failure_list(); failure; failure = failure->pNext)
		printf("# %s:%u: %s\n", failure->strFileName, failure->uiLineNumber,
		       failure->strCondition);
	if (chdir("/") < 0 || nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) < 0)
		return 0;
	return CU_get_number_of_tests_run() == 1 && CU_get_number_of_failures() == 0;
}

int run_tests(const struct test *const *lists)
{
	unsigned count = 0, failed = 0;
	CU_pSuite suite;

	if (CU_initialize_registry() != CUE_SUCCESS)
		return 1;
	suite = CU_add_suite("profkit", NULL, NULL);
	for (; suite && *lists; lists++) {
		for (const struct test *test = *lists; test->name; test++) {
			int ok = passes(suite, test);

			printf("%sok %u - %s\n", ok ? "" : "not ", ++count, test->name);
			fflush(stdout);
			failed += !ok;
		}
	}
	printf("1..%u\n", count);
	CU_cleanup_registry();
	return failed || !count;
}
