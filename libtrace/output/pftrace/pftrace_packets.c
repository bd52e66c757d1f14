/* SPDX-License-Identifier: MIT */
/* The packets of single events. */
#include <math.h>

#include "libtrace/json/number.h"
#include "libtrace/output/pftrace/pftrace_writer.h"

/* More than a packet takes, apart from its args, flows and interned strings. */
#define PACKET_ROOM (12 * PK_WIRE_MAX_HEAD)

struct packet {
	char *start, *event;
};

void pk_pfw_restart(struct pk_pfw_encoder *encoder, struct pk_buf *out)
{
	encoder->out = out;
	encoder->restarted_at = out->len;
	encoder->strings.generation++;
	memset(encoder->strings.counts, 0, sizeof(encoder->strings.counts));
	memset(encoder->described, 0, sizeof(encoder->described));
	pk_buf_puts(out, PK_PFW_RESTART);
}

/* Returns where the event goes on, or NULL. */
static inline char *open_packet(struct pk_buf *out, size_t extra, struct packet *packet,
				unsigned type, uint64_t track, int64_t time)
{
	bool has_room = !out->failed && out->capacity - out->len > PACKET_ROOM + extra;
	char *to = has_room ? out->data + out->len : pk_buf_reserve(out, PACKET_ROOM + extra);

	if (!to)
		return NULL;
	packet->start = pk_wire_open(to, PF_TRACE_PACKET);
	to = pk_wire_put_number(packet->start, PF_PACKET_TIME, (uint64_t)time);
	to = pk_wire_put_number(to, PF_PACKET_SEQUENCE, PK_PFW_SEQUENCE);
	packet->event = pk_wire_open(to, PF_PACKET_EVENT);
	return pk_wire_put_number(pk_wire_put_number(packet->event, PF_EVENT_TYPE, type),
				  PF_EVENT_TRACK, track);
}

static inline void close_packet(struct pk_buf *out, const struct packet *packet, char *to)
{
	out->len = (size_t)(pk_wire_close(packet->start, pk_wire_close(packet->event, to)) -
			    out->data);
}

static void close_with_strings(struct pk_buf *out, const struct packet *packet, char *to,
			       struct pk_buf *fresh)
{
	size_t start = (size_t)(packet->start - out->data);

	out->len = (size_t)(pk_wire_close(packet->event, to) - out->data);
	pk_wire_add_bytes(out, PF_PACKET_INTERNED, (struct pk_span){ fresh->data, fresh->len });
	pk_wire_end(out, start);
	out->failed |= fresh->failed;
	fresh->len = 0;
}

static char *put_interned(struct pk_pfw_strings *strings, char *to, uint32_t field,
			  enum pk_pfw_table table, struct pk_span value)
{
	struct pk_span text = pk_unquoted(value);

	return text.len ? pk_wire_put_number(to, field, pk_pfw_intern(strings, table, text)) : to;
}

static void describe_once(struct pk_pfw_encoder *encoder, const struct pk_pfw_place *place,
			  struct pk_span name, bool is_counter)
{
	uint64_t *slot = &encoder->described[place->track % PK_PFW_TRACK_SLOTS];

	if (*slot != place->track)
		pk_pfw_describe_child(encoder->out, place, name, is_counter);
	*slot = place->track;
}

void pk_pfw_add_event(struct pk_pfw_encoder *encoder, unsigned type,
		      const struct pk_pfw_place *place, const struct pk_json_event *event)
{
	struct pk_pfw_strings *strings = &encoder->strings;
	struct pk_span args = pk_event_get(event, PK_ARGS);
	size_t note_count = (size_t)(place->notes_end - place->notes);
	struct packet packet;
	char *to;

	for (size_t i = 0; i < note_count; i++)
		if (place->notes[i].kind == PK_NOTE_NEW_TRACK)
			describe_once(encoder, place, pk_unquoted(pk_event_get(event, PK_NAME)),
				      false);
	to = open_packet(encoder->out, PK_PFW_GROWTH * args.len + note_count * PK_WIRE_MAX_HEAD,
			 &packet, type, place->track, place->time);
	if (!to)
		return;
	if (type != PF_TYPE_END) {
		to = put_interned(strings, to, PF_EVENT_CATEGORY_IID, PK_PFW_CATEGORIES,
				  pk_event_get(event, PK_CAT));
		to = put_interned(strings, to, PF_EVENT_NAME_IID, PK_PFW_NAMES,
				  pk_event_get(event, PK_NAME));
	}
	if (args.at)
		to = pk_pfw_put_args(strings, to, args);
	for (size_t i = 0; i < note_count; i++)
		if (place->notes[i].kind == PK_NOTE_FLOW)
			to = pk_wire_put_fixed64(to, PF_EVENT_FLOW, place->notes[i].value);
	if (strings->fresh.len || strings->fresh.failed)
		close_with_strings(encoder->out, &packet, to, &strings->fresh);
	else
		close_packet(encoder->out, &packet, to);
}

void pk_pfw_add_bare_end(struct pk_pfw_encoder *encoder, uint64_t track, int64_t time)
{
	struct packet packet;
	char *to = open_packet(encoder->out, 0, &packet, PF_TYPE_END, track, time);

	if (to)
		close_packet(encoder->out, &packet, to);
}

static void add_word(struct pk_buf *name, const char *before, struct pk_span value)
{
	struct pk_span text = pk_unquoted(value);

	if (!text.len)
		return;
	pk_buf_puts(name, name->len ? before : "");
	pk_buf_add(name, text.at, text.len);
}

/* As Perfetto names those of JSON, but a name does not grow by "value" with each merge. */
static struct pk_span series_name(struct pk_buf *name, const struct pk_json_event *counter,
				  struct pk_span key)
{
	name->len = 0;
	add_word(name, "", pk_event_get(counter, PK_NAME));
	add_word(name, " id: ", pk_event_get(counter, PK_ID));
	if (!name->len || !pk_span_is(key, "value"))
		add_word(name, " ", key);
	return (struct pk_span){ name->data, name->len };
}

static void add_sample(struct pk_pfw_encoder *encoder, struct pk_pfw_place place,
		       struct pk_span name, struct pk_span value)
{
	struct packet packet;
	double number = 0;
	uint64_t bits;
	int64_t whole;
	bool is_whole = pk_span_i64(value, &whole);
	char *to;

	if (!is_whole && !(pk_parse_double(pk_unquoted(value), &number) && isfinite(number))) {
		encoder->omitted[PK_PFW_NOT_NUMBERS]++;
		return;
	}
	/* The first step keeps the pid from cancelling out against the name's first byte. */
	place.track = PK_HASHED_TRACK |
		      pk_hash_bytes(pk_hash_bytes(place.process->pid, (struct pk_span){ 0 }), name);
	describe_once(encoder, &place, name, true);
	to = open_packet(encoder->out, 0, &packet, PF_TYPE_COUNTER, place.track, place.time);
	memcpy(&bits, &number, sizeof(bits));
	if (to)
		close_packet(encoder->out, &packet,
			     is_whole ? pk_wire_put_number(to, PF_EVENT_VALUE, (uint64_t)whole)
				      : pk_wire_put_fixed64(to, PF_EVENT_DOUBLE_VALUE, bits));
}

void pk_pfw_add_samples(struct pk_pfw_encoder *encoder, const struct pk_pfw_place *place,
			const struct pk_json_event *counter)
{
	struct pk_walk walk = pk_walk_start(pk_event_get(counter, PK_ARGS));

	while (walk.in_object && pk_walk_next(&walk))
		add_sample(encoder, *place, series_name(&encoder->scratch, counter, walk.key),
			   walk.value);
	encoder->omitted[PK_PFW_NOT_NUMBERS] += !walk.key.at;
	encoder->out->failed |= encoder->scratch.failed;
}
