/* SPDX-License-Identifier: MIT */
/*
 * A profiler that lost a kernel's times writes ts 0, mostly with dur 0, and ts 0 on its flow.
 * Only the rest of the input tells those from events that did happen at 0. So the survey leaves
 * their times out until it has seen all, and model/marks.c moves them as they are read back.
 */
#include <stdlib.h>

#include "libtrace/survey/pass.h"

void pk_survey_count_zeros(struct pk_survey *survey, const struct pk_batch *batch)
{
	if (!batch->zero_slices && !batch->zero_flow_ends)
		return;
	survey->source->zero_slices += batch->zero_slices;
	survey->source->zero_flow_ends += batch->zero_flow_ends;
	for (const struct pk_mark *mark = batch->marks; mark < batch->marks + batch->mark_count;
	     mark++)
		survey->source->tracks[mark->track].events_at_zero += pk_mark_is_at_zero(mark);
}

static int keep_at_zero(struct pk_source *source)
{
	for (size_t i = 0; i < source->track_keys.count; i++)
		if (source->tracks[i].events_at_zero)
			pk_activity_add(
				&source->tracks[i].seen,
				(struct pk_activity){ .time.end = source->tracks[i].end_of_zeros });
	return 0;
}

/* Moves a track's events at ts 0 to its process's track for such. */
static int move_zeros(struct pk_source *source, size_t from, int64_t start, struct pk_error *err)
{
	uint64_t count = source->tracks[from].events_at_zero;
	const char *pid = pk_names_get(&source->track_keys, from, NULL);
	struct pk_buf key = { 0 };
	ssize_t to;

	pk_buf_add(&key, pid, strlen(pid) + 1);
	pk_buf_puts(&key, PK_TIMELESS_TRACK);
	to = key.failed ? -ENOMEM : pk_source_track(source, key.data, key.len);
	pk_buf_free(&key);
	if (to < 0)
		return pk_fail_nomem(err);
	source->tracks[from].seen.events -= count;
	source->tracks[from].timeless_track = (uint32_t)to;
	source->tracks[to].is_timeless = true;
	source->tracks[to].has_device_work |= source->tracks[from].has_device_work;
	pk_activity_add(
		&source->tracks[to].seen,
		(struct pk_activity){
			count, { start, pk_end_after(start, source->tracks[from].end_of_zeros) } });
	return 0;
}

/* An earlier merge has several traces. What its record does not list comes after those. */
static size_t trace_of(const struct pk_source *source, size_t track)
{
	return PK_MIN(source->processes[source->tracks[track].process].trace_number,
		      source->trace_count);
}

static int move_to_starts(struct pk_source *source, int64_t first, struct pk_error *err)
{
	int64_t *starts = calloc(source->trace_count + 1, sizeof(*starts));
	size_t track_count = source->track_keys.count;
	int r = 0;

	if (!starts)
		return pk_fail_nomem(err);
	for (size_t i = 0; i <= source->trace_count; i++)
		starts[i] = INT64_MAX;
	for (size_t i = 0; i < track_count; i++)
		starts[trace_of(source, i)] =
			PK_MIN(starts[trace_of(source, i)], source->tracks[i].seen.time.start);
	for (size_t i = 0; r == 0 && i < track_count; i++) {
		size_t trace = trace_of(source, i);
		int64_t start = starts[trace];

		if (source->trace_count)
			source->traces[trace < source->trace_count ? trace : 0].timeless_events +=
				source->tracks[i].events_at_zero;
		if (source->tracks[i].events_at_zero)
			r = move_zeros(source, i, start == INT64_MAX ? first : start, err);
	}
	free(starts);
	return r;
}

int pk_survey_settle_zeros(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_source *source = survey->source;
	struct pk_activity rest = PK_NO_ACTIVITY;

	if (!source->zero_slices && !source->zero_flow_ends)
		return 0;
	for (size_t i = 0; i < source->track_keys.count; i++)
		pk_activity_add(&rest, source->tracks[i].seen);
	if (!pk_interval_exists(rest.time) || rest.time.start <= PK_TIMELESS_GAP_NS)
		return keep_at_zero(source);
	/* A flow's end belongs to its slice. */
	source->timeless_count = source->zero_slices ? source->zero_slices : source->zero_flow_ends;
	return move_to_starts(source, rest.time.start, err);
}
