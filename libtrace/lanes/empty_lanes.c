/* SPDX-License-Identifier: MIT */
/* What a cut by side or by process has emptied does not stay behind as a name. */
#include <stdlib.h>

#include "libtrace/lanes/cut.h"

struct remains {
	bool has_events, has_unwanted_lane;
};

static bool is_unwanted(const struct pk_cut *cut, size_t lane)
{
	return cut->thinning.met_other_side &&
	       pk_is_other_side(cut->thinning.intent, cut->lanes[lane].is_device);
}

/* Returns whether there are any. */
static bool mark_lanes(struct pk_cut *cut, struct remains *processes)
{
	const struct pk_source *source = cut->source->found;
	bool any = false;

	for (size_t i = 0; i < source->lane_keys.count; i++) {
		struct remains *process = &processes[source->lanes[i].process];

		process->has_events |= cut->lanes[i].keeps_events;
		process->has_unwanted_lane |= is_unwanted(cut, i);
	}
	for (size_t i = 0; i < source->process_keys.count; i++)
		if (processes[i].has_unwanted_lane && !processes[i].has_events)
			cut->source->processes[i].is_dropped = true;
	for (size_t i = 0; i < source->lane_keys.count; i++) {
		struct pk_lane_plan *lane = &cut->source->lanes[i];

		/* A lane that never had events may hold what describes its process. */
		lane->is_dropped = lane->process->is_dropped ||
				   (is_unwanted(cut, i) && source->lanes[i].seen.events &&
				    !cut->lanes[i].keeps_events);
		any |= lane->is_dropped;
	}
	return any;
}

static int drop_metadata(void *context, struct pk_item *item, const struct pk_facts *facts,
			 struct pk_error *err)
{
	struct pk_source_plan *source = context;

	(void)facts;
	(void)err;
	if (source->lanes[item->lane].is_dropped)
		pk_set_keep_state(source, item->mark, PK_BANNED);
	return 0;
}

int pk_drop_empty_lanes(struct pk_cut *cut, struct pk_error *err)
{
	struct remains *processes =
		calloc(cut->source->found->process_keys.count + 1, sizeof(*processes));
	bool any;

	if (!processes)
		return pk_fail_nomem(err);
	any = mark_lanes(cut, processes);
	free(processes);
	return any ? pk_walk_events(cut->env, cut->source, drop_metadata, cut->source, err) : 0;
}

void pk_unlist_dropped_processes(struct pk_plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->included_count; i++)
		plan->traces[i]->first_process = plan->traces[i]->process_count = 0;
	for (size_t i = 0; i < plan->process_count; i++) {
		struct pk_process_plan *process = plan->processes[i];

		if (process->is_dropped)
			continue;
		if (!process->trace->process_count++)
			process->trace->first_process = count;
		plan->processes[count++] = process;
	}
	plan->process_count = count;
}
