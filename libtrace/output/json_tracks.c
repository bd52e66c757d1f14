/* SPDX-License-Identifier: MIT */
/* The events that name and order processes and tracks. */
#include <inttypes.h>

#include "libtrace/model/record.h"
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

static void open_metadata(const struct pk_track_plan *track, uint32_t tid, const char *name,
			  struct pk_buf *text)
{
	pk_buf_printf(text,
		      ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%s,\"tid\":%" PRIu32 ",\"args\":",
		      name, track->process->pid_text, tid);
}

/* A track that lost its tid keeps it as its name. */
static void add_name(const struct pk_source_plan *source, struct pk_further_track track,
		     struct pk_buf *text)
{
	const char *name = source->found->tracks[track.first_track].name;

	open_metadata(&source->tracks[track.first_track], track.tid, "thread_name", text);
	pk_buf_puts(text, "{\"name\":\"");
	if (name)
		pk_buf_puts(text, name);
	else
		pk_add_track_name(source->found, track.first_track, text);
	if (track.row)
		pk_buf_printf(text, " (%" PRIu32 ")", track.row + 1);
	pk_buf_puts(text, "\"}}");
}

static void list_further_track(const struct pk_source_plan *source, uint32_t first_track,
			       uint32_t tid, struct pk_buf *list)
{
	const struct pk_track_plan *first = &source->tracks[first_track];
	bool has_tid = strcmp(pk_track_tid_key(source->found, first_track), PK_ABSENT_KEY) != 0;

	pk_record_add_further_track(list, first->process->pid, tid, has_tid ? &first->tid : NULL);
}

static void add_track(const struct pk_source_plan *source, uint32_t number, struct pk_buf *text,
		      struct pk_buf *further_tracks)
{
	const struct pk_track_plan *track = &source->tracks[number];
	const struct pk_track *found = &source->found->tracks[number];

	if (track->is_dropped || !track->process->trace->info.included)
		return;
	if (track->renumbered && !found->named)
		add_name(source, (struct pk_further_track){ number, 0, track->tid }, text);
	if (found->first_track != number)
		list_further_track(source, found->first_track, track->tid, further_tracks);
}

static void add_further_track(const struct pk_source_plan *source, struct pk_further_track track,
			      struct pk_buf *text, struct pk_buf *further_tracks)
{
	const struct pk_track *first = &source->found->tracks[track.first_track];

	add_name(source, track, text);
	if (first->has_sort_index) {
		open_metadata(&source->tracks[track.first_track], track.tid, "thread_sort_index",
			      text);
		pk_buf_printf(text, "{\"sort_index\":%" PRId64 "}}", first->sort_index);
	}
	list_further_track(source, track.first_track, track.tid, further_tracks);
}

int pk_write_track_names(const struct pk_plan *plan, const struct pk_json_layout *layouts,
			 struct pk_sink *sink, struct pk_buf *further_tracks, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->process_count; i++) {
		add_process(plan, i, &sink->own.text);
		r = pk_sink_spill(sink, err);
	}
	for (size_t i = 0; i < plan->written_count; i++) {
		const struct pk_source_plan *source = pk_plan_of(plan, plan->written[i]);
		const struct pk_json_layout *layout = &layouts[source->found->number];

		for (uint32_t k = 0; r == 0 && k < source->found->track_keys.count; k++) {
			add_track(source, k, &sink->own.text, further_tracks);
			r = pk_sink_spill(sink, err);
		}
		for (size_t k = 0; r == 0 && k < layout->further_count; k++) {
			add_further_track(source, layout->further[k], &sink->own.text,
					  further_tracks);
			r = pk_sink_spill(sink, err);
		}
	}
	return r == 0 && further_tracks->failed ? pk_fail_nomem(err) : r;
}
