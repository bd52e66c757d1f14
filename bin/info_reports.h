/* SPDX-License-Identifier: MIT */
/* Prints the totals of kernels and their differences from a golden run. Both return a status. */
#pragma once

#include "bin/info.h"

int print_kernel_stats(struct pk_kernel_stats *stats, enum info_format format);
int print_kernel_diff(const struct pk_kernel_diff *diff,
		      const struct pk_kernel_diff_summary *summary, enum info_format format);
