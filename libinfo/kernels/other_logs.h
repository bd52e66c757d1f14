/* SPDX-License-Identifier: MIT */
/* The counters that other logs of one recording have for its dispatches. */
#pragma once

#include "common/names.h"
#include "common/spool.h"
#include "libinfo/kernels/record.h"

/* A zeroed one holds nothing. The counters wait in a temporary file. */
struct pk_other_logs {
	struct pk_spool spool;
	struct pk_spooled text;
	struct pk_held_counters *held;
	size_t count, capacity;

	struct pk_names keys; /* an id and a name, and which dispatch of a log with those */
	struct pk_known_dispatch *dispatches;
	size_t dispatch_capacity;
	struct pk_buf scratch;
	size_t log; /* the number of the one being read; the caller counts it up */
};

int pk_other_logs_add(struct pk_other_logs *others, const struct pk_kernel *kernel,
		      struct pk_error *err);
/* Adds to a finished record the counters that it lacks. Returns 1. Nothing may be added after it.
 */
int pk_other_logs_join(struct pk_other_logs *others, struct pk_kernel_record *record,
		       struct pk_error *err);
void pk_other_logs_free(struct pk_other_logs *others);
