/* SPDX-License-Identifier: MIT */
#include "libtrace/input/emit.h"

#include "libtrace/json/number.h"

#define HEAD "{\"traceEvents\":["
#define ADD_LITERAL(buf, text) pk_buf_add(buf, text, sizeof(text) - 1)

static void add_number(struct pk_buf *text, uint64_t number)
{
	char digits[PK_DECIMAL_ROOM];

	pk_buf_add(text, digits, pk_put_u64(digits, number) - digits);
}

static void add_time(struct pk_buf *text, const char *before, uint64_t ns)
{
	char piece[16 + PK_DECIMAL_ROOM];

	pk_buf_add(text, piece, pk_put_microseconds(stpcpy(piece, before), (int64_t)ns) - piece);
}

static inline void add_string(struct pk_buf *text, const char *before, struct pk_span string)
{
	pk_buf_add(text, before, strlen(before));
	pk_buf_add_escaped_bytes(text, string.at, string.len);
}

static void add_key(struct pk_buf *members, const char *key)
{
	add_string(members, ",\"", pk_span_of(key));
	ADD_LITERAL(members, "\":");
}

void pk_emit_arg_text(struct pk_emitter *emitter, const char *key, struct pk_span text)
{
	add_key(&emitter->args, key);
	add_string(&emitter->args, "\"", text);
	ADD_LITERAL(&emitter->args, "\"");
}

void pk_emit_arg_number(struct pk_emitter *emitter, const char *key, uint64_t number)
{
	add_key(&emitter->args, key);
	add_number(&emitter->args, number);
}

static void add_member(struct pk_buf *members, const char *key, struct pk_span value)
{
	if (!value.len)
		return;
	add_key(members, key);
	pk_buf_add(members, value.at, value.len);
}

void pk_emit_arg_json(struct pk_emitter *emitter, const char *key, struct pk_span value)
{
	add_member(&emitter->args, key, value);
}

void pk_emit_member(struct pk_emitter *emitter, const char *key, struct pk_span value)
{
	add_member(&emitter->members, key, value);
}

const char *pk_slice_defect(const struct pk_new_event *slice)
{
	if (slice->end_ns > INT64_MAX)
		return "its time is out of range";
	return slice->end_ns < slice->start_ns ? "it ends before it starts" : NULL;
}

static bool has_events(const struct pk_emitter *emitter)
{
	return emitter->trace.size || emitter->trace.tail.len;
}

static void add_args(struct pk_buf *text, struct pk_buf *args, bool even_none)
{
	text->failed |= args->failed;
	if (!args->len && !even_none)
		return;
	ADD_LITERAL(text, ",\"args\":{");
	if (args->len)
		pk_buf_add(text, args->data + 1, args->len - 1);
	ADD_LITERAL(text, "}");
	args->len = 0;
}

int pk_emit_event(struct pk_emitter *emitter, const struct pk_new_event *event,
		  struct pk_error *err)
{
	struct pk_buf *text = &emitter->trace.tail;
	int r;

	add_string(text, has_events(emitter) ? ",\n{\"ph\":\"" : HEAD "\n{\"ph\":\"",
		   (struct pk_span){ &event->phase, 1 });
	add_string(text, "\",\"pid\":\"", event->process);
	add_string(text, "\",\"tid\":\"", event->thread);
	add_time(text, "\",\"ts\":", event->start_ns);
	if (event->phase == 'X')
		add_time(text, ",\"dur\":", event->end_ns - event->start_ns);
	if (pk_phase_is(event->phase, PK_PHASE_GLOBAL_ID)) {
		ADD_LITERAL(text, ",\"id\":");
		add_number(text, event->id);
	}
	add_string(text, ",\"cat\":\"", event->category);
	add_string(text, "\",\"name\":\"", event->name);
	pk_buf_puts(text, event->phase == 'f' ? "\",\"bp\":\"e\"" : "\"");
	add_args(text, &emitter->args, event->phase == 'X');
	ADD_LITERAL(text, "}");
	r = pk_spooled_spill(&emitter->trace, emitter->env->spool, err);
	return r == 0 && !text->len ? pk_progress(&emitter->env->hooks, "converting", 0, 0, err)
				    : r;
}

int pk_emit_launch(struct pk_emitter *emitter, const struct pk_new_event *slice, char phase,
		   uint64_t id, struct pk_error *err)
{
	struct pk_new_event end = *slice;

	end.phase = phase;
	end.category = end.name = pk_span_of("launch");
	end.id = id;
	return pk_emit_event(emitter, &end, err);
}

int pk_emit_finish(struct pk_emitter *emitter, struct pk_error *err)
{
	struct pk_source *source = emitter->source;
	struct pk_buf *text = &emitter->trace.tail;
	int r;

	pk_buf_puts(text, has_events(emitter) ? "]" : HEAD "]");
	pk_buf_add(text, emitter->members.data, emitter->members.len);
	ADD_LITERAL(text, "}");
	text->failed |= emitter->members.failed;
	r = pk_spooled_finish(&emitter->trace, emitter->env->spool, err);
	if (r < 0)
		return r;
	pk_spooled_free(&source->store.copy);
	source->store = (struct pk_store){ .name = source->path, .copy = emitter->trace };
	emitter->trace = (struct pk_spooled){ 0 };
	return 0;
}

void pk_emitter_free(struct pk_emitter *emitter)
{
	pk_spooled_free(&emitter->trace);
	pk_buf_free(&emitter->args);
	pk_buf_free(&emitter->members);
}
