/* SPDX-License-Identifier: MIT */
/* Hands each kernel to the caller. */
#include <stdlib.h>

#include "libtrace/summary/recall.h"
#include "libtrace/summary/stage.h"

struct listing {
	const struct pk_env *env;
	struct pk_recall events;
	char **devices; /* for each process of the source, once it is needed */
	uint64_t untimed;
	bool saw_graph;
};

static int list_kernel(struct listing *listing, size_t index, struct pk_error *err)
{
	const struct pk_recall *events = &listing->events;
	const struct pk_process_plan *process =
		events->source->lanes[events->marks[index].lane].process;
	const struct pk_trace_plan *trace = process->trace;
	char **device = &listing->devices[process - events->source->processes];
	char *name = pk_unescape(pk_span_of(events->words[events->details[index].name]));
	int r;

	if (!*device)
		*device = pk_device_name(process);
	if (name && *device) {
		const struct pk_merge_kernel_run run = {
			.name = name,
			.device = *device,
			.input = &trace->info,
			.start_ns = pk_narrow(pk_shared_time(trace, events->marks[index].ts)),
			.duration_ns = events->details[index].duration,
			.track = events->marks[index].lane,
			.is_graph = events->details[index].role == PK_ROLE_GRAPH,
		};

		r = listing->env->opts.each_kernel(listing->env->opts.user, &run, err);
	} else {
		r = pk_fail_nomem(err);
	}
	free(name);
	return PK_MIN(r, 0);
}

static int list_block(struct listing *listing, struct pk_error *err)
{
	const struct pk_recall *events = &listing->events;
	int r = 0;

	for (size_t i = 0; r == 0 && i < events->block->mark_count; i++) {
		enum pk_role role = events->details[i].role;
		bool is_begin = role == PK_ROLE_UNTIMED_KERNEL;

		listing->saw_graph |= role == PK_ROLE_GRAPH;
		if (!(pk_is_kernel(role) || role == PK_ROLE_GRAPH || is_begin) ||
		    !pk_event_counts(events, i))
			continue;
		listing->untimed += is_begin;
		if (is_begin || pk_event_role(events, i) == PK_ROLE_NONE)
			pk_lane_trace(events->source, events->marks[i].lane)->info.kernels_missed++;
		else
			r = list_kernel(listing, i, err);
	}
	return r;
}

static int list_source(struct listing *listing, const struct pk_source_plan *source,
		       struct pk_error *err)
{
	size_t process_count = source->found->process_keys.count;
	int r = 0;

	listing->untimed = 0;
	listing->saw_graph = false;
	listing->devices = calloc(process_count + 1, sizeof(*listing->devices));
	if (!listing->devices)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < source->found->block_count; i++) {
		r = pk_recall_load(&listing->events, listing->env, source, i, err);
		if (r == 0)
			r = list_block(listing, err);
	}
	/* An earlier merge may have been cut to the host's side on purpose. */
	if (!source->found->has_kernel && !listing->saw_graph && !source->found->is_merge &&
	    source->found->launches)
		source->traces[0].info.kernels_missed += source->found->launches;
	pk_warn_of_untimed_kernels(listing->env, source->found, listing->untimed);
	for (size_t i = 0; i < process_count; i++)
		free(listing->devices[i]);
	free(listing->devices);
	return r;
}

int pk_list_kernels(const struct pk_plan *plan, struct pk_error *err)
{
	struct listing listing = { .env = plan->env };
	int r = 0;

	if (!plan->env->opts.each_kernel)
		return 0;
	pk_plan_restart_progress(plan);
	for (size_t i = 0; r == 0 && i < plan->written_count; i++)
		r = list_source(&listing, pk_plan_of(plan, plan->written[i]), err);
	pk_recall_free(&listing.events);
	return r;
}
