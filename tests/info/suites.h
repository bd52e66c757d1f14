/* SPDX-License-Identifier: MIT */
#pragma once

#include "tests/support/harness.h"

extern const struct test kernel_tests[];
