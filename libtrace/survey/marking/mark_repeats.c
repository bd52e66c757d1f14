/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/marking/mark_repeats.h"

#include "libtrace/classify/classify.h"
#include "libtrace/json/number.h"
#include "libtrace/survey/marking/batch_tracks.h"

#define RUN 64
/* A trace that does not repeat itself would only pay for the attempts. */
#define COST_OF_MISS 2 /* in hits */
#define MOST_DEBT 1024
#define EVENTS_OF_REST 8192

/* What all events of one shape have in common. */
struct __attribute__((may_alias)) model {
	struct pk_mark mark;
	struct pk_event_form form;
	struct pk_time_form ts, dur;
	char phase;
	bool has_odd_gap, is_launch;
	bool digits_matter; /* its name or category has some, and so has a pattern of the user's */
};

_Static_assert(sizeof(struct model) <= PK_SHAPE_NOTE_SIZE, "a shape has room for its model");

static bool any_has_digit(const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] && strpbrk(words[i], "0123456789"))
			return true;
	return false;
}

static bool has_digit(struct pk_span text)
{
	while (text.len && !pk_is_digit(*text.at))
		text = pk_span_from(text, 1);
	return text.len;
}

/* profkit's own rules on names and categories go by letters, but the user's may not. */
int pk_repeats_init(struct pk_repeats *repeats, const struct pk_env *env)
{
	const struct pk_merge_opts *opts = &env->opts;

	*repeats = (struct pk_repeats){
		.digits_matter = any_has_digit(&opts->align_event, 1) ||
				 any_has_digit(&opts->drop_categories, 1) ||
				 any_has_digit(opts->step_names, opts->step_name_count) ||
				 any_has_digit(opts->collectives, opts->collective_count)
	};
	return pk_shapes_new(env->tuning.scanner, &repeats->shapes);
}

void pk_repeats_learn(struct pk_batch *batch, const char *gap_start, size_t commas,
		      const struct pk_json_event *event)
{
	struct pk_repeats *repeats = &batch->repeats;
	const struct pk_mark *mark = &batch->marks[batch->mark_count - 1];
	struct pk_shape *shape;
	struct model *model;

	if (!repeats->shapes || repeats->resting ||
	    (mark->flags & ~PK_MARK_KERNEL) != PK_MARK_TIMED)
		return;
	shape = pk_shapes_add(repeats->shapes, gap_start, event);
	if (!shape)
		return;
	model = (struct model *)shape->note;
	*model = (struct model){ .mark = *mark,
				 .form = batch->last_form,
				 .ts = pk_time_form_of(event->fields[PK_TS]),
				 .dur = pk_time_form_of(pk_event_get(event, PK_DUR)),
				 .phase = pk_event_phase(event),
				 .has_odd_gap = commas != 1,
				 .is_launch = !batch->has_kernel && pk_is_kineto_launch(event) };
	model->digits_matter = repeats->digits_matter && (has_digit(pk_event_get(event, PK_NAME)) ||
							  has_digit(pk_event_get(event, PK_CAT)));
}

static inline int describe(struct pk_batch *batch, const struct pk_shape *shape, const char *gap,
			   int64_t duration)
{
	const struct model *model = (const struct model *)shape->note;
	struct pk_event_form form = model->form;
	struct pk_json_event event;

	if (pk_phase_is(model->phase, PK_PHASE_FLOW))
		form.flow_kind = pk_flow_kind(pk_shape_field(shape, gap, PK_CAT),
					      pk_shape_field(shape, gap, PK_NAME));
	if (form.is_enough && !model->digits_matter)
		return pk_start_record(&batch->describer, batch->mark_count, &form, model->phase,
				       gap + shape->gap, duration)
			       ? 0
			       : -ENOMEM;
	pk_shape_event(shape, gap, &event);
	if (model->digits_matter)
		form = pk_event_form_of(batch->env, &batch->describer, &event);
	return pk_describe(batch->env, &batch->describer, batch->mark_count, form, &event,
			   duration);
}

static inline int note_id(struct pk_batch *batch, const struct pk_shape *shape, const char *gap,
			  char phase)
{
	struct pk_span id = pk_shape_field(shape, gap, PK_ID);

	if (phase == 's' && pk_tally_flow_start(batch, id, pk_shape_field(shape, gap, PK_CAT),
						pk_shape_field(shape, gap, PK_NAME)) < 0)
		return -ENOMEM;
	return pk_id_pages_add(&batch->ids, id);
}

/* Returns 1, or 0 if the event's digits make it one for the usual way. */
static inline int mark_repeat(struct pk_batch *batch, const struct pk_shape *shape, const char *gap)
{
	const struct model *model = (const struct model *)shape->note;
	struct pk_span dur = pk_shape_field(shape, gap, PK_DUR);
	struct pk_mark *mark = &batch->marks[batch->mark_count];
	const struct pk_cached_track *track;
	int64_t ts, duration = 0;

	if (!pk_read_time(pk_shape_field(shape, gap, PK_TS), model->ts, &ts) || !ts ||
	    (dur.len && !pk_read_time(dur, model->dur, &duration)))
		return 0;
	track = pk_batch_track(batch, pk_shape_field(shape, gap, PK_PID),
			       pk_shape_field(shape, gap, PK_TID));
	if (!track)
		return -ENOMEM;
	if (track->tid_is_plain != !model->mark.field_len[PK_TID])
		return 0;
	*mark = model->mark;
	mark->ts = ts;
	mark->start = (uint32_t)(gap + shape->gap - batch->text);
	mark->track = (track->track_plus_one - 1) & 0xffffff;
	pk_tally_event(batch, mark, model->phase,
		       (struct pk_interval){ ts, pk_end_after(ts, duration) }, duration);
	if ((model->mark.field_len[PK_ID] && note_id(batch, shape, gap, model->phase) < 0) ||
	    (batch->describes && describe(batch, shape, gap, duration) < 0))
		return -ENOMEM;
	batch->launches += model->is_launch & !batch->has_kernel;
	batch->odd_gaps += model->has_odd_gap;
	batch->mark_count++;
	return 1;
}

/* Returns how many it marked, or -ENOMEM. */
static int mark_run(struct pk_batch *batch, const char **text, const char *end)
{
	const struct pk_shape *found[RUN];
	const char *gap = *text;
	size_t count =
		pk_shapes_match(batch->repeats.shapes, pk_span_between(gap, end), found, RUN);
	size_t done = 0;
	int r = pk_batch_reserve(batch, RUN);

	while (r >= 0 && done < count && (r = mark_repeat(batch, found[done], gap)) > 0)
		gap += found[done++]->len;
	*text = gap;
	batch->objects += done;
	batch->saw_phase |= done > 0;
	return r < 0 ? -ENOMEM : (int)done;
}

int pk_mark_repeats(struct pk_batch *batch, const char **text, const char *end)
{
	struct pk_repeats *repeats = &batch->repeats;
	int count;

	if (!repeats->shapes || (repeats->resting && --repeats->resting))
		return 0;
	do {
		count = mark_run(batch, text, end);
		if (count < 0)
			return count;
		repeats->debt -= PK_MIN(repeats->debt, (unsigned)count);
	} while (count == RUN);
	repeats->debt += COST_OF_MISS;
	if (repeats->debt >= MOST_DEBT)
		*repeats = (struct pk_repeats){ repeats->shapes, repeats->digits_matter,
						.resting = EVENTS_OF_REST };
	return 0;
}
