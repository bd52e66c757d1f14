/* SPDX-License-Identifier: MIT */
#include "libtrace/input/protobuf/perfetto.h"

#include <stdlib.h>

#include "libtrace/input/protobuf/fields.h"
#include "libtrace/input/protobuf/values.h"
#include "libtrace/model/record.h"

/* Whether a packet, which may be cut short, has what other protobuf files do not. */
static bool is_telling(struct pk_span packet)
{
	bool has_sequence = false, has_company = false;
	struct pk_wire_field field;

	while (pk_wire_read_head(&packet, &field) == PK_WIRE_OK) {
		uint32_t number = field.number;

		if (field.type != PK_WIRE_BYTES) {
			has_sequence |= number == PF_PACKET_SEQUENCE;
			has_company |= number == PF_PACKET_TIME || number == PF_PACKET_UID ||
				       number == PF_PACKET_FLAGS;
			continue;
		}
		field.bytes.len = PK_MIN(field.bytes.len, packet.len);
		if (number == PF_PACKET_TRACK || number == PF_PACKET_ZLIB ||
		    number == PF_PACKET_ZSTD || number == PF_PACKET_CONFIG ||
		    number == PF_PACKET_MARKER || number == PF_PACKET_TRACE_UUID ||
		    (number == PF_PACKET_BUNDLE && pk_span_find(field.bytes, "\n\7profkit")) ||
		    (number == PF_PACKET_SNAPSHOT && pk_pf_starts_like_snapshot(field.bytes)))
			return true;
		packet = pk_span_from(packet, field.bytes.len);
	}
	return has_sequence && has_company;
}

/* Text can start with a line end too, and a few of its bytes can pass for a packet. */
static bool has_control_bytes(struct pk_span text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((unsigned char)text.at[i] < ' ' && !pk_is_space(text.at[i]))
			return true;
	return false;
}

static bool bid(const struct pk_env *env, struct pk_span head, enum pk_look look)
{
	struct pk_wire_field field;

	(void)env;
	(void)look;
	if (pk_span_has_prefix(head, PK_PFTRACE_HEAD))
		return true;
	while (pk_wire_read_head(&head, &field) == PK_WIRE_OK && field.number == PF_TRACE_PACKET &&
	       field.type == PK_WIRE_BYTES) {
		field.bytes.len = PK_MIN(field.bytes.len, head.len);
		if (is_telling(field.bytes) && has_control_bytes(field.bytes))
			return true;
		head = pk_span_from(head, field.bytes.len);
	}
	return false;
}

static int read_packet(struct pk_perfetto *pf, struct pk_field_walk *walk, struct pk_error *err)
{
	int r;

	if (walk->field.number != PF_TRACE_PACKET || walk->field.type != PK_WIRE_BYTES)
		return pk_field_fault(walk, "damage hides the packets that follow", err);
	r = pk_field_load(walk, err);
	if (r == 0)
		r = pk_pf_read_packet(pf, walk->field.bytes, err);
	if (r < 0 || !pf->malformed)
		return r;
	/* Nobody knows whose packet it was. */
	for (size_t i = 0; i < pf->sequence_keys.count; i++)
		pk_pf_forget_deltas(&pf->sequences[i]);
	pf->malformed = false;
	return pk_field_lose(walk, "a packet is damaged", 0, err);
}

static int read_packets(struct pk_perfetto *pf, struct pk_error *err)
{
	struct pk_fields fields;
	struct pk_field_walk walk;
	int r = pk_fields_open(&fields, pf->emitter, &walk, err);

	while (r == 0 && (r = pk_field_next(&walk, err)) > 0)
		r = read_packet(pf, &walk, err);
	r = pk_fields_recover(&fields, r, err);
	pk_fields_close(&fields);
	pk_pf_free_sequences(pf);
	return r;
}

static int emit_merge_record(struct pk_perfetto *pf, struct pk_error *err)
{
	struct pk_buf *record = &pf->merge_record;

	pf->emitter->source->starts_like_merge = pf->starts_like_merge;
	/* Protobuf has no end mark, so only this shows a cut between two packets. */
	if (!record->len && pf->starts_like_merge && !pf->emitter->source->loss_count)
		return pk_emit_loss(pf->emitter, 0, -1, err,
				    "it is a merge that ends before its profkit record");
	if (!record->len)
		return 0;
	pf->scratch.len = 0;
	if (pk_add_json_checked(&pf->scratch, (struct pk_span){ record->data, record->len }, 1)) {
		pk_emit_member(pf->emitter, "profkit",
			       (struct pk_span){ pf->scratch.data, pf->scratch.len });
		return 0;
	}
	return pf->scratch.failed
		       ? pk_fail_nomem(err)
		       : pk_emit_loss(pf->emitter, 0, -1, err, "its profkit record is damaged");
}

static void note_omissions(const struct pk_perfetto *pf)
{
	static const char *const kinds[PK_PF_OMISSIONS] = {
		[PK_PF_OTHER_PACKETS] = "packets of other data sources",
		[PK_PF_KERNEL_PACKETS] = "ftrace packets",
		[PK_PF_GPU_COUNTERS] = "GPU counter packets",
		[PK_PF_OTHER_EVENTS] = "events of other kinds",
		[PK_PF_WITHOUT_STATE] = "events whose earlier packets are missing",
		[PK_PF_WITHOUT_TIME] = "events without a usable time",
		[PK_PF_WITHOUT_VALUE] = "counter samples that are no finite number",
		[PK_PF_LONE_ENDS] = "ends without a begin",
		[PK_PF_LONE_FLOWS] = "ends of flows without a slice",
		[PK_PF_OTHER_ARGS] = "args of other kinds",
	};

	for (size_t i = 0; i < PK_COUNT(kinds); i++)
		pk_emit_unshown(pf->emitter, kinds[i], pf->omitted[i]);
	pk_emit_unshown(pf->emitter, "runs of packets that the recorder lost", pf->gaps);
}

static void note_boot(const struct pk_perfetto *pf)
{
	const struct pk_pf_clock *clocks = pf->origin_keys.count ? pf->origins->clocks : NULL;

	if (clocks && clocks[PF_CLOCK_BOOT].is_tied)
		pf->emitter->source->boot_ns = (int64_t)(clocks[PF_CLOCK_BOOT].offset_ns -
							 clocks[PF_CLOCK_REALTIME].offset_ns);
}

static void free_perfetto(struct pk_perfetto *pf)
{
	pk_buf_free(&pf->merge_record);
	pk_buf_free(&pf->trace_uuid);
	pk_buf_free(&pf->last_snapshot);
	pk_names_free(&pf->origin_keys);
	pk_names_free(&pf->track_keys);
	pk_names_free(&pf->texts);
	free(pf->origins);
	free(pf->tracks);
	pk_buf_free(&pf->record);
	pk_buf_free(&pf->scratch);
	pk_stash_free(&pf->records);
	pk_sorter_free(&pf->edges);
	pk_sorter_free(&pf->events);
	pk_links_free(&pf->links);
}

static int convert(struct pk_emitter *emitter, struct pk_error *err)
{
	const struct pk_env *env = emitter->env;
	struct pk_perfetto pf = { emitter, .records.env = env, .edges.env = env,
				  .events.env = env };
	int r;

	pk_links_init(&pf.links, emitter);
	r = read_packets(&pf, err);
	if (r == 0)
		r = pk_pf_name_processes(&pf, err);
	if (r == 0)
		r = pk_pf_pair(&pf, err);
	if (r == 0)
		r = pk_pf_emit_events(&pf, err);
	if (r == 0)
		r = emit_merge_record(&pf, err);
	note_omissions(&pf);
	note_boot(&pf);
	free_perfetto(&pf);
	return r < 0 ? r : 1;
}

const struct pk_input_format pk_perfetto_format = { .bid = bid, .convert = convert };
