/* SPDX-License-Identifier: MIT */
/* Walks a chunk's events beside their records and notes, and decides what each becomes, and when.
 */
#include <stdlib.h>

#include "libtrace/output/pftrace/pftrace_writer.h"

/* A trace that does not repeat itself would only pay for learning its shapes. */
#define MOST_MISSES 1024

struct event {
	const struct pk_source *source;
	const struct pk_mark *mark;
	const char *text;
	char phase;
	struct pk_pfw_place place;
	int64_t end;
};

/* A slice of some length has two parts. Any other event is whole in its first. */
enum part {
	FIRST_PART,
	BARE_END
};

struct pk_pfw_late {
	uint64_t wave;
	size_t order;
	enum part part;
	struct event event;
};

struct job {
	struct pk_pfw_encoder *encoder;
	const struct pk_env *env;
};

static int scan(const struct job *job, const struct event *event, struct pk_json_event *json,
		struct pk_error *err)
{
	struct pk_pfw_encoder *encoder = job->encoder;
	const struct pk_shape *shape;
	int r;

	if (encoder->shapes &&
	    pk_shapes_match(encoder->shapes, (struct pk_span){ event->text, event->mark->len },
			    &shape, 1) &&
	    shape->len == event->mark->len) {
		pk_shape_event(shape, event->text, json);
		encoder->misses -= encoder->misses > 0;
		return 0;
	}
	r = pk_rescan_cached(job->env, event->source, event->text, event->mark, &encoder->keys,
			     json, err);
	if (r == 0 && encoder->shapes && encoder->misses < MOST_MISSES) {
		pk_shapes_add(encoder->shapes, event->text, json);
		encoder->misses++;
	}
	return r;
}

static unsigned type_of(char phase)
{
	if (phase == 'X' || pk_phase_is(phase, PK_PHASE_BEGIN))
		return PF_TYPE_BEGIN;
	return pk_phase_is(phase, PK_PHASE_END) ? PF_TYPE_END : PF_TYPE_INSTANT;
}

static void count_lost_fields(struct pk_pfw_encoder *encoder, const struct pk_json_event *json)
{
	bool has_colour = false, has_thread_time = false;
	bool has_stack = pk_event_has(json, PK_SF) || pk_event_has(json, PK_ESF);

	if (pk_event_has(json, PK_OTHER_FIELD)) {
		for (struct pk_walk walk = pk_walk_start((struct pk_span){ json->text, json->len });
		     pk_walk_next(&walk);) {
			has_colour |= pk_span_is(walk.key, "cname");
			has_thread_time |=
				pk_span_is(walk.key, "tts") || pk_span_is(walk.key, "tdur");
			has_stack |=
				pk_span_is(walk.key, "stack") || pk_span_is(walk.key, "estack");
		}
	}
	encoder->omitted[PK_PFW_COLOURS] += has_colour;
	encoder->omitted[PK_PFW_THREAD_TIMES] += has_thread_time;
	encoder->omitted[PK_PFW_STACKS] += has_stack;
}

static int add_part(const struct job *job, const struct event *event, enum part part,
		    struct pk_error *err)
{
	struct pk_pfw_encoder *encoder = job->encoder;
	struct pk_json_event json;
	int r;

	if (encoder->out->len - encoder->restarted_at >= PK_PFW_BLOCK_SIZE)
		pk_pfw_restart(encoder, encoder->out);
	if (part == BARE_END) {
		pk_pfw_add_bare_end(encoder, event->place.track, event->end);
		return 0;
	}
	r = scan(job, event, &json, err);
	if (r < 0)
		return r;
	count_lost_fields(encoder, &json);
	if (event->phase == 'C') {
		pk_pfw_add_samples(encoder, &event->place, &json);
		return 0;
	}
	if (pk_env_has(job->env, PK_MERGE_STRIP_ARGS))
		json.present &= ~(1U << PK_ARGS);
	pk_pfw_add_event(encoder, type_of(event->phase), &event->place, &json);
	if (event->phase == 'X' && event->end == event->place.time)
		pk_pfw_add_bare_end(encoder, event->place.track, event->end);
	return 0;
}

static inline int add_in_wave(const struct job *job, const struct event *event, enum part part,
			      uint64_t wave, struct pk_error *err)
{
	struct pk_pfw_encoder *encoder = job->encoder;
	size_t count = encoder->late_count;

	if (!wave)
		return add_part(job, event, part, err);
	if (PK_GROW(encoder->late, encoder->late_capacity, count + 1) < 0)
		return pk_fail_nomem(err);
	encoder->late[encoder->late_count++] = (struct pk_pfw_late){ wave, count, part, *event };
	return 0;
}

static int add_slice(const struct job *job, struct event *event, struct pk_error *err)
{
	bool is_end = pk_phase_is(event->phase, PK_PHASE_END), has_track = false;
	uint64_t begin_wave = 0, end_wave = 0;
	int r;

	for (const struct pk_note *note = event->place.notes; note < event->place.notes_end;
	     note++) {
		if (note->kind == PK_NOTE_BEGIN_WAVE) {
			begin_wave = note->value;
		} else if (note->kind == PK_NOTE_END_WAVE) {
			end_wave = note->value;
		} else if (note->kind != PK_NOTE_FLOW) {
			event->place.track = note->value;
			has_track = true;
		}
	}
	if (is_end && !has_track) {
		job->encoder->omitted[PK_PFW_LONE_ENDS]++;
		return 0;
	}
	r = add_in_wave(job, event, FIRST_PART, is_end ? end_wave : begin_wave, err);
	if (r < 0 || event->end == event->place.time)
		return r;
	return add_in_wave(job, event, BARE_END, end_wave, err);
}

/* The descriptors of the tracks hold these. */
static int count_metadata(const struct job *job, const struct event *event, struct pk_error *err)
{
	struct pk_json_event json;
	struct pk_span name;
	int r = scan(job, event, &json, err);

	if (r < 0)
		return r;
	name = pk_event_get(&json, PK_NAME);
	job->encoder->omitted[PK_PFW_METADATA] +=
		!(event->mark->flags & PK_MARK_ABSORBED) && !pk_span_is(name, "process_labels") &&
		!pk_span_is(name, "thread_name") && !pk_span_is(name, "thread_sort_index");
	return 0;
}

static enum pk_pfw_omission omission_of(const struct event *event)
{
	if (event->phase == 'P')
		return PK_PFW_SAMPLES;
	if (event->phase == 'N' || event->phase == 'O' || event->phase == 'D')
		return PK_PFW_OBJECTS;
	return event->mark->flags & PK_MARK_TIMED ? PK_PFW_OTHER_EVENTS : PK_PFW_UNTIMED;
}

static int add_event(const struct job *job, struct event *event, struct pk_error *err)
{
	const unsigned drawn = PK_PHASE_SLICE | PK_PHASE_BEGIN | PK_PHASE_END | PK_PHASE_ASYNC;
	bool is_timed = event->mark->flags & PK_MARK_TIMED;

	if (is_timed && pk_phase_is(event->phase, drawn))
		return add_slice(job, event, err);
	if (is_timed && event->phase == 'C')
		return add_part(job, event, FIRST_PART, err);
	if (event->mark->flags & PK_MARK_METADATA)
		return count_metadata(job, event, err);
	job->encoder->omitted[omission_of(event)]++;
	return 0;
}

static int load_records(const struct job *job, const struct pk_block *block, struct pk_error *err)
{
	size_t size = block->mark_count * sizeof(struct pk_event_info);
	char *to = pk_buf_reserve(&job->encoder->records, size);

	return to ? pk_load_block_part(
			    job->env,
			    (struct pk_block_part){ block, to, sizeof(struct pk_event_info), 0 },
			    block->records_offset, err)
		  : pk_fail_nomem(err);
}

struct block {
	const struct pk_source_plan *source;
	const struct pk_pftrace_layout *layout;
	const struct pk_block *found;
	struct pk_marked_text text;
	const struct pk_note *notes, *notes_end;
};

static struct event event_of(struct block *block, size_t index, const struct pk_event_info *records)
{
	const struct pk_mark *mark = &block->text.marks[index];
	const struct pk_process_plan *process = block->source->tracks[mark->track].process;
	struct event event = {
		block->source->found,
		mark,
		pk_marked_event(block->text, mark),
		records->phase,
		.place = { process,
			   pk_row_track(block->layout,
					block->source->found->tracks[mark->track].first_track, 0),
			   pk_output_time(process->trace, mark->ts), .notes = block->notes },
	};

	while (block->notes < block->notes_end &&
	       block->notes->mark == block->found->first_mark + index)
		block->notes++;
	event.place.notes_end = block->notes;
	event.end = event.phase == 'X' ? pk_output_time(process->trace,
							pk_end_after(mark->ts, records->duration))
				       : event.place.time;
	return event;
}

static int add_block(const struct job *job, struct block *block, struct pk_error *err)
{
	int r = load_records(job, block->found, err);
	const struct pk_event_info *records = (const void *)job->encoder->records.data;

	for (size_t i = 0; r == 0 && i < block->found->mark_count; i++) {
		const struct pk_track_plan *track =
			&block->source->tracks[block->text.marks[i].track];
		struct event event;

		if (!pk_is_kept(block->source, block->found->first_mark + i) || track->is_dropped ||
		    !track->process->trace->info.included)
			continue;
		/* The layout has made notes of the flows. Only kept slices have any. */
		if (pk_phase_is(records[i].phase, PK_PHASE_FLOW)) {
			job->encoder->omitted[PK_PFW_LONE_FLOWS]++;
			job->encoder->omitted[PK_PFW_FLOW_NAMES] +=
				(records[i].flags & PK_EVENT_DESCRIBED) != 0;
			continue;
		}
		event = event_of(block, i, &records[i]);
		r = add_event(job, &event, err);
	}
	return r;
}

static int by_wave(const void *a, const void *b)
{
	const struct pk_pfw_late *left = a, *right = b;
	int order = PK_COMPARE(left->wave, right->wave);

	return order ? order : PK_COMPARE(left->order, right->order);
}

static int add_late(const struct job *job, struct pk_error *err)
{
	struct pk_pfw_encoder *encoder = job->encoder;
	int r = 0;

	pk_sort_if_needed(encoder->late, encoder->late_count, sizeof(*encoder->late), by_wave);
	for (size_t i = 0; r == 0 && i < encoder->late_count; i++) {
		const struct pk_pfw_late *late = &encoder->late[i];

		if (!i || late->wave != late[-1].wave) {
			if (PK_GROW(encoder->waves, encoder->wave_capacity, ++encoder->wave_count) <
			    0)
				return pk_fail_nomem(err);
			pk_pfw_restart(encoder, &encoder->late_packets);
		}
		r = add_part(job, &late->event, late->part, err);
		encoder->waves[encoder->wave_count - 1] =
			(struct pk_pfw_wave){ late->wave, encoder->late_packets.len };
	}
	return r == 0 && encoder->late_packets.failed ? pk_fail_nomem(err) : r;
}

static size_t number_of(const struct pk_loaded_block *loaded)
{
	return (size_t)(loaded->block - loaded->source->blocks);
}

int pk_pfw_encode(struct pk_pfw_encoder *encoder, const struct pk_plan *plan,
		  const struct pk_pftrace_layout *layouts, const struct pk_chunk *chunk,
		  struct pk_buf *out, struct pk_error *err)
{
	const struct job job = { encoder, plan->env };
	const struct pk_note *notes;
	int r = 0;

	encoder->notes.len = encoder->late_packets.len = 0;
	encoder->late_count = encoder->wave_count = 0;
	for (size_t i = 0; r == 0 && i < chunk->count; i++)
		r = pk_notes_load(&layouts[chunk->blocks[i].source->number].notes, plan->env,
				  number_of(&chunk->blocks[i]), &encoder->notes, err);
	notes = (const void *)encoder->notes.data;
	pk_pfw_restart(encoder, out);
	for (size_t i = 0; r == 0 && i < chunk->count; i++) {
		const struct pk_loaded_block *loaded = &chunk->blocks[i];
		const struct pk_pftrace_layout *layout = &layouts[loaded->source->number];
		struct block block = { pk_plan_of(plan, loaded->source),
				       layout,
				       loaded->block,
				       pk_chunk_get(chunk, i),
				       notes,
				       notes + pk_notes_count(&layout->notes, number_of(loaded)) };

		notes = block.notes_end;
		r = add_block(&job, &block, err);
	}
	return r < 0 ? r : add_late(&job, err);
}

void pk_pfw_encoder_free(struct pk_pfw_encoder *encoder)
{
	pk_buf_free(&encoder->strings.fresh);
	pk_buf_free(&encoder->notes);
	pk_buf_free(&encoder->records);
	pk_buf_free(&encoder->scratch);
	pk_buf_free(&encoder->late_packets);
	free(encoder->shapes);
	free(encoder->late);
	free(encoder->waves);
}
