/* SPDX-License-Identifier: MIT */
#include "tests/info/suites.h"

int main(void)
{
	static const struct test *const lists[] = { kernel_tests, NULL };

	return run_tests(lists);
}
