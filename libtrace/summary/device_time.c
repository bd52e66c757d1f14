/* SPDX-License-Identifier: MIT */
#include "libtrace/summary/device_time.h"

#include <stdlib.h>

#include "common/text.h"
#include "libtrace/classify/classify.h"

enum kind {
	COMPUTE,
	COMMUNICATION,
	MEMORY,
	NO_WORK
};

struct pk_process_use {
	bool is_overlap_analysis, has_collectives;
	size_t device_plus_one; /* in its trace's work */
};

/* The time that some intervals cover, which come in the order of their starts. */
struct cover {
	int64_t reached, total;
};

/* The device at hand. */
struct sweep {
	const struct pk_device_clock *clock;
	uint64_t key;
	const struct pk_trace_plan *trace; /* NULL before the first */
	int64_t start;
	struct cover compute, communication, kernels, all;
	size_t next_step, step_plus_one; /* the second is the last kept one to have started */
};

ssize_t pk_work_device(struct pk_trace_work *work, const char *name)
{
	for (size_t i = 0; i < work->device_count; i++)
		if (strcmp(work->devices[i].name, name) == 0)
			return (ssize_t)i;
	if (PK_GROW(work->devices, work->device_capacity, work->device_count + 1) < 0)
		return -ENOMEM;
	work->devices[work->device_count] = (struct pk_summary_device){ .name = strdup(name) };
	return work->devices[work->device_count].name ? (ssize_t)work->device_count++ : -ENOMEM;
}

void pk_work_free(struct pk_trace_work *work)
{
	for (size_t i = 0; i < work->device_count; i++)
		free((char *)work->devices[i].name);
	free(work->devices);
	free(work->step_compute);
}

static struct pk_trace_work *work_of(const struct pk_device_clock *clock,
				     const struct pk_trace_plan *trace)
{
	return &clock->work[trace->in_job - clock->job->traces];
}

int pk_device_clock_open(struct pk_device_clock *clock, struct pk_error *err)
{
	const struct pk_source *source = clock->source->found;

	clock->sorter.env = clock->job->plan->env;
	clock->processes = calloc(source->process_keys.count + 1, sizeof(*clock->processes));
	clock->states_its_time = calloc(source->trace_count + 1, sizeof(*clock->states_its_time));
	if (!clock->processes || !clock->states_its_time)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < source->process_keys.count; i++) {
		const struct pk_process *process = &source->processes[i];
		struct pk_process_use *use = &clock->processes[i];

		use->is_overlap_analysis =
			process->name && strstr(process->name, "Overlap Analysis");
		use->has_collectives = pk_process_kind(source, process) == PK_PROCESS_COLLECTIVES;
		clock->states_its_time[process->trace_number] |= use->is_overlap_analysis;
	}
	return 0;
}

/* Where Ascend's tools have analysed the overlap, their word stands in place of the tasks. */
static enum kind kind_of(enum pk_role role, const struct pk_process_use *use, bool is_stated)
{
	switch (role) {
	case PK_ROLE_COMPUTE_KERNEL:
	case PK_ROLE_GRAPH:
		return COMPUTE;
	case PK_ROLE_COMMUNICATION_KERNEL:
		return COMMUNICATION;
	case PK_ROLE_MEMORY:
		return MEMORY;
	case PK_ROLE_NPU_KERNEL:
		return is_stated ? NO_WORK : COMPUTE;
	case PK_ROLE_HCCL_CALL:
		return is_stated || !use->has_collectives ? NO_WORK : COMMUNICATION;
	case PK_ROLE_NPU_COMPUTING:
		return use->is_overlap_analysis ? COMPUTE : NO_WORK;
	case PK_ROLE_NPU_COMMUNICATING:
		return use->is_overlap_analysis ? COMMUNICATION : NO_WORK;
	default:
		return NO_WORK;
	}
}

/* A process of collectives that names no NPU belongs to the one that its trace has. */
static char *name_device(const struct pk_device_clock *clock, size_t process)
{
	const struct pk_process_plan *plan = &clock->source->processes[process];
	const struct pk_trace_plan *trace = plan->trace;
	char *name = pk_device_name(clock->source->found, plan->found);

	if (!name || !clock->processes[process].has_collectives || pk_starts_with(name, "NPU"))
		return name;
	for (size_t i = 0; i < trace->process_count; i++) {
		const struct pk_process_plan *other =
			clock->job->plan->processes[trace->first_process + i];

		if (pk_process_kind(clock->source->found, other->found) % 2) {
			free(name);
			return pk_device_name(clock->source->found, other->found);
		}
	}
	return name;
}

static int find_device(const struct pk_device_clock *clock, size_t process)
{
	const struct pk_process_plan *plan = &clock->source->processes[process];
	char *name = name_device(clock, process);
	ssize_t device = name ? pk_work_device(work_of(clock, plan->trace), name) : -ENOMEM;

	free(name);
	if (device < 0)
		return -ENOMEM;
	clock->processes[process].device_plus_one = (size_t)device + 1;
	return 0;
}

int pk_device_clock_add(struct pk_device_clock *clock, const struct pk_recall *events, size_t index,
			enum pk_role role, struct pk_error *err)
{
	const struct pk_source *source = clock->source->found;
	size_t process = source->lanes[events->marks[index].lane].process;
	size_t trace = source->processes[process].trace_number;
	const struct pk_process_use *use = &clock->processes[process];
	struct pk_interval time = pk_event_time(events, index);
	struct pk_item item = { .time = time.start,
				.end = time.end,
				.kind = (uint8_t)kind_of(role, use,
							 clock->states_its_time[trace]) };

	if (item.kind == NO_WORK)
		return 0;
	if (!use->device_plus_one && find_device(clock, process) < 0)
		return pk_fail_nomem(err);
	item.key = (uint64_t)trace << 32 | (use->device_plus_one - 1);
	return pk_sorter_add(&clock->sorter, &item, err);
}

/* Returns how much the item adds. */
static int64_t extend(struct cover *cover, const struct pk_item *item)
{
	int64_t more =
		pk_length((struct pk_interval){ PK_MAX(item->time, cover->reached), item->end });

	cover->reached = PK_MAX(cover->reached, item->end);
	cover->total = pk_sum(cover->total, more);
	return more;
}

static void end_device(const struct sweep *sweep)
{
	struct pk_summary_device *device;

	if (!sweep->trace)
		return;
	device = &work_of(sweep->clock, sweep->trace)->devices[sweep->key & UINT32_MAX];
	device->span_ns = pk_length((struct pk_interval){ sweep->start, sweep->all.reached });
	device->compute_ns = sweep->compute.total;
	device->communication_ns = sweep->communication.total;
	device->exposed_communication_ns = sweep->kernels.total - sweep->compute.total;
	device->exposed_memory_ns = sweep->all.total - sweep->kernels.total;
	device->idle_ns = device->span_ns - sweep->all.total;
}

static pk_wide start_on_device(const struct pk_trace_plan *trace, size_t step)
{
	const int64_t *lags = trace->in_job->step_lags;

	return (pk_wide)trace->found->steps[step].time.start + (lags ? lags[step] : 0);
}

/* The device lags the host, so what runs after a step's end is still that step's. */
static int add_to_step(struct sweep *sweep, int64_t start, int64_t compute)
{
	const struct pk_trace *trace = sweep->trace->found;
	struct pk_trace_work *work = work_of(sweep->clock, sweep->trace);

	for (; sweep->next_step < trace->step_count &&
	       start_on_device(sweep->trace, sweep->next_step) <= start;
	     sweep->next_step++)
		if (pk_step_is_kept(sweep->trace, sweep->next_step))
			sweep->step_plus_one = sweep->next_step + 1;
	if (!sweep->step_plus_one)
		return 0;
	if (!work->step_compute &&
	    !(work->step_compute = calloc(trace->step_count, sizeof(*work->step_compute))))
		return -ENOMEM;
	work->step_compute[sweep->step_plus_one - 1] =
		pk_sum(work->step_compute[sweep->step_plus_one - 1], compute);
	return 0;
}

static int take_work(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct sweep *sweep = context;

	if (!sweep->trace || item->key != sweep->key) {
		const struct cover none = { item->time, 0 };

		end_device(sweep);
		*sweep = (struct sweep){ .clock = sweep->clock,
					 .key = item->key,
					 .trace = &sweep->clock->source->traces[item->key >> 32],
					 .start = item->time,
					 .compute = none,
					 .communication = none,
					 .kernels = none,
					 .all = none };
	}
	extend(&sweep->all, item);
	if (item->kind != MEMORY)
		extend(&sweep->kernels, item);
	if (item->kind == COMMUNICATION)
		extend(&sweep->communication, item);
	if (item->kind == COMPUTE &&
	    add_to_step(sweep, item->time, extend(&sweep->compute, item)) < 0)
		return pk_fail_nomem(err);
	return 0;
}

int pk_device_clock_finish(struct pk_device_clock *clock, struct pk_error *err)
{
	struct sweep sweep = { .clock = clock };
	int r = pk_sorter_sweep(&clock->sorter, take_work, &sweep, err);

	end_device(&sweep);
	return r;
}

void pk_device_clock_close(struct pk_device_clock *clock)
{
	pk_sorter_free(&clock->sorter);
	free(clock->processes);
	free(clock->states_its_time);
}
