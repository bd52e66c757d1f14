/* SPDX-License-Identifier: MIT */
/* Prints dispatches, their totals and their differences. All return a status. */
#pragma once

#include "bin/info.h"
#include "common/error.h"

/*
 * The columns of a listing and their widths are known only after the last record, so its rows wait
 * in a temporary file. That also keeps memory constant, and a failure from printing half a list.
 */
struct listing;

/* These two are library-style: they return 0 or a negative errno. */
int listing_open(enum info_format format, bool name_logs, struct listing **out,
		 struct pk_error *err);
int listing_add(struct listing *listing, const struct pk_kernel *kernel, struct pk_error *err);
int listing_print(struct listing *listing);
void listing_free(struct listing *listing);

int print_kernel_stats(struct pk_kernel_stats *stats, enum info_format format);
int print_kernel_diff(const struct pk_kernel_diff *diff,
		      const struct pk_kernel_diff_summary *summary, enum info_format format);
/* A quoted CSV cell that a spreadsheet will not run and a terminal will not obey. */
void print_csv_text(const char *text);
