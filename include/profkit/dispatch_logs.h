/* SPDX-License-Identifier: MIT */
/*
 * Lets a merge read ROCm's dispatch logs: set pk_merge_opts.import to pk_merge_dispatch_logs, and
 * link profkit-info as well as profkit-trace. This is inline so that neither needs the other.
 */
#ifndef PROFKIT_DISPATCH_LOGS_H
#define PROFKIT_DISPATCH_LOGS_H

#include <errno.h>
#include <string.h>

#include <profkit/info.h>
#include <profkit/trace.h>

/* Passes the log's next dispatch, or its loss, to the merge. Returns 1, or 0 at the end. */
static inline int pk_merge_next_dispatch(struct pk_kernels *log, struct pk_merge_import *import,
					 struct pk_error *err)
{
	const struct pk_kernel_slice *slice;
	struct pk_merge_kernel kernel;
	int r = pk_kernels_next_slice(log, &slice, err);

	if (r == -EBADMSG) {
		const struct pk_error what = *err;

		r = pk_merge_import_loss(import, &what, err);
		return r < 0 ? r : 1;
	}
	if (r <= 0)
		return r;
	memset(&kernel, 0, sizeof(kernel));
	kernel.size = sizeof(kernel);
	kernel.name = slice->kernel->name;
	kernel.gpu = slice->gpu;
	kernel.queue = slice->queue;
	kernel.start_ns = slice->kernel->start_ns;
	kernel.end_ns = slice->kernel->end_ns;
	kernel.line = slice->kernel->line;
	kernel.args = slice->args;
	kernel.counter_count = slice->kernel->counter_count;
	r = pk_merge_import_kernel(import, &kernel, err);
	return r < 0 ? r : 1;
}

/* For an import function of your own, which has options for the reader; they may be NULL. */
static inline int pk_merge_dispatch_logs_with(const struct pk_kernels_opts *opts, int fd,
					      const char *name, struct pk_merge_import *import,
					      struct pk_error *err)
{
	struct pk_kernels *log;
	const char *other;
	size_t i;
	int r = pk_kernels_open_fd(fd, name, opts, &log, err);

	/* Some other text file may well have a line past the limit of a log's. */
	if (r < 0)
		return r == -ENOMSG || r == -E2BIG ? 0 : r;
	for (i = 0; r >= 0 && (other = pk_merge_import_other_log(import, i)) != NULL; i++)
		r = pk_kernels_add_counters(log, other, err);
	while (r >= 0 && (r = pk_merge_next_dispatch(log, import, err)) > 0)
		continue;
	pk_kernels_free(log);
	return r < 0 ? r : 1;
}

/* A pk_merge_import_fn. */
static inline int pk_merge_dispatch_logs(void *user, int fd, const char *name,
					 struct pk_merge_import *import, struct pk_error *err)
{
	(void)user;
	return pk_merge_dispatch_logs_with(NULL, fd, name, import, err);
}

#endif
