/* SPDX-License-Identifier: MIT */
/* Takes a packet apart, and hands each part to its reader. */
#define ZLIB_CONST
#include <zlib.h>

#include "libtrace/input/protobuf/perfetto.h"
#include "libtrace/io/bounds.h"
#include "libtrace/model/record.h"

#define ZLIB_OR_GZIP 32

struct packet {
	uint64_t machine, sequence, flags, clock;
	bool is_after_gap, is_first;
	struct pk_wire_field time, payload;
	struct pk_span defaults, snapshot;
	struct pk_span interned; /* from its first such field on */
};

static struct packet take_apart(struct pk_perfetto *pf, struct pk_span message)
{
	struct packet packet = { 0 };
	struct pk_span from = message;

	for (struct pk_wire walk = pk_pf_walk(pf, message); pk_wire_next(&walk); from = walk.rest) {
		const struct pk_wire_field *field = &walk.field;

		switch (field->number) {
		case PF_PACKET_MACHINE:
			packet.machine = field->value;
			break;
		case PF_PACKET_SEQUENCE:
			packet.sequence = field->value;
			break;
		case PF_PACKET_FLAGS:
			packet.flags |= field->value;
			break;
		case PF_PACKET_CLEARED:
			packet.flags |= field->value ? PF_FLAG_CLEARED : 0;
			break;
		case PF_PACKET_AFTER_GAP:
			packet.is_after_gap = field->value;
			break;
		case PF_PACKET_FIRST:
			packet.is_first = field->value;
			break;
		case PF_PACKET_CLOCK:
			packet.clock = field->value;
			break;
		case PF_PACKET_TIME:
			packet.time = *field;
			break;
		case PF_PACKET_INTERNED:
			packet.interned = packet.interned.at ? packet.interned : from;
			break;
		case PF_PACKET_DEFAULTS:
			packet.defaults = field->bytes;
			break;
		case PF_PACKET_SNAPSHOT:
			packet.snapshot = field->bytes;
			break;
		default:
			if (field->type == PK_WIRE_BYTES)
				packet.payload = *field;
		}
	}
	return packet;
}

static int keep_copy(struct pk_buf *copy, struct pk_span bytes)
{
	copy->len = 0;
	pk_buf_add(copy, bytes.at, bytes.len);
	return copy->failed ? -ENOMEM : 0;
}

/* Returns 0 or -ENOMEM. */
static int update_state(struct pk_perfetto *pf, const struct packet *packet)
{
	int r = pk_pf_enter_sequence(pf, packet->machine, packet->sequence);

	if (r < 0)
		return r;
	if (packet->is_after_gap && !packet->is_first && pf->sequence->generation) {
		pf->gaps++;
		pf->sequence->has_state = false;
		pk_pf_forget_deltas(pf->sequence);
	}
	if (packet->flags & PF_FLAG_CLEARED)
		pk_pf_clear_sequence(pf);
	for (struct pk_wire walk = pk_pf_walk(pf, packet->interned); r == 0 && pk_wire_next(&walk);)
		if (walk.field.number == PF_PACKET_INTERNED)
			r = pk_pf_intern(pf, walk.field.bytes);
	if (r == 0 && packet->defaults.at)
		r = pk_pf_set_defaults(pf, packet->defaults);
	if (r == 0 && packet->snapshot.at)
		r = pk_pf_read_snapshot(pf, packet->snapshot);
	if (r == 0 && packet->snapshot.at && !packet->machine)
		r = keep_copy(&pf->last_snapshot, packet->snapshot);
	return r;
}

/* A second uuid starts another recording, whose snapshot has just gone by. */
static int read_trace_uuid(struct pk_perfetto *pf, struct pk_span uuid)
{
	const struct pk_buf *known = &pf->trace_uuid, *snapshot = &pf->last_snapshot;

	if (known->len && (known->len != uuid.len || memcmp(known->data, uuid.at, uuid.len) != 0)) {
		pf->recording++;
		if (pk_pf_enter_sequence(pf, 0, 0) < 0 ||
		    pk_pf_read_snapshot(pf, (struct pk_span){ snapshot->data, snapshot->len }) < 0)
			return -ENOMEM;
	}
	return keep_copy(&pf->trace_uuid, uuid);
}

/* Of the metadata, which has Chrome's command line, only the record of a merge is read. */
static int read_bundle(struct pk_perfetto *pf, struct pk_span bundle)
{
	for (struct pk_wire walk = pk_pf_walk(pf, bundle); pk_wire_next(&walk);) {
		struct pk_span entry = walk.field.bytes, name;

		if (walk.field.number != PF_BUNDLE_METADATA) {
			pf->omitted[PK_PF_OTHER_EVENTS]++;
			continue;
		}
		name = pk_pf_find(pf, entry, PF_METADATA_NAME).bytes;
		pf->starts_like_merge |= pk_span_equals(name, PK_PFTRACE_MARK);
		if (pk_span_equals(name, "profkit"))
			return keep_copy(&pf->merge_record,
					 pk_pf_find(pf, entry, PF_METADATA_TEXT).bytes);
	}
	return 0;
}

static int read_timed(struct pk_perfetto *pf, const struct packet *packet, const int64_t *time,
		      struct pk_error *err)
{
	bool lacks_state = packet->flags & PF_FLAG_NEEDS_STATE && !pf->sequence->has_state;
	int r;

	if (lacks_state || !time) {
		pf->omitted[lacks_state ? PK_PF_WITHOUT_STATE : PK_PF_WITHOUT_TIME]++;
		return 0;
	}
	pf->origins[pf->origin].last_time = PK_MAX(pf->origins[pf->origin].last_time, *time);
	pf->record.len = 0;
	pf->record_has_links = false;
	pf->expanded = 0;
	r = packet->payload.number == PF_PACKET_EVENT
		    ? pk_pf_read_event(pf, packet->payload.bytes, *time, err)
		    : pk_pf_read_stage(pf, packet->payload.bytes, *time, err);
	return r < 0 ? r : pk_emit_check_size(pf->emitter, pf->expanded, err);
}

static void count_other(struct pk_perfetto *pf, uint32_t payload)
{
	/* These describe the recording, and hold no events. */
	static const uint32_t quiet[] = {
		0,
		PF_PACKET_PROCESS_TREE,
		PF_PACKET_CONFIG,
		PF_PACKET_STATS,
		PF_PACKET_MARKER,
		PF_PACKET_SYSTEM,
		PF_PACKET_CHROME_METADATA,
		PF_PACKET_SERVICE,
		PF_PACKET_EXTENSIONS,
		PF_PACKET_ATTRIBUTES,
	};

	for (size_t i = 0; i < PK_COUNT(quiet); i++)
		if (payload == quiet[i])
			return;
	pf->omitted[payload == PF_PACKET_FTRACE		? PK_PF_KERNEL_PACKETS
		    : payload == PF_PACKET_GPU_COUNTERS ? PK_PF_GPU_COUNTERS
							: PK_PF_OTHER_PACKETS]++;
}

static int read_plain(struct pk_perfetto *pf, const struct packet *packet, struct pk_error *err)
{
	struct pk_span payload = packet->payload.bytes;
	bool has_time;
	int64_t time;

	if (update_state(pf, packet) < 0)
		return pk_fail_nomem(err);
	/* Any packet moves a delta clock on. */
	has_time = packet->time.number && pk_pf_time(pf, packet->clock, packet->time.value, &time);
	switch (packet->payload.number) {
	case PF_PACKET_EVENT:
	case PF_PACKET_GPU_STAGE:
		return read_timed(pf, packet, has_time ? &time : NULL, err);
	case PF_PACKET_TRACK:
		return pk_pf_describe_track(pf, payload, err);
	case PF_PACKET_BUNDLE:
		return read_bundle(pf, payload) < 0 ? pk_fail_nomem(err) : 0;
	case PF_PACKET_TRACE_UUID:
		return read_trace_uuid(pf, payload) < 0 ? pk_fail_nomem(err) : 0;
	default:
		count_other(pf, packet->payload.number);
		return 0;
	}
}

static int inflate_block(struct pk_perfetto *pf, struct pk_span block, struct pk_buf *packets,
			 struct pk_error *err)
{
	z_stream stream = { .next_in = (const Bytef *)block.at, .avail_in = (uInt)block.len };
	int status = inflateInit2(&stream, ZLIB_OR_GZIP + MAX_WBITS);

	while (status == Z_OK && packets->len <= PK_MAX_VALUE_MIB * PK_MIB) {
		stream.next_out = (Bytef *)pk_buf_reserve(packets, PK_COPY_SIZE);
		stream.avail_out = PK_COPY_SIZE;
		status = stream.next_out ? inflate(&stream, Z_NO_FLUSH) : Z_MEM_ERROR;
		packets->len += PK_COPY_SIZE - stream.avail_out;
	}
	inflateEnd(&stream);
	pf->malformed |= status != Z_STREAM_END || stream.avail_in;
	return status == Z_MEM_ERROR ? pk_fail_nomem(err) : 0;
}

static ssize_t take_bytes(void *context, void *bytes, size_t len, struct pk_error *err)
{
	struct pk_span *rest = context;

	(void)err;
	len = PK_MIN(len, rest->len);
	memcpy(bytes, rest->at, len);
	*rest = pk_span_from(*rest, len);
	return (ssize_t)len;
}

static int unpack_zstd_block(struct pk_perfetto *pf, struct pk_span block, struct pk_buf *packets,
			     struct pk_error *err)
{
	struct pk_decompressor *zstd = pk_decompressor_new(take_bytes, &block);
	ssize_t n = zstd ? 1 : pk_fail_nomem(err);

	while (n > 0 && packets->len <= PK_MAX_VALUE_MIB * PK_MIB) {
		char *to = pk_buf_reserve(packets, PK_COPY_SIZE);

		n = to ? pk_decompressor_read(zstd, to, PK_COPY_SIZE, err) : pk_fail_nomem(err);
		packets->len += PK_MAX(n, 0);
	}
	pf->malformed |= zstd && pk_decompressor_damage(zstd);
	pk_decompressor_free(zstd);
	return (int)PK_MIN(n, 0);
}

static bool is_block(const struct pk_wire_field *payload)
{
	return payload->number == PF_PACKET_ZLIB || payload->number == PF_PACKET_ZSTD;
}

static int read_block(struct pk_perfetto *pf, const struct pk_wire_field *block,
		      struct pk_error *err)
{
	struct pk_buf packets = { 0 };
	int r = block->number == PF_PACKET_ZLIB
			? inflate_block(pf, block->bytes, &packets, err)
			: unpack_zstd_block(pf, block->bytes, &packets, err);

	if (r == 0 && packets.len > PK_MAX_VALUE_MIB * PK_MIB)
		r = pk_fail(err, -E2BIG,
			    "%s: a block of packets is larger than the limit of %d MiB",
			    pf->emitter->source->path, PK_MAX_VALUE_MIB);
	for (struct pk_wire walk = pk_pf_walk(pf, (struct pk_span){ packets.data, packets.len });
	     r == 0 && !pf->malformed && pk_wire_next(&walk);) {
		struct packet packet = take_apart(pf, walk.field.bytes);

		pf->malformed |= walk.field.number != PF_TRACE_PACKET || is_block(&packet.payload);
		if (!pf->malformed)
			r = read_plain(pf, &packet, err);
	}
	pk_buf_free(&packets);
	return r;
}

int pk_pf_read_packet(struct pk_perfetto *pf, struct pk_span message, struct pk_error *err)
{
	struct packet packet = take_apart(pf, message);

	if (pf->malformed)
		return 0;
	return is_block(&packet.payload) ? read_block(pf, &packet.payload, err)
					 : read_plain(pf, &packet, err);
}
