/* SPDX-License-Identifier: MIT */
#pragma once

#include "tests/support/harness.h"

extern const struct test api_tests[], folder_tests[], decimal_tests[], merge_tests[], scan_tests[];

extern const struct test pairing_tests[], pftrace_tests[], answer_tests[], reading_tests[],
	shape_tests[], sorting_tests[];
