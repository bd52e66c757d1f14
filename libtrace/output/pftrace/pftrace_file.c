/* SPDX-License-Identifier: MIT */
/* The merged trace as Perfetto's protobuf: a head, the tracks, the events in waves, the record. */
#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/io/pipeline.h"
#include "libtrace/io/sorter.h"
#include "libtrace/model/record.h"
#include "libtrace/output/pftrace/pftrace_writer.h"

/* Each chunk interns its strings anew and is compressed alone, so small ones cost room. */
#define CHUNKS_AT_ONCE 4

struct state {
	struct pk_pftrace_layout *layouts; /* by the sources' numbers */
	struct pk_pfw_encoder *encoders[PK_MAX_SLOTS];
	/* Packets in the spool: the key is their wave, the mark their place and the tag their size.
	 */
	struct pk_sorter late;
};

/* Each block but a chunk's first starts where the sequence is cleared, so it can be read alone. */
static size_t block_length(struct pk_span packets)
{
	bool malformed = false;
	struct pk_wire walk = pk_wire_walk(packets, &malformed);

	if (packets.len <= PK_PFW_BLOCK_SIZE)
		return packets.len;
	while (pk_wire_next(&walk) && (packets.len - walk.rest.len < PK_PFW_BLOCK_SIZE / 2 ||
				       !pk_span_has_prefix(walk.rest, PK_PFW_RESTART)))
		;
	return packets.len - walk.rest.len;
}

/* The head stays as it is, since it is what tells a merge. */
static int pack(struct pk_deflater *deflater, struct pk_span packets, struct pk_buf *packed)
{
	if (pk_span_has_prefix(packets, PK_PFTRACE_HEAD)) {
		pk_buf_puts(packed, PK_PFTRACE_HEAD);
		packets = pk_span_from(packets, strlen(PK_PFTRACE_HEAD));
	}
	while (packets.len) {
		struct pk_span block = { packets.at, block_length(packets) };
		size_t packet = pk_wire_begin(packed, PF_TRACE_PACKET);
		size_t stream = pk_wire_begin(packed, PF_PACKET_ZLIB);

		if (pk_deflate_member(deflater, block, packed) < 0)
			return -ENOMEM;
		pk_wire_end(packed, stream);
		pk_wire_end(packed, packet);
		packets = pk_span_from(packets, block.len);
	}
	return packed->failed ? -ENOMEM : 0;
}

static int lay_out(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	const struct pk_writer *writer = context;
	const struct pk_source *source = writer->plan->written[item];
	const struct state *state = writer->state;
	int r = pk_pftrace_lay_out(writer->plan->env, pk_plan_of(writer->plan, source),
				   &state->layouts[source->number], err);

	(void)worker;
	return r < 0 ? r : pk_env_advance(writer->plan->env, "cutting", source->mark_count, err);
}

static void add_reading(struct pk_buf *out, unsigned clock, int64_t time)
{
	size_t start = pk_wire_begin(out, PF_SNAPSHOT_READING);

	pk_wire_add_varint(out, PF_READING_CLOCK, clock);
	pk_wire_add_varint(out, PF_READING_TIME, (uint64_t)time);
	pk_wire_end(out, start);
}

/* Times count from 0 on Perfetto's default clock, which this ties to the time base. */
static void add_time_base(struct pk_buf *out, int64_t base_ns)
{
	size_t packet = pk_wire_begin(out, PF_TRACE_PACKET);
	size_t snapshot = pk_wire_begin(out, PF_PACKET_SNAPSHOT);

	add_reading(out, PF_CLOCK_BOOT, 0);
	add_reading(out, PF_CLOCK_REALTIME, base_ns);
	pk_wire_end(out, snapshot);
	pk_wire_add_varint(out, PF_PACKET_SEQUENCE, PK_PFW_SEQUENCE);
	pk_wire_end(out, packet);
}

static int begin(struct pk_writer *writer, struct pk_error *err)
{
	const struct pk_plan *plan = writer->plan;
	struct state *state = writer->state = calloc(1, sizeof(*state));
	uint64_t tracks = 0;
	int r;

	if (!state || !(state->layouts = calloc(plan->source_count + 1, sizeof(*state->layouts))))
		return pk_fail_nomem(err);
	state->late.env = plan->env;
	for (size_t i = 0; i < plan->written_count; i++) {
		state->layouts[plan->written[i]->number] =
			(struct pk_pftrace_layout){ i, .first_track = tracks };
		tracks += plan->written[i]->track_keys.count;
	}
	r = pk_parallel_for(plan->env->opts.threads, plan->written_count, lay_out, writer, err);
	pk_buf_puts(&writer->sink.own.text, PK_PFTRACE_HEAD PK_PFW_RESTART);
	add_time_base(&writer->sink.own.text, plan->base_ns);
	return r < 0 ? r : pk_pfw_describe_tracks(writer, state->layouts, err);
}

static int encode(const struct pk_writer *writer, size_t slot, const struct pk_chunk *chunk,
		  struct pk_buf *out, struct pk_error *err)
{
	struct state *state = writer->state;
	struct pk_pfw_encoder **encoder = &state->encoders[slot];

	if (!*encoder &&
	    (!(*encoder = calloc(1, sizeof(**encoder))) ||
	     pk_shapes_new(writer->plan->env->tuning.scanner, &(*encoder)->shapes) < 0))
		return pk_fail_nomem(err);
	return pk_pfw_encode(*encoder, writer->plan, state->layouts, chunk, out, err);
}

/* The spool only grows, so the places in it keep the chunks in order. */
static int commit(struct pk_writer *writer, size_t slot, struct pk_error *err)
{
	struct state *state = writer->state;
	const struct pk_pfw_encoder *encoder = state->encoders[slot];
	uint64_t offset;
	int r;

	if (!encoder->wave_count)
		return 0;
	r = pk_spool_write(writer->plan->env->spool, encoder->late_packets.data,
			   encoder->late_packets.len, &offset, err);
	for (size_t i = 0, start = 0; r == 0 && i < encoder->wave_count;
	     start = encoder->waves[i++].end)
		r = pk_sorter_add(&state->late,
				  &(struct pk_item){ .key = encoder->waves[i].number,
						     .mark = offset + start,
						     .tag = encoder->waves[i].end - start },
				  err);
	return r;
}

static int write_late(void *context, const struct pk_item *packets, struct pk_error *err)
{
	struct pk_sink *sink = context;
	char *to = pk_buf_reserve(&sink->own.text, packets->tag);
	int r;

	if (!to)
		return pk_fail_nomem(err);
	sink->own.text.len += packets->tag;
	r = pk_spool_read(sink->env->spool, to, packets->tag, packets->mark, err);
	return r < 0 ? r : pk_sink_spill(sink, err);
}

/* It comes last, so that a file without it is known to be cut short. */
static int write_record(const struct pk_plan *plan, struct pk_buf *out, struct pk_error *err)
{
	size_t packet = pk_wire_begin(out, PF_TRACE_PACKET);
	size_t bundle = pk_wire_begin(out, PF_PACKET_BUNDLE);
	size_t entry = pk_wire_begin(out, PF_BUNDLE_METADATA), text;
	int r;

	pk_wire_add_bytes(out, PF_METADATA_NAME, pk_span_of("profkit"));
	text = pk_wire_begin(out, PF_METADATA_TEXT);
	r = pk_write_record(plan, (struct pk_span){ 0 }, out, NULL, err);
	pk_wire_end(out, text);
	pk_wire_end(out, entry);
	pk_wire_end(out, bundle);
	pk_wire_end(out, packet);
	return r;
}

static uint64_t count_samples(const struct pk_plan *plan)
{
	uint64_t count = 0;

	for (size_t i = 0; i < plan->written_count; i++) {
		const struct pk_source *source = plan->written[i];

		for (size_t k = 0; k < source->block_count; k++)
			count += source->blocks[k].holds_samples ? source->blocks[k].mark_count : 0;
	}
	return count;
}

static uint64_t count_omitted(const struct pk_plan *plan, const struct state *state, size_t kind)
{
	uint64_t count = kind == PK_PFW_SAMPLES ? count_samples(plan) : 0;

	for (size_t i = 0; i < PK_COUNT(state->encoders); i++)
		count += state->encoders[i] ? state->encoders[i]->omitted[kind] : 0;
	for (size_t i = 0; kind == PK_PFW_LONE_FLOWS && i < plan->source_count; i++)
		count -= state->layouts[i].drawn_ends;
	return count;
}

static int warn_of_omissions(const struct pk_plan *plan, const struct state *state,
			     struct pk_error *err)
{
	static const char *const kinds[PK_PFW_OMISSIONS] = {
		[PK_PFW_SAMPLES] = "stack samples",
		[PK_PFW_OBJECTS] = "object events",
		[PK_PFW_LONE_ENDS] = "ends without a begin",
		[PK_PFW_UNTIMED] = "events without a ts",
		[PK_PFW_NOT_NUMBERS] = "counter values that are no number",
		[PK_PFW_METADATA] = "metadata events",
		[PK_PFW_OTHER_EVENTS] = "events of other phases",
		[PK_PFW_LONE_FLOWS] = "flow events that join no two slices",
		[PK_PFW_FLOW_NAMES] = "names and args of flows",
		[PK_PFW_COLOURS] = "colours",
		[PK_PFW_THREAD_TIMES] = "thread times",
		[PK_PFW_STACKS] = "stacks of events",
	};
	struct pk_buf list = { 0 };
	bool failed;

	for (size_t kind = 0; kind < PK_PFW_OMISSIONS; kind++) {
		uint64_t count = count_omitted(plan, state, kind);

		if (count)
			pk_buf_printf(&list, "%s%s (%" PRIu64 ")", list.len ? ", " : "",
				      kinds[kind], count);
	}
	failed = list.failed;
	if (list.len && !failed)
		pk_warn(&plan->env->hooks, "protobuf has no form for these, which JSON keeps: %s",
			list.data);
	pk_buf_free(&list);
	return failed ? pk_fail_nomem(err) : 0;
}

static int end(struct pk_writer *writer, struct pk_error *err)
{
	struct state *state = writer->state;
	int r = pk_sorter_sweep(&state->late, write_late, &writer->sink, err);

	if (r == 0)
		r = pk_sink_flush(&writer->sink, err);
	if (r == 0)
		r = write_record(writer->plan, &writer->sink.own.text, err);
	return r < 0 ? r : warn_of_omissions(writer->plan, state, err);
}

static void free_state(struct pk_writer *writer)
{
	struct state *state = writer->state;

	if (!state)
		return;
	for (size_t i = 0; state->layouts && i < writer->plan->source_count; i++)
		pk_pftrace_layout_free(&state->layouts[i]);
	for (size_t i = 0; i < PK_COUNT(state->encoders); i++) {
		if (state->encoders[i])
			pk_pfw_encoder_free(state->encoders[i]);
		free(state->encoders[i]);
	}
	pk_sorter_free(&state->late);
	free(state->layouts);
	free(state);
}

const struct pk_output_format pk_pftrace_output = {
	CHUNKS_AT_ONCE, pack, begin, encode, commit, end, free_state,
};
