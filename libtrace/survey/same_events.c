/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/same_events.h"

#include <stdlib.h>

#include "libtrace/model/phase.h"

/* Of more events than this within a microsecond, some may stay unpaired, and so be kept. */
#define MOST_WAITING 256

/* Writers differ in what they escape. */
static uint64_t hash_name(uint64_t seed, struct pk_span name, struct pk_buf *scratch)
{
	name = pk_unquoted(name);
	if (name.len && memchr(name.at, '\\', name.len) && pk_buf_reserve(scratch, name.len))
		name = pk_span_between(scratch->data, pk_put_unescaped(scratch->data, name));
	return pk_hash_bytes(seed, name);
}

/* One format's instant is another's slice of no length. */
static uint64_t key_of(const struct pk_comparison *comparison, const struct pk_json_event *event,
		       struct pk_buf *scratch)
{
	char phase = pk_event_phase(event);
	uint64_t key = pk_phase_is(phase, PK_PHASE_SLICE) ? 'X' : (unsigned char)phase;

	if (comparison->by_name)
		key = hash_name(key, pk_event_get(event, PK_NAME), scratch);
	if (comparison->by_track) {
		key = hash_name(key, pk_event_get(event, PK_PID), scratch);
		key = hash_name(key, pk_event_get(event, PK_TID), scratch);
	}
	return key;
}

/* An item's end is the duration, its tag the slack, its kind the side, and its flags the phase. */
static int add_block(struct pk_comparison *comparison, const struct pk_loaded_block *loaded,
		     struct pk_marked_text text, pk_wide shift, struct pk_error *err)
{
	bool is_other = loaded->source != comparison->own;
	struct pk_buf scratch = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < loaded->block->mark_count; i++) {
		const struct pk_mark *mark = &text.marks[i];
		struct pk_item item = { .time = pk_narrow(shift + mark->ts),
					.mark = loaded->block->first_mark + i,
					.lane = mark->lane,
					.kind = is_other };
		struct pk_json_event event;

		if (!pk_mark_is_compared(mark))
			continue;
		r = pk_rescan(comparison->sorter.env, loaded->source, pk_marked_event(text, mark),
			      mark, &event, err);
		if (r < 0)
			break;
		item.key = key_of(comparison, &event, &scratch);
		item.end = pk_event_end(&event, 0);
		item.tag = pk_slack_of(loaded->source, mark->ts, item.end);
		item.flags = (unsigned char)pk_event_phase(&event);
		comparison->events[is_other]++;
		comparison->unshared += !is_other && !pk_phase_is((char)item.flags, PK_PHASE_FLOW);
		for (struct pk_walk walk = pk_walk_start(pk_event_get(&event, PK_ARGS));
		     pk_walk_next(&walk);)
			comparison->args[is_other]++;
		r = scratch.failed ? pk_fail_nomem(err)
				   : pk_sorter_add(&comparison->sorter, &item, err);
	}
	pk_buf_free(&scratch);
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
	struct pk_lane *track = &source->lanes[item->lane];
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
