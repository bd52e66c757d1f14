/* SPDX-License-Identifier: MIT */
/* Rewrites any event or frame, through a list of edits. */
#include <inttypes.h>
#include <stdio.h>

#include "libtrace/json/number.h"
#include "libtrace/output/json_copy.h"

/* pid, tid, ts, dur, a profile's start, args and a flow's id2, beside the ids. */
#define MOST_EDITS (8 + PK_MAX_EVENT_IDS)

/* In the order of the text. */
struct edits {
	struct edit {
		struct pk_span old;
		char text[2 * PK_DECIMAL_ROOM];
		size_t len; /* 0 removes the member whose value is old */
	} list[MOST_EDITS];
	size_t count;
};

static struct edit *add_edit(struct edits *edits, struct pk_span old)
{
	size_t at = edits->count++;

	for (; at && edits->list[at - 1].old.at > old.at; at--)
		edits->list[at] = edits->list[at - 1];
	edits->list[at].old = old;
	edits->list[at].len = 0;
	return &edits->list[at];
}

static void set_integer(struct edits *edits, struct pk_span old, uint64_t value, bool quoted)
{
	struct edit *edit = add_edit(edits, old);
	char *end = pk_put_integer(edit->text + quoted, value);

	if (quoted)
		edit->text[0] = *end++ = '"';
	edit->len = end - edit->text;
}

static void set_time(struct edits *edits, struct pk_span old, int64_t ns)
{
	struct edit *edit = add_edit(edits, old);

	edit->len = pk_put_microseconds(edit->text, ns) - edit->text;
}

/* The opening quote of the key that precedes a value. The keys that are removed hold no quote. */
static const char *key_before(const char *value)
{
	for (int quotes = 0; quotes < 2;)
		quotes += *--value == '"';
	return value;
}

/* Returns where the text goes on. The last member takes the comma before it along. */
static const char *remove_member(struct pk_buf *out, const char *done, struct pk_span value)
{
	const char *next = value.at + value.len;

	pk_buf_add(out, done, key_before(value.at) - done);
	while (pk_is_space(*next))
		next++;
	if (*next == ',')
		return next + 1;
	while (!out->failed &&
	       (out->data[out->len - 1] == ',' || pk_is_space(out->data[out->len - 1])))
		out->len--;
	return next;
}

static void apply(const struct edits *edits, struct pk_span text, struct pk_buf *out)
{
	const char *done = text.at;

	for (const struct edit *edit = edits->list; edit < edits->list + edits->count; edit++) {
		if (!edit->len) {
			done = remove_member(out, done, edit->old);
			continue;
		}
		pk_buf_add(out, done, edit->old.at - done);
		pk_buf_add(out, edit->text, edit->len);
		done = edit->old.at + edit->old.len;
	}
	pk_buf_add(out, done, text.at + text.len - done);
}

static void add_member(struct edits *edits, const struct pk_json_event *event, const char *key,
		       uint64_t value)
{
	struct edit *edit = add_edit(edits, (struct pk_span){ event->text + 1, 0 });

	edit->len = stpcpy(pk_put_integer(stpcpy(edit->text, key), value), ",") - edit->text;
}

static void edit_track(struct edits *edits, const struct pk_track_plan *track,
		       const struct pk_json_event *event, uint32_t further_tid)
{
	uint32_t tid = further_tid ? further_tid : track->tid;

	if (pk_event_has(event, PK_PID))
		set_integer(edits, event->fields[PK_PID], track->process->pid, false);
	else
		add_member(edits, event, "\"pid\":", track->process->pid);
	if (pk_event_has(event, PK_TID))
		set_integer(edits, event->fields[PK_TID], tid, false);
	else if (track->renumbered || further_tid)
		add_member(edits, event, "\"tid\":", tid);
}

static void edit_times(struct edits *edits, const struct pk_trace_plan *trace,
		       const struct pk_json_event *event, const struct pk_mark *mark)
{
	int64_t ts = pk_output_time(trace, mark->ts), start;
	struct pk_span start_text;

	/* Metadata may be older than the origin, and Perfetto drops what has a negative time. */
	if (mark->flags & PK_MARK_TIMED)
		set_time(edits, event->fields[PK_TS],
			 mark->flags & PK_MARK_METADATA ? PK_MAX(ts, 0) : ts);
	/* Both ends move by the same rule, so slices that nest or touch still do. */
	if (trace->drift.ppb && (mark->flags & PK_MARK_TIMED) &&
	    pk_event_end(event, mark->ts) > mark->ts)
		set_time(edits, event->fields[PK_DUR],
			 pk_narrow((pk_wide)pk_output_time(trace, pk_event_end(event, mark->ts)) -
				   ts));
	if (pk_event_phase(event) != 'P')
		return;
	start_text =
		pk_span_member(pk_span_member(pk_event_get(event, PK_ARGS), "data"), "startTime");
	if (start_text.at && pk_parse_microseconds(start_text, &start))
		set_time(edits, start_text, pk_output_time(trace, start));
}

static void edit_ids(struct edits *edits, const struct pk_source_plan *source,
		     const struct pk_json_event *event, struct pk_event_changes changes)
{
	const char *bind_id = pk_event_get(event, PK_BIND_ID).at;
	const char *flow_id = pk_phase_is(pk_event_phase(event), PK_PHASE_FLOW)
				      ? pk_event_get(event, PK_ID).at
				      : NULL;
	char room[PK_FLOW_ID_ROOM];
	struct pk_span ids[PK_MAX_EVENT_IDS], for_id2 = pk_id_for_flow_id2(event, room);

	if (for_id2.at) {
		add_member(edits, event, "\"id\":",
			   changes.flow_id ? changes.flow_id : pk_new_id(source, for_id2));
		add_edit(edits, event->fields[PK_ID2]);
	}
	for (size_t count = pk_event_ids(event, ids); count--;) {
		struct pk_span id = ids[count];
		uint64_t number = id.at == flow_id && changes.flow_id ? changes.flow_id
								      : pk_new_id(source, id);

		if (id.at == for_id2.at)
			continue;
		if (id.at != bind_id)
			set_integer(edits, id, number, id.at != flow_id && *id.at == '"');
		else if (changes.drops_bind_id)
			add_edit(edits, id);
		else
			set_integer(edits, id, PK_BIND_ID_BASE + number, false);
	}
}

/* Bazel quotes it, and Perfetto takes only a number. */
static void edit_sort_index(struct edits *edits, const struct pk_json_event *event)
{
	struct pk_span index = pk_span_member(pk_event_get(event, PK_ARGS), "sort_index");
	struct edit *edit;
	int64_t number;

	if (!pk_span_opens_with(index, '"') || !pk_span_i64(index, &number))
		return;
	edit = add_edit(edits, index);
	edit->len = snprintf(edit->text, sizeof(edit->text), "%" PRId64, number);
}

int pk_edit_event(const struct pk_plan *plan, const struct pk_source_plan *source, const char *text,
		  const struct pk_mark *mark, struct pk_event_changes changes, struct pk_buf *out,
		  struct pk_error *err)
{
	struct pk_json_event event;
	struct edits edits;
	int r = pk_rescan(plan->env, source->found, text, mark, &event, err);

	if (r < 0)
		return r;
	edits.count = 0;
	edit_track(&edits, &source->tracks[mark->track], &event, changes.tid);
	edit_times(&edits, pk_track_trace(source, mark->track), &event, mark);
	edit_ids(&edits, source, &event, changes);
	if (pk_event_phase(&event) == 'M')
		edit_sort_index(&edits, &event);
	if (pk_env_has(plan->env, PK_MERGE_STRIP_ARGS) && pk_event_has(&event, PK_ARGS) &&
	    !pk_phase_is(pk_event_phase(&event), PK_PHASE_NEEDS_ARGS))
		add_edit(&edits, event.fields[PK_ARGS]);
	pk_buf_puts(out, ",\n");
	apply(&edits, (struct pk_span){ text, event.len }, out);
	return 0;
}

void pk_edit_frame(const struct pk_source_plan *source, struct pk_span key, struct pk_span frame,
		   struct pk_buf *out)
{
	struct pk_span parent = pk_span_member(frame, "parent");
	struct edits edits = { .count = 0 };

	pk_buf_printf(out, "\"%llu\":", (unsigned long long)pk_new_id(source, key));
	if (parent.at && *parent.at != 'n')
		set_integer(&edits, parent, pk_new_id(source, parent), *parent.at == '"');
	apply(&edits, frame, out);
}
