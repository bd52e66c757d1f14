/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

#include <profkit/info.h>

bool pk_kernel_stats_has_medians(const struct pk_kernel_stats *stats);
/* How many devices ran kernels. Each log has its own. */
size_t pk_kernel_stats_devices(const struct pk_kernel_stats *stats);
