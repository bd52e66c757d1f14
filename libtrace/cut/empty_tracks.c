/* SPDX-License-Identifier: MIT */
/* What a cut by side or by process has emptied does not stay behind as a name. */
#include <stdlib.h>

#include "libtrace/cut/source_cut.h"

struct remains {
	bool has_events, has_unwanted_track;
};

static bool is_unwanted(const struct pk_source_cut *cut, uint32_t track)
{
	return cut->met_other_side && pk_is_other_side(cut, track);
}

int pk_drop_empty_tracks(struct pk_source_cut *cut, struct pk_error *err)
{
	const struct pk_source *source = cut->source->found;
	struct remains *processes = calloc(source->process_keys.count + 1, sizeof(*processes));

	if (!processes)
		return pk_fail_nomem(err);
	for (uint32_t i = 0; i < source->track_keys.count; i++) {
		struct remains *process = &processes[source->tracks[i].process];

		process->has_events |= cut->tracks[i].keeps_events;
		process->has_unwanted_track |= is_unwanted(cut, i);
	}
	for (size_t i = 0; i < source->process_keys.count; i++)
		if (processes[i].has_unwanted_track && !processes[i].has_events)
			cut->source->processes[i].is_dropped = true;
	for (uint32_t i = 0; i < source->track_keys.count; i++) {
		struct pk_track_plan *track = &cut->source->tracks[i];

		/* A track that never had events may hold what describes its process. */
		track->is_dropped = track->process->is_dropped ||
				    (is_unwanted(cut, i) && source->tracks[i].seen.events &&
				     !cut->tracks[i].keeps_events);
	}
	free(processes);
	return 0;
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
