/* SPDX-License-Identifier: MIT */
/* Makes the view of a collective that model/calls.h describes. */
#include "libtrace/timeline/builder.h"

/* How far out from a launch the slices that enqueue a collective may lie. */
#define MOST_ANCESTORS 16

struct telling {
	struct pk_detail detail;
	enum pk_operation by_name; /* of the innermost slice around its launch that names one */
};

/* What the framework says of a call stands on the slices around its launch, if not on the kernel.
 */
static void inherit(struct telling *told, const struct pk_slice *slice,
		    const struct pk_detail *from)
{
	struct pk_detail *detail = &told->detail;

	if (!detail->text) {
		detail->text = from->text;
		detail->number = detail->number < 0 ? from->number : detail->number;
	}
	if (detail->bytes < 0 ||
	    (detail->counts_input && from->bytes >= 0 && !from->counts_input)) {
		detail->bytes = from->bytes;
		detail->counts_input = from->counts_input;
	}
	detail->members = detail->members ? detail->members : from->members;
	detail->peer = detail->peer < 0 ? from->peer : detail->peer;
	if (detail->operation == PK_UNKNOWN_OPERATION)
		detail->operation = from->operation;
	if (told->by_name == PK_UNKNOWN_OPERATION)
		told->by_name = slice->is.operation;
}

static int ask_ancestors(struct pk_timeline *timeline, pk_slice_id id, struct telling *told,
			 struct pk_error *err)
{
	for (size_t i = 0; i < MOST_ANCESTORS && id != PK_NO_SLICE; i++) {
		struct pk_detail detail;
		struct pk_slice slice;
		int r = pk_timeline_slice(timeline, id, &slice, err);

		if (r == 0 && (slice.is.traits & PK_ENQUEUES) &&
		    (r = pk_timeline_detail(timeline, slice.detail, &detail, err)) == 0)
			inherit(told, &slice, &detail);
		if (r < 0)
			return r;
		id = slice.parent;
	}
	return 0;
}

static enum pk_operation operation_of(const struct telling *told, struct pk_class is)
{
	if (is.library == PK_USERS_OWN)
		return is.operation;
	if (told->detail.operation != PK_UNKNOWN_OPERATION)
		return told->detail.operation;
	return told->by_name == PK_UNKNOWN_OPERATION ? is.operation : told->by_name;
}

/* An all-gather's size is that of its output. */
static int64_t bytes_of(const struct pk_detail *detail, enum pk_operation operation,
			const struct pk_trace *trace)
{
	int64_t members = detail->members ? detail->members : trace->world_size;

	if (detail->bytes < 0 || !detail->counts_input || operation != PK_ALL_GATHER)
		return detail->bytes;
	return members > 0 ? pk_narrow((pk_wide)detail->bytes * members) : -1;
}

static struct pk_call call_of(const struct pk_builder *builder, const struct pk_slice *slice,
			      const struct telling *told)
{
	const struct pk_detail *detail = &told->detail;
	enum pk_operation operation = operation_of(told, slice->is);
	const char *group = pk_timeline_text(builder->timeline, detail->text);
	/* Each rank counts its own sends and receives. */
	bool has_id = detail->number >= 0 &&
		      !(detail->peer >= 0 && (operation == PK_SEND || operation == PK_RECEIVE));

	return (struct pk_call){
		.time = slice->time,
		.launch_time = slice->time.start,
		.mark = slice->mark,
		.group = *group ? pk_hash_bytes(0, pk_span_of(group)) | 1 : 0,
		.id = has_id ? (uint64_t)detail->number : PK_NO_ID,
		.bytes = bytes_of(detail, operation, pk_trace_of(builder->source, slice->track)),
		.members = detail->members,
		.group_text = detail->text,
		.process = builder->source->tracks[slice->track].process,
		.track = slice->track,
		.device = -1,
		.peer = detail->peer,
		.library = slice->is.library,
		.operation = (uint16_t)operation,
	};
}

int pk_add_call(struct pk_builder *builder, const struct pk_slice *slice, pk_slice_id id,
		const struct pk_work *work, struct pk_error *err)
{
	struct telling told = { .by_name = PK_UNKNOWN_OPERATION };
	struct pk_call call;
	int r;

	/* The profiler lost the time of a call at 0 that lasts for 0. */
	if (!pk_matches_calls(builder->env) || (!slice->time.start && !slice->time.end))
		return 0;
	r = pk_timeline_detail(builder->timeline, slice->detail, &told.detail, err);
	if (r == 0 && work)
		r = ask_ancestors(builder->timeline, work->launch, &told, err);
	if (r < 0)
		return r;
	call = call_of(builder, slice, &told);
	call.slice = id;
	if (work)
		call.device = pk_process_of(builder->source, slice->track)->device;
	if (work && work->launch != PK_NO_SLICE)
		call.launch_time = work->launched.start;
	if (pk_calls_add(&builder->source->calls, &call) < 0)
		return pk_fail_nomem(err);
	return pk_calls_spill(&builder->source->calls, builder->env->spool, err);
}
