/* SPDX-License-Identifier: MIT */
#include "libtrace/lanes/device_times.h"

#include <stdlib.h>

#include "libtrace/classify/classify.h"

/* What is known of the launched work of one lane, process or trace. */
struct scope {
	/* One for each window of the trace; NULL while no launch is known. */
	struct reach {
		struct pk_interval
			launched;   /* from the start of the first work to the end of the last */
		int64_t busy_until; /* with work that was launched before the window */
	} * reaches;
	size_t trace;
	struct pk_windows tight; /* the launched work alone */
	struct pk_windows
		loose; /* and the rest of the host's step, once the device was free for it */
};

struct pk_device_times {
	struct scope *lanes, *processes, *traces; /* in one allocation */
	size_t count;
	bool *has_collectives; /* for each process */
};

int pk_device_times_open(struct pk_cut *cut)
{
	const struct pk_source *source = cut->source->found;
	size_t lanes = source->lane_keys.count, processes = source->process_keys.count;
	struct pk_device_times *times = cut->times = calloc(1, sizeof(*times));

	if (!times)
		return -ENOMEM;
	times->lanes = calloc(lanes + processes + source->trace_count, sizeof(*times->lanes));
	times->has_collectives = calloc(processes + 1, sizeof(*times->has_collectives));
	if (!times->lanes || !times->has_collectives)
		return -ENOMEM;
	times->processes = times->lanes + lanes;
	times->traces = times->processes + processes;
	times->count = lanes + processes + source->trace_count;
	for (size_t i = 0; i < processes; i++)
		times->has_collectives[i] =
			pk_process_kind(source, &source->processes[i]) == PK_PROCESS_COLLECTIVES;
	return 0;
}

static int open_scope(struct scope *scope, size_t trace, size_t windows)
{
	if (scope->reaches)
		return 0;
	scope->reaches = calloc(windows + 1, sizeof(*scope->reaches));
	if (!scope->reaches)
		return -ENOMEM;
	scope->trace = trace;
	for (size_t i = 0; i <= windows; i++)
		scope->reaches[i] = (struct reach){ PK_NO_INTERVAL, INT64_MIN };
	return 0;
}

int pk_device_times_note(struct pk_cut *cut, const struct pk_item *work, int64_t launch_time,
			 bool is_chosen)
{
	const struct pk_source *source = cut->source->found;
	size_t process = source->lanes[work->lane].process;
	size_t trace = source->processes[process].trace_number;
	const struct pk_windows *windows = &cut->trace_windows[trace];
	size_t at = pk_windows_find(windows, pk_end_after(launch_time, 1));
	struct scope *scopes[] = { &cut->times->lanes[work->lane], &cut->times->processes[process],
				   &cut->times->traces[trace] };
	struct pk_interval time = { work->time, work->end == INT64_MAX ? work->time : work->end };

	for (size_t i = 0; i < PK_COUNT(scopes); i++) {
		struct reach *reach;

		if (open_scope(scopes[i], trace, windows->count) < 0)
			return -ENOMEM;
		reach = &scopes[i]->reaches[at];
		if (is_chosen)
			reach->launched = pk_interval_hull(reach->launched, time);
		else
			reach->busy_until = PK_MAX(reach->busy_until, time.end);
	}
	return 0;
}

static int finish_scope(struct scope *scope, const struct pk_windows *host)
{
	for (size_t i = 0; i < host->count; i++) {
		const struct reach *reach = &scope->reaches[i];
		struct pk_interval spare = { PK_MAX(host->list[i].start, reach->busy_until),
					     host->list[i].end };

		if (!pk_interval_exists(spare))
			spare = PK_NO_INTERVAL;
		if (pk_windows_add(&scope->tight, reach->launched) < 0 ||
		    pk_windows_add(&scope->loose, pk_interval_hull(reach->launched, spare)) < 0)
			return -ENOMEM;
	}
	return 0;
}

int pk_device_times_finish(struct pk_cut *cut)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < cut->times->count; i++) {
		struct scope *scope = &cut->times->lanes[i];

		if (scope->reaches)
			r = finish_scope(scope, &cut->trace_windows[scope->trace]);
	}
	return r;
}

const struct pk_windows *pk_device_windows(const struct pk_cut *cut, const struct pk_item *item)
{
	const struct pk_source *source = cut->source->found;
	size_t process = source->lanes[item->lane].process;
	const struct scope *scope = &cut->times->lanes[item->lane];

	/* A device that marks steps itself knows best. */
	if (cut->process_windows[process].count)
		return &cut->process_windows[process];
	if (!scope->reaches && cut->times->has_collectives[process])
		scope = &cut->times->processes[process];
	if (!scope->reaches)
		scope = &cut->times->traces[source->processes[process].trace_number];
	if (!scope->reaches)
		return cut->lanes[item->lane].windows;
	/* A launch that is missing most likely came before the recording began. */
	return item->flags & PK_FACT_CORRELATED ? &scope->tight : &scope->loose;
}

void pk_device_times_close(struct pk_cut *cut)
{
	struct pk_device_times *times = cut->times;

	if (!times)
		return;
	for (size_t i = 0; i < times->count; i++) {
		free(times->lanes[i].reaches);
		free(times->lanes[i].tight.list);
		free(times->lanes[i].loose.list);
	}
	free(times->lanes);
	free(times->has_collectives);
	free(times);
}
