/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/same_events.h"

#include <stdlib.h>

#include "libtrace/classify/classify.h"
#include "libtrace/model/event_reader.h"
#include "libtrace/model/phase.h"

/* Of more events than this within a microsecond, some may stay unpaired, and so be kept. */
#define MOST_WAITING 256

/* Writers differ in what they escape. */
static uint64_t hash_name(uint64_t seed, struct pk_span name, struct pk_buf *scratch)
{
	if (name.at && memchr(name.at, '\\', name.len) && pk_buf_reserve(scratch, name.len))
		name = pk_span_between(scratch->data, pk_put_unescaped(scratch->data, name));
	return pk_hash_bytes(seed, name);
}

/* What is compared of an event, as its text or else its record has it. The texts are unquoted. */
struct event {
	const struct pk_source *source;
	const struct pk_mark *mark;
	uint64_t number;
	char phase;
	int64_t duration;
	struct pk_span name, pid, tid;
};

/* Records have only slices' names, and of those only what tells them apart. */
static struct pk_span compared_name(const struct pk_env *env, const struct event *event)
{
	struct pk_span name = event->name;

	name.len = pk_telling_length(name, (struct pk_class){ .kind = PK_OPERATOR });
	if (!pk_keeps_converted_text(env) &&
	    !pk_phase_is(event->phase, PK_PHASE_SLICE | PK_PHASE_BEGIN | PK_PHASE_END))
		name.len = 0;
	return name;
}

/* One format's instant is another's slice of no length. */
static uint64_t key_of(const struct pk_comparison *comparison, const struct event *event,
		       struct pk_buf *scratch)
{
	uint64_t key =
		pk_phase_is(event->phase, PK_PHASE_SLICE) ? 'X' : (unsigned char)event->phase;

	if (comparison->by_name)
		key = hash_name(key, compared_name(comparison->sorter.env, event), scratch);
	if (comparison->by_track)
		key = hash_name(hash_name(key, event->pid, scratch), event->tid, scratch);
	return key;
}

/* An item's end is the duration, its tag the slack, its kind the side, and its flags the phase. */
static int add_event(struct pk_comparison *comparison, const struct event *event, pk_wide shift,
		     struct pk_error *err)
{
	bool is_other = event->source != comparison->own, failed;
	struct pk_buf scratch = { 0 };
	const struct pk_item item = {
		.key = key_of(comparison, event, &scratch),
		.time = pk_narrow(shift + event->mark->ts),
		.mark = event->number,
		.end = event->duration,
		.tag = pk_slack_of(event->source, event->mark->ts, event->duration),
		.track = event->mark->track,
		.kind = is_other,
		.flags = (unsigned char)event->phase,
	};

	failed = scratch.failed;
	pk_buf_free(&scratch);
	comparison->events[is_other]++;
	/* The emitter writes all events alike, so more text is more args. */
	comparison->args[is_other] += event->source->format ? event->mark->len : 0;
	comparison->unshared += !is_other && !pk_phase_is(event->phase, PK_PHASE_FLOW);
	return failed ? pk_fail_nomem(err) : pk_sorter_add(&comparison->sorter, &item, err);
}

static int add_block(struct pk_comparison *comparison, const struct pk_loaded_block *loaded,
		     struct pk_marked_text text, pk_wide shift, struct pk_error *err)
{
	const struct pk_source *source = loaded->source;
	int r = 0;

	for (size_t i = 0; r == 0 && i < loaded->block->mark_count; i++) {
		const struct pk_mark *mark = &text.marks[i];
		struct pk_json_event json;

		if (!pk_mark_is_compared(mark))
			continue;
		r = pk_rescan(comparison->sorter.env, source, pk_marked_event(text, mark), mark,
			      &json, err);
		if (r < 0)
			break;
		for (struct pk_walk walk = pk_walk_start(pk_event_get(&json, PK_ARGS));
		     !source->format && pk_walk_next(&walk);)
			comparison->args[source != comparison->own]++;
		r = add_event(comparison,
			      &(struct event){ source, mark, loaded->block->first_mark + i,
					       pk_event_phase(&json), pk_event_end(&json, 0),
					       pk_unquoted(pk_event_get(&json, PK_NAME)),
					       pk_unquoted(pk_event_get(&json, PK_PID)),
					       pk_unquoted(pk_event_get(&json, PK_TID)) },
			      shift, err);
	}
	return r;
}

static int add_records(struct pk_comparison *comparison, const struct pk_source *source,
		       pk_wide shift, struct pk_error *err)
{
	const struct pk_env *env = comparison->sorter.env;
	struct pk_event_reader events = { 0 };
	int r = 0;

	for (size_t block = 0; r == 0 && block < source->block_count; block++) {
		r = pk_event_reader_load(&events, env, source, block, err);
		for (size_t i = 0; r == 0 && i < events.block->mark_count; i++) {
			const struct pk_event_info *info = &events.records[i];
			const struct event event = { source,
						     &events.marks[i],
						     events.block->first_mark + i,
						     info->phase,
						     info->phase == 'X' ? info->duration : 0,
						     .name = events.texts[info->name] };

			if (pk_mark_is_compared(event.mark))
				r = add_event(comparison, &event, shift, err);
		}
		if (r == 0)
			r = pk_env_advance(env, "comparing", events.block->mark_count, err);
	}
	pk_event_reader_free(&events);
	return r;
}

int pk_comparison_add(struct pk_comparison *comparison, const struct pk_source *source,
		      pk_wide shift, struct pk_error *err)
{
	struct pk_block_cursor cursor = { comparison->sorter.env, &source, 1,
					  .kinds = PK_EVENT_BLOCKS | PK_SAMPLE_BLOCKS };
	struct pk_chunk chunk = { 0 };
	int r = 0;

	pk_env_restart_progress(cursor.env, source->mark_count);
	if (source->format && !pk_keeps_converted_text(cursor.env))
		return add_records(comparison, source, shift, err);
	while (r == 0 && (r = pk_blocks_next(&cursor, &chunk, "comparing", err)) > 0) {
		r = 0;
		for (size_t i = 0; r == 0 && i < chunk.count; i++)
			r = add_block(comparison, &chunk.blocks[i], pk_chunk_get(&chunk, i), shift,
				      err);
	}
	pk_chunk_free(&chunk);
	pk_block_cursor_close(&cursor);
	return r;
}

/* Pairs each event with one of the other side at most. */
struct pairing {
	struct pk_comparison *comparison;
	void (*found)(struct pk_comparison *comparison, const struct pk_item *of_own);
	struct pk_item waiting[MOST_WAITING];
	size_t count;
};

static int pair(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct pairing *pairing = context;
	struct pk_item *waiting = pairing->waiting, *best = NULL;
	uint64_t least = UINT64_MAX;
	size_t count = 0;

	(void)err;
	for (size_t i = pairing->count == MOST_WAITING; i < pairing->count; i++) {
		uint64_t late = pk_distance(waiting[i].time, item->time);
		uint64_t off = PK_MAX(late, pk_distance(waiting[i].end, item->end));

		if (waiting[i].key != item->key || late >= PK_COARSEST_NS)
			continue;
		if (waiting[i].kind != item->kind && off < least &&
		    off <= PK_MAX(waiting[i].tag, item->tag)) {
			least = off;
			best = &waiting[count];
		}
		waiting[count++] = waiting[i];
	}
	if (best) {
		pairing->found(pairing->comparison, item->kind ? best : item);
		*best = waiting[--count];
	} else {
		waiting[count++] = *item;
	}
	pairing->count = count;
	return 0;
}

static void count_shared(struct pk_comparison *comparison, const struct pk_item *item)
{
	comparison->shared++;
	comparison->unshared -= !pk_phase_is((char)item->flags, PK_PHASE_FLOW);
}

int pk_count_shared_events(struct pk_comparison *comparison, struct pk_error *err)
{
	struct pairing pairing = { comparison, .found = count_shared };

	return pk_sorter_sweep(&comparison->sorter, pair, &pairing, err);
}

static void hide(struct pk_comparison *comparison, const struct pk_item *item)
{
	struct pk_source *source = comparison->own;
	struct pk_track *track = &source->tracks[item->track];
	struct pk_activity *all =
		&source->traces[source->processes[track->process].trace_number].seen;

	source->hidden[item->mark / 8] |= (uint8_t)(1 << item->mark % 8);
	all->events -= all->events > 0;
	track->seen.events -= track->seen.events > 0;
	track->slices -=
		track->slices && pk_phase_is((char)item->flags, PK_PHASE_SLICE | PK_PHASE_BEGIN);
}

int pk_hide_shared_events(struct pk_comparison *comparison, struct pk_error *err)
{
	struct pk_source *source = comparison->own;
	struct pairing pairing = { comparison, .found = hide };

	if (!source->hidden)
		source->hidden = calloc(source->mark_count / 8 + 1, 1);
	return source->hidden ? pk_sorter_sweep(&comparison->sorter, pair, &pairing, err)
			      : pk_fail_nomem(err);
}
