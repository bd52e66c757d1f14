/* SPDX-License-Identifier: MIT */
/*
 * Inputs that are no Chrome traces. Each is written to the spool as one, which then takes the
 * source's place and goes the way of every other trace.
 */
#pragma once

#include "libtrace/job.h"

struct pk_merge_import {
	struct pk_merge *job;
	struct pk_source *source;
	struct pk_spooled trace;
	uint64_t events;
};

/* Names are escaped already. */
struct pk_slice {
	const char *process, *thread, *category, *name;
	uint64_t start_ns, end_ns;
};

void pk_convert_start(struct pk_merge_import *import, struct pk_merge *job,
		      struct pk_source *source);
/* Why the slice's times cannot be used, or NULL. */
const char *pk_slice_defect(const struct pk_slice *slice);
/* args holds members, without braces. */
int pk_convert_slice(struct pk_merge_import *import, const struct pk_slice *slice,
		     const struct pk_buf *args, struct pk_error *err);
/* Adds one end of an arrow at the start of the slice; phase is 's' or 'f'. */
void pk_convert_flow(struct pk_merge_import *import, const struct pk_slice *slice, char phase,
		     uint64_t id);
/* Puts the trace in the source's place. members, which may be empty, start with a comma. */
int pk_convert_finish(struct pk_merge_import *import, const char *members, struct pk_error *err);

/* Both leave the source's content unknown if they converted it. */
int pk_convert_rocprofv3(struct pk_merge *job, struct pk_source *source, struct pk_error *err);
int pk_convert_import(struct pk_merge *job, struct pk_source *source, struct pk_error *err);
