/* SPDX-License-Identifier: MIT */
#include "libtrace/survey/same_events.h"

#include <stdlib.h>

#include "libtrace/model/marks.h"
#include "libtrace/model/phase.h"

#define SAMPLES 32
/* Of more events than this within a microsecond, some may stay unpaired, and so be kept. */
#define MOST_WAITING 256

static bool is_event_of(const struct pk_compared *side, const struct pk_mark *mark)
{
	const struct pk_source *source = side->source;

	return (mark->flags & (PK_MARK_TIMED | PK_MARK_METADATA)) == PK_MARK_TIMED &&
	       source->processes[source->lanes[mark->lane].process].trace_number == side->trace;
}

static uint64_t size_of(const struct pk_compared *side)
{
	return side->source->traces[side->trace].seen.events;
}

/* How far off a time may be. In JSON it may have been cut to microseconds, or held in a double. */
static uint64_t slack_of(const struct pk_compared *side, int64_t ts, int64_t duration)
{
	if (side->source->format)
		return 1;
	if (ts % PK_COARSEST_NS == 0 && duration % PK_COARSEST_NS == 0)
		return PK_COARSEST_NS - 1;
	return 1 + PK_MIN((uint64_t)PK_MAX(ts, 0) >> 52, PK_COARSEST_NS - 2);
}

static uint64_t distance(int64_t a, int64_t b)
{
	return (uint64_t)PK_MAX(a, b) - (uint64_t)PK_MIN(a, b);
}

/* The first test reads no text: do some starts from all over the smaller trace occur in the other?
 */
struct probe {
	struct pk_item samples[SAMPLES];
	size_t count;
	uint64_t seen, stride;
	uint32_t found; /* a bit for each sample */
};

static void take_sample(struct probe *probe, int64_t time, uint64_t slack)
{
	size_t at = probe->count;

	if (probe->seen++ % probe->stride || at == SAMPLES)
		return;
	for (; at && probe->samples[at - 1].time > time; at--)
		probe->samples[at] = probe->samples[at - 1];
	probe->samples[at] = (struct pk_item){ .time = time, .tag = slack };
	probe->count++;
}

static void find_sample(struct probe *probe, int64_t time, uint64_t slack)
{
	size_t at = 0, end = probe->count;

	while (at < end) {
		size_t middle = (at + end) / 2;

		if (pk_end_after(probe->samples[middle].time, PK_COARSEST_NS) < time)
			at = middle + 1;
		else
			end = middle;
	}
	for (; at < probe->count && probe->samples[at].time < pk_end_after(time, PK_COARSEST_NS);
	     at++)
		if (distance(probe->samples[at].time, time) <=
		    PK_MAX(probe->samples[at].tag, slack))
			probe->found |= (uint32_t)1 << at;
}

static int visit_starts(const struct pk_env *env, const struct pk_compared *side,
			void (*visit)(struct probe *, int64_t time, uint64_t slack),
			struct probe *probe, struct pk_error *err)
{
	struct pk_mark *marks = NULL;
	size_t capacity = 0;
	int r = 0;

	for (size_t i = side->first_block; r == 0 && i < side->end_block; i++) {
		const struct pk_block *block = &side->source->blocks[i];

		r = PK_GROW(marks, capacity, (size_t)block->mark_count + 1) < 0
			    ? pk_fail_nomem(err)
			    : pk_load_marks(env, side->source, block, marks, 0, err);
		for (size_t k = 0; r == 0 && k < block->mark_count; k++)
			if (is_event_of(side, &marks[k]))
				visit(probe, pk_narrow(side->zero + marks[k].ts),
				      slack_of(side, marks[k].ts, 0));
	}
	free(marks);
	return r;
}

static int share_starts(const struct pk_comparison *comparison, struct pk_error *err)
{
	const struct pk_compared *sides = comparison->sides;
	bool smaller = size_of(&sides[1]) < size_of(&sides[0]);
	struct probe probe = { .stride = size_of(&sides[smaller]) / SAMPLES + 1 };
	int r = visit_starts(comparison->sorter.env, &sides[smaller], take_sample, &probe, err);

	if (r == 0)
		r = visit_starts(comparison->sorter.env, &sides[!smaller], find_sample, &probe,
				 err);
	return r < 0 ? r : 4 * (size_t)__builtin_popcount(probe.found) > probe.count;
}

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
static int add_block(struct pk_comparison *comparison, uint8_t which, const struct pk_block *block,
		     struct pk_marked_text text, struct pk_error *err)
{
	struct pk_compared *side = &comparison->sides[which];
	struct pk_buf scratch = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < block->mark_count; i++) {
		const struct pk_mark *mark = &text.marks[i];
		struct pk_item item = { .time = pk_narrow(side->zero + mark->ts),
					.mark = block->first_mark + i,
					.lane = mark->lane,
					.kind = which };
		struct pk_json_event event;

		if (!is_event_of(side, mark))
			continue;
		r = pk_rescan(comparison->sorter.env, side->source, pk_marked_event(text, mark),
			      mark, &event, err);
		if (r < 0)
			break;
		item.key = key_of(comparison, &event, &scratch);
		item.end = pk_event_end(&event, 0);
		item.tag = slack_of(side, mark->ts, item.end);
		item.flags = (unsigned char)pk_event_phase(&event);
		side->events++;
		comparison->unshared += !which && !pk_phase_is((char)item.flags, PK_PHASE_FLOW);
		for (struct pk_walk walk = pk_walk_start(pk_event_get(&event, PK_ARGS));
		     pk_walk_next(&walk);)
			side->args++;
		r = scratch.failed ? pk_fail_nomem(err)
				   : pk_sorter_add(&comparison->sorter, &item, err);
	}
	pk_buf_free(&scratch);
	return r;
}

static bool is_elsewhere(const void *context, const struct pk_source *source,
			 const struct pk_block *block)
{
	const struct pk_compared *side = context;

	return block < source->blocks + side->first_block ||
	       block >= source->blocks + side->end_block;
}

static int add_side(struct pk_comparison *comparison, uint8_t which, struct pk_error *err)
{
	const struct pk_compared *side = &comparison->sides[which];
	const struct pk_source *source = side->source;
	struct pk_block_cursor cursor = {
		comparison->sorter.env, &source,	1, PK_EVENT_BLOCKS | PK_SAMPLE_BLOCKS,
		.skips = is_elsewhere,	.context = side
	};
	struct pk_chunk chunk = { 0 };
	int r = 0;

	pk_env_restart_progress(cursor.env, source->mark_count);
	while (r == 0 && (r = pk_blocks_next(&cursor, &chunk, "comparing", err)) > 0) {
		r = 0;
		for (size_t i = 0; r == 0 && i < chunk.count; i++)
			r = add_block(comparison, which, chunk.blocks[i].block,
				      pk_chunk_get(&chunk, i), err);
	}
	pk_chunk_free(&chunk);
	pk_block_cursor_close(&cursor);
	return r;
}

/* Pairs each event with one of the other side at most. */
struct pairing {
	struct pk_comparison *comparison;
	void (*found)(struct pk_comparison *comparison, const struct pk_item *of_first_side);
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
		uint64_t late = distance(waiting[i].time, item->time);
		uint64_t off = PK_MAX(late, distance(waiting[i].end, item->end));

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

int pk_compare_events(struct pk_comparison *comparison, struct pk_error *err)
{
	struct pairing pairing = { comparison, .found = count_shared };
	int r = comparison->one_is_enough ? 1 : share_starts(comparison, err);

	if (r <= 0)
		return r;
	r = add_side(comparison, 0, err);
	if (r == 0)
		r = add_side(comparison, 1, err);
	if (r == 0)
		r = pk_sorter_sweep(&comparison->sorter, pair, &pairing, err);
	if (r < 0 || !comparison->shared)
		return r;
	return comparison->one_is_enough ||
	       2 * comparison->shared >=
		       PK_MIN(comparison->sides[0].events, comparison->sides[1].events);
}

static void hide(struct pk_comparison *comparison, const struct pk_item *item)
{
	struct pk_source *source = comparison->sides[0].source;
	struct pk_activity *all = &source->traces[comparison->sides[0].trace].seen;
	struct pk_lane *track = &source->lanes[item->lane];

	source->hidden[item->mark / 8] |= (uint8_t)(1 << item->mark % 8);
	all->events -= all->events > 0;
	track->seen.events -= track->seen.events > 0;
	track->slices -=
		track->slices && pk_phase_is((char)item->flags, PK_PHASE_SLICE | PK_PHASE_BEGIN);
}

int pk_hide_shared_events(struct pk_comparison *comparison, struct pk_error *err)
{
	struct pk_source *source = comparison->sides[0].source;
	struct pairing pairing = { comparison, .found = hide };

	if (!source->hidden)
		source->hidden = calloc(source->mark_count / 8 + 1, 1);
	return source->hidden ? pk_sorter_sweep(&comparison->sorter, pair, &pairing, err)
			      : pk_fail_nomem(err);
}
