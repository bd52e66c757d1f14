/* SPDX-License-Identifier: MIT */
#include "tests/info/suites.h"

int main(void)
{
	static const struct test *const lists[] = { folder_tests, clock_tests, kernel_tests,
						    kernel_diff_tests, NULL };

	return run_tests(lists);
}
