/* SPDX-License-Identifier: MIT */
/* Turns a track event into a record, and its counters into samples. */
#include "libtrace/input/protobuf/perfetto.h"
#include "libtrace/model/phase.h"

#define NS_PER_US 1000
#define FNV_PRIME UINT64_C(0x100000001b3)

struct event {
	struct pk_span message;
	int64_t time;
	uint64_t type, duration;
	char phase;
	struct pk_wire_field track, value, id;
	bool binds_to_enclosing, has_extra_values, has_extra_doubles;
};

static int add_edge(struct pk_perfetto *pf, struct pk_item edge, struct pk_error *err)
{
	edge.mark = pf->edge_count++;
	return pk_sorter_add(&pf->edges, &edge, err);
}

int pk_pf_keep(struct pk_perfetto *pf, char phase, size_t track, int64_t time, uint64_t duration,
	       struct pk_error *err)
{
	struct pk_item item = { .time = time,
				.kind = (uint8_t)phase,
				.flags = pf->record_has_links ? PK_PF_HAS_LINKS : 0 };
	uint64_t place = 0;
	int r = pf->record.failed ? pk_fail_nomem(err) : 0;

	if (r == 0 && (pf->record.len || phase != 'E'))
		r = pk_stash_put(&pf->records, (struct pk_span){ pf->record.data, pf->record.len },
				 &place, err);
	if (r < 0)
		return r;
	if (phase == 'B' || phase == 'E') {
		item.key = track;
		item.tag = place;
		return add_edge(pf, item, err);
	}
	item.key = place;
	item.track = (uint32_t)track;
	item.end = (int64_t)((uint64_t)time + duration);
	return pk_sorter_add(&pf->events, &item, err);
}

static int add_sample(struct pk_perfetto *pf, uint64_t uuid, int64_t time, uint64_t value,
		      bool is_double, struct pk_error *err)
{
	ssize_t track = pk_pf_track_of_uuid(pf, uuid, err);

	if (track < 0)
		return (int)track;
	return add_edge(pf,
			(struct pk_item){ .key = (uint64_t)track,
					  .time = time,
					  .tag = value,
					  .track = pf->sequence->generation,
					  .kind = 'C',
					  .flags = is_double ? PK_PF_IS_DOUBLE : 0 },
			err);
}

/* The numbers in every field of a message that has one field number. */
struct numbers {
	struct pk_wire walk;
	uint32_t number;
	enum pk_wire_type type;
};

static bool next_number(struct numbers *numbers, uint64_t *value)
{
	struct pk_wire *walk = &numbers->walk;

	while (walk->field.number != numbers->number ||
	       !pk_wire_take_number(&walk->field, numbers->type, value, walk->malformed))
		if (!pk_wire_next(walk))
			return false;
	return true;
}

static struct pk_span defaults_of(const struct pk_perfetto *pf)
{
	const struct pk_buf *defaults = &pf->sequence->event_defaults;

	return (struct pk_span){ defaults->data, defaults->len };
}

static int add_extra_samples(struct pk_perfetto *pf, const struct event *event, bool are_doubles,
			     struct pk_error *err)
{
	uint32_t track_field = are_doubles ? PF_EVENT_EXTRA_DOUBLE_TRACK : PF_EVENT_EXTRA_TRACK;
	bool has_tracks = pk_pf_find(pf, event->message, track_field).number;
	struct numbers tracks = { pk_pf_walk(pf, has_tracks ? event->message : defaults_of(pf)),
				  track_field, PK_WIRE_VARINT };
	struct numbers values = { pk_pf_walk(pf, event->message),
				  are_doubles ? PF_EVENT_EXTRA_DOUBLE_VALUE : PF_EVENT_EXTRA_VALUE,
				  are_doubles ? PK_WIRE_FIXED64 : PK_WIRE_VARINT };
	uint64_t uuid, value;
	int r = 0;

	while (r == 0 && next_number(&values, &value)) {
		if (next_number(&tracks, &uuid))
			r = add_sample(pf, uuid, event->time, value, are_doubles, err);
		else
			pf->omitted[PK_PF_WITHOUT_STATE]++;
	}
	return r;
}

void pk_pf_add_link(struct pk_perfetto *pf, uint32_t field, uint64_t id)
{
	pk_wire_add_varint(&pf->record, field, id);
	pf->record_has_links = true;
}

static void add_ids(struct pk_perfetto *pf, struct pk_wire_field field, enum pk_wire_type type,
		    uint32_t as)
{
	uint64_t id;

	while (pk_wire_take_number(&field, type, &id, &pf->malformed))
		pk_pf_add_link(pf, as, id);
}

static void add_interned(struct pk_perfetto *pf, struct pk_wire_field field, uint32_t table,
			 uint32_t as)
{
	uint64_t iid;

	while (pk_wire_take_number(&field, PK_WIRE_VARINT, &iid, &pf->malformed))
		pk_wire_add_bytes(&pf->record, as, pk_pf_interned(pf, table, iid));
}

static void read_legacy(struct pk_perfetto *pf, struct pk_span legacy, struct event *event)
{
	uint64_t direction = pk_pf_find(pf, legacy, PF_LEGACY_FLOW).value;

	for (struct pk_wire walk = pk_pf_walk(pf, legacy); pk_wire_next(&walk);) {
		uint32_t number = walk.field.number;
		uint64_t value = walk.field.value;

		if (number == PF_LEGACY_NAME_IID)
			add_interned(pf, walk.field, PF_INTERNED_NAME, PK_PF_NAME);
		else if (number == PF_LEGACY_PHASE)
			event->phase = (char)value;
		else if (number == PF_LEGACY_DURATION_US)
			event->duration = value * NS_PER_US;
		else if (number == PF_LEGACY_ID || number == PF_LEGACY_GLOBAL_ID ||
			 number == PF_LEGACY_LOCAL_ID)
			event->id = walk.field;
		else if (number == PF_LEGACY_TO_ENCLOSING)
			event->binds_to_enclosing = value;
		else if (number == PF_LEGACY_BIND_ID && direction)
			pk_pf_add_link(
				pf, direction == PF_LEGACY_FLOW_IN ? PK_PF_LAST_FLOW : PK_PF_FLOW,
				value);
	}
}

static void read_gpu_link(struct pk_perfetto *pf, struct pk_span link)
{
	for (struct pk_wire walk = pk_pf_walk(pf, link); pk_wire_next(&walk);)
		if (walk.field.number == PF_GPU_LINK_STAGE)
			add_ids(pf, walk.field, PK_WIRE_VARINT, PK_PF_LAUNCHES);
}

/* Chrome's typed args are passed over, and with them the text of log messages. */
static void read_field(struct pk_perfetto *pf, const struct pk_wire_field *field,
		       struct event *event)
{
	switch (field->number) {
	case PF_EVENT_TYPE:
		event->type = field->value;
		break;
	case PF_EVENT_TRACK:
		event->track = *field;
		break;
	case PF_EVENT_VALUE:
	case PF_EVENT_DOUBLE_VALUE:
		event->value = *field;
		break;
	case PF_EVENT_EXTRA_VALUE:
		event->has_extra_values = true;
		break;
	case PF_EVENT_EXTRA_DOUBLE_VALUE:
		event->has_extra_doubles = true;
		break;
	case PF_EVENT_NAME:
		pk_wire_add_bytes(&pf->record, PK_PF_NAME, field->bytes);
		break;
	case PF_EVENT_NAME_IID:
		add_interned(pf, *field, PF_INTERNED_NAME, PK_PF_NAME);
		break;
	case PF_EVENT_CATEGORY:
		pk_wire_add_bytes(&pf->record, PK_PF_CATEGORY, field->bytes);
		break;
	case PF_EVENT_CATEGORY_IID:
		add_interned(pf, *field, PF_INTERNED_CATEGORY, PK_PF_CATEGORY);
		break;
	case PF_EVENT_ARG:
		pk_pf_add_annotation(pf, field->bytes);
		break;
	case PF_EVENT_FLOW:
		add_ids(pf, *field, PK_WIRE_FIXED64, PK_PF_FLOW);
		break;
	case PF_EVENT_OLD_FLOW:
		add_ids(pf, *field, PK_WIRE_VARINT, PK_PF_FLOW);
		break;
	case PF_EVENT_LAST_FLOW:
		add_ids(pf, *field, PK_WIRE_FIXED64, PK_PF_LAST_FLOW);
		break;
	case PF_EVENT_OLD_LAST_FLOW:
		add_ids(pf, *field, PK_WIRE_VARINT, PK_PF_LAST_FLOW);
		break;
	case PF_EVENT_GPU_LINK:
		read_gpu_link(pf, field->bytes);
		break;
	case PF_EVENT_LEGACY:
		read_legacy(pf, field->bytes, event);
		break;
	default:
		break;
	}
}

/* The letter of Chrome's JSON, or 0 for an event that has no place on a timeline. */
static char phase_of(const struct event *event)
{
	if (event->type >= PF_TYPE_BEGIN && event->type <= PF_TYPE_INSTANT)
		return "BEi"[event->type - PF_TYPE_BEGIN];
	if (event->phase == 'I' || event->phase == 'R')
		return 'i';
	return strchr("BEXiCbneSTpFstf", event->phase) ? event->phase : '\0';
}

/* A legacy id counts within its category, and a local one within its process too. */
static uint64_t scope_of_id(struct pk_perfetto *pf, const struct event *event, size_t track)
{
	struct pk_span record = { pf->record.data, pf->record.len };
	struct pk_span category = pk_pf_find(pf, record, PK_PF_CATEGORY).bytes;
	uint64_t hash =
		event->id.number == PF_LEGACY_LOCAL_ID ? (uint32_t)pf->tracks[track].pid : 0;

	for (size_t i = 0; i < category.len; i++)
		hash = (hash ^ (unsigned char)category.at[i]) * FNV_PRIME;
	return hash;
}

static int keep_flow(struct pk_perfetto *pf, const struct event *event, size_t track,
		     struct pk_error *err)
{
	bool to_next = event->phase == 'f' && !event->binds_to_enclosing;

	return add_edge(
		pf,
		(struct pk_item){ .key = track,
				  .time = event->time,
				  .tag = event->id.value ^ scope_of_id(pf, event, track),
				  .kind = to_next ? PK_PF_FLOW_TO_NEXT : (uint8_t)event->phase },
		err);
}

/* The spans of one id get a track, which is named after the first. */
static int keep_async(struct pk_perfetto *pf, const struct event *event, size_t thread,
		      struct pk_error *err)
{
	const struct pk_pf_track_key key = { PK_PF_ASYNC, scope_of_id(pf, event, thread),
					     event->id.value };
	struct pk_span record = { pf->record.data, pf->record.len };
	char phase = pk_phase_is(event->phase, PK_PHASE_BEGIN) ? 'B'
		     : pk_phase_is(event->phase, PK_PHASE_END) ? 'E'
							       : 'i';
	ssize_t track = pk_pf_track(pf, &key, err);
	int r = (int)PK_MIN(track, 0);

	if (r == 0 && !pf->tracks[track].parent) {
		pf->tracks[track].parent = (uint32_t)thread + 1;
		r = pk_pf_name_track(pf, (size_t)track, pk_pf_find(pf, record, PK_PF_NAME).bytes,
				     err);
	}
	return r < 0 ? r : pk_pf_keep(pf, phase, (size_t)track, event->time, 0, err);
}

static int keep_event(struct pk_perfetto *pf, const struct event *event, struct pk_error *err)
{
	uint64_t uuid = event->track.number ? event->track.value
					    : pk_pf_find(pf, defaults_of(pf), PF_EVENT_TRACK).value;
	char phase = phase_of(event);
	ssize_t track;

	if (event->type == PF_TYPE_COUNTER)
		return add_sample(pf, uuid, event->time, event->value.value,
				  event->value.number == PF_EVENT_DOUBLE_VALUE, err);
	if (!phase) {
		pf->omitted[PK_PF_OTHER_EVENTS]++;
		return 0;
	}
	track = pk_pf_track_of_uuid(pf, uuid, err);
	if (track < 0)
		return (int)track;
	if (pk_phase_is(phase, PK_PHASE_FLOW))
		return keep_flow(pf, event, (size_t)track, err);
	if (pk_phase_is(phase, PK_PHASE_ASYNC))
		return keep_async(pf, event, (size_t)track, err);
	return pk_pf_keep(pf, phase, (size_t)track, event->time, event->duration, err);
}

int pk_pf_read_event(struct pk_perfetto *pf, struct pk_span message, int64_t time,
		     struct pk_error *err)
{
	struct event event = { .message = message, .time = time };
	int r;

	for (struct pk_wire walk = pk_pf_walk(pf, message); pk_wire_next(&walk);)
		read_field(pf, &walk.field, &event);
	if (pf->malformed)
		return 0;
	r = keep_event(pf, &event, err);
	if (r == 0 && event.has_extra_values)
		r = add_extra_samples(pf, &event, false, err);
	if (r == 0 && event.has_extra_doubles)
		r = add_extra_samples(pf, &event, true, err);
	return r;
}
