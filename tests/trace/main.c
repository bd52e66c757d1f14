/* SPDX-License-Identifier: MIT */
#include "tests/trace/suites.h"

int main(void)
{
	static const struct test *const lists[] = { decimal_tests, scan_tests,	  merge_tests,
						    api_tests,	   folder_tests,  pftrace_tests,
						    reading_tests, shape_tests,	  pairing_tests,
						    answer_tests,  sorting_tests, NULL };

	return run_tests(lists);
}
