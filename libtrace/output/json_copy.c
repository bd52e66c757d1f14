/* SPDX-License-Identifier: MIT */
/* The fast way: an event's mark says which few bytes change, and all others are copied. */
#include "libtrace/output/json_copy.h"

#include "libtrace/json/number.h"
#include "libtrace/plan/kept.h"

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
		return pk_put_integer(to, event->source->lanes[mark->lane].tid);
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
	const struct pk_process_plan *process = source->lanes[mark->lane].process;
	struct event event = { source, process, process->trace->shift, mark, text, text };

	*to++ = ',';
	*to++ = '\n';
	to = put_fields(to, &event);
	return copy(to, event.rest, text + mark->len - event.rest);
}

static int rewrite_block(const struct pk_plan *plan, const struct pk_loaded_block *loaded,
			 struct pk_marked_text block, struct pk_buf *out, struct pk_error *err)
{
	const struct pk_source_plan *source = pk_plan_of(plan, loaded->source);
	bool edits_all = pk_env_has(plan->env, PK_MERGE_STRIP_ARGS) || source->has_drift;

	for (size_t i = 0; i < loaded->block->mark_count; i++) {
		const struct pk_mark *mark = &block.marks[i];
		const char *text = pk_marked_event(block, mark);
		enum pk_keep_state state = pk_keep_state_of(source, loaded->block->first_mark + i);

		if (state == PK_DROPPED || state == PK_BANNED || (mark->flags & PK_MARK_ABSORBED) ||
		    !pk_lane_trace(source, mark->lane)->info.included)
			continue;
		if (edits_all || (mark->flags & PK_MARK_UNUSUAL)) {
			int r = pk_edit_event(plan, source, text, mark, state == PK_KEPT_UNBOUND,
					      out, err);

			if (r < 0)
				return r;
		} else if (out->capacity - out->len > mark->len + EVENT_ROOM ||
			   pk_buf_reserve(out, mark->len + EVENT_ROOM)) {
			out->len = put_event(out->data + out->len, source, text, mark) - out->data;
		}
	}
	return out->failed ? pk_fail_nomem(err) : 0;
}

int pk_copy_chunk(const struct pk_plan *plan, const struct pk_chunk *chunk, struct pk_buf *out,
		  struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < chunk->count; i++)
		r = rewrite_block(plan, &chunk->blocks[i], pk_chunk_get(chunk, i), out, err);
	return r;
}
