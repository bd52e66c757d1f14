/* SPDX-License-Identifier: MIT */
/* Gives a log's dispatches their places on a timeline. */
#pragma once

#include "libinfo/kernels/fields.h"

#include "common/buf.h"

/* A zeroed one is at the start of a log. */
struct pk_kernel_timeline {
	struct pk_kernel_slice slice;
	bool has_begun;
	uint64_t first_pid;
	struct pk_buf first_guid, gpu, queue;
	const char **args;
	size_t args_capacity;
	char numbers[ROLE_NAME][24];
};

/* Fills in timeline->slice and returns 1, or fails as pk_kernels_next_slice() does. */
int pk_kernel_timeline_place(struct pk_kernel_timeline *timeline, const struct pk_kernel *kernel,
			     struct pk_error *err);
void pk_kernel_timeline_free(struct pk_kernel_timeline *timeline);
