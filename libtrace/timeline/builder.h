/* SPDX-License-Identifier: MIT */
/* A timeline while it is made. Events come in any order, so each pass sorts what the next sweeps.
 */
#pragma once

#include "libtrace/classify/classify.h"
#include "libtrace/io/sorter.h"
#include "libtrace/timeline/timeline.h"

/* Further flags of an entry, beside those of its record. Those of a flow's end fit in a byte. */
enum {
	PK_ENTRY_GOES_ON = 0x40,   /* a flow's end at which its next part starts */
	PK_ENTRY_IS_FLOW = 0x100,  /* one end of it */
	PK_ENTRY_ATTACHED = 0x200, /* a flow's end that belongs to the slice before it */
	PK_ENTRY_IS_END = 0x400,   /* of a begin */
	PK_ENTRY_PAIRED = 0x800,
	PK_ENTRY_HAS_FLOW =
		0x1000, /* a slice that carries the next event, whose flags are its kind */
};

/* An event on its way to its track. The item has the track as key and as track, and the link as
 * tag.
 */
struct pk_entry {
	struct pk_item item;
	union {
		uint64_t end_mark;
		uint64_t name_hash; /* until it is paired */
	};
	uint32_t name, category, detail;
	struct pk_class is;
	uint64_t flow_link; /* if PK_ENTRY_HAS_FLOW */
};

#define PK_ENTRY_SORTER(environment, by_length)                                         \
	((struct pk_sorter){ .env = (environment),                                      \
			     .extra = sizeof(struct pk_entry) - sizeof(struct pk_item), \
			     .longest_first = (by_length) })

/* A flow's end with its slice. The item's key is the flow's id, and its tag the slice's mark. */
struct pk_bound_end {
	struct pk_item item; /* end is the slice's start, and track its track */
	uint64_t slice;
};

/* Keeps the keys of async spans apart from the numbers of tracks. */
#define PK_ASYNC_ID (UINT64_C(1) << 63)

/* Added to a mark while it is sorted, so that a kernel or a call lies inside a range of its times.
 */
#define PK_INNERMOST (UINT64_C(1) << 62)

struct pk_builder {
	const struct pk_env *env;
	struct pk_source *source;
	bool is_whole; /* it has every slice and flow, and not only those that analyses read */
	struct pk_sorter halves;       /* begins and ends */
	struct pk_sorter tracks;       /* slices and the ends of flows */
	struct pk_sorter flows;	       /* their ends, by id; see attach() in flows.c */
	struct pk_sorter correlations; /* by trace and correlation; mark is the slice's id */
	struct pk_sorter launches; /* by the work's id; mark is the launch's, and end its start */
	struct pk_sorter work;	   /* by device */
	bool *has_loose_flows;	   /* for each track: ends that must look for their slices */
	uint8_t *process_kinds;
	bool *has_collectives_process; /* for each trace */
	uint32_t
		*launchers; /* for each track, one more than the process that its flows come from */
	struct pk_timeline *timeline; /* once the slices are written */
};

static inline struct pk_slice pk_slice_of(const struct pk_entry *entry)
{
	const struct pk_item *item = &entry->item;

	return (struct pk_slice){
		.time = { item->time, item->end },
		.mark = item->mark & ~PK_INNERMOST,
		.end_mark = entry->end_mark,
		.parent = PK_NO_SLICE,
		.op = PK_NO_SLICE,
		.frame = PK_NO_SLICE,
		.name = entry->name,
		.category = entry->category,
		.detail = entry->detail,
		.track = item->track & 0xffffff,
		.flags = (item->flags & (PK_SLICE_UNWANTED | PK_SLICE_CORRELATED)) |
			 (item->flags & PK_ENTRY_PAIRED ? PK_SLICE_PAIRED : 0),
		.is = entry->is,
	};
}

/* A cut by time or by kind needs no launches, and neither does the layout of JSON. */
static inline bool pk_finds_launches(const struct pk_env *env)
{
	return pk_needs_timeline(env) || pk_writes_protobuf(env);
}

static inline struct pk_process *pk_process_of(const struct pk_source *source, uint32_t track)
{
	return &source->processes[source->tracks[track].process];
}

static inline struct pk_trace *pk_trace_of(const struct pk_source *source, uint32_t track)
{
	return &source->traces[pk_process_of(source, track)->trace_number];
}

/* gather.c: fills halves and tracks, and writes the details and the texts. */
int pk_gather_events(struct pk_builder *builder, struct pk_error *err);
int pk_add_to_track(struct pk_builder *builder, struct pk_entry *slice, struct pk_error *err);
/* halves.c: adds each begin, with its end, to the tracks or to the async spans. */
int pk_add_async_span(struct pk_builder *builder, const struct pk_entry *span, uint64_t name_hash,
		      uint32_t end_track, struct pk_error *err);
int pk_pair_halves(struct pk_builder *builder, struct pk_error *err);
/* nesting.c: writes the slices, and fills flows and correlations. */
int pk_nest_slices(struct pk_builder *builder, struct pk_error *err);

/* flows.c: a binder takes one track's slices and ends of flows in turn. A zeroed one is ready. */
struct pk_flow_binder {
	struct pk_items open;	 /* the slices that may yet be innermost, which is the last */
	struct pk_items waiting; /* ends that belong to the next slice */
	struct pk_item latest, point,
		left; /* the last slice, the last of no length, the last to end */
	bool has_point, has_left;
};

/* A slice has its id as track. */
int pk_bind_flows(struct pk_builder *builder, struct pk_flow_binder *binder,
		  const struct pk_item *item, struct pk_error *err);
/* Takes the ends that the slice itself is, or carries. */
int pk_attach_own_flows(struct pk_builder *builder, const struct pk_entry *entry,
			const struct pk_item *slice, struct pk_error *err);
void pk_flow_binder_reset(struct pk_flow_binder *binder);
/* Writes the flows, and adds those between a host and a device to the launches. */
int pk_join_flows(struct pk_builder *builder, struct pk_error *err);

/* correlations.c: adds the launches that correlations tell of. */
int pk_join_correlations(struct pk_builder *builder, struct pk_error *err);
/* work.c: writes the work, and sets the steps' spans. */
int pk_list_work(struct pk_builder *builder, struct pk_error *err);
/* collective_calls.c: work is NULL on the host. */
int pk_add_call(struct pk_builder *builder, const struct pk_slice *slice, pk_slice_id id,
		const struct pk_work *work, struct pk_error *err);

/* steps.c: these two return 0 or -ENOMEM. The second sorts and numbers what the first took. */
int pk_add_step(struct pk_process *process, unsigned marker_kind, struct pk_step step);
int pk_complete_steps(struct pk_source *source);
/* The place of the step whose marker holds that time, or PK_NO_STEP. */
int32_t pk_step_marked_at(const struct pk_trace *trace, int64_t time);
/* Each span reaches to the end of its work by now. This lets it start after the one before it. */
void pk_order_spans(struct pk_trace *trace, int64_t earlier_work_end);
/* After that. The time is INT64_MIN for a trace without a device's work. */
void pk_find_fragments(struct pk_trace *trace, int64_t last_work_start);
