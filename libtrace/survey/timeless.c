/* SPDX-License-Identifier: MIT */
/*
 * A profiler that lost a kernel's times writes ts 0 and dur 0, and ts 0 on the end of its arrow.
 * Only the rest of the input tells those from events that did happen at 0. So the survey leaves
 * their times out until it has seen all, and model/marks.c moves them as they are read back.
 */
#include <stdlib.h>

#include "libtrace/survey/collect.h"
#include "libtrace/survey/pass.h"

#define HOUR_NS (3600LL * 1000 * 1000 * 1000)

void pk_survey_count_zeros(struct pk_survey *survey, const struct pk_batch *batch,
			   const uint32_t *lanes)
{
	if (!batch->zero_slices && !batch->zero_flow_ends)
		return;
	survey->zero_slices += batch->zero_slices;
	survey->zero_flow_ends += batch->zero_flow_ends;
	for (const struct pk_mark *mark = batch->marks; mark < batch->marks + batch->mark_count;
	     mark++)
		survey->source->lanes[lanes[mark->lane]].events_at_zero += pk_mark_is_at_zero(mark);
}

static bool names_timeless_lane(const struct pk_json_event *event)
{
	return pk_span_is(pk_event_get(event, PK_NAME), "thread_name") &&
	       pk_span_is(pk_span_member(pk_event_get(event, PK_ARGS), "name"), PK_TIMELESS_LANE);
}

int pk_survey_collect(struct pk_survey *survey, const struct pk_mark *mark, uint64_t number,
		      const struct pk_json_event *event, struct pk_error *err)
{
	struct pk_lane *lane = &survey->source->lanes[mark->lane];

	if (mark->flags & PK_MARK_METADATA) {
		lane->is_timeless |= names_timeless_lane(event);
	} else if (lane->is_timeless) {
		return 0;
	} else if (pk_mark_is_at_zero(mark) && pk_may_be_timeless(event)) {
		pk_buf_add(&survey->held_back.tail, mark, sizeof(*mark));
		pk_buf_add(&survey->held_back.tail, event->text, mark->len);
		return pk_spooled_spill(&survey->held_back, survey->env->spool, err);
	}
	return pk_collect(survey->env, survey->source, mark, number, event) < 0 ? pk_fail_nomem(err)
										: 0;
}

static int collect_held_back(struct pk_survey *survey, struct pk_error *err)
{
	const struct pk_env *env = survey->env;
	struct pk_buf held = { 0 };
	struct pk_json_event event;
	struct pk_mark mark;
	int r = pk_spooled_finish(&survey->held_back, env->spool, err);

	if (r == 0)
		r = pk_spooled_append_to(&survey->held_back, env->spool, &held, err);
	if (r == 0 && pk_scan_pad(&held) < 0)
		r = pk_fail_nomem(err);
	for (size_t at = 0; r == 0 && at < held.len; at += sizeof(mark) + mark.len) {
		memcpy(&mark, held.data + at, sizeof(mark));
		r = pk_rescan(env, survey->source, held.data + at + sizeof(mark), &mark, &event,
			      err);
		/* Only collectives need their mark's number, and these are none. */
		if (r == 0 && pk_collect(env, survey->source, &mark, 0, &event) < 0)
			r = pk_fail_nomem(err);
	}
	pk_buf_free(&held);
	return r;
}

static int keep_at_zero(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_source *source = survey->source;

	for (size_t i = 0; i < source->lane_keys.count; i++)
		if (source->lanes[i].events_at_zero)
			pk_activity_add(&source->lanes[i].seen,
					(struct pk_activity){ .events = 0 });
	return collect_held_back(survey, err);
}

/* Moves a lane's events at ts 0 to its process's lane for such. */
static int move_zeros(struct pk_source *source, size_t from, int64_t start, struct pk_error *err)
{
	uint64_t count = source->lanes[from].events_at_zero;
	const char *pid = pk_names_get(&source->lane_keys, from, NULL);
	struct pk_buf key = { 0 };
	ssize_t to;

	pk_buf_add(&key, pid, strlen(pid) + 1);
	pk_buf_puts(&key, PK_TIMELESS_LANE);
	to = key.failed ? -ENOMEM : pk_source_lane(source, key.data, key.len);
	pk_buf_free(&key);
	if (to < 0)
		return pk_fail_nomem(err);
	source->lanes[from].seen.events -= count;
	source->lanes[from].timeless_lane = (uint32_t)to;
	source->lanes[to].is_timeless = true;
	pk_activity_add(&source->lanes[to].seen, (struct pk_activity){ count, { start, start } });
	return 0;
}

/* An earlier merge has several traces. What its record does not list comes after those. */
static size_t trace_of(const struct pk_source *source, size_t lane)
{
	return PK_MIN(source->processes[source->lanes[lane].process].trace_number,
		      source->trace_count);
}

static int move_to_starts(struct pk_source *source, int64_t first, struct pk_error *err)
{
	int64_t *starts = calloc(source->trace_count + 1, sizeof(*starts));
	size_t lane_count = source->lane_keys.count;
	int r = 0;

	if (!starts)
		return pk_fail_nomem(err);
	for (size_t i = 0; i <= source->trace_count; i++)
		starts[i] = INT64_MAX;
	for (size_t i = 0; i < lane_count; i++)
		starts[trace_of(source, i)] =
			PK_MIN(starts[trace_of(source, i)], source->lanes[i].seen.time.start);
	for (size_t i = 0; r == 0 && i < lane_count; i++) {
		size_t trace = trace_of(source, i);
		int64_t start = starts[trace];

		if (source->trace_count)
			source->traces[trace < source->trace_count ? trace : 0].timeless_events +=
				source->lanes[i].events_at_zero;
		if (source->lanes[i].events_at_zero)
			r = move_zeros(source, i, start == INT64_MAX ? first : start, err);
	}
	free(starts);
	return r;
}

int pk_survey_settle_zeros(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_source *source = survey->source;
	struct pk_activity rest = PK_NO_ACTIVITY;

	if (!survey->zero_slices && !survey->zero_flow_ends)
		return 0;
	for (size_t i = 0; i < source->lane_keys.count; i++)
		pk_activity_add(&rest, source->lanes[i].seen);
	if (!pk_interval_exists(rest.time) || rest.time.start <= HOUR_NS)
		return keep_at_zero(survey, err);
	/* An arrow's end belongs to its slice. */
	source->timeless_count = survey->zero_slices ? survey->zero_slices : survey->zero_flow_ends;
	return move_to_starts(source, rest.time.start, err);
}
