/* SPDX-License-Identifier: MIT */
#include "tests/slices/fixture.h"

int main(void)
{
	const struct test *const lists[] = { name_tests,    verify_tests, join_tests,
					     archive_tests, report_tests, NULL };

	return run_tests(lists);
}
