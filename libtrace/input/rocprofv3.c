/* SPDX-License-Identifier: MIT */
/*
 * Turns rocprofv3's records into slices and flows. Two readers go through the file, one process at
 * a time: the first learns the tables, wherever they stand, and the second converts the records.
 */
#include "libtrace/input/rocprofv3.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/json/number.h"
#include "libtrace/model/losses.h"

#define TOP_KEY "rocprofiler-sdk-tool"

struct conversion {
	struct pk_emitter *emitter;
	struct pk_reader ahead, behind;
	struct pk_v3_tables tables;
	uint64_t process_number;
	struct pk_buf metadata;
	struct pk_names counter_names; /* of the dispatch at hand */
	double *sums;
	size_t sum_capacity;
	char process[64], thread[64], name[64];
};

static const char *agent_name(struct conversion *c, uint64_t handle)
{
	const char *name = pk_v3_text(&c->tables, PK_V3_AGENTS, handle, 0);

	if (name)
		snprintf(c->process, sizeof(c->process), "%s", name);
	else
		snprintf(c->process, sizeof(c->process), "agent %" PRIu64, handle);
	return c->process;
}

/* The queues of two processes are two tracks, even if their numbers are equal. */
static const char *track_name(struct conversion *c, const char *kind, uint64_t number)
{
	int len = snprintf(c->thread, sizeof(c->thread), "%s %" PRIu64, kind, number);

	if (c->process_number)
		snprintf(c->thread + len, sizeof(c->thread) - len, " of pid %" PRIu64,
			 c->tables.pid);
	return c->thread;
}

/* After agent_name(). A record of an early release has no stream, and then its queue stands in. */
static void add_stream(struct conversion *c, struct pk_span record, uint64_t queue)
{
	struct pk_span stream = pk_span_member(record, "stream_id");
	const char *number = strchr(c->process, ' ') + 1;
	uint64_t device = 0;

	pk_parse_u64(number, strlen(number), &device);
	pk_emit_arg_stream(c->emitter, (int64_t)device,
			   (int64_t)(stream.at ? pk_v3_number(stream, "handle", NULL) : queue));
}

static void describe_dispatch(struct conversion *c, struct pk_span record,
			      struct pk_new_event *slice)
{
	static const char *const copied[] = { "dispatch_id", "grid_size", "workgroup_size",
					      "private_segment_size", "group_segment_size" };
	struct pk_span info = pk_span_member(record, "dispatch_info");
	uint64_t kernel = pk_v3_number(info, "kernel_id", NULL);
	const char *new_name = pk_v3_text(&c->tables, PK_V3_NEW_NAMES,
					  pk_v3_number(record, "correlation_id", "external"), 0);

	slice->category = pk_span_of("kernel");
	agent_name(c, pk_v3_number(info, "agent_id", "handle"));
	track_name(c, "queue", pk_v3_number(info, "queue_id", "handle"));
	add_stream(c, record, pk_v3_number(info, "queue_id", "handle"));
	slice->name = pk_span_of(pk_v3_text(&c->tables, PK_V3_KERNELS, kernel, 0));
	snprintf(c->name, sizeof(c->name), "kernel %" PRIu64, kernel);
	for (size_t i = 0; i < PK_COUNT(copied); i++)
		pk_emit_arg_json(c->emitter, copied[i], pk_span_member(info, copied[i]));
	if (new_name && slice->name.at)
		pk_emit_arg_text(c->emitter, "kernel_name", slice->name);
	if (new_name)
		slice->name = pk_span_of(new_name);
}

/* With as many decimals as 64 bits hold. */
static bool read_value(struct pk_span text, double *value)
{
	long double unit = 1e18L;
	int64_t units;

	for (int scale = 18; text.len && scale >= 0; scale -= 3) {
		if (pk_parse_decimal(text, scale, &units)) {
			*value = (double)(units / unit);
			return true;
		}
		unit /= 1000;
	}
	return false;
}

static int add_to_sum(struct conversion *c, uint64_t counter, double value)
{
	const char *name = pk_v3_text(&c->tables, PK_V3_COUNTERS, counter, 0);
	size_t count = c->counter_names.count;
	char number[32];
	ssize_t place;

	if (!name) {
		snprintf(number, sizeof(number), "counter %" PRIu64, counter);
		name = number;
	}
	place = pk_names_add(&c->counter_names, name, strlen(name));
	if (place < 0 || PK_GROW(c->sums, c->sum_capacity, count + 1) < 0)
		return -ENOMEM;
	c->sums[count] = 0;
	c->sums[place] += value;
	return 0;
}

/* A counter has a value for each part of the GPU, and rocprofv3's CSV too gives their sum. */
static int add_counters(struct conversion *c, struct pk_span record, struct pk_error *err)
{
	struct pk_walk walk = pk_walk_start(pk_span_member(record, "records"));
	double value;
	int r = 0;

	while (r == 0 && pk_walk_next(&walk)) {
		if (read_value(pk_span_member(walk.value, "value"), &value))
			r = add_to_sum(c, pk_v3_number(walk.value, "counter_id", "handle"), value);
		else
			pk_emit_unshown(c->emitter, "counter values that are no numbers", 1);
	}
	for (size_t i = 0; r == 0 && i < c->counter_names.count; i++)
		pk_emit_arg_double(c->emitter, pk_names_get(&c->counter_names, i, NULL),
				   c->sums[i]);
	pk_names_free(&c->counter_names);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

static void name_by_operation(struct conversion *c, struct pk_span record,
			      struct pk_new_event *slice)
{
	uint64_t operation = pk_v3_number(record, "operation", NULL);

	slice->name = pk_span_of(pk_v3_text(&c->tables, PK_V3_OPERATIONS,
					    pk_v3_number(record, "kind", NULL), operation));
	snprintf(c->name, sizeof(c->name), "operation %" PRIu64, operation);
}

/* A copy is shown under the GPU that it writes to, or else the one that it reads from. */
static void describe_copy(struct conversion *c, struct pk_span record, struct pk_new_event *slice)
{
	uint64_t from = pk_v3_number(record, "src_agent_id", "handle");
	uint64_t to = pk_v3_number(record, "dst_agent_id", "handle");
	bool inward = *agent_name(c, to) == 'G';

	snprintf(c->thread, sizeof(c->thread), "copies %s %.40s", inward ? "from" : "to",
		 agent_name(c, inward ? from : to));
	agent_name(c, inward ? to : from);
	add_stream(c, record, 0);
	name_by_operation(c, record, slice);
	pk_emit_arg_json(c->emitter, "bytes", pk_span_member(record, "bytes"));
}

static void describe_call(struct conversion *c, struct pk_span record, struct pk_new_event *slice)
{
	snprintf(c->process, sizeof(c->process), "CPU (pid %" PRIu64 ")", c->tables.pid);
	snprintf(c->thread, sizeof(c->thread), "%" PRIu64, pk_v3_number(record, "thread_id", NULL));
	name_by_operation(c, record, slice);
}

static int lose_record(struct conversion *c, struct pk_span record, const char *cause,
		       struct pk_error *err)
{
	uint64_t end = pk_reader_offset(&c->behind), start = end - PK_MIN(end, record.len);
	int r;

	c->behind.fault = (struct pk_fault){ cause, -EBADMSG, start, start, false };
	r = pk_loss_add_fault(c->emitter->source, &c->behind, 1, err);
	return r < 0 ? r : pk_losses_check(c->emitter->env, c->emitter->source, err);
}

static int emit_record(struct conversion *c, size_t array, struct pk_span record,
		       struct pk_new_event *slice, struct pk_error *err)
{
	uint64_t id = pk_v3_number(record, "correlation_id", "internal");
	bool is_api = array >= PK_V3_FIRST_API;
	int r;

	if (id && array != PK_V3_MARKER_CALLS)
		pk_emit_arg_number(c->emitter, "correlation",
				   pk_v3_unique_id(c->process_number, id));
	if (array <= PK_V3_DISPATCHES)
		describe_dispatch(c, record, slice);
	else if (array == PK_V3_COPIES)
		describe_copy(c, record, slice);
	else
		describe_call(c, record, slice);
	if (array == PK_V3_MARKER_CALLS && pk_v3_text(&c->tables, PK_V3_MARKERS, id, 0))
		slice->name = pk_span_of(pk_v3_text(&c->tables, PK_V3_MARKERS, id, 0));
	if (!slice->name.at)
		slice->name = pk_span_of(c->name);
	slice->track =
		pk_emit_track(c->emitter, pk_span_of(c->process), pk_span_of(c->thread), err);
	if (slice->track < 0)
		return slice->track;
	if (array == PK_V3_COPIES)
		pk_emit_track_is_flat(c->emitter, slice->track);
	r = pk_emit_slice(c->emitter, slice, err);
	if (r == 0 && array != PK_V3_MARKER_CALLS &&
	    pk_id_set_has(&c->tables.ids, is_api ? PK_V3_LAUNCHED : PK_V3_CALLED, id))
		pk_emit_launch(c->emitter, is_api ? 's' : 'f',
			       pk_v3_unique_id(c->process_number, id));
	return r;
}

/* A dispatch that was both traced and counted has two records. */
static bool is_shown_with_counters(struct conversion *c, struct pk_span dispatch)
{
	return pk_id_set_has(&c->tables.ids, PK_V3_COUNTED,
			     pk_v3_number(dispatch, "dispatch_info", "dispatch_id"));
}

static int convert_record(void *context, size_t array, struct pk_span record, struct pk_error *err)
{
	struct conversion *c = context;
	struct pk_span timed = pk_v3_timed_part(array, record);
	struct pk_new_event slice = { .category =
					      pk_v3_category(pk_span_of(pk_v3_array_name(array))) };
	const char *defect = "the record has no times";
	uint64_t start, end;

	if (!timed.at)
		pk_emit_unshown(c->emitter, "counter_collection without times", 1);
	if (!timed.at || (array == PK_V3_DISPATCHES && is_shown_with_counters(c, record)))
		return 0;
	if (pk_span_u64(pk_span_member(timed, "start_timestamp"), &start) &&
	    pk_span_u64(pk_span_member(timed, "end_timestamp"), &end))
		defect = pk_slice_set_times(&slice, start, end);
	if (defect)
		return lose_record(c, record, defect, err);
	if (array == PK_V3_COUNTED_DISPATCHES && add_counters(c, record, err) < 0)
		return -ENOMEM;
	return emit_record(c, array, timed, &slice, err);
}

static void emit_models(const struct conversion *c)
{
	const char *model;

	for (int gpu = 0; (model = pk_v3_text(&c->tables, PK_V3_MODELS, gpu, 0)); gpu++)
		pk_emit_device(c->emitter, gpu, pk_span_of(model));
}

static int convert_process(struct conversion *c, struct pk_error *err)
{
	struct pk_reader *reader = &c->behind;
	int r;

	pk_v3_tables_free(&c->tables);
	r = pk_reader_next(&c->ahead, ']', err);
	if (r > 0)
		r = pk_v3_read_tables(&c->tables, &c->ahead, &c->metadata, err);
	/* The second reader will meet the same fault, once it has converted what precedes it. */
	if (r < 0 && !c->ahead.fault.cause)
		return r;
	if (!c->process_number)
		emit_models(c);
	r = pk_reader_enter(reader, '{', err);
	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0) {
		if (pk_v3_holds_records(pk_reader_key(reader)))
			r = pk_v3_read_records(reader, convert_record, c, c->emitter, err);
		else
			r = pk_reader_skip(reader, 2, err);
	}
	if (r == 0 && c->ahead.fault.cause) {
		reader->fault = c->ahead.fault;
		return -EBADMSG;
	}
	return r;
}

static int enter_processes(struct pk_reader *reader, struct pk_error *err)
{
	int r;

	reader->at = pk_bom_length(reader->window.data, reader->window.len);
	r = pk_reader_enter(reader, '{', err);
	while (r == 0 && (r = pk_reader_next(reader, '}', err)) > 0 &&
	       !pk_span_is(pk_reader_key(reader), TOP_KEY))
		r = pk_reader_skip(reader, 0, err);
	return r < 0 ? r : pk_reader_enter(reader, '[', err);
}

static int read_to_end(struct pk_reader *reader, struct pk_error *err)
{
	int r;

	while ((r = pk_reader_next(reader, '}', err)) > 0 &&
	       (r = pk_reader_skip(reader, 2, err)) == 0)
		;
	if (r == 0 && (r = pk_reader_peek(reader, err)) >= 0)
		r = r == PK_END_OF_TEXT ? 0
					: pk_reader_fault(reader, "more text follows the results");
	return r;
}

static int convert_all(struct conversion *c, struct pk_error *err)
{
	struct pk_source *source = c->emitter->source;
	int r = enter_processes(&c->behind, err);

	if (r == 0)
		r = enter_processes(&c->ahead, err);
	for (; r == 0 && (r = pk_reader_next(&c->behind, ']', err)) > 0; c->process_number++)
		r = convert_process(c, err);
	if (r == 0)
		r = read_to_end(&c->behind, err);
	if (r < 0 && c->behind.fault.cause)
		r = pk_loss_add_fault(source, &c->behind, 0, err);
	if (r == 0)
		r = pk_loss_add_damage(source, &c->behind.stream, err);
	pk_repair_counts_add(&source->repairs, &c->behind.repairs);
	return r < 0 ? r : pk_losses_check(c->emitter->env, source, err);
}

static int convert(struct pk_emitter *emitter, struct pk_error *err)
{
	struct conversion c = { .emitter = emitter };
	int r = pk_reader_open(&c.ahead, emitter->env, &emitter->source->store, err);

	if (r == 0)
		r = pk_reader_open(&c.behind, emitter->env, &emitter->source->store, err);
	if (r == 0)
		r = convert_all(&c, err);
	if (r == 0 && c.metadata.failed)
		r = pk_fail_nomem(err);
	pk_emit_member(emitter, "metadata", (struct pk_span){ c.metadata.data, c.metadata.len });
	pk_reader_close(&c.ahead);
	pk_reader_close(&c.behind);
	pk_v3_tables_free(&c.tables);
	pk_buf_free(&c.metadata);
	free(c.sums);
	return r < 0 ? r : 1;
}

const struct pk_input_format pk_rocprofv3_format = { .json_key = TOP_KEY, .convert = convert };
