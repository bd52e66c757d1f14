/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include <profkit/trace.h>

#include "libtrace/json/number.h"
#include "libtrace/json/scan.h"
#include "tests/trace/suites.h"

static bool parse(const char *text, int64_t *ns)
{
	char padded[64 + PK_SCAN_PADDING] = { 0 };

	snprintf(padded, sizeof(padded), "%s", text);
	return pk_parse_microseconds((struct pk_span){ padded, strlen(text) }, ns);
}

static void every_spelling_of_a_time_reads_exactly(void)
{
	static const struct {
		const char *text;
		int64_t ns;
	} cases[] = {
		{ "0", 0 },
		{ "-33000", -33000000 },
		{ "1712195495519689.047", 1712195495519689047 },
		{ "\"1704161511420306.491\"", 1704161511420306491 },
		{ "56635864652.490005", 56635864652490 },
		{ "1.5", 1500 },
		{ "1e-06", 0 },
		{ "9.9999999999999995e-04", 1 },
		{ "1.25E+3", 1250000 },
		{ "0.0005", 0 },
		{ "0.0015", 2 },
		{ "0.00050001", 1 },
		{ "9223372036854775.807", INT64_MAX },
		{ "0e999999999999", 0 },
	};

	for (size_t i = 0; i < PK_COUNT(cases); i++) {
		int64_t ns = -1;

		CU_ASSERT(parse(cases[i].text, &ns));
		CU_ASSERT_EQUAL(ns, cases[i].ns);
	}
}

static void what_is_no_time_is_refused(void)
{
	static const char *const texts[] = {
		"\"\"", "\"abc\"", "null", "1e30", "\"1 \"", "\"1e\"", "9223372036854775.808"
	};
	int64_t ns;

	for (size_t i = 0; i < PK_COUNT(texts); i++)
		CU_ASSERT_FALSE(parse(texts[i], &ns));
}

static void times_are_written_as_printf_would_and_read_back(void)
{
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++) {
		unsigned bits = 1 + (unsigned)(next_random(&seed) % 63);
		int64_t ns = (int64_t)(next_random(&seed) >> bits), back = -1;
		char ours[PK_DECIMAL_ROOM], expected[PK_DECIMAL_ROOM];

		*pk_put_microseconds(ours, ns) = '\0';
		snprintf(expected, sizeof(expected), "%" PRId64 ".%03d", ns / 1000,
			 (int)(ns % 1000));
		if (ns % 1000 == 0)
			*strchr(expected, '.') = '\0';
		REQUIRE(strcmp(ours, expected) == 0 && parse(ours, &back) && back == ns);
	}
}

static void an_option_s_time_needs_its_unit(void)
{
	int64_t ns;

	CU_ASSERT(pk_merge_parse_time("1.5ms", &ns, NULL) == 0 && ns == 1500000);
	CU_ASSERT(pk_merge_parse_time("-20us", &ns, NULL) == 0 && ns == -20000);
	CU_ASSERT(pk_merge_parse_time("+3 s", &ns, NULL) == 0 && ns == 3000000000);
	CU_ASSERT(pk_merge_parse_time("0", &ns, NULL) == 0 && ns == 0);
	CU_ASSERT_EQUAL(pk_merge_parse_time("15", &ns, NULL), -EINVAL);
	CU_ASSERT_EQUAL(pk_merge_parse_time("1,5ms", &ns, NULL), -EINVAL);
	CU_ASSERT_EQUAL(pk_merge_parse_time("ms", &ns, NULL), -EINVAL);
}

const struct test decimal_tests[] = {
	TEST(every_spelling_of_a_time_reads_exactly),
	TEST(what_is_no_time_is_refused),
	TEST(times_are_written_as_printf_would_and_read_back),
	TEST(an_option_s_time_needs_its_unit),
	END_OF_TESTS,
};
