/* SPDX-License-Identifier: MIT */
/* Runs CUnit tests, each in an empty scratch folder of its own, and reports them as TAP. */
#pragma once

#include <CUnit/CUnit.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct test {
	const char *name;
	void (*run)(void);
};

/* clang-format off */
#define TEST(function) { #function, function }
#define END_OF_TESTS { NULL, NULL }
/* clang-format on */

/* Runs a NULL-terminated list of test lists and returns the program's exit status. */
int run_tests(const struct test *const *lists);

/* Ends the test unless the condition holds. Analysers understand this, unlike CU_ASSERT_FATAL. */
#define REQUIRE(condition)                                                                    \
	do {                                                                                  \
		if (!(condition)) {                                                           \
			CU_assertImplementation(CU_FALSE, __LINE__, #condition, __FILE__, "", \
						CU_TRUE);                                     \
			abort();                                                              \
		}                                                                             \
	} while (0)

/* Both show the text when they fail. */
#define ASSERT_TEXT(actual, expected) assert_text(actual, expected, 1, __FILE__, __LINE__)
#define ASSERT_CONTAINS(actual, part) assert_text(actual, part, 0, __FILE__, __LINE__)
void assert_text(const char *actual, const char *expected, int whole, const char *file,
		 unsigned line);

/* Both make the folders on the way. */
void write_bytes(const char *path, const void *bytes, size_t len);
void write_text(const char *path, const char *text);
/* The file's bytes and a NUL, which the caller frees. len may be NULL. */
char *read_bytes(const char *path, size_t *len);
size_t count_entries(const char *dir);

/* The same seed gives the same numbers on every machine. */
uint64_t next_random(uint64_t *state);
