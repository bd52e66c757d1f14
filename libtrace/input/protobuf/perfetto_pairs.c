/* SPDX-License-Identifier: MIT */
/* Walks each track in the order of time: pairs its begins and ends, and sums up its counter. */
#include <math.h>
#include <stdlib.h>

#include "libtrace/input/protobuf/perfetto.h"

struct sweep {
	struct pk_perfetto *pf;
	uint64_t track;
	struct pk_buf open;    /* of struct pk_item: the begins that await their ends */
	struct pk_buf waiting; /* the same: legacy flows that end at the next begin */

	int counter_track; /* -1 until the track's first sample */
	struct pk_span counter_name;
	uint32_t generation;
	uint64_t sum;
	double double_sum;
};

static struct pk_item last_of(const struct pk_buf *items)
{
	struct pk_item item;

	memcpy(&item, items->data + items->len - sizeof(item), sizeof(item));
	return item;
}

static struct pk_item pop(struct pk_buf *items)
{
	struct pk_item item = last_of(items);

	items->len -= sizeof(item);
	return item;
}

static int push(struct pk_buf *items, const struct pk_item *item, struct pk_error *err)
{
	pk_buf_add(items, item, sizeof(*item));
	return items->failed ? pk_fail_nomem(err) : 0;
}

static int close_slice(struct sweep *sweep, const struct pk_item *end, struct pk_error *err)
{
	struct pk_item begin = pop(&sweep->open);

	return pk_sorter_add(&sweep->pf->events,
			     &(struct pk_item){ .key = begin.tag,
						.time = begin.time,
						.end = end->time,
						.tag = end->tag,
						.track = (uint32_t)begin.key,
						.kind = 'X',
						.flags = begin.flags | end->flags },
			     err);
}

/* A slice that never ends lasts until its recording's last event. */
static int leave_track(struct sweep *sweep, struct pk_error *err)
{
	struct pk_perfetto *pf = sweep->pf;
	int r = 0;

	while (r == 0 && sweep->open.len) {
		int64_t last = pf->origins[pf->tracks[sweep->track].origin].last_time;

		r = close_slice(sweep,
				&(struct pk_item){ .time = PK_MAX(last, last_of(&sweep->open).time),
						   .flags = PK_PF_IS_UNFINISHED },
				err);
	}
	pf->omitted[PK_PF_LONE_FLOWS] += sweep->waiting.len / sizeof(struct pk_item);
	sweep->waiting.len = 0;
	sweep->counter_track = -1;
	return r;
}

static int link_to_open_slice(struct sweep *sweep, const struct pk_item *flow, struct pk_error *err)
{
	struct pk_perfetto *pf = sweep->pf;

	if (!sweep->open.len) {
		pf->omitted[PK_PF_LONE_FLOWS]++;
		return 0;
	}
	return pk_links_add(
		&pf->links,
		&(struct pk_link){ .scope = pk_pf_scope(pf, sweep->track, PK_PF_LEGACY_IDS),
				   .id = flow->tag,
				   .role = flow->kind == 's' || flow->kind == 't'
						   ? PK_LINK_STEP
						   : PK_LINK_LAST_STEP,
				   .time = flow->time,
				   .order = flow->mark,
				   .event = last_of(&sweep->open).tag },
		err);
}

static int open_slice(struct sweep *sweep, const struct pk_item *begin, struct pk_error *err)
{
	int r = push(&sweep->open, begin, err);

	while (r == 0 && sweep->waiting.len) {
		struct pk_item flow = pop(&sweep->waiting);

		r = link_to_open_slice(sweep, &flow, err);
	}
	return r;
}

/* False if the value is no finite number. Deltas start again when their sequence is cleared. */
static bool add_value(struct sweep *sweep, const struct pk_item *sample)
{
	const struct pk_pf_track *track = &sweep->pf->tracks[sweep->track];
	int64_t multiplier = track->multiplier ? track->multiplier : 1;

	if (!track->is_delta || sample->track != sweep->generation) {
		sweep->sum = 0;
		sweep->double_sum = 0;
	}
	sweep->generation = sample->track;
	if (!(sample->flags & PK_PF_IS_DOUBLE)) {
		sweep->sum += sample->tag * (uint64_t)multiplier;
		pk_emit_arg_signed(sweep->pf->emitter, "value", (int64_t)sweep->sum);
		return true;
	}
	sweep->double_sum += pk_wire_double(sample->tag) * (double)multiplier;
	if (isfinite(sweep->double_sum))
		pk_emit_arg_double(sweep->pf->emitter, "value", sweep->double_sum);
	return isfinite(sweep->double_sum);
}

static int emit_sample(struct sweep *sweep, const struct pk_item *sample, struct pk_error *err)
{
	struct pk_perfetto *pf = sweep->pf;

	if (sweep->counter_track < 0) {
		sweep->counter_track = pk_pf_process_track(pf, sweep->track, err);
		sweep->counter_name = pk_pf_track_name(pf, sweep->track);
		sweep->generation = ~sample->track;
	}
	if (sweep->counter_track < 0)
		return sweep->counter_track;
	if (!add_value(sweep, sample)) {
		pf->omitted[PK_PF_WITHOUT_VALUE]++;
		return 0;
	}
	return pk_emit_counter(pf->emitter,
			       &(struct pk_new_event){
				       sweep->counter_track, pk_span_of("counter"),
				       sweep->counter_name,
				       .start_ns = pk_pf_absolute(pf, sweep->track, sample->time) },
			       err);
}

static int visit(void *context, const struct pk_item *edge, struct pk_error *err)
{
	struct sweep *sweep = context;
	int r = edge->key == sweep->track ? 0 : leave_track(sweep, err);

	if (r < 0)
		return r;
	sweep->track = edge->key;
	switch (edge->kind) {
	case 'B':
		return open_slice(sweep, edge, err);
	case 'E':
		sweep->pf->omitted[PK_PF_LONE_ENDS] += !sweep->open.len;
		return sweep->open.len ? close_slice(sweep, edge, err) : 0;
	case 'C':
		return emit_sample(sweep, edge, err);
	case PK_PF_FLOW_TO_NEXT:
		return push(&sweep->waiting, edge, err);
	default:
		return link_to_open_slice(sweep, edge, err);
	}
}

int pk_pf_pair(struct pk_perfetto *pf, struct pk_error *err)
{
	struct sweep sweep = { pf, .counter_track = -1 };
	int r = pk_sorter_drain(&pf->edges, visit, &sweep, err);

	if (r == 0)
		r = leave_track(&sweep, err);
	pk_buf_free(&sweep.open);
	pk_buf_free(&sweep.waiting);
	return r;
}
