/* SPDX-License-Identifier: MIT */
/* Reads the kernels of logs and tables through libinfo, and those of traces through libtrace. */
#pragma once

#include "bin/info/info.h"

struct kernel_source {
	const struct info_args *args;
	/* Takes each kernel. -EBADMSG refuses just that one. */
	int (*take)(void *taker, const struct pk_kernel *kernel, struct pk_error *err);
	void *taker;
	uint64_t bad_records; /* the user has been told of the first few */
};

/* A NULL path is the command. */
int kernels_open_log(const struct info_args *args, const char *path, struct pk_kernels **log,
		     struct pk_error *err);
int kernels_read_command(struct kernel_source *source, struct pk_error *err);
int kernels_read_inputs(struct kernel_source *source, const char *const *paths, size_t count,
			struct pk_error *err);
