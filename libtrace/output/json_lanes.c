/* SPDX-License-Identifier: MIT */
/* The events that name and order processes and lanes. */
#include <inttypes.h>

#include "libtrace/output/json_trace.h"

static void add_process(const struct pk_plan *plan, size_t place, struct pk_buf *text)
{
	const struct pk_process_plan *process = plan->processes[place];

	pk_buf_printf(
		text,
		"%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%s,\"args\":{\"name\":\"",
		place ? "," : "", process->pid_text);
	pk_add_process_name(plan, process, text);
	pk_buf_printf(text,
		      "\"}},\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%s,"
		      "\"args\":{\"sort_index\":%zu}}",
		      process->pid_text, place);
}

/* A lane that lost its tid keeps it as its name. */
static void add_lane(const struct pk_source_plan *source, size_t number, struct pk_buf *text)
{
	const struct pk_process_plan *process = source->lanes[number].process;
	const struct pk_lane_plan *lane = &source->lanes[number];

	if (!lane->renumbered || lane->is_dropped || source->found->lanes[number].named ||
	    !process->trace->info.included)
		return;
	pk_buf_printf(text,
		      ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%s,\"tid\":%" PRIu32
		      ",\"args\":{\"name\":\"",
		      process->pid_text, lane->tid);
	pk_add_lane_name(source->found, number, text);
	pk_buf_puts(text, "\"}}");
}

int pk_write_lane_names(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->process_count; i++) {
		add_process(plan, i, &sink->own.text);
		r = pk_sink_spill(sink, err);
	}
	for (size_t i = 0; i < plan->written_count; i++) {
		const struct pk_source_plan *source = pk_plan_of(plan, plan->written[i]);

		for (size_t lane = 0; r == 0 && lane < source->found->lane_keys.count; lane++) {
			add_lane(source, lane, &sink->own.text);
			r = pk_sink_spill(sink, err);
		}
	}
	return r;
}
