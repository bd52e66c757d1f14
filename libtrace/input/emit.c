/* SPDX-License-Identifier: MIT */
/* Writes events as Chrome's JSON, one to a line. */
#include "libtrace/input/emit.h"

#include <stdarg.h>
#include <stdio.h>

#include "libtrace/json/number.h"
#include "libtrace/model/losses.h"

#define HEAD "{\"traceEvents\":["
#define ADD_LITERAL(buf, text) pk_buf_add(buf, text, sizeof(text) - 1)
#define PUT_LITERAL(to, text) ((char *)mempcpy(to, text, sizeof(text) - 1))
/* More than the punctuation, keys and numbers of any event. */
#define FIXED_ROOM (64 + 3 * PK_DECIMAL_ROOM)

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

static bool has_events(const struct pk_emitter *emitter)
{
	return emitter->trace.size || emitter->trace.tail.len;
}

struct pk_buf *pk_emit_next(struct pk_emitter *emitter)
{
	if (has_events(emitter))
		ADD_LITERAL(&emitter->trace.tail, ",\n");
	else
		ADD_LITERAL(&emitter->trace.tail, HEAD "\n");
	return &emitter->trace.tail;
}

/* Writes an event up to its category. number is the duration of an X, or else an id. */
static void open_event(struct pk_emitter *emitter, char phase, int lane_number, int64_t ns,
		       uint64_t number)
{
	struct pk_new_lane *lane = &emitter->lanes.list[lane_number];
	struct pk_buf *text = pk_emit_next(emitter);
	char *to = pk_buf_reserve(text, lane->place_len + FIXED_ROOM);

	if (!to)
		return;
	lane->is_used = true;
	emitter->last_offset = emitter->trace.size + text->len;
	to = PUT_LITERAL(to, "{\"ph\":\"");
	*to++ = phase;
	to = mempcpy(PUT_LITERAL(to, "\","), lane->place, lane->place_len);
	to = pk_put_microseconds(PUT_LITERAL(to, "\",\"ts\":"), ns);
	if (phase == 'X')
		to = pk_put_microseconds(PUT_LITERAL(to, ",\"dur\":"), (int64_t)number);
	else if (pk_phase_is(phase, PK_PHASE_GLOBAL_ID))
		to = pk_put_u64(PUT_LITERAL(to, ",\"id\":"), number);
	else if (phase == 'i')
		to = PUT_LITERAL(to, ",\"s\":\"t\"");
	text->len = PUT_LITERAL(to, ",\"cat\":\"") - text->data;
}

static void add_names(struct pk_buf *text, struct pk_span category, struct pk_span name)
{
	pk_buf_add_escaped_bytes(text, category.at, category.len);
	ADD_LITERAL(text, "\",\"name\":\"");
	pk_buf_add_escaped_bytes(text, name.at, name.len);
}

static void close_event(struct pk_buf *text, struct pk_buf *args, bool even_without_args)
{
	text->failed |= args->failed;
	if (!args->len && !even_without_args) {
		ADD_LITERAL(text, "\"}");
		return;
	}
	ADD_LITERAL(text, "\",\"args\":{");
	if (args->len)
		pk_buf_add(text, args->data + 1, args->len - 1);
	ADD_LITERAL(text, "}}");
	args->len = 0;
}

/* Called before an event and not after it, so that its arrows stay in its piece of the spool. */
static int spill(struct pk_emitter *emitter, struct pk_error *err)
{
	int r = emitter->failed ? pk_fail_nomem(err)
				: pk_spooled_spill(&emitter->trace, emitter->env->spool, err);

	if (r < 0 || emitter->trace.tail.len)
		return r;
	return pk_progress(&emitter->env->hooks, "converting", 0, 0, err);
}

static int add_event(struct pk_emitter *emitter, char phase, const struct pk_new_event *event,
		     uint64_t number, struct pk_error *err)
{
	int r = spill(emitter, err);

	if (r < 0)
		return r;
	open_event(emitter, phase, event->lane, phase == 'e' ? event->end_ns : event->start_ns,
		   number);
	add_names(&emitter->trace.tail, event->category, event->name);
	close_event(&emitter->trace.tail, &emitter->args, phase == 'X');
	emitter->last_lane = (uint32_t)event->lane;
	emitter->last_start_ns = event->start_ns;
	return 0;
}

int pk_emit_slice(struct pk_emitter *emitter, const struct pk_new_event *slice,
		  struct pk_error *err)
{
	uint64_t duration = (uint64_t)slice->end_ns - (uint64_t)slice->start_ns;
	int r = add_event(emitter, 'X', slice, duration, err);

	return r < 0 ? r : pk_emit_log_slice(emitter, slice, err);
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
	struct pk_buf *text = &emitter->trace.tail;

	open_event(emitter, phase, (int)emitter->last_lane, emitter->last_start_ns, id);
	add_names(text, pk_span_of(name), pk_span_of(name));
	if (phase == 'f')
		ADD_LITERAL(text, "\",\"bp\":\"e");
	ADD_LITERAL(text, "\"}");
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
	int r = pk_emit_nest(emitter, err);

	if (r == 0)
		r = pk_emit_declare_lanes(emitter, err);
	if (r < 0)
		return r;
	pk_buf_puts(text, has_events(emitter) ? "]" : HEAD "]");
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
	pk_spooled_free(&emitter->slices);
	pk_buf_free(&emitter->args);
	pk_buf_free(&emitter->members);
	pk_buf_free(&emitter->devices);
	pk_new_lanes_free(&emitter->lanes);
}
