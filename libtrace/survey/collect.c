/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/collect.h"

#include <stdlib.h>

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

static struct pk_process *process_of(struct pk_source *source, size_t track)
{
	return &source->processes[source->tracks[track].process];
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

int pk_note_metadata(struct pk_source *source, size_t track, const struct pk_json_event *event)
{
	struct pk_span name = pk_event_get(event, PK_NAME), args = pk_event_get(event, PK_ARGS);
	struct pk_process *process = process_of(source, track);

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
		source->tracks[track].has_sort_index |= pk_span_i64(
			pk_span_member(args, "sort_index"), &source->tracks[track].sort_index);
	if (!pk_span_is(name, "thread_name") || !names_a_thread(event))
		return 0;
	source->tracks[track].named = true;
	source->tracks[track].is_timeless |=
		pk_span_is(pk_span_member(args, "name"), PK_TIMELESS_TRACK);
	return keep_text(&source->tracks[track].name, pk_span_member(args, "name"));
}
