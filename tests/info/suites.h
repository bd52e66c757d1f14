/* SPDX-License-Identifier: MIT */
#pragma once

#include "tests/support/harness.h"

extern const struct test clock_tests[];
extern const struct test folder_tests[];
extern const struct test kernel_diff_tests[];
extern const struct test kernel_tests[];
