/* SPDX-License-Identifier: MIT */
#include "libtrace/input/protobuf/fields.h"

#include <inttypes.h>

#include "libtrace/io/bounds.h"

#define TRUNCATED "the file is truncated, or a length in it is damaged"
#define END_OF_SOURCE ((uint64_t)INT64_MAX)

int pk_fields_open(struct pk_fields *fields, struct pk_emitter *emitter, struct pk_field_walk *walk,
		   struct pk_error *err)
{
	*fields = (struct pk_fields){ .emitter = emitter };
	*walk = (struct pk_field_walk){ fields, .end = END_OF_SOURCE };
	return pk_stream_open(&fields->stream, &emitter->source->store, emitter->env->spool, err);
}

void pk_fields_close(struct pk_fields *fields)
{
	pk_stream_close(&fields->stream);
	pk_buf_free(&fields->window);
}

static const char *unit_of(const struct pk_fields *fields)
{
	return pk_stream_is_compressed(&fields->stream) ? " of the unpacked data" : "";
}

static int fail_at(const struct pk_fields *fields, int code, uint64_t offset, const char *cause,
		   struct pk_error *err)
{
	return pk_fail_at(err, code, (int64_t)offset, "%s: byte %" PRIu64 "%s: %s",
			  fields->emitter->source->path, offset, unit_of(fields), cause);
}

static int fault_at(struct pk_fields *fields, uint64_t offset, const char *cause,
		    struct pk_error *err)
{
	fields->fault = cause;
	fields->fault_offset = offset;
	return fail_at(fields, -EBADMSG, offset, cause, err);
}

int pk_field_fault(const struct pk_field_walk *walk, const char *cause, struct pk_error *err)
{
	return fault_at(walk->fields, walk->start, cause, err);
}

static int truncated(struct pk_fields *fields, struct pk_error *err)
{
	const char *damage = fields->stream.damage;

	fields->is_truncated = true;
	return fault_at(fields, fields->stream.offset, damage ? damage : TRUNCATED, err);
}

static int lose(const struct pk_fields *fields, uint64_t offset, const char *cause, uint64_t events,
		struct pk_error *err)
{
	return pk_emit_loss(fields->emitter, events, (int64_t)offset, err, "byte %" PRIu64 "%s: %s",
			    offset, unit_of(fields), cause);
}

int pk_fields_recover(struct pk_fields *fields, int result, struct pk_error *err)
{
	const char *cause = fields->fault;

	if (!cause || result != -EBADMSG)
		return result;
	fields->fault = NULL;
	fields->emitter->source->is_truncated |= fields->is_truncated;
	return lose(fields, fields->fault_offset, cause, 0, err);
}

int pk_field_lose(const struct pk_field_walk *walk, const char *cause, uint64_t events,
		  struct pk_error *err)
{
	return lose(walk->fields, walk->start, cause, events, err);
}

static struct pk_span held_from(const struct pk_fields *fields, uint64_t offset)
{
	size_t len = fields->stream.offset - PK_MIN(offset, fields->stream.offset);

	return (struct pk_span){ fields->window.data + fields->window.len - len, len };
}

/* Drops what lies before offset, and reads on until len bytes are held or the stream ends. */
static int refill(struct pk_fields *fields, uint64_t offset, size_t len, struct pk_error *err)
{
	int r = 0;

	while (r == 0 && fields->stream.offset < offset + len && !fields->stream.ended) {
		if (fields->window.len) {
			struct pk_span kept = held_from(fields, offset);

			if (kept.len < fields->window.len)
				memmove(fields->window.data, kept.at, kept.len);
			fields->window.len = kept.len;
		}
		r = pk_stream_read(&fields->stream, &fields->window,
				   fields->emitter->env->tuning.chunk_size, err);
		if (r == 0)
			r = pk_progress(&fields->emitter->env->hooks, "converting", 0, 0, err);
	}
	return r;
}

int pk_field_next(struct pk_field_walk *walk, struct pk_error *err)
{
	struct pk_fields *fields = walk->fields;
	enum pk_wire_result result;
	struct pk_span head, rest;
	int r;

	if (walk->next == walk->end || fields->is_truncated)
		return 0;
	walk->start = walk->next;
	r = refill(fields, walk->start, PK_WIRE_MAX_HEAD, err);
	if (r < 0)
		return r;
	if (walk->end == END_OF_SOURCE && walk->start == fields->stream.offset &&
	    !fields->stream.damage)
		return 0;
	if (walk->start >= fields->stream.offset)
		return truncated(fields, err);
	rest = head = held_from(fields, walk->start);
	result = pk_wire_read_head(&rest, &walk->field);
	if (result == PK_WIRE_SHORT)
		return truncated(fields, err);
	walk->body = walk->start + (head.len - rest.len);
	if (result != PK_WIRE_OK || walk->body > walk->end ||
	    walk->field.bytes.len > walk->end - walk->body)
		return pk_field_fault(walk, "damaged protobuf hides what follows", err);
	walk->next = walk->body + walk->field.bytes.len;
	walk->field.bytes.at = NULL;
	return 1;
}

int pk_fields_reach(struct pk_fields *fields, uint64_t offset, struct pk_error *err)
{
	int r = refill(fields, offset, 0, err);

	return r == 0 && fields->stream.offset < offset ? truncated(fields, err) : r;
}

int pk_field_load(struct pk_field_walk *walk, struct pk_error *err)
{
	struct pk_fields *fields = walk->fields;
	bool is_too_large = walk->field.bytes.len > PK_MAX_VALUE_MIB * PK_MIB;
	int r = is_too_large ? 0 : refill(fields, walk->body, walk->field.bytes.len, err);

	/* Passing over a large record tells it from a damaged length. */
	if (r == 0)
		r = pk_fields_reach(fields, walk->next, err);
	if (r == 0 && is_too_large)
		r = fail_at(
			fields, -E2BIG, walk->start,
			"a record is larger than the limit of " PK_TEXT(PK_MAX_VALUE_MIB) " MiB",
			err);
	if (r == 0)
		walk->field.bytes.at = held_from(fields, walk->body).at;
	return r;
}
