/* SPDX-License-Identifier: MIT */
/* Splits the time of one source's devices into compute, communication, copies and idleness. */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/summary/making.h"
#include "libtrace/summary/recall.h"

struct pk_device_clock {
	const struct pk_source_plan *source;
	struct pk_trace_work *work; /* for each trace of the job */
	const struct pk_job *job;
	struct pk_sorter sorter;
	struct pk_process_use *processes;
	bool *states_its_time; /* for each trace of the source */
};

/* Set the first three fields and zero the rest. Close it whether or not this succeeds. */
int pk_device_clock_open(struct pk_device_clock *clock, struct pk_error *err);
/* Takes any event that counts, in any order. */
int pk_device_clock_add(struct pk_device_clock *clock, const struct pk_recall *events, size_t index,
			enum pk_role role, struct pk_error *err);
/* Puts the results in work. */
int pk_device_clock_finish(struct pk_device_clock *clock, struct pk_error *err);
void pk_device_clock_close(struct pk_device_clock *clock);

/* Finds or adds a device, and returns its place or -ENOMEM. */
ssize_t pk_work_device(struct pk_trace_work *work, const char *name);
void pk_work_free(struct pk_trace_work *work);
