/* SPDX-License-Identifier: MIT */
/* The events of an XSpace: once for their flows, and once to emit them. */
#include <inttypes.h>
#include <stdio.h>

#include "libtrace/input/protobuf/xspace.h"

#define PS_PER_NS 1000

struct line {
	struct pk_xspace *xs;
	const struct pk_xs_line *outline;
	struct pk_span plane_name, name;
	bool is_device, holds_kernels, holds_steps;
	int64_t device;
	int track;
};

struct event {
	struct pk_span message;
	uint64_t kind;
	bool malformed, is_summary, has_duration;
	struct pk_new_event shown;
	unsigned meanings; /* a bit for each that a stat has */
	uint64_t values[PK_XS_MEANINGS];
	int64_t bytes;	       /* of a copy or fill; -1 if unknown */
	int64_t allocator_gpu; /* -1 for an allocator of the host's memory */
};

struct stat_value {
	const struct pk_xs_entry *key; /* NULL if unknown */
	struct pk_wire_field value;
};

typedef int (*event_fn)(const struct line *line, const struct pk_field_walk *walk,
			struct event *event, struct pk_error *err);

static bool has(const struct event *event, enum pk_xs_meaning meaning)
{
	return event->meanings >> meaning & 1;
}

static const struct pk_xs_entry *key_of(const struct line *line, uint64_t id)
{
	return pk_xs_entry(line->xs, line->outline->plane, XS_PLANE_KEY, id);
}

static struct stat_value read_stat(const struct line *line, struct pk_span message,
				   struct event *event)
{
	struct stat_value stat = { 0 };
	uint64_t id = 0;

	for (struct pk_wire walk = pk_wire_walk(message, &event->malformed); pk_wire_next(&walk);) {
		if (walk.field.number == XS_STAT_KEY)
			id = walk.field.value;
		else if (walk.field.number <= XS_STAT_REFERENCE)
			stat.value = walk.field;
	}
	stat.key = key_of(line, id);
	if (stat.key) {
		event->meanings |= 1U << stat.key->meaning;
		event->values[stat.key->meaning] = stat.value.value;
	}
	return stat;
}

/* Both ends round down, so what nests in picoseconds still does. False if it overflows. */
static bool to_ns(const struct line *line, int64_t ps, int64_t *ns)
{
	return !__builtin_add_overflow(line->outline->time_ns,
				       ps / PS_PER_NS - (ps % PS_PER_NS < 0), ns);
}

static void read_event(const struct line *line, struct pk_span message, struct event *event)
{
	int64_t offset = 0, duration = 0, end;

	*event = (struct event){ message, .shown.track = line->track, .bytes = -1,
				 .allocator_gpu = -1 };
	for (struct pk_wire walk = pk_wire_walk(message, &event->malformed); pk_wire_next(&walk);) {
		if (walk.field.number == XS_EVENT_KIND)
			event->kind = walk.field.value;
		else if (walk.field.number == XS_EVENT_OFFSET)
			offset = (int64_t)walk.field.value;
		else if (walk.field.number == XS_EVENT_DURATION)
			duration = (int64_t)walk.field.value;
		else if (walk.field.number == XS_EVENT_COUNT)
			event->is_summary = true;
	}
	event->has_duration = duration;
	event->malformed |= __builtin_add_overflow(offset, duration, &end) ||
			    !to_ns(line, offset, &event->shown.start_ns) ||
			    !to_ns(line, end, &event->shown.end_ns);
}

static int add_links(const struct line *line, const struct pk_field_walk *walk, struct event *event,
		     struct pk_error *err)
{
	struct pk_links *links = &line->xs->links;
	struct pk_link link = { .time = event->shown.start_ns,
				.order = walk->start,
				.event = walk->start };
	int r = 0;

	for (struct pk_wire stats = pk_wire_walk(event->message, &event->malformed);
	     pk_wire_next(&stats);)
		if (stats.field.number == XS_EVENT_STAT)
			read_stat(line, stats.field.bytes, event);
	if (event->malformed || event->is_summary || pk_slice_defect(&event->shown))
		return 0;
	if (has(event, PK_XS_CORRELATION)) {
		link.id = event->values[PK_XS_CORRELATION];
		link.role = line->is_device ? PK_LINK_TARGET : PK_LINK_SOURCE;
		link.name = PK_FLOW_LAUNCH;
		r = pk_links_add(links, &link, err);
	}
	link.name = PK_FLOW_HANDOFF;
	if (r == 0 && has(event, PK_XS_PRODUCER)) {
		link.scope = 1 + event->values[PK_XS_PRODUCER_TYPE];
		link.id = event->values[PK_XS_PRODUCER];
		link.role = PK_LINK_SOURCE;
		r = pk_links_add(links, &link, err);
	}
	if (r == 0 && has(event, PK_XS_CONSUMER)) {
		link.scope = 1 + event->values[PK_XS_CONSUMER_TYPE];
		link.id = event->values[PK_XS_CONSUMER];
		link.role = PK_LINK_TARGET;
		r = pk_links_add(links, &link, err);
	}
	return r;
}

/* A text that the stat refers to is copied, since fetching the stat's own name would move it. */
static int resolve_reference(const struct line *line, struct pk_wire_field *value,
			     struct pk_error *err)
{
	const struct pk_xs_entry *entry = key_of(line, value->value);
	struct pk_buf *copy = &line->xs->scratch;
	struct pk_span text = { "", 1 };
	int r = entry ? pk_stash_get(&line->xs->keys, entry->place, &text, err) : 0;

	if (r < 0)
		return r;
	copy->len = 0;
	pk_buf_add(copy, text.at, text.len - 1);
	*value = (struct pk_wire_field){ XS_STAT_TEXT, .bytes = { copy->data, copy->len } };
	return copy->failed ? pk_fail_nomem(err) : 0;
}

/* The number after the first such text, or -1. */
static int64_t number_after(struct pk_span text, const char *label)
{
	const char *found = text.len ? pk_span_find(text, label) : NULL;
	uint64_t number;

	if (!found)
		return -1;
	text = pk_span_between(found + strlen(label), pk_span_end(text));
	return pk_parse_u64(text.at, pk_span_digits(text), &number) ? (int64_t)number : -1;
}

/* As in "kind_src:pinned kind_dst:device size:112", "num_bytes:4" and "GPU_0_bfc". */
static void read_details(struct stat_value stat, struct event *event)
{
	if (stat.key->meaning == PK_XS_COPY)
		event->bytes = number_after(stat.value.bytes, "size:");
	else if (stat.key->meaning == PK_XS_FILL)
		event->bytes = number_after(stat.value.bytes, "num_bytes:");
	else if (stat.key->meaning == PK_XS_ALLOCATOR)
		event->allocator_gpu = number_after(stat.value.bytes, "GPU_");
}

static int add_arg(const struct line *line, struct stat_value stat, struct event *event,
		   struct pk_error *err)
{
	struct pk_emitter *emitter = line->xs->emitter;
	struct pk_span name = pk_span_of("correlation");
	int r = 0;

	if (!stat.key || (stat.key->meaning >= PK_XS_HIDDEN && stat.key->meaning <= PK_XS_CONSUMER))
		return 0;
	if (stat.value.number == XS_STAT_REFERENCE)
		r = resolve_reference(line, &stat.value, err);
	if (r == 0 && stat.key->meaning != PK_XS_CORRELATION)
		r = pk_stash_get(&line->xs->keys, stat.key->place, &name, err);
	if (r < 0)
		return r;
	read_details(stat, event);
	if (stat.value.number == XS_STAT_DOUBLE)
		pk_emit_arg_double(emitter, name.at, pk_wire_double(stat.value.value));
	else if (stat.value.number == XS_STAT_UNSIGNED)
		pk_emit_arg_number(emitter, name.at, stat.value.value);
	else if (stat.value.number == XS_STAT_SIGNED)
		pk_emit_arg_signed(emitter, name.at, (int64_t)stat.value.value);
	else if (stat.value.number == XS_STAT_TEXT)
		pk_emit_arg_text(emitter, name.at, stat.value.bytes);
	return pk_emit_check_size(emitter, emitter->args.len, err);
}

static int add_args(const struct line *line, struct pk_span message, uint32_t stat_field,
		    struct event *event, struct pk_error *err)
{
	int r = 0;

	for (struct pk_wire walk = pk_wire_walk(message, &event->malformed);
	     r == 0 && pk_wire_next(&walk);)
		if (walk.field.number == stat_field)
			r = add_arg(line, read_stat(line, walk.field.bytes, event), event, err);
	return r;
}

/* A TPU operation's name is its whole HLO text, so the display name goes first. */
static int add_kind(const struct line *line, struct event *event, struct pk_error *err)
{
	struct pk_xspace *xs = line->xs;
	const struct pk_xs_entry *entry =
		pk_xs_entry(xs, line->outline->plane, XS_PLANE_KIND, event->kind);
	struct pk_span kind = { 0 }, name, display_name;
	int r = entry ? pk_stash_get(&xs->kinds, entry->place, &kind, err) : 0;

	if (r < 0)
		return r;
	name = pk_wire_find(kind, XS_KIND_NAME, &event->malformed).bytes;
	display_name = pk_wire_find(kind, XS_KIND_DISPLAY_NAME, &event->malformed).bytes;
	event->shown.name = display_name.len ? display_name
			    : name.len	     ? name
					     : pk_span_of("unnamed");
	if (display_name.len && name.len)
		pk_emit_arg_text(xs->emitter, "long_name", name);
	return add_args(line, kind, XS_KIND_STAT, event, err);
}

static const char *category_of(const struct line *line, const struct event *event)
{
	if (!line->is_device)
		return has(event, PK_XS_CORRELATION) ? "cuda_runtime" : "host";
	if (line->holds_steps)
		return "step";
	if (has(event, PK_XS_KERNEL) || line->holds_kernels)
		return "kernel";
	if (has(event, PK_XS_COPY))
		return "gpu_memcpy";
	return has(event, PK_XS_FILL) ? "gpu_memset" : "gpu_user_annotation";
}

static void add_kineto_args(const struct line *line, const struct event *event)
{
	struct pk_emitter *emitter = line->xs->emitter;
	bool is_work = line->holds_kernels || has(event, PK_XS_KERNEL) || has(event, PK_XS_COPY) ||
		       has(event, PK_XS_FILL);
	int64_t allocated = (int64_t)event->values[PK_XS_ALLOCATED];

	if (line->is_device && is_work)
		pk_emit_arg_stream(emitter, line->device, (int64_t)line->outline->id);
	if (line->is_device && event->bytes >= 0)
		pk_emit_arg_signed(emitter, "bytes", event->bytes);
	if (has(event, PK_XS_ALLOCATED) && has(event, PK_XS_CHIP))
		pk_emit_arg_memory(emitter, PK_DEVICE_XLA, (int64_t)event->values[PK_XS_CHIP],
				   allocated, -1);
	else if (has(event, PK_XS_ALLOCATED) && has(event, PK_XS_ALLOCATOR))
		pk_emit_arg_memory(emitter,
				   event->allocator_gpu < 0 ? PK_DEVICE_CPU : PK_DEVICE_GPU,
				   event->allocator_gpu, allocated, -1);
}

static int emit_event(const struct line *line, const struct pk_field_walk *walk,
		      struct event *event, struct pk_error *err)
{
	struct pk_emitter *emitter = line->xs->emitter;
	uint64_t step;
	int r;

	if (event->is_summary) {
		pk_emit_unshown(emitter, "totals without a time", 1);
		return 0;
	}
	r = add_kind(line, event, err);
	if (r == 0)
		r = add_args(line, event->message, XS_EVENT_STAT, event, err);
	if (r < 0)
		return r;
	if (event->malformed)
		return pk_field_lose(walk, "an event is damaged", 1, err);
	if (pk_slice_defect(&event->shown))
		return pk_field_lose(walk, "an event ends before it starts", 1, err);
	if (line->holds_steps && !has(event, PK_XS_STEP) &&
	    pk_is_plain_number(event->shown.name, INT64_MAX, &step))
		pk_emit_arg_number(emitter, "step_num", step);
	add_kineto_args(line, event);
	event->shown.category = pk_span_of(category_of(line, event));
	r = event->has_duration || line->is_device ? pk_emit_slice(emitter, &event->shown, err)
						   : pk_emit_instant(emitter, &event->shown, err);
	return r < 0 ? r : pk_links_emit(&line->xs->links, walk->start, err);
}

/* "/device:GPU:0" becomes "GPU 0", and "/host:CPU" becomes "CPU". */
static void add_process_name(struct pk_buf *text, struct pk_span plane)
{
	const char *colon = memchr(plane.at, ':', plane.len);

	if (pk_span_opens_with(plane, '/') && colon)
		plane = pk_span_between(colon + 1, pk_span_end(plane));
	for (size_t i = 0; i < plane.len; i++)
		pk_buf_add(text, plane.at[i] == ':' ? " " : &plane.at[i], 1);
}

static int open_track(struct line *line, struct pk_error *err)
{
	struct pk_xspace *xs = line->xs;
	struct pk_buf *process = &xs->scratch;
	char id[24];

	process->len = 0;
	add_process_name(process, line->plane_name);
	if (process->failed)
		return pk_fail_nomem(err);
	snprintf(id, sizeof(id), "%" PRId64, (int64_t)line->outline->id);
	line->track = pk_emit_track(xs->emitter, (struct pk_span){ process->data, process->len },
				    pk_span_of(id), err);
	if (line->track < 0)
		return line->track;
	pk_emit_track_name(xs->emitter, line->track, line->name);
	pk_emit_process_order(xs->emitter, line->track, line->is_device);
	return 0;
}

static struct pk_span text_of(const struct pk_xspace *xs, uint32_t number)
{
	struct pk_span text;

	text.at = pk_names_get(&xs->texts, number, &text.len);
	return text;
}

static struct line line_of(struct pk_xspace *xs, const struct pk_xs_line *outline)
{
	struct line line = { xs, outline, text_of(xs, xs->plane_names[outline->plane]),
			     .name = text_of(xs, outline->name) };

	line.is_device = !pk_span_has_prefix(line.plane_name, "/host:");
	line.device = pk_xs_device_number(line.plane_name);
	line.holds_steps = line.is_device && pk_span_equals(line.name, "Steps");
	/* On a GPU a line of that name only repeats the streams' kernels. */
	line.holds_kernels = pk_span_equals(line.name, "XLA Ops") &&
			     !pk_span_has_prefix(line.plane_name, "/device:GPU");
	return line;
}

static int visit_line(const struct line *line, struct pk_fields *fields, event_fn visit,
		      struct pk_error *err)
{
	struct pk_field_walk walk = { fields, .next = line->outline->start,
				      .end = line->outline->end };
	struct event event;
	int r = 0;

	while (r == 0 && (r = pk_field_next(&walk, err)) > 0) {
		r = walk.field.number == XS_LINE_EVENT ? pk_field_load(&walk, err) : 0;
		if (r < 0 || walk.field.number != XS_LINE_EVENT)
			continue;
		read_event(line, walk.field.bytes, &event);
		r = visit(line, &walk, &event, err);
	}
	return r;
}

static int visit_events(struct pk_xspace *xs, event_fn visit, struct pk_error *err)
{
	struct pk_fields fields;
	struct pk_field_walk whole;
	int r = pk_fields_open(&fields, xs->emitter, &whole, err);

	for (size_t i = 0; r == 0 && i < xs->line_count; i++) {
		struct line line = line_of(xs, &xs->lines[i]);

		r = open_track(&line, err);
		if (r == 0)
			r = visit_line(&line, &fields, visit, err);
	}
	pk_fields_close(&fields);
	return r;
}

int pk_xs_find_links(struct pk_xspace *xs, struct pk_error *err)
{
	return visit_events(xs, add_links, err);
}

int pk_xs_emit_events(struct pk_xspace *xs, struct pk_error *err)
{
	return visit_events(xs, emit_event, err);
}
