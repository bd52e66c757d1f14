/* SPDX-License-Identifier: MIT */
/* Hands each event to the sink, with as much of its JSON as is needed and the places of its fields.
 */
#include "libtrace/input/emit.h"

#include <stdarg.h>
#include <stdio.h>

#include "libtrace/json/number.h"
#include "libtrace/model/event_info.h"
#include "libtrace/model/losses.h"

#define ADD_LITERAL(buf, text) pk_buf_add(buf, text, sizeof(text) - 1)
#define PUT_LITERAL(to, text) ((char *)mempcpy(to, text, sizeof(text) - 1))
/* More than the punctuation, keys and numbers of any event. */
#define FIXED_ROOM (96 + 3 * PK_DECIMAL_ROOM)
/* What the times add to an event's size. */
#define USUAL_TIMES sizeof(",\"ts\":12345678.901,\"dur\":2.345")

const char *pk_slice_defect(const struct pk_new_event *slice)
{
	int64_t duration;

	if (slice->end_ns < slice->start_ns)
		return "it ends before it starts";
	return __builtin_sub_overflow(slice->end_ns, slice->start_ns, &duration)
		       ? "its time is out of range"
		       : NULL;
}

const char *pk_slice_set_times(struct pk_new_event *slice, uint64_t start_ns, uint64_t end_ns)
{
	if (end_ns > INT64_MAX)
		return "its time is out of range";
	if (end_ns < start_ns)
		return "it ends before it starts";
	slice->start_ns = (int64_t)start_ns;
	slice->end_ns = (int64_t)end_ns;
	return NULL;
}

/* An event's text while it is written. All the room that it needs is reserved. */
struct writing {
	struct pk_emitted event;
	char *to;
};

static inline void end_field(struct writing *w, enum pk_field field, const char *start, char *end)
{
	w->event.json.present |= 1U << field;
	w->event.json.fields[field] = pk_span_between(start, end);
	w->to = end;
}

static void put_place_and_times(struct writing *w, const struct pk_new_track *track, char phase)
{
	char *at = PUT_LITERAL(w->to, ",");

	memcpy(at, track->place, track->place_len);
	end_field(w, PK_PID, at + (track->pid.at - track->place),
		  at + (pk_span_end(track->pid) - track->place));
	if (track->tid.len)
		end_field(w, PK_TID, at + (track->tid.at - track->place), at + track->place_len);
	at = PUT_LITERAL(w->to, ",\"ts\":");
	end_field(w, PK_TS, at, pk_put_microseconds(at, w->event.ts));
	if (phase != 'X')
		return;
	at = PUT_LITERAL(w->to, ",\"dur\":");
	end_field(w, PK_DUR, at, pk_put_microseconds(at, w->event.duration));
}

static inline void put_string(struct writing *w, enum pk_field field, char *at,
			      struct pk_span escaped)
{
	char *end = PUT_LITERAL(at, "\"");

	if (escaped.len)
		end = mempcpy(end, escaped.at, escaped.len);
	end_field(w, field, at, PUT_LITERAL(end, "\""));
}

struct parts {
	char phase;
	int track;
	int64_t ts;
	uint64_t number;		     /* the duration of an X, or else an id */
	struct pk_span category, name, args; /* as JSON has them, but for quotes and braces */
};

static void put_rest(struct writing *w, const struct parts *parts)
{
	char *at;

	if (pk_phase_is(parts->phase, PK_PHASE_GLOBAL_ID)) {
		at = PUT_LITERAL(w->to, ",\"id\":");
		end_field(w, PK_ID, at, pk_put_u64(at, parts->number));
	} else if (parts->phase == 'i') {
		w->to = PUT_LITERAL(w->to, ",\"s\":\"t\"");
	}
	put_string(w, PK_CAT, PUT_LITERAL(w->to, ",\"cat\":"), parts->category);
	put_string(w, PK_NAME, PUT_LITERAL(w->to, ",\"name\":"), parts->name);
	if (parts->phase == 'f')
		put_string(w, PK_BP, PUT_LITERAL(w->to, ",\"bp\":"), pk_span_of("e"));
	if (parts->args.len || parts->phase == 'X') {
		at = PUT_LITERAL(w->to, ",\"args\":{");
		w->to = parts->args.len ? mempcpy(at, parts->args.at, parts->args.len) : at;
		end_field(w, PK_ARGS, at - 1, PUT_LITERAL(w->to, "}"));
	}
	w->to = PUT_LITERAL(w->to, "}");
}

/* Returns 0 or -ENOMEM. */
static int hand_over(struct pk_emitter *emitter, const struct parts *parts)
{
	struct pk_new_track *track = &emitter->tracks.list[parts->track];
	struct pk_buf *text = emitter->sink->text;
	size_t room = track->place_len + parts->category.len + parts->name.len + parts->args.len;
	char *start = pk_buf_reserve(text, room + FIXED_ROOM + PK_SCAN_PADDING);
	bool is_whole = pk_keeps_converted_text(emitter->env);
	struct writing w;

	if (!start)
		return -ENOMEM;
	track->is_used = true;
	w.event.ts = parts->ts;
	w.event.duration = parts->phase == 'X' ? (int64_t)parts->number : 0;
	w.event.track = (uint32_t)parts->track;
	w.event.pid = track->pid;
	w.event.tid = track->tid;
	w.event.is_leaf = track->is_flat;
	w.event.json.text = start;
	w.event.json.present = 0;
	put_string(&w, PK_PH, PUT_LITERAL(start, "{\"ph\":"), (struct pk_span){ &parts->phase, 1 });
	if (is_whole)
		put_place_and_times(&w, track, parts->phase);
	else if (parts->phase == 'X')
		end_field(&w, PK_DUR, w.to, w.to);
	put_rest(&w, parts);
	memset(w.to, 0, PK_SCAN_PADDING);
	text->len += w.event.json.len = (size_t)(w.to - start);
	w.event.size = w.event.json.len + (is_whole ? 0 : track->place_len + USUAL_TIMES);
	return emitter->sink->take(emitter->sink->context, &w.event);
}

/* Spills before an event and not after it, so that its flows stay in its block. */
static int add_event(struct pk_emitter *emitter, char phase, const struct pk_new_event *event,
		     uint64_t number, struct pk_error *err)
{
	struct parts parts = { phase, event->track, phase == 'e' ? event->end_ns : event->start_ns,
			       .number = number };
	struct pk_buf *names = &emitter->names, *args = &emitter->args;
	int r;

	names->len = 0;
	pk_buf_add_escaped_bytes(names, event->category.at, event->category.len);
	parts.category.len = names->len;
	pk_buf_add_escaped_bytes(names, event->name.at, event->name.len);
	if (emitter->failed || names->failed || args->failed)
		return pk_fail_nomem(err);
	parts.category.at = names->len ? names->data : "";
	parts.name =
		(struct pk_span){ pk_span_end(parts.category), names->len - parts.category.len };
	if (args->len)
		parts.args = (struct pk_span){ args->data + 1, args->len - 1 };
	args->len = 0;
	emitter->last_track = (uint32_t)event->track;
	emitter->last_start_ns = event->start_ns;
	r = pk_emit_check_size(emitter, names->len + parts.args.len, err);
	if (r == 0)
		r = emitter->sink->spill(emitter->sink->context, err);
	return r == 0 && hand_over(emitter, &parts) < 0 ? pk_fail_nomem(err) : r;
}

int pk_emit_slice(struct pk_emitter *emitter, const struct pk_new_event *slice,
		  struct pk_error *err)
{
	return add_event(emitter, 'X', slice, (uint64_t)slice->end_ns - (uint64_t)slice->start_ns,
			 err);
}

int pk_emit_instant(struct pk_emitter *emitter, const struct pk_new_event *instant,
		    struct pk_error *err)
{
	return add_event(emitter, 'i', instant, 0, err);
}

int pk_emit_counter(struct pk_emitter *emitter, const struct pk_new_event *sample,
		    struct pk_error *err)
{
	return add_event(emitter, 'C', sample, 0, err);
}

int pk_emit_async(struct pk_emitter *emitter, const struct pk_new_event *span, uint64_t id,
		  struct pk_error *err)
{
	int r = add_event(emitter, 'b', span, id, err);

	return r < 0 ? r : add_event(emitter, 'e', span, id, err);
}

void pk_emit_flow(struct pk_emitter *emitter, char phase, const char *name, uint64_t id)
{
	const struct parts parts = {
		phase, (int)emitter->last_track,     emitter->last_start_ns,
		id,    .category = pk_span_of(name), .name = pk_span_of(name)
	};

	emitter->failed |= hand_over(emitter, &parts) < 0;
}

void pk_emit_launch(struct pk_emitter *emitter, char phase, uint64_t id)
{
	pk_emit_flow(emitter, phase, "launch", id);
}

void pk_emit_unshown(struct pk_emitter *emitter, const char *kind, uint64_t count)
{
	emitter->failed |= count && pk_tally_add(&emitter->source->unshown, kind, count) < 0;
}

void pk_emit_note(struct pk_emitter *emitter, const char *format, ...)
{
	struct pk_error note;
	va_list args;

	va_start(args, format);
	vsnprintf(note.message, sizeof(note.message), format, args);
	va_end(args);
	emitter->failed |=
		pk_names_add(&emitter->source->notes, note.message, strlen(note.message)) < 0;
}

int pk_emit_loss(struct pk_emitter *emitter, uint64_t events, int64_t offset, struct pk_error *err,
		 const char *format, ...)
{
	struct pk_source *source = emitter->source;
	struct pk_loss loss = { -EBADMSG, offset, .events = events };
	struct pk_error cause;
	va_list args;
	int r;

	va_start(args, format);
	vsnprintf(cause.message, sizeof(cause.message), format, args);
	va_end(args);
	loss.message = pk_format("%s: %s", source->path, cause.message);
	pk_emit_drop_args(emitter);
	r = pk_loss_add(source, &loss, err);
	return r < 0 ? r : pk_losses_check(emitter->env, source, err);
}

int pk_emit_finish(struct pk_emitter *emitter, struct pk_error *err)
{
	struct pk_source *source = emitter->source;
	struct pk_buf *text = &emitter->trace.tail;
	int r = pk_emit_declare_tracks(emitter, err);

	if (r < 0)
		return r;
	ADD_LITERAL(text, "]");
	pk_buf_add(text, emitter->members.data, emitter->members.len);
	if (emitter->devices.len)
		pk_buf_printf(text, ",\"deviceProperties\":[%s]", emitter->devices.data);
	ADD_LITERAL(text, "}");
	text->failed |= emitter->members.failed || emitter->devices.failed || emitter->failed;
	r = pk_spooled_finish(&emitter->trace, emitter->env->spool, err);
	if (r < 0)
		return r;
	pk_spooled_free(&source->store.copy);
	source->store = (struct pk_store){ .name = source->path,
					   .file = source->store.file,
					   .copy = emitter->trace };
	emitter->trace = (struct pk_spooled){ 0 };
	return 0;
}

void pk_emitter_free(struct pk_emitter *emitter)
{
	pk_spooled_free(&emitter->trace);
	pk_buf_free(&emitter->names);
	pk_buf_free(&emitter->args);
	pk_buf_free(&emitter->members);
	pk_buf_free(&emitter->devices);
	pk_new_tracks_free(&emitter->tracks);
}
