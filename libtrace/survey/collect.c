/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/collect.h"

#include <stdlib.h>

#include "libtrace/survey/collectives.h"
#include "libtrace/survey/step_markers.h"

static bool names_a_thread(const struct pk_json_event *event)
{
	struct pk_span given = pk_span_member(pk_event_get(event, PK_ARGS), "name");

	return pk_unquoted(given).len && !pk_span_equals(given, "null");
}

static bool orders_a_thread(const struct pk_json_event *event)
{
	struct pk_span index = pk_span_member(pk_event_get(event, PK_ARGS), "sort_index");
	int64_t number;

	return !pk_span_opens_with(index, '"') || pk_span_i64(index, &number);
}

bool pk_is_absorbed(const struct pk_json_event *event)
{
	struct pk_span name = pk_event_get(event, PK_NAME);

	if (pk_span_is(name, "thread_name"))
		return !names_a_thread(event);
	if (pk_span_is(name, "thread_sort_index"))
		return !orders_a_thread(event);
	return pk_span_is(name, "process_name") || pk_span_is(name, "process_sort_index");
}

static bool has_anchor_name(const struct pk_env *env, const struct pk_json_event *event)
{
	return pk_span_is(pk_event_get(event, PK_NAME), env->opts.align_event);
}

bool pk_may_collect(const struct pk_env *env, const struct pk_json_event *event)
{
	char phase = pk_event_phase(event);

	if (env->opts.align == PK_MERGE_ALIGN_EVENT &&
	    (phase == 'B' || phase == 'E' || has_anchor_name(env, event)))
		return true;
	if (pk_matches_calls(env) &&
	    (pk_collective_library(env, event) != PK_NO_LIBRARY || pk_may_launch_collective(event)))
		return true;
	return pk_may_mark_step(env, event);
}

static struct pk_process *process_of(struct pk_source *source, size_t lane)
{
	return &source->processes[source->lanes[lane].process];
}

static int keep_text(char **text, struct pk_span value)
{
	struct pk_span inner = pk_unquoted(value);

	if (!inner.len || pk_span_opens_with(value, '{') || pk_span_opens_with(value, '['))
		return 0;
	free(*text);
	*text = strndup(inner.at, inner.len);
	return *text ? 0 : -ENOMEM;
}

static int note_metadata(struct pk_source *source, size_t lane, const struct pk_json_event *event)
{
	struct pk_span name = pk_event_get(event, PK_NAME), args = pk_event_get(event, PK_ARGS);
	struct pk_process *process = process_of(source, lane);

	if (pk_span_is(name, "process_name")) {
		/* rocprof puts the order here, outside args. */
		pk_span_i64(
			pk_span_member((struct pk_span){ event->text, event->len }, "sort_index"),
			&process->sort_index);
		return keep_text(&process->name, pk_span_member(args, "name"));
	}
	if (pk_span_is(name, "process_labels"))
		return keep_text(&process->labels, pk_span_member(args, "labels"));
	if (pk_span_is(name, "process_sort_index"))
		pk_span_i64(pk_span_member(args, "sort_index"), &process->sort_index);
	if (pk_span_is(name, "thread_sort_index"))
		source->lanes[lane].has_sort_index |= pk_span_i64(
			pk_span_member(args, "sort_index"), &source->lanes[lane].sort_index);
	if (!pk_span_is(name, "thread_name") || !names_a_thread(event))
		return 0;
	source->lanes[lane].named = true;
	return keep_text(&source->lanes[lane].name, pk_span_member(args, "name"));
}

static void keep_earlier(struct pk_interval *kept, int64_t start, int64_t end)
{
	if (start < kept->start)
		*kept = (struct pk_interval){ start, end };
}

/* An E event need not repeat its name, so it is found by counting. */
static void note_anchor(const struct pk_env *env, struct pk_source *source,
			const struct pk_mark *mark, const struct pk_json_event *event)
{
	struct pk_interval *anchor = &process_of(source, mark->lane)->anchor;
	struct pk_lane *lane = &source->lanes[mark->lane];
	char phase = pk_event_phase(event);

	if (phase == 'B' && lane->anchor_depth) {
		lane->anchor_depth++;
	} else if (phase == 'E') {
		if (lane->anchor_depth && --lane->anchor_depth == 0)
			keep_earlier(anchor, lane->anchor_start,
				     PK_MAX(mark->ts, lane->anchor_start));
	} else if (!has_anchor_name(env, event)) {
		return;
	} else if (phase == 'B') {
		lane->anchor_start = mark->ts;
		lane->anchor_depth = 1;
	} else if (pk_phase_is(phase, PK_PHASE_SLICE | PK_PHASE_END)) {
		keep_earlier(anchor, mark->ts, pk_event_end(event, mark->ts));
	}
}

int pk_collect(const struct pk_env *env, struct pk_source *source, const struct pk_mark *mark,
	       uint64_t number, const struct pk_json_event *event)
{
	if (pk_event_phase(event) == 'M')
		return note_metadata(source, mark->lane, event);
	if ((mark->flags & (PK_MARK_TIMED | PK_MARK_METADATA)) != PK_MARK_TIMED)
		return 0;
	if (pk_note_step(env, source, mark, event) < 0)
		return -ENOMEM;
	if (env->opts.align == PK_MERGE_ALIGN_EVENT)
		note_anchor(env, source, mark, event);
	return pk_matches_calls(env) ? pk_note_collective(env, source, mark, number, event) : 0;
}
