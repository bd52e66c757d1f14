/* SPDX-License-Identifier: MIT */
/*
 * rocprof-compute runs an application once for each set of counters, and writes the passes one
 * after another. This joins them: a dispatch has the times of its first pass and all the counters.
 */
#pragma once

#include "common/names.h"
#include "common/spool.h"
#include "libinfo/kernels/record.h"

/* A zeroed one holds nothing. The records wait in a temporary file. */
struct pk_kernel_passes {
	struct pk_spool spool;
	struct pk_spooled records;
	struct pk_held_pass *held;
	size_t count, capacity, next;

	struct pk_names texts;	    /* kernel names, GPUs and lists of counters' names */
	struct pk_names sightings;  /* a kind of dispatch with a list of counters */
	struct pk_names dispatches; /* a kind of dispatch, and which of that kind */
	size_t *times_seen, *last_pass;
	size_t sighting_capacity, dispatch_capacity;
	struct pk_buf scratch;
};

/* Holds a finished record. Nothing may be added after the first is taken. */
int pk_kernel_passes_add(struct pk_kernel_passes *passes, const struct pk_kernel_record *record,
			 struct pk_error *err);
/* Returns 1 with the next dispatch in record, unfinished; or 0 if none is left. */
int pk_kernel_passes_take(struct pk_kernel_passes *passes, struct pk_kernel_record *record,
			  struct pk_error *err);
void pk_kernel_passes_free(struct pk_kernel_passes *passes);
