/* SPDX-License-Identifier: MIT */
/* The devices and streams that kernels ran on, and kernels whose times a stream cannot have had. */
#pragma once

#include <profkit/info.h>

#include "common/names.h"

/* A zeroed one is empty. */
struct pk_kernel_streams {
	struct pk_names devices; /* each log has its own */
	struct pk_names keys;
	struct pk_kernel_stream *list; /* by the key's number */
	size_t capacity;
	struct pk_buf key; /* of the latest device */
	ssize_t device;
};

/* A kernel that lasts all through later ones of its stream. */
struct pk_kernel_overrun {
	const char *log;
	size_t name; /* as given to pk_kernel_streams_add() */
	uint64_t duration_ns, covered;
};

/* The kernel has both times, in order. Returns 0 or -ENOMEM. */
int pk_kernel_streams_add(struct pk_kernel_streams *streams, const struct pk_kernel *kernel,
			  size_t name);
/* Returns how many streams have an overrun, and sets *longest if any has. */
size_t pk_kernel_streams_overruns(const struct pk_kernel_streams *streams,
				  struct pk_kernel_overrun *longest);
void pk_kernel_streams_free(struct pk_kernel_streams *streams);
