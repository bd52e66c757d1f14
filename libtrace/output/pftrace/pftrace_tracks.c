/* SPDX-License-Identifier: MIT */
/*
 * The descriptors of tracks. A thread whose slices fit in one row gets a thread's track. Perfetto
 * never draws another track as one with that, so a thread of several rows gets that many children
 * of its process, all of one name.
 */
#include <inttypes.h>

#include "libtrace/output/pftrace/pftrace_writer.h"

struct descriptor {
	size_t packet, track;
};

static struct descriptor open_descriptor(struct pk_buf *out, uint64_t track)
{
	struct descriptor descriptor = { .packet = pk_wire_begin(out, PF_TRACE_PACKET) };

	pk_wire_add_varint(out, PF_PACKET_SEQUENCE, PK_PFW_SEQUENCE);
	descriptor.track = pk_wire_begin(out, PF_PACKET_TRACK);
	pk_wire_add_varint(out, PF_TRACK_UUID, track);
	return descriptor;
}

static void close_descriptor(struct pk_buf *out, struct descriptor descriptor)
{
	pk_wire_end(out, descriptor.track);
	pk_wire_end(out, descriptor.packet);
}

/* Perfetto counts an empty name as an error. */
static void add_name(struct pk_buf *out, uint32_t field, struct pk_span escaped)
{
	size_t start;
	char *to;

	if (!escaped.len)
		return;
	start = pk_wire_begin(out, field);
	to = pk_buf_reserve(out, escaped.len);
	if (to)
		out->len = (size_t)(pk_put_unescaped(to, escaped) - out->data);
	pk_wire_end(out, start);
}

void pk_pfw_describe_child(struct pk_buf *out, const struct pk_pfw_place *place,
			   struct pk_span name, bool is_counter)
{
	struct descriptor descriptor = open_descriptor(out, place->track);

	pk_wire_add_varint(out, PF_TRACK_PARENT, pk_process_track(place->process));
	add_name(out, PF_TRACK_NAME, name);
	if (is_counter)
		pk_wire_add_bytes(out, PF_TRACK_COUNTER, pk_span_of(""));
	close_descriptor(out, descriptor);
}

static void ask_for_order(struct pk_buf *out)
{
	struct descriptor root = open_descriptor(out, 0);

	pk_wire_add_varint(out, PF_TRACK_PROCESS_ORDER, PF_ORDER_BY_RANK);
	pk_wire_add_varint(out, PF_TRACK_THREAD_ORDER, PF_ORDER_BY_RANK);
	close_descriptor(out, root);
}

static void describe_process(const struct pk_plan *plan, size_t place, struct pk_buf *name,
			     struct pk_buf *out)
{
	const struct pk_process_plan *process = plan->processes[place];
	struct descriptor descriptor = open_descriptor(out, pk_process_track(process));
	size_t start = pk_wire_begin(out, PF_TRACK_PROCESS);

	name->len = 0;
	pk_add_process_name(plan, process, name);
	pk_wire_add_varint(out, PF_PROCESS_PID, process->pid);
	add_name(out, PF_PROCESS_NAME, (struct pk_span){ name->data, name->len });
	pk_wire_end(out, start);
	pk_wire_add_varint(out, PF_TRACK_RANK, place);
	close_descriptor(out, descriptor);
}

struct thread {
	const struct pk_track *found;
	const struct pk_process_plan *process;
	uint32_t tid;
	bool has_rows;
	struct pk_buf *name;
	size_t own_name_len; /* the tid follows it, as Perfetto shows that of a thread */
};

static struct thread thread_of(const struct pk_source_plan *source, size_t number, bool has_rows,
			       struct pk_buf *name)
{
	const struct pk_track_plan *plan = &source->tracks[number];
	bool has_tid = strcmp(pk_track_tid_key(source->found, number), PK_ABSENT_KEY) != 0;
	struct thread thread = { &source->found->tracks[number], plan->process,
				 has_tid ? plan->tid : plan->process->pid, has_rows, .name = name };

	name->len = 0;
	if (thread.found->name)
		pk_buf_puts(name, thread.found->name);
	else if (plan->renumbered)
		pk_add_track_name(source->found, number, name);
	thread.own_name_len = name->len;
	pk_buf_printf(name, "%s %" PRIu32, name->len ? "" : "Thread", thread.tid);
	return thread;
}

static void describe_row(const struct thread *thread, uint64_t track, struct pk_buf *out)
{
	struct descriptor descriptor = open_descriptor(out, track);
	int64_t rank = PK_MAX(PK_MIN(thread->found->sort_index, INT32_MAX), INT32_MIN);
	size_t start;

	if (thread->has_rows) {
		pk_wire_add_varint(out, PF_TRACK_PARENT, pk_process_track(thread->process));
		add_name(out, PF_TRACK_NAME,
			 (struct pk_span){ thread->name->data, thread->name->len });
	}
	start = pk_wire_begin(out, thread->has_rows ? PF_TRACK_ROW_OF_THREAD : PF_TRACK_THREAD);
	pk_wire_add_varint(out, PF_THREAD_PID, thread->process->pid);
	pk_wire_add_varint(out, PF_THREAD_TID, thread->tid);
	add_name(out, PF_THREAD_NAME, (struct pk_span){ thread->name->data, thread->own_name_len });
	pk_wire_end(out, start);
	if (thread->found->has_sort_index)
		pk_wire_add_varint(out, PF_TRACK_RANK, (uint64_t)rank);
	close_descriptor(out, descriptor);
}

static int describe_source(struct pk_sink *sink, const struct pk_source_plan *source,
			   const struct pk_pftrace_layout *layout, struct pk_buf *name,
			   struct pk_error *err)
{
	int r = 0;

	for (uint32_t i = 0; r == 0 && i < source->found->track_keys.count; i++) {
		struct thread thread = thread_of(source, i, layout->row_counts[i] > 1, name);

		for (uint32_t row = 0; r == 0 && row < layout->row_counts[i]; row++) {
			describe_row(&thread, pk_row_track(layout, i, row), &sink->own.text);
			r = name->failed ? pk_fail_nomem(err) : pk_sink_spill(sink, err);
		}
	}
	return r;
}

int pk_pfw_describe_tracks(struct pk_writer *writer, const struct pk_pftrace_layout *layouts,
			   struct pk_error *err)
{
	const struct pk_plan *plan = writer->plan;
	struct pk_buf name = { 0 };
	int r = 0;

	ask_for_order(&writer->sink.own.text);
	for (size_t i = 0; r == 0 && i < plan->process_count; i++) {
		describe_process(plan, i, &name, &writer->sink.own.text);
		r = name.failed ? pk_fail_nomem(err) : pk_sink_spill(&writer->sink, err);
	}
	for (size_t i = 0; r == 0 && i < plan->written_count; i++)
		r = describe_source(&writer->sink, pk_plan_of(plan, plan->written[i]),
				    &layouts[plan->written[i]->number], &name, err);
	pk_buf_free(&name);
	return r;
}
