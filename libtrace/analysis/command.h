/* SPDX-License-Identifier: MIT */
/* The command that cuts a step out of the same inputs. */
#pragma once

#include <stdbool.h>

#include <profkit/trace.h>

struct pk_given_inputs {
	const char *const *paths;
	size_t count;
	bool share_a_clock; /* they hold one trace, so there is nothing to align */
};

/* These results are NULL for lack of memory, and the caller frees them. */
char *pk_command_start(const struct pk_merge_opts *opts, struct pk_given_inputs inputs);
char *pk_cut_command(const char *start, int64_t step);
