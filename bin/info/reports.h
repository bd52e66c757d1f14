/* SPDX-License-Identifier: MIT */
/* Prints the totals of kernels and their differences from another run. Each returns a status. */
#pragma once

#include "bin/info/info.h"

int print_kernel_stats(struct pk_kernel_stats *stats, const struct info_args *args);
int print_kernel_changes(const struct pk_kernel_changes *changes, const struct info_args *args);
/* On standard error. It fails if the run is too slow. */
int print_kernel_verdict(const struct pk_kernel_changes *changes, const struct info_args *args);
int print_kernel_diff(const struct pk_kernel_diff *diff,
		      const struct pk_kernel_diff_summary *summary, enum info_format format);

static inline bool info_shows_row(const struct info_args *args, size_t index)
{
	return !args->top || index < args->top;
}

static inline const char *info_group_key(const struct info_args *args)
{
	return args->by_type ? "type" : "kernel_name";
}
