/* SPDX-License-Identifier: MIT */
/*
 * Parallel work whose results are used in order, so that they do not depend on the thread count.
 * Each piece of work has a slot of the caller's to itself from take to commit.
 */
#pragma once

#include <profkit/base.h>

#include "common/parallel.h"

#define PK_MAX_SLOTS (PK_MAX_THREADS + 2)

struct pk_pipeline {
	/* One at a time. Returns 1, or 0 when no work is left. */
	int (*take)(void *context, size_t slot, struct pk_error *err);
	/* In parallel. */
	int (*process)(void *context, size_t slot, unsigned worker, struct pk_error *err);
	/* One at a time, in the order of take, but perhaps while a later take runs. */
	int (*commit)(void *context, size_t slot, struct pk_error *err);
};

size_t pk_pipeline_slots(unsigned threads);
int pk_pipeline_run(const struct pk_pipeline *stages, void *context, unsigned threads,
		    struct pk_error *err);
