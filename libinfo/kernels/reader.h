/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

#include <profkit/info.h>

bool pk_kernels_is_ascend(const struct pk_kernels *log);
