/* SPDX-License-Identifier: MIT */
/* Emits the whole events in the order of the file, after a sweep that finds their flows. */
#include <stdlib.h>

#include "libtrace/input/protobuf/perfetto.h"

struct sweep {
	struct pk_perfetto *pf;
	struct pk_buf fields; /* of the begin's record, and then of the end's */
	size_t begin_len;
	struct pk_buf category;
};

static int fetch(struct sweep *sweep, const struct pk_item *event, struct pk_error *err)
{
	struct pk_span record;
	int r = pk_stash_get(&sweep->pf->records, event->key, &record, err);

	if (r < 0)
		return r;
	sweep->fields.len = 0;
	pk_buf_add(&sweep->fields, record.at, record.len);
	sweep->begin_len = record.len;
	if (event->tag) {
		r = pk_stash_get(&sweep->pf->records, event->tag, &record, err);
		if (r < 0)
			return r;
		pk_buf_add(&sweep->fields, record.at, record.len);
	}
	return sweep->fields.failed ? pk_fail_nomem(err) : 0;
}

static struct pk_wire walk_fields(const struct sweep *sweep)
{
	return pk_pf_walk(sweep->pf, (struct pk_span){ sweep->fields.data, sweep->fields.len });
}

static bool is_of_end(const struct sweep *sweep, const struct pk_wire *walk)
{
	return sweep->fields.len - walk->rest.len > sweep->begin_len;
}

static bool is_device_work(struct pk_span category)
{
	return pk_span_equals(category, "kernel") || pk_span_equals(category, "gpu_memcpy") ||
	       pk_span_equals(category, "gpu_memset") || pk_pf_rocm_category(category);
}

static int add_links(void *context, const struct pk_item *event, struct pk_error *err)
{
	static const enum pk_link_role roles[] = { [PK_PF_FLOW] = PK_LINK_STEP,
						   [PK_PF_LAST_FLOW] = PK_LINK_LAST_STEP,
						   [PK_PF_LAUNCHES] = PK_LINK_SOURCE,
						   [PK_PF_LAUNCHED] = PK_LINK_TARGET };
	struct sweep *sweep = context;
	struct pk_link link = { .event = event->key };
	int r;

	if (!(event->flags & PK_PF_HAS_LINKS) || event->kind == 'C' || event->end < event->time)
		return 0;
	r = fetch(sweep, event, err);
	if (r == 0 &&
	    is_device_work(pk_pf_find(sweep->pf, walk_fields(sweep).rest, PK_PF_CATEGORY).bytes))
		link.name = PK_FLOW_LAUNCH;
	for (struct pk_wire walk = walk_fields(sweep); r == 0 && pk_wire_next(&walk);) {
		uint32_t number = walk.field.number;

		if (number < PK_PF_FLOW)
			continue;
		link.scope =
			pk_pf_scope(sweep->pf, event->track,
				    number < PK_PF_LAUNCHES ? PK_PF_FLOW_IDS : PK_PF_STAGE_IDS);
		link.id = walk.field.value;
		link.role = roles[number];
		link.time = is_of_end(sweep, &walk) ? event->end : event->time;
		link.order = is_of_end(sweep, &walk) ? event->tag : event->key;
		if (sweep->pf->starts_like_merge && (link.id & PF_FLOW_POINTS_BACK)) {
			link.time = ~link.time;
			link.order = ~link.order;
		}
		r = pk_links_add(&sweep->pf->links, &link, err);
	}
	return r;
}

static bool is_number(struct pk_span json)
{
	return pk_is_digit(*json.at) || *json.at == '-';
}

/* Gives the emitter the args, and the event its name and its categories. */
static void read_fields(struct sweep *sweep, char phase, struct pk_new_event *event,
			struct pk_pf_rocm *rocm)
{
	struct pk_emitter *emitter = sweep->pf->emitter;
	struct pk_wire_field stage = { 0 };
	bool has_correlation = false;
	const char *key = "";

	sweep->category.len = 0;
	for (struct pk_wire walk = walk_fields(sweep); pk_wire_next(&walk);) {
		struct pk_span bytes = walk.field.bytes;
		uint32_t number = walk.field.number;

		if (number == PK_PF_NAME && !event->name.len) {
			event->name = bytes;
		} else if (number == PK_PF_CATEGORY && !is_of_end(sweep, &walk)) {
			pk_buf_add(&sweep->category, ",", sweep->category.len > 0);
			pk_buf_add(&sweep->category, bytes.at, bytes.len);
		} else if (number == PK_PF_KEY) {
			key = bytes.at;
		} else if (number == PK_PF_VALUE && (phase != 'C' || is_number(bytes))) {
			has_correlation |= strcmp(key, "correlation") == 0;
			pk_pf_rocm_note_arg(rocm, key, bytes);
			pk_emit_arg_json(emitter, key, bytes);
		} else if (number >= PK_PF_LAUNCHES && !stage.number) {
			stage = walk.field;
		}
	}
	event->category = (struct pk_span){ sweep->category.data, sweep->category.len };
	if (!has_correlation && (stage.number || rocm->args[PK_PF_CORRELATION].len)) {
		if (stage.number)
			pk_emit_arg_number(emitter, "correlation", stage.value);
		else
			pk_emit_arg_json(emitter, "correlation", rocm->args[PK_PF_CORRELATION]);
	}
}

static int emit_shape(struct sweep *sweep, const struct pk_item *item,
		      const struct pk_new_event *event, struct pk_error *err)
{
	struct pk_emitter *emitter = sweep->pf->emitter;
	int r;

	if (item->kind == 'C')
		return pk_emit_counter(emitter, event, err);
	if (pk_slice_defect(event))
		return pk_emit_loss(emitter, 1, -1, err, "the slice \"%.*s\" cannot be used: %s",
				    PK_QUOTED(event->name), pk_slice_defect(event));
	if (item->flags & PK_PF_IS_UNFINISHED)
		pk_emit_arg_bool(emitter, "unfinished", true);
	r = item->kind == 'X' ? pk_emit_slice(emitter, event, err)
			      : pk_emit_instant(emitter, event, err);
	return r < 0 ? r : pk_links_emit(&sweep->pf->links, item->key, err);
}

static int emit_event(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct sweep *sweep = context;
	struct pk_perfetto *pf = sweep->pf;
	struct pk_new_event event = { .start_ns = pk_pf_absolute(pf, item->track, item->time),
				      .end_ns = pk_pf_absolute(pf, item->track, item->end) };
	struct pk_pf_rocm rocm = { 0 };
	int r = fetch(sweep, item, err);
	int64_t gpu;

	if (r < 0)
		return r;
	read_fields(sweep, (char)item->kind, &event, &rocm);
	if (sweep->category.failed)
		return pk_fail_nomem(err);
	if (!event.name.len)
		event.name = pk_span_of("unnamed");
	gpu = pk_pf_rocm_adopt(pf, &rocm, item->track, &event);
	event.track = item->kind == 'C' ? pk_pf_process_track(pf, item->track, err)
					: pk_pf_emitted_track(pf, item->track, gpu, err);
	return event.track < 0 ? event.track : emit_shape(sweep, item, &event, err);
}

int pk_pf_emit_events(struct pk_perfetto *pf, struct pk_error *err)
{
	struct sweep sweep = { .pf = pf };
	int r = pk_sorter_sweep(&pf->events, add_links, &sweep, err);

	if (r == 0)
		r = pk_links_resolve(&pf->links, err);
	if (r == 0)
		r = pk_sorter_drain(&pf->events, emit_event, &sweep, err);
	pk_buf_free(&sweep.fields);
	pk_buf_free(&sweep.category);
	return r;
}
