/* SPDX-License-Identifier: MIT */
/* Brings libinfo's kernel dispatches into libtrace's merge. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <profkit/info.h>

#include "bin/merge.h"
#include "common/buf.h"
#include "common/digits.h"
#include "common/error.h"

#define FIELD_COUNT (PK_KERNEL_CORRELATION_ID + 1)

struct importer {
	struct pk_merge_import *import;
	const char **args;
	size_t capacity;
	char numbers[FIELD_COUNT][24];
	uint64_t timed;
	uint64_t first_pid;
};

static int list_args(struct importer *importer, const struct pk_kernel *kernel)
{
	size_t count = 0;

	if (PK_GROW(importer->args, importer->capacity,
		    2 * (FIELD_COUNT + kernel->counter_count) + 1) < 0)
		return -ENOMEM;
	for (unsigned field = 0; field < FIELD_COUNT; field++) {
		if (!pk_kernel_has(kernel, field) || field == PK_KERNEL_GPU ||
		    field == PK_KERNEL_START || field == PK_KERNEL_END)
			continue;
		*pk_put_u64(importer->numbers[field], pk_kernel_get(kernel, field)) = '\0';
		importer->args[count++] = pk_kernel_field_name(field);
		importer->args[count++] = importer->numbers[field];
	}
	for (size_t i = 0; i < 2 * kernel->counter_count; i++)
		importer->args[count++] = kernel->counters[i];
	importer->args[count] = NULL;
	return 0;
}

/* The ranks of an MPI job may share one log, and each numbers its queues from 0. */
static void name_queue(struct importer *importer, const struct pk_kernel *kernel, char *name,
		       size_t size)
{
	int len = snprintf(name, size, "queue %" PRIu64, kernel->queue_id);

	if (!importer->timed)
		importer->first_pid = kernel->pid;
	if (kernel->pid != importer->first_pid)
		snprintf(name + len, size - len, " of pid %" PRIu64, kernel->pid);
}

static int add_kernel(struct importer *importer, const struct pk_kernel *kernel,
		      struct pk_error *err)
{
	char *gpu = pk_format("GPU%s%s", *kernel->gpu ? " " : "", kernel->gpu), queue[64];
	int r = gpu ? list_args(importer, kernel) : -ENOMEM;
	const struct pk_merge_kernel slice = { .size = sizeof(slice),
					       .name = kernel->name,
					       .gpu = gpu,
					       .queue = queue,
					       .start_ns = kernel->start_ns,
					       .end_ns = kernel->end_ns,
					       .line = kernel->line,
					       .args = importer->args };

	name_queue(importer, kernel, queue, sizeof(queue));
	r = r < 0 ? pk_fail_nomem(err) : pk_merge_import_kernel(importer->import, &slice, err);
	importer->timed++;
	free(gpu);
	return r;
}

/* A log whose first dispatch has no times was recorded without them, and is no timeline. */
static int take_kernel(struct importer *importer, const struct pk_kernel *kernel,
		       struct pk_error *err)
{
	struct pk_error what;
	uint64_t ns;

	if (pk_kernel_duration(kernel, &ns, &what) != -ENODATA)
		return add_kernel(importer, kernel, err);
	if (!importer->timed && !kernel->rounded)
		return -ENODATA;
	return pk_merge_import_loss(importer->import, &what, err);
}

int merge_import(void *user, int fd, const char *name, struct pk_merge_import *import,
		 struct pk_error *err)
{
	const struct pk_kernels_opts opts = { .size = sizeof(opts), .progress = cli_progress };
	struct importer importer = { .import = import };
	const struct pk_kernel *kernel;
	struct pk_kernels *log;
	int r = pk_kernels_open_fd(fd, name, &opts, &log, err);

	(void)user;
	/* Some other text file may well have a line past the limit of a log's. */
	if (r < 0)
		return r == -ENOMSG || r == -E2BIG ? 0 : r;
	while (r == 0 && (r = pk_kernels_next(log, &kernel, err)) != 0) {
		if (r > 0) {
			r = take_kernel(&importer, kernel, err);
		} else if (r == -EBADMSG) {
			const struct pk_error what = *err;

			r = pk_merge_import_loss(import, &what, err);
		}
	}
	pk_kernels_free(log);
	free(importer.args);
	return r < 0 ? r : 1;
}
