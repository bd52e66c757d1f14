/* SPDX-License-Identifier: MIT */
/* Finds a source's devices, and runs the passes that make its timeline. */
#include <stdlib.h>

#include "common/parallel.h"
#include "common/text.h"
#include "libtrace/survey/survey.h"
#include "libtrace/timeline/builder.h"

static int describe_processes(struct pk_builder *builder, struct pk_error *err)
{
	struct pk_source *source = builder->source;

	builder->process_kinds = calloc(source->process_keys.count + 1, 1);
	builder->has_collectives_process = calloc(source->trace_count + 1, sizeof(bool));
	builder->launchers = calloc(source->track_keys.count + 1, sizeof(*builder->launchers));
	builder->has_loose_flows = calloc(source->track_keys.count + 1, sizeof(bool));
	if (!builder->has_loose_flows || !builder->process_kinds ||
	    !builder->has_collectives_process || !builder->launchers)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < source->process_keys.count; i++) {
		builder->process_kinds[i] = (uint8_t)pk_process_kind(source, &source->processes[i]);
		builder->has_collectives_process[source->processes[i].trace_number] |=
			builder->process_kinds[i] == PK_PROCESS_COLLECTIVES;
	}
	for (size_t i = 0; i < source->track_keys.count; i++)
		source->tracks[source->tracks[i].first_track].has_device_work |=
			source->tracks[i].has_device_work;
	for (size_t i = 0; i < source->track_keys.count; i++)
		source->tracks[i].is_device =
			pk_is_device_track(source, &source->tracks[source->tracks[i].first_track]);
	return 0;
}

struct devices {
	struct pk_source *source;
	struct pk_names keys; /* of trace and name */
	size_t capacity;
	int32_t *first_plus_one; /* for each trace */
};

/* Takes the name. Returns the device's number or -ENOMEM. */
static ssize_t find_device(struct devices *devices, size_t trace, char *name)
{
	struct pk_source *source = devices->source;
	char *key = pk_format("%zu %s", trace, name);
	ssize_t number =
		key && PK_GROW(source->devices, devices->capacity, source->device_count + 1) == 0
			? pk_names_add(&devices->keys, key, strlen(key))
			: -ENOMEM;

	free(key);
	if (number == (ssize_t)source->device_count)
		source->devices[source->device_count++] =
			(struct pk_device){ name, .trace_number = trace };
	else
		free(name);
	return number;
}

/* A process of Ascend's that names no NPU belongs to the one that its trace has. */
static int assign_device(struct devices *devices, struct pk_process *process, bool is_auxiliary)
{
	int32_t *first = &devices->first_plus_one[process->trace_number];
	char *name = pk_device_name(devices->source, process);
	ssize_t number = *first - 1;

	if (!name)
		return -ENOMEM;
	if (is_auxiliary && *first && !pk_starts_with(name, "NPU "))
		free(name);
	else
		number = find_device(devices, process->trace_number, name);
	process->device = (int32_t)number;
	*first = *first ? *first : process->device + 1;
	return number < 0 ? -ENOMEM : 0;
}

static int find_devices(struct pk_builder *builder, struct pk_error *err)
{
	struct pk_source *source = builder->source;
	struct devices devices = { source, .first_plus_one = calloc(source->trace_count + 1,
								    sizeof(int32_t)) };
	int r = devices.first_plus_one ? 0 : -ENOMEM;

	for (int auxiliary = 0; auxiliary <= 1; auxiliary++) {
		for (size_t i = 0; r == 0 && i < source->track_keys.count; i++) {
			const struct pk_track *track = &source->tracks[i];
			struct pk_process *process = &source->processes[track->process];

			if (track->is_device && track->slice_count && process->device < 0 &&
			    (builder->process_kinds[track->process] > PK_PROCESS_DEVICE) ==
				    auxiliary)
				r = assign_device(&devices, process, auxiliary);
		}
	}
	pk_names_free(&devices.keys);
	free(devices.first_plus_one);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

/* From here on the passes read back the tables that are finished. */
static int open_reader(struct pk_builder *builder, struct pk_error *err)
{
	return pk_timeline_open(builder->env, builder->source, &builder->timeline, err);
}

static int complete_steps(struct pk_builder *builder, struct pk_error *err)
{
	return pk_complete_steps(builder->source) < 0 ? pk_fail_nomem(err) : 0;
}

static int list_work(struct pk_builder *builder, struct pk_error *err)
{
	return pk_finds_launches(builder->env) ? pk_list_work(builder, err) : 0;
}

static int finish_calls(struct pk_builder *builder, struct pk_error *err)
{
	return pk_calls_finish(&builder->source->calls, builder->env->spool, err);
}

static int build_timeline(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	static int (*const passes[])(struct pk_builder *, struct pk_error *) = {
		describe_processes,   pk_gather_events, pk_pair_halves, open_reader,
		pk_nest_slices,	      complete_steps,	find_devices,	pk_join_flows,
		pk_join_correlations, list_work,	finish_calls,
	};
	struct pk_builder builder = {
		env,
		source,
		pk_needs_whole_timeline(env) || source->is_tangled,
		PK_ENTRY_SORTER(env, false),
		PK_ENTRY_SORTER(env, true),
		.flows = { env, .extra = sizeof(struct pk_bound_end) - sizeof(struct pk_item) },
		.correlations = { env, .longest_first = true },
		.launches.env = env,
		.work = { env, .longest_first = true },
	};
	struct pk_sorter *sorters[] = { &builder.halves,       &builder.tracks,	  &builder.flows,
					&builder.correlations, &builder.launches, &builder.work };
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(passes); i++)
		r = passes[i](&builder, err);
	for (size_t i = 0; i < PK_COUNT(sorters); i++)
		pk_sorter_free(sorters[i]);
	pk_timeline_close(builder.timeline);
	free(builder.process_kinds);
	free(builder.has_collectives_process);
	free(builder.launchers);
	free(builder.has_loose_flows);
	return r;
}

struct round {
	const struct pk_env *env;
	struct pk_sources *sources;
	const struct pk_source *const *written;
};

static int build_one(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	const struct round *round = context;
	struct pk_source *source = round->sources->list[item];

	(void)worker;
	return source->content == PK_CONTENT_TRACE ? build_timeline(round->env, source, err) : 0;
}

int pk_build_timelines(const struct pk_env *env, struct pk_sources *sources, struct pk_error *err)
{
	uint64_t total = 0;

	if (!pk_needs_timeline(env))
		return 0;
	for (size_t i = 0; i < sources->count; i++)
		total += sources->list[i]->mark_count;
	pk_env_restart_progress(env, total);
	return pk_parallel_for(env->opts.threads, sources->count, build_one,
			       &(struct round){ env, sources, NULL }, err);
}

static int build_late(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	const struct round *round = context;
	struct pk_source *source = round->sources->list[round->written[item]->number];
	int r = pk_needs_event_info(round->env) ? 0 : pk_describe_late(round->env, source, err);

	(void)worker;
	return r < 0 ? r : build_timeline(round->env, source, err);
}

int pk_build_late_timelines(const struct pk_env *env, struct pk_sources *sources,
			    const struct pk_source *const *written, size_t count,
			    struct pk_error *err)
{
	const struct pk_source **wanted;
	size_t wanted_count = 0;
	uint64_t total = 0;
	int r;

	if (pk_needs_timeline(env))
		return 0;
	wanted = calloc(count + 1, sizeof(struct pk_source *));
	if (!wanted)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < count; i++) {
		if (!pk_needs_whole_timeline(env) && !written[i]->is_tangled)
			continue;
		wanted[wanted_count++] = written[i];
		total += written[i]->mark_count;
	}
	/* Describing them late is one more pass. */
	pk_env_restart_progress(env, pk_needs_event_info(env) ? total : 2 * total);
	r = pk_parallel_for(env->opts.threads, wanted_count, build_late,
			    &(struct round){ env, sources, wanted }, err);
	free(wanted);
	return r;
}
