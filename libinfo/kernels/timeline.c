/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/timeline.h"

#include <stdlib.h>

#include "common/digits.h"
#include "common/error.h"

static int list_args(struct pk_kernel_timeline *timeline, const struct pk_kernel *kernel)
{
	size_t count = 0;

	if (PK_GROW(timeline->args, timeline->args_capacity,
		    2 * (ROLE_NAME + kernel->counter_count) + 1) < 0)
		return -ENOMEM;
	for (unsigned field = 0; field < ROLE_NAME; field++) {
		if (!pk_kernel_has(kernel, field) || field == PK_KERNEL_GPU ||
		    field == PK_KERNEL_START || field == PK_KERNEL_END)
			continue;
		*pk_put_u64(timeline->numbers[field], pk_kernel_get(kernel, field)) = '\0';
		timeline->args[count++] = pk_kernel_field_name(field);
		timeline->args[count++] = timeline->numbers[field];
	}
	for (size_t i = 0; i < 2 * kernel->counter_count; i++)
		timeline->args[count++] = kernel->counters[i];
	timeline->args[count] = NULL;
	return 0;
}

static void add_number(struct pk_buf *text, const char *before, uint64_t number)
{
	char digits[24];

	pk_buf_puts(text, before);
	pk_buf_add(text, digits, pk_put_u64(digits, number) - digits);
}

/* The processes of a merged database may have run on different hosts. */
static void name_gpu(struct pk_kernel_timeline *timeline, const struct pk_kernel *kernel)
{
	struct pk_buf *name = &timeline->gpu;

	name->len = 0;
	if (!pk_span_starts_like(pk_span_of(kernel->gpu), "GPU"))
		pk_buf_puts(name, *kernel->gpu ? "GPU " : "GPU");
	pk_buf_puts(name, kernel->gpu);
	if (*kernel->guid && strcmp(kernel->guid, timeline->first_guid.data) != 0)
		pk_buf_printf(name, " of %s", kernel->guid);
}

/* The ranks of an MPI job may share one log, and each numbers its queues from 0. */
static void name_queue(struct pk_kernel_timeline *timeline, const struct pk_kernel *kernel)
{
	timeline->queue.len = 0;
	add_number(&timeline->queue, "queue ", kernel->queue_id);
	if (kernel->pid != timeline->first_pid)
		add_number(&timeline->queue, " of pid ", kernel->pid);
}

int pk_kernel_timeline_place(struct pk_kernel_timeline *timeline, const struct pk_kernel *kernel,
			     struct pk_error *err)
{
	uint64_t duration;
	int r = pk_kernel_duration(kernel, &duration, err);

	/* A log whose first dispatch has no times was recorded without them. */
	if (r == -ENODATA && !timeline->has_begun && !kernel->rounded)
		return r;
	if (!timeline->has_begun) {
		timeline->has_begun = true;
		timeline->first_pid = kernel->pid;
		pk_buf_puts(&timeline->first_guid, kernel->guid);
	}
	if (r < 0)
		return -EBADMSG;
	if (timeline->first_guid.failed)
		return pk_fail_nomem(err);
	name_gpu(timeline, kernel);
	name_queue(timeline, kernel);
	if (timeline->gpu.failed || timeline->queue.failed || list_args(timeline, kernel) < 0)
		return pk_fail_nomem(err);
	timeline->slice = (struct pk_kernel_slice){ kernel, timeline->gpu.data,
						    timeline->queue.data, timeline->args };
	return 1;
}

void pk_kernel_timeline_free(struct pk_kernel_timeline *timeline)
{
	pk_buf_free(&timeline->first_guid);
	pk_buf_free(&timeline->gpu);
	pk_buf_free(&timeline->queue);
	free(timeline->args);
}
