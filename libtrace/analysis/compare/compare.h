/* SPDX-License-Identifier: MIT */
/* What has changed between two runs. */
#pragma once

#include "libtrace/analysis/summary.h"
#include "libtrace/io/env.h"
#include "libtrace/io/stream.h"

/* A difference counts if it passes this many median absolute deviations. */
#define PK_NOISE_FACTOR 3

/* comparison.c: adds the comparison to after, which then needs nothing of before. */
int pk_compare(const struct pk_env *env, const struct pk_summary *before, struct pk_summary *after,
	       struct pk_error *err);

/* changes.c and differences.c: each fills its list in after. They return 0 or -ENOMEM. */
int pk_list_changes(const struct pk_summary *before, struct pk_summary *after);
int pk_list_differences(const struct pk_summary *before, struct pk_summary *after);

/*
 * stored.c: reads what pk_summary_write_json() of any release wrote, as far as a comparison needs
 * it. Returns 1, or 0 if the file is no summary. Free *out whatever the result.
 */
int pk_read_stored_summary(const struct pk_env *env, const struct pk_store *store,
			   struct pk_summary **out, struct pk_error *err);
