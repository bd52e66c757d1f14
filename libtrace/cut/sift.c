/* SPDX-License-Identifier: MIT */
/* The passes of a cut: slices first, then the flows between them, then all other events. */
#include "libtrace/cut/source_cut.h"
#include "libtrace/model/event_reader.h"

static bool is_in_time(const struct pk_source_cut *cut, uint32_t track, struct pk_interval time)
{
	const struct pk_windows *windows = cut->tracks[track].windows;

	return cut->by_step ? pk_windows_frame(windows, time) : pk_windows_overlap(windows, time);
}

static bool was_launched_in_time(const struct pk_source_cut *cut, uint32_t track, int64_t time)
{
	return pk_windows_overlap(cut->tracks[track].windows,
				  (struct pk_interval){ time, pk_end_after(time, 1) });
}

/* Keeps a slice that belongs to the chosen time, unless an option drops it for what it is. */
static int keep_slice(struct pk_source_cut *cut, const struct pk_slice *slice, struct pk_error *err)
{
	struct pk_trace_plan *trace = pk_track_trace(cut->source, slice->track);
	int r = !(slice->flags & PK_SLICE_UNWANTED);

	/* The profiler's own span would stretch the view of a step to the whole recording. */
	if (!trace->info.included || (cut->by_step && slice->is.kind == PK_PROFILER_SPAN))
		return 0;
	if (r && cut->filter)
		r = pk_filter_slice(cut, slice, err);
	if (r <= 0) {
		trace->is_thinned = true;
		return r;
	}
	pk_set_keep_state(cut->source, slice->mark, PK_KEPT_UNBOUND);
	if (slice->end_mark != PK_NO_MARK)
		pk_set_keep_state(cut->source, slice->end_mark, PK_KEPT);
	return 0;
}

static int sift_track(struct pk_source_cut *cut, uint32_t number, struct pk_error *err)
{
	const struct pk_track *track = &cut->source->found->tracks[number];
	struct pk_slice slice;
	int r = 0;

	for (pk_slice_id i = 0; r == 0 && i < track->slice_count; i++) {
		r = pk_timeline_slice(cut->timeline, track->first_slice + i, &slice, err);
		if (r == 0 && is_in_time(cut, number, pk_shown_time(&slice)))
			r = keep_slice(cut, &slice, err);
	}
	return r;
}

/* Following the launch of an event without a time would move the origin. */
static bool follows_launches(const struct pk_source_cut *cut, uint32_t number)
{
	const struct pk_track *track = &cut->source->found->tracks[number];

	return cut->by_step && track->is_device && !track->is_timeless;
}

static int sift_tracks(struct pk_source_cut *cut, struct pk_error *err)
{
	int r = 0;

	for (uint32_t i = 0; r == 0 && i < cut->source->found->track_keys.count; i++)
		if (!follows_launches(cut, i))
			r = sift_track(cut, i, err);
	return r;
}

static bool is_in_step(const struct pk_source_cut *cut, const struct pk_work *work)
{
	const struct pk_slice *slice = &work->slice;
	const struct pk_trace_plan *trace = pk_track_trace(cut->source, slice->track);
	bool is_launched = work->launch != PK_NO_SLICE;
	int64_t middle = slice->time.start / 2 + slice->time.end / 2;

	if (work->step != PK_NO_STEP && cut->traces[trace - cut->source->traces].has_step &&
	    (is_launched || pk_is_work(slice->is)))
		return trace->kept_steps[work->step];
	if (is_launched)
		return was_launched_in_time(cut, work->launch_track, work->launched.start);
	/* Streams may be in different steps at once, so an annotation can start a little early. */
	return is_in_time(cut, slice->track, pk_shown_time(slice)) &&
	       was_launched_in_time(cut, slice->track, middle);
}

static int sift_work(struct pk_source_cut *cut, struct pk_error *err)
{
	struct pk_work work;
	int r = 0;

	for (uint64_t i = 0; r == 0 && i < cut->source->found->timeline.work.count; i++) {
		r = pk_timeline_work(cut->timeline, i, &work, err);
		if (r == 0 && follows_launches(cut, work.slice.track) && is_in_step(cut, &work))
			r = keep_slice(cut, &work.slice, err);
	}
	return r;
}

static int sift_async_spans(struct pk_source_cut *cut, struct pk_error *err)
{
	struct pk_async_span span;
	int r = 0;

	for (uint64_t i = 0; r == 0 && i < cut->source->found->timeline.async_spans.count; i++) {
		r = pk_timeline_async_span(cut->timeline, i, &span, err);
		if (r < 0 || !is_in_time(cut, span.slice.track, pk_shown_time(&span.slice)))
			continue;
		/* It may end in another process. */
		if (cut->source->tracks[span.end_track].process->is_dropped) {
			cut->met_process = true;
			span.slice.flags |= PK_SLICE_UNWANTED;
		}
		r = keep_slice(cut, &span.slice, err);
	}
	return r;
}

/* What a step hands to another thread is the step's too, however late it runs. */
static int follow_flow(struct pk_source_cut *cut, const struct pk_flow *flow, struct pk_error *err)
{
	const struct pk_track *tracks = cut->source->found->tracks;
	struct pk_slice slice;
	int r;

	if (flow->to.slice == PK_NO_SLICE || pk_is_kept(cut->source, flow->to.slice_mark) ||
	    tracks[flow->from.track].is_device || tracks[flow->to.track].is_device ||
	    tracks[flow->to.track].is_timeless ||
	    !was_launched_in_time(cut, flow->from.track, flow->start_time))
		return 0;
	r = pk_timeline_slice(cut->timeline, flow->to.slice, &slice, err);
	return r < 0 ? r : keep_slice(cut, &slice, err);
}

/* Without its own slice, a viewer would bind an end to another. A chain stays up to such an end. */
static void sift_flow(struct pk_source_cut *cut, const struct pk_flow *flow)
{
	if (!pk_joins_kept_slices(cut->source, flow) || (flow->flags & PK_FLOW_UNWANTED) ||
	    ((flow->flags & PK_FLOW_CONTINUES) && !pk_is_kept(cut->source, flow->from.mark)))
		return;
	pk_set_keep_state(cut->source, flow->from.mark, PK_KEPT);
	pk_set_keep_state(cut->source, flow->to.mark, PK_KEPT);
}

/* All slices must be settled before any flow is, so a cut by step takes two rounds. */
static int sift_flows(struct pk_source_cut *cut, bool only_follow, struct pk_error *err)
{
	struct pk_flow flow;
	int r = 0;

	for (uint64_t i = 0; r == 0 && i < cut->source->found->timeline.flows.count; i++) {
		r = pk_timeline_flow(cut->timeline, i, &flow, err);
		if (r == 0 && only_follow)
			r = follow_flow(cut, &flow, err);
		else if (r == 0)
			sift_flow(cut, &flow);
	}
	return r;
}

/* Decides on an event that the timeline does not have, such as a counter's. Counts any event. */
static void sift_event(struct pk_source_cut *cut, uint64_t number, const struct pk_mark *mark,
		       const struct pk_event_info *info)
{
	const unsigned slices = PK_PHASE_SLICE | PK_PHASE_BEGIN | PK_PHASE_ASYNC;
	bool is_timed = mark->flags & PK_MARK_TIMED;
	bool is_settled =
		is_timed && pk_phase_is(info->phase, slices | PK_PHASE_END | PK_PHASE_FLOW);
	struct pk_interval time = PK_NO_INTERVAL;
	struct pk_trace_plan *trace;

	if (is_settled && !pk_is_kept(cut->source, number))
		return;
	trace = pk_track_trace(cut->source, mark->track);
	if (is_timed)
		time = (struct pk_interval){
			mark->ts, pk_end_after(mark->ts, info->phase == 'X' ? info->duration : 0)
		};
	if (!is_settled) {
		if (!trace->info.included || (info->flags & PK_EVENT_UNWANTED) ||
		    (is_timed && !is_in_time(cut, mark->track, time)) ||
		    (cut->filter && !pk_filter_passes_event(cut, mark->track, info->is)))
			return;
		pk_set_keep_state(cut->source, number, PK_KEPT);
	}
	pk_activity_add(&trace->kept, (struct pk_activity){ 1, time });
	cut->source->kept_slices += is_timed && pk_phase_is(info->phase, slices) &&
				    !pk_phase_is(info->phase, PK_PHASE_END);
	cut->tracks[mark->track].keeps_events = true;
}

static int sift_events(struct pk_source_cut *cut, struct pk_error *err)
{
	const struct pk_source *source = cut->source->found;
	struct pk_event_reader events = { 0 };
	int r = 0;

	cut->source->kept_slices = 0;
	for (size_t i = 0; i < source->trace_count; i++)
		cut->source->traces[i].kept = PK_NO_ACTIVITY;
	for (size_t block = 0; r == 0 && block < source->block_count; block++) {
		uint64_t first = source->blocks[block].first_mark;

		r = pk_event_reader_load(&events, cut->env, source, block, err);
		for (size_t i = 0; r == 0 && i < source->blocks[block].mark_count; i++) {
			if (events.marks[i].flags & PK_MARK_METADATA)
				pk_set_keep_state(cut->source, first + i, PK_KEPT);
			else
				sift_event(cut, first + i, &events.marks[i], &events.records[i]);
		}
		if (r == 0)
			r = pk_env_advance(cut->env, "cutting", 0, err);
	}
	pk_event_reader_free(&events);
	return r;
}

int pk_sift(struct pk_source_cut *cut, struct pk_error *err)
{
	int r = sift_tracks(cut, err);

	if (r == 0)
		r = sift_async_spans(cut, err);
	if (r == 0 && cut->by_step)
		r = sift_work(cut, err);
	if (r == 0 && cut->by_step)
		r = sift_flows(cut, true, err);
	if (r < 0 || cut->weights)
		return r < 0 ? r : pk_spooled_finish(cut->weights, cut->env->spool, err);
	r = sift_flows(cut, false, err);
	return r < 0 ? r : sift_events(cut, err);
}
