/* SPDX-License-Identifier: MIT */
#include "libtrace/summary/profiles.h"

#include <stdlib.h>

#include "libtrace/classify/classify.h"
#include "libtrace/model/event_info.h"
#include "libtrace/summary/recall.h"

#define ADDRESS " at 0x"

struct taking {
	const struct pk_profiles *profiles;
	const struct pk_env *env;
	struct pk_recall events;
	struct pk_buf name;
	struct pk_names numbers; /* of steps */
	struct holders {
		size_t count;
		const struct pk_profile *last;
	} * holders; /* for each of those */
	size_t holder_capacity;
	bool has_common_steps;
};

int pk_profiles_open(struct pk_profiles *profiles, const struct pk_job *job, size_t most)
{
	*profiles = (struct pk_profiles){
		.job = job,
		.by_member = calloc(job->member_count + 1, sizeof(struct pk_profile *)),
		.list = calloc(most + 1, sizeof(*profiles->list)),
	};
	return profiles->by_member && profiles->list ? 0 : -ENOMEM;
}

const struct pk_profile *pk_profile_of(struct pk_profiles *profiles, const struct pk_member *member)
{
	struct pk_profile **profile = &profiles->by_member[member - profiles->job->members];

	if (!*profile) {
		*profile = &profiles->list[profiles->count++];
		(*profile)->member = member;
	}
	return *profile;
}

void pk_profiles_close(struct pk_profiles *profiles)
{
	for (size_t i = 0; i < profiles->count; i++)
		for (size_t k = 0; k < PK_EFFORT_COUNT; k++)
			pk_totals_free(&profiles->list[i].of[k]);
	free(profiles->by_member);
	free(profiles->list);
}

/* A rank that --ranks leaves out was not cut, so it follows the others' choice. */
static int note_steps(struct taking *taking, const struct pk_profile *profile,
		      const struct pk_trace_plan *trace)
{
	for (size_t i = 0; i < trace->found->step_count; i++) {
		int64_t number = pk_step_number(trace, &trace->found->steps[i]);
		size_t count = taking->numbers.count;
		struct holders *holders;
		ssize_t place;

		if (trace->info.included && !pk_step_is_kept(trace, i))
			continue;
		if (PK_GROW(taking->holders, taking->holder_capacity, count + 1) < 0 ||
		    (place = pk_names_add(&taking->numbers, &number, sizeof(number))) < 0)
			return -ENOMEM;
		holders = &taking->holders[place];
		if ((size_t)place == count)
			*holders = (struct holders){ 0 };
		holders->count += holders->last != profile;
		holders->last = profile;
		taking->has_common_steps |= holders->count == taking->profiles->count;
	}
	return 0;
}

static bool is_in_common_step(const struct taking *taking, const struct pk_trace_plan *trace,
			      int64_t time)
{
	size_t begun = pk_trace_steps_begun(trace->found, time);
	int64_t number;
	ssize_t place;

	if (!begun)
		return false;
	number = pk_step_number(trace, &trace->found->steps[begun - 1]);
	place = pk_names_find(&taking->numbers, &number, sizeof(number));
	return place >= 0 && taking->holders[place].count == taking->profiles->count;
}

static bool is_compared(const struct taking *taking, const struct pk_trace_plan *trace,
			size_t index)
{
	int64_t time = taking->events.marks[index].ts;

	/* The cause may well be among the slices that such a cut hides. */
	if (trace->info.included && pk_cuts_by_kind(taking->env)) {
		if (taking->has_common_steps)
			return is_in_common_step(taking, trace, time);
		return !pk_env_has(taking->env, PK_MERGE_FROM | PK_MERGE_TO) ||
		       (time >= trace->kept.time.start && time <= trace->kept.time.end);
	}
	if (trace->info.included && !pk_event_counts(&taking->events, index))
		return false;
	/* A cut by steps has followed the launches, which is better than going by time. */
	return (trace->info.included && pk_cuts_steps(taking->env)) || !taking->has_common_steps ||
	       is_in_common_step(taking, trace, time);
}

static enum pk_effort effort_of(const struct pk_recall *events, size_t index)
{
	const struct pk_source *source = events->source->found;
	const struct pk_lane *lane = &source->lanes[events->marks[index].lane];

	switch (pk_event_role(events, index)) {
	case PK_ROLE_COMPUTE_KERNEL:
	case PK_ROLE_GRAPH:
	case PK_ROLE_NPU_KERNEL:
		return PK_EFFORT_KERNEL;
	case PK_ROLE_MEMORY:
		return PK_EFFORT_MEMORY;
	case PK_ROLE_PYTHON:
		return PK_EFFORT_PYTHON;
	case PK_ROLE_HOST:
		return pk_process_kind(source, &source->processes[lane->process]) ==
				       PK_PROCESS_OTHER
			       ? PK_EFFORT_HOST
			       : PK_EFFORT_COUNT;
	default:
		return PK_EFFORT_COUNT;
	}
}

static struct pk_profile *profile_for(const struct taking *taking,
				      const struct pk_trace_plan *trace)
{
	const struct pk_profiles *profiles = taking->profiles;

	return trace->member ? profiles->by_member[trace->member - profiles->job->members] : NULL;
}

/* As in "<built-in method item of Tensor object at 0x7f12>", which no other process shares. */
static const char *without_address(struct pk_buf *room, const char *name)
{
	const char *at = *name == '<' ? strstr(name, ADDRESS) : NULL;
	const char *digits = at ? at + strlen(ADDRESS) : NULL;

	if (!at)
		return name;
	room->len = 0;
	pk_buf_printf(room, "%.*s%s", (int)(at - name), name,
		      digits + strspn(digits, "0123456789abcdef"));
	return room->failed ? NULL : room->data;
}

static int take_block(struct taking *taking)
{
	const struct pk_recall *events = &taking->events;

	for (size_t i = 0; i < events->block->mark_count; i++) {
		const struct pk_trace_plan *trace =
			pk_lane_trace(events->source, events->marks[i].lane);
		const struct pk_event_info *detail = &events->details[i];
		struct pk_profile *profile = profile_for(taking, trace);
		enum pk_effort effort = profile ? effort_of(events, i) : PK_EFFORT_COUNT;
		const char *name;

		if (effort == PK_EFFORT_COUNT || !is_compared(taking, trace, i))
			continue;
		name = without_address(&taking->name, events->words[detail->name].at);
		if (!name || pk_totals_add(&profile->of[effort], name,
					   (struct pk_total){ 1, detail->duration }) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int take_source(struct taking *taking, const struct pk_source_plan *source,
		       struct pk_error *err)
{
	bool is_wanted = false;
	int r = 0;

	for (size_t i = 0; source->traces && i < source->found->trace_count; i++)
		is_wanted |= profile_for(taking, &source->traces[i]) != NULL;
	for (size_t i = 0; r == 0 && is_wanted && i < source->found->block_count; i++) {
		r = pk_recall_load(&taking->events, taking->env, source, i, err);
		if (r == 0 && take_block(taking) < 0)
			r = pk_fail_nomem(err);
	}
	return r;
}

int pk_profiles_take(struct pk_profiles *profiles, struct pk_error *err)
{
	const struct pk_plan *plan = profiles->job->plan;
	struct taking taking = { .profiles = profiles, .env = plan->env };
	int r = 0;

	for (size_t i = 0; r == 0 && i < profiles->count; i++) {
		const struct pk_profile *profile = &profiles->list[i];

		for (size_t k = 0; r == 0 && k < profile->member->trace_count; k++)
			if (note_steps(&taking, profile, profile->member->traces[k].plan) < 0)
				r = pk_fail_nomem(err);
	}
	pk_env_restart_progress(plan->env, 0);
	for (size_t i = 0; r == 0 && i < plan->source_count; i++)
		r = take_source(&taking, &plan->sources[i], err);
	pk_recall_free(&taking.events);
	pk_buf_free(&taking.name);
	pk_names_free(&taking.numbers);
	free(taking.holders);
	return r;
}
