/* SPDX-License-Identifier: MIT */
/* The fast way: an event's mark says which few bytes change, and all others are copied. */
#include "libtrace/output/json_copy.h"

#include "libtrace/json/number.h"

#define COPY_STEP 64
/* What an event may need beyond its old length. */
#define EVENT_ROOM (2 + PK_MARKED_FIELDS * PK_DECIMAL_ROOM + COPY_STEP)
#define NO_FIELD UINT32_MAX

/* An event while it is rewritten. */
struct event {
	const struct pk_source_plan *source;
	const struct pk_process_plan *process;
	int64_t shift;
	const struct pk_mark *mark;
	const char *text;
	const char *rest; /* of the text, still to be written */
};

/* Runs past the end on both sides, which costs less than stopping exactly. */
static inline char *copy(char *to, const char *from, size_t len)
{
	size_t done = 0;

	do
		memcpy(to + done, from + done, COPY_STEP);
	while ((done += COPY_STEP) < len);
	return to + len;
}

static inline void order_pair(uint32_t *first, uint32_t *second)
{
	uint32_t low = PK_MIN(*first, *second);

	*second = PK_MAX(*first, *second);
	*first = low;
}

/* Each entry is a field's place and then its number. The unused ones come last. */
static inline void order_fields(const struct pk_mark *mark, uint32_t order[PK_MARKED_FIELDS])
{
	_Static_assert(PK_MARKED_FIELDS == 4, "the network below sorts four");
	for (uint32_t field = 0; field < PK_MARKED_FIELDS; field++)
		order[field] = mark->field_len[field]
				       ? mark->field_at[field] * PK_MARKED_FIELDS + field
				       : NO_FIELD;
	order_pair(&order[0], &order[1]);
	order_pair(&order[2], &order[3]);
	order_pair(&order[0], &order[2]);
	order_pair(&order[1], &order[3]);
	order_pair(&order[1], &order[2]);
}

/* Copies up to a field, and puts its new value. */
__attribute__((always_inline)) static inline char *put_field(char *to, struct event *event,
							     enum pk_field field)
{
	const struct pk_mark *mark = event->mark;
	struct pk_span old = { event->text + mark->field_at[field], mark->field_len[field] };

	to = copy(to, event->rest, old.at - event->rest);
	event->rest = old.at + old.len;
	if (field == PK_TS)
		return pk_put_microseconds(to, mark->ts + event->shift);
	if (field == PK_TID)
		return pk_put_integer(to, event->source->tracks[mark->track].tid);
	if (field == PK_ID)
		return pk_put_integer(to, pk_new_id(event->source, old));
	memcpy(to, event->process->pid_text, sizeof(event->process->pid_text));
	return to + event->process->pid_len;
}

static inline char *put_fields(char *to, struct event *event)
{
	const struct pk_mark *mark = event->mark;
	uint32_t order[PK_MARKED_FIELDS];

	/* Most events change in these two fields alone, and need no sorting. */
	if (mark->field_len[PK_PID] && mark->field_len[PK_TS] && !mark->field_len[PK_TID] &&
	    !mark->field_len[PK_ID])
		return mark->field_at[PK_PID] < mark->field_at[PK_TS]
			       ? put_field(put_field(to, event, PK_PID), event, PK_TS)
			       : put_field(put_field(to, event, PK_TS), event, PK_PID);
	order_fields(mark, order);
	for (size_t i = 0; i < PK_MARKED_FIELDS && order[i] != NO_FIELD; i++)
		to = put_field(to, event, order[i] % PK_MARKED_FIELDS);
	return to;
}

static inline char *put_event(char *to, const struct pk_source_plan *source, const char *text,
			      const struct pk_mark *mark)
{
	const struct pk_process_plan *process = source->tracks[mark->track].process;
	struct event event = { source, process, process->trace->shift, mark, text, text };

	*to++ = ',';
	*to++ = '\n';
	to = put_fields(to, &event);
	return copy(to, event.rest, text + mark->len - event.rest);
}

struct block {
	const struct pk_plan *plan;
	const struct pk_source_plan *source;
	struct pk_marked_text text;
	uint64_t first_mark;
};

static int edit_event(const struct block *block, size_t index, struct pk_event_changes changes,
		      struct pk_buf *out, struct pk_error *err)
{
	const struct pk_mark *mark = &block->text.marks[index];
	enum pk_keep_state state = pk_keep_state_of(block->source, block->first_mark + index);

	/* A cut keeps all metadata, and only later learns which tracks it has emptied. */
	if (state == PK_DROPPED || (mark->flags & PK_MARK_ABSORBED) ||
	    block->source->tracks[mark->track].is_dropped ||
	    !pk_track_trace(block->source, mark->track)->info.included)
		return 0;
	changes.drops_bind_id = state == PK_KEPT_UNBOUND;
	return pk_edit_event(block->plan, block->source, pk_marked_event(block->text, mark), mark,
			     changes, out, err);
}

static int copy_events(const struct block *block, size_t from, size_t to, struct pk_buf *out,
		       struct pk_error *err)
{
	const struct pk_source_plan *source = block->source;
	const struct pk_marked_text text = block->text;
	bool edits_all = pk_env_has(block->plan->env, PK_MERGE_STRIP_ARGS) || source->has_drift;

	for (size_t i = from; i < to; i++) {
		const struct pk_mark *mark = &text.marks[i];

		if (edits_all || (mark->flags & PK_MARK_UNUSUAL)) {
			int r = edit_event(block, i, (struct pk_event_changes){ 0 }, out, err);

			if (r < 0)
				return r;
		} else if (pk_is_kept(source, block->first_mark + i) &&
			   pk_track_trace(source, mark->track)->info.included &&
			   (out->capacity - out->len > mark->len + EVENT_ROOM ||
			    pk_buf_reserve(out, mark->len + EVENT_ROOM))) {
			out->len = put_event(out->data + out->len, source,
					     pk_marked_event(text, mark), mark) -
				   out->data;
		}
	}
	return 0;
}

static int copy_block(const struct block *block, size_t count, const struct pk_buf *notes,
		      struct pk_buf *out, struct pk_error *err)
{
	const struct pk_note *list = (const void *)notes->data;
	size_t note_count = notes->len / sizeof(*list), done = 0;
	int r = 0;

	for (size_t i = 0; r == 0 && i < note_count;) {
		size_t index = list[i].mark - block->first_mark;
		struct pk_event_changes changes = { 0 };

		for (; i < note_count && list[i].mark == block->first_mark + index; i++) {
			if (list[i].kind == PK_NOTE_TRACK)
				changes.tid = (uint32_t)list[i].value;
			else
				changes.flow_id = list[i].value;
		}
		r = copy_events(block, done, index, out, err);
		if (r == 0)
			r = edit_event(block, index, changes, out, err);
		done = index + 1;
	}
	return r < 0 ? r : copy_events(block, done, count, out, err);
}

int pk_copy_chunk(const struct pk_plan *plan, const struct pk_json_layout *layouts,
		  const struct pk_chunk *chunk, struct pk_buf *out, struct pk_error *err)
{
	struct pk_buf notes = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < chunk->count; i++) {
		const struct pk_loaded_block *loaded = &chunk->blocks[i];
		const struct block block = { plan, pk_plan_of(plan, loaded->source),
					     pk_chunk_get(chunk, i), loaded->block->first_mark };

		notes.len = 0;
		r = pk_notes_load(&layouts[loaded->source->number].notes, plan->env,
				  (size_t)(loaded->block - loaded->source->blocks), &notes, err);
		if (r == 0)
			r = copy_block(&block, loaded->block->mark_count, &notes, out, err);
	}
	pk_buf_free(&notes);
	return r == 0 && out->failed ? pk_fail_nomem(err) : r;
}
