/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/marking/mark_events.h"

#include <stdlib.h>

#include "libtrace/classify/classify.h"
#include "libtrace/io/bounds.h"
#include "libtrace/json/number.h"
#include "libtrace/survey/collect.h"
#include "libtrace/survey/marking/batch_tracks.h"

#define BIT(field) (1U << (field))
#define RARE_IDS (BIT(PK_ID2) | BIT(PK_BIND_ID) | BIT(PK_SF) | BIT(PK_ESF))
/* The phase that a sample is treated as having. */
#define SAMPLE 'i'

/* What a step returns when it has set the batch's stop. */
#define STOPPED 1

static int unusable(struct pk_batch *batch, const char *cause)
{
	batch->stop = PK_STOP_UNUSABLE;
	batch->cause = cause;
	return STOPPED;
}

static inline struct pk_span field_or_empty(const struct pk_json_event *event, enum pk_field field)
{
	return pk_event_has(event, field) ? event->fields[field]
					  : (struct pk_span){ event->text, 0 };
}

static inline bool is_container(struct pk_span value)
{
	return pk_span_opens_with(value, '{') || pk_span_opens_with(value, '[');
}

static inline void mark_field(struct pk_mark *mark, const struct pk_json_event *event,
			      enum pk_field field)
{
	struct pk_span value = event->fields[field];

	mark->field_at[field] = (uint16_t)(value.at - event->text);
	mark->field_len[field] = (uint8_t)value.len;
	if (value.len > UINT8_MAX)
		mark->flags |= PK_MARK_UNUSUAL;
}

static int add_rare_ids(struct pk_batch *batch, const struct pk_json_event *event)
{
	char room[PK_FLOW_ID_ROOM];
	struct pk_span ids[PK_MAX_EVENT_IDS], flow_id = pk_id_for_flow_id2(event, room);

	for (size_t count = pk_event_ids(event, ids); count--;)
		if (pk_id_pages_add(&batch->ids, ids[count]) < 0)
			return -ENOMEM;
	return flow_id.at ? pk_id_pages_add(&batch->ids, flow_id) : 0;
}

static int mark_ids(struct pk_batch *batch, const struct pk_json_event *event, char phase,
		    struct pk_mark *mark)
{
	if (!(event->present & RARE_IDS)) {
		if (!pk_phase_is(phase, PK_PHASE_GLOBAL_ID))
			return 0;
		mark_field(mark, event, PK_ID);
		/* Perfetto reads a quoted flow id as hexadecimal. Other ids keep their quotes. */
		if (!pk_phase_is(phase, PK_PHASE_FLOW) && *event->fields[PK_ID].at == '"' &&
		    event->fields[PK_ID].len > 2) {
			mark->field_at[PK_ID]++;
			mark->field_len[PK_ID] -= 2;
		}
		return pk_id_pages_add(&batch->ids, event->fields[PK_ID]);
	}
	mark->flags |= PK_MARK_UNUSUAL;
	return add_rare_ids(batch, event);
}

static unsigned flags_for(const struct pk_json_event *event, char phase)
{
	unsigned flags = 0;

	if (phase == 'M' || !phase)
		flags = PK_MARK_METADATA | PK_MARK_UNUSUAL;
	if (phase == 'M')
		flags |= PK_MARK_NOTABLE | (pk_is_absorbed(event) ? PK_MARK_ABSORBED : 0);
	if (phase == 'P' || !pk_event_has(event, PK_PID) || event->len > UINT16_MAX)
		flags |= PK_MARK_UNUSUAL;
	return flags;
}

/* Whether an event at ts 0 has the form of one that was recorded without a time. */
static bool may_be_timeless(const struct pk_json_event *event, char phase, int64_t duration)
{
	return pk_phase_is(phase, PK_PHASE_FLOW) ||
	       (phase == 'X' && pk_event_has(event, PK_DUR) &&
		(!duration || (duration < PK_TIMELESS_GAP_NS && pk_is_kineto_work(event))));
}

static inline int mark_track(struct pk_batch *batch, const struct pk_json_event *event,
			     struct pk_mark *mark)
{
	struct pk_span pid = field_or_empty(event, PK_PID), tid = field_or_empty(event, PK_TID);
	const struct pk_cached_track *track;

	if (mark->flags & PK_MARK_ABSORBED)
		tid.len = 0;
	if (is_container(pid) || is_container(tid))
		return unusable(batch, "pid or tid is neither a number nor a string");
	track = pk_batch_track(batch, pid, tid);
	if (!track)
		return -ENOMEM;
	mark->track = (track->track_plus_one - 1) & 0xffffff;
	if (pid.len)
		mark_field(mark, event, PK_PID);
	if (!track->tid_is_plain)
		mark_field(mark, event, PK_TID);
	return 0;
}

static inline void note_device_work(struct pk_batch *batch, const struct pk_json_event *event)
{
	batch->has_kernel = pk_is_kineto_kernel(event);
	batch->launches += pk_is_kineto_launch(event);
}

static int describe(struct pk_batch *batch, const struct pk_json_event *event, int64_t duration)
{
	batch->last_form = pk_event_form_of(batch->env, &batch->describer, event);
	return pk_describe(batch->env, &batch->describer, batch->mark_count, batch->last_form,
			   event, duration);
}

static int tally_flow_start(struct pk_batch *batch, const struct pk_json_event *event)
{
	char room[PK_FLOW_ID_ROOM];
	struct pk_span id =
		pk_event_has(event, PK_ID) ? event->fields[PK_ID] : pk_id_for_flow_id2(event, room);

	return id.at ? pk_tally_flow_start(batch, id, pk_event_get(event, PK_CAT),
					   pk_event_get(event, PK_NAME))
		     : 0;
}

/* Takes a mark that has its time and its track. */
static inline void count_event(struct pk_batch *batch, const struct pk_json_event *event,
			       char phase, int64_t duration, struct pk_mark *mark)
{
	struct pk_interval time = PK_NO_INTERVAL;

	if (mark->flags & PK_MARK_TIMED)
		time = (struct pk_interval){ mark->ts, pk_end_after(mark->ts, duration) };
	if (pk_mark_is_at_zero(mark) && may_be_timeless(event, phase, duration)) {
		batch->tallies[mark->track].end_of_zeros =
			PK_MAX(batch->tallies[mark->track].end_of_zeros, time.end);
		time = PK_NO_INTERVAL;
		*(phase == 'X' ? &batch->zero_slices : &batch->zero_flow_ends) += 1;
	}
	if (!batch->has_kernel && pk_event_has(event, PK_CAT))
		note_device_work(batch, event);
	mark->flags |= pk_is_kineto_kernel(event) ? PK_MARK_KERNEL : 0;
	if (mark->flags & PK_MARK_METADATA)
		batch->sizes[batch->mark_count] = PK_NO_RANGE;
	else
		pk_tally_event(batch, mark, phase, time, duration);
}

/* The caller says where the event is and then counts the mark. */
static inline int mark_event(struct pk_batch *batch, const struct pk_json_event *event, char phase,
			     int64_t duration, struct pk_mark *mark)
{
	int r;

	*mark = (struct pk_mark){ .len = (uint32_t)event->len,
				  .flags = flags_for(event, phase) & 0xff };
	if (pk_event_has(event, PK_TS) && pk_parse_microseconds(event->fields[PK_TS], &mark->ts)) {
		mark->flags |= PK_MARK_TIMED;
		mark_field(mark, event, PK_TS);
	} else if (pk_event_has(event, PK_TS) && !(mark->flags & PK_MARK_METADATA)) {
		return unusable(batch, "ts is not a number of microseconds within 292 years");
	}
	batch->has_notable |= (mark->flags & PK_MARK_NOTABLE) != 0;
	r = mark_track(batch, event, mark);
	if (r != 0)
		return r;
	count_event(batch, event, phase, duration, mark);
	if ((phase == 's' && tally_flow_start(batch, event) < 0) ||
	    (batch->describes && describe(batch, event, duration) < 0))
		return -ENOMEM;
	return event->present & (BIT(PK_ID) | RARE_IDS) ? mark_ids(batch, event, phase, mark) : 0;
}

int pk_batch_add_emitted(struct pk_batch *batch, const struct pk_emitted *emitted, uint32_t track)
{
	const struct pk_json_event *event = &emitted->json;
	char phase = pk_event_phase(event);
	struct pk_mark *mark;

	if (pk_batch_reserve(batch, 1) < 0)
		return -ENOMEM;
	mark = &batch->marks[batch->mark_count];
	*mark = (struct pk_mark){ emitted->ts, .len = (uint32_t)emitted->size,
				  .track = track & 0xffffff,
				  .flags =
					  PK_MARK_TIMED | (emitted->is_leaf ? PK_MARK_KERNEL : 0) };
	count_event(batch, event, phase, emitted->duration, mark);
	if (!pk_keeps_converted_text(batch->env))
		return 0;
	mark->start = (uint32_t)(event->text - batch->mended.data);
	mark->flags |= (PK_MARK_MENDED | flags_for(event, phase)) & 0xff;
	for (enum pk_field field = PK_PID; field <= PK_TS; field++)
		if (pk_event_has(event, field))
			mark_field(mark, event, field);
	return pk_event_has(event, PK_ID) ? mark_ids(batch, event, phase, mark) : 0;
}

static inline bool read_duration(const struct pk_json_event *event, int64_t *duration)
{
	*duration = 0;
	return !pk_event_has(event, PK_DUR) ||
	       pk_parse_microseconds(event->fields[PK_DUR], duration);
}

/* Perfetto reads nothing past a dur that is no number. Zero takes its place, without moving any
 * text. */
static void clear_duration(struct pk_batch *batch, struct pk_json_event *event)
{
	struct pk_span *value = &event->fields[PK_DUR];
	char *text = batch->mended.data + (value->at - batch->mended.data);

	memset(text, ' ', value->len);
	*text = '0';
	value->len = 1;
	batch->repairs.of[PK_MERGE_REPAIR_DURATION]++;
}

/* Keeps a copy of an event whose text in the output is not that in the source. */
static int add_mended(struct pk_batch *batch, struct pk_span text, bool is_sample)
{
	size_t start = batch->mended.len;
	struct pk_json_event event;
	int64_t duration;
	int r;

	pk_buf_add(&batch->mended, text.at, text.len);
	if (pk_scan_pad(&batch->mended) < 0 || pk_batch_reserve(batch, 1) < 0)
		return -ENOMEM;
	if (*text.at != '{' ||
	    !batch->env->tuning.scanner->event(batch->mended.data + start, NULL, &event))
		return unusable(batch, "an object was expected");
	if (!event.present)
		return 0;
	if (!read_duration(&event, &duration))
		clear_duration(batch, &event);
	r = mark_event(batch, &event, is_sample ? SAMPLE : pk_event_phase(&event), duration,
		       &batch->marks[batch->mark_count]);
	if (r != 0)
		return r;
	batch->marks[batch->mark_count].start = (uint32_t)start;
	batch->marks[batch->mark_count++].flags |= PK_MARK_MENDED;
	batch->saw_phase |= pk_event_has(&event, PK_PH);
	return 0;
}

int pk_batch_add_sample(struct pk_batch *batch, struct pk_span sample)
{
	int r = add_mended(batch, sample, true);

	return PK_MIN(r, 0);
}

static int add_damaged(struct pk_batch *batch, const char *text, const char *end)
{
	struct pk_repair *repair = &batch->repair;
	int r = pk_repair_value(repair, text, end, 0);

	batch->place = repair->at - text;
	if (r < 0)
		return r;
	if (r != PK_WHOLE) {
		batch->stop = PK_STOP_REFUSED;
		batch->verdict = r;
		batch->cause = repair->cause;
		return STOPPED;
	}
	r = add_mended(batch, (struct pk_span){ repair->text.data, repair->text.len }, false);
	if (r == 0)
		pk_repair_counts_add(&batch->repairs, &repair->counts);
	return r;
}

/* Leaves the event's length in place. gap is the text before it, which has that many commas. */
static inline int add_event(struct pk_batch *batch, struct pk_span gap, size_t commas,
			    const char *end)
{
	const char *text = pk_span_end(gap);
	struct pk_json_event event;
	struct pk_mark *mark;
	int64_t duration;
	int r;

	if (!batch->env->tuning.scanner->event(text, batch->cache, &event) ||
	    event.len > PK_MAX_VALUE_MIB * PK_MIB)
		return add_damaged(batch, text, end);
	batch->place = event.len;
	if (!event.present)
		return 0;
	if (!read_duration(&event, &duration))
		return add_mended(batch, (struct pk_span){ text, event.len }, false);
	if (pk_batch_reserve(batch, 1) < 0)
		return -ENOMEM;
	mark = &batch->marks[batch->mark_count];
	r = mark_event(batch, &event, pk_event_phase(&event), duration, mark);
	if (r != 0)
		return r;
	mark->start = (uint32_t)(text - batch->text);
	batch->mark_count++;
	batch->saw_phase |= pk_event_has(&event, PK_PH);
	if (batch->objects)
		pk_repeats_learn(batch, gap.at, commas, &event);
	return 0;
}

static void stop_at(struct pk_batch *batch, const char *p, const char *end)
{
	batch->stop = p == end ? PK_STOP_NONE : *p == ']' ? PK_STOP_BRACKET : PK_STOP_REFUSED;
	batch->verdict = PK_BROKEN;
	batch->cause = *p ? "an event was expected" : PK_NUL_BYTE;
	batch->place = 0;
}

static int make_caches(struct pk_batch *batch)
{
	batch->cache = calloc(1, sizeof(*batch->cache));
	return batch->cache ? pk_repeats_init(&batch->repeats, batch->env) : -ENOMEM;
}

int pk_batch_scan(struct pk_batch *batch, struct pk_span text)
{
	const char *p = text.at, *end = p + text.len, *gap;
	size_t commas = 0;
	int r = batch->cache ? 0 : make_caches(batch);

	pk_batch_reset(batch);
	batch->text = text.at;
	while (r == 0) {
		for (gap = p, commas = 0; *p == ',' || pk_is_space(*p); p++)
			commas += *p == ',';
		if (*p != '{') {
			stop_at(batch, p, end);
			break;
		}
		r = add_event(batch, pk_span_between(gap, p), commas, end);
		if (r != 0)
			break;
		if (batch->objects++)
			batch->odd_gaps += commas != 1;
		else
			batch->leading_commas = commas;
		p += batch->place;
		r = pk_mark_repeats(batch, &p, end);
	}
	batch->trailing_commas = commas;
	batch->used = p - text.at;
	return PK_MIN(r, 0);
}
