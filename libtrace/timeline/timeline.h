/* SPDX-License-Identifier: MIT */
/*
 * A source's slices, nested, with their flows, launches and steps. It is made once, on the source's
 * own clock and before any cut. Its tables lie in the spool, so memory does not grow with events.
 */
#pragma once

#include "libtrace/model/event_info.h"
#include "libtrace/model/source.h"

#define PK_NO_MARK UINT64_MAX
#define PK_NO_STEP (-1)

/*
 * A complete event, an instant, or a begin with its end. The table has each track's slices
 * together, by start and then the longer first. Async spans are not among them. A further track's
 * slices are on its first track.
 */
struct pk_slice {
	struct pk_interval time; /* a begin without an end lasts until its trace ends */
	uint64_t mark, end_mark; /* the second is PK_NO_MARK unless it has an end event */
	/* The innermost slices of its track that hold all of it. It may be its own op or frame.
	 * They are PK_NO_SLICE if there is none, or if only a cut or a writer reads the timeline.
	 */
	pk_slice_id parent, op, frame; /* the frame is one outside the framework */
	uint32_t name, category;       /* texts; 0, the empty one, unless pk_needs_names() */
	uint32_t detail;	       /* 0 if it has none */
	uint32_t track : 24;
	uint32_t flags : 8;
	struct pk_class is;
};

enum {
	PK_SLICE_UNWANTED = PK_EVENT_UNWANTED,
	PK_SLICE_PAIRED = 2, /* it was written as a begin */
	PK_SLICE_CORRELATED = PK_EVENT_CORRELATED,
};

/* A slice on a device's track, with where it came from. The table is by device, then by start. */
struct pk_work {
	struct pk_slice slice;
	struct pk_interval launched; /* the time of its launch */
	pk_slice_id id;
	pk_slice_id launch; /* the host's slice, or PK_NO_SLICE */
	pk_slice_id op;	    /* around that */
	uint32_t launch_track;
	int32_t step; /* its place in the trace's steps, by its launch or else its start; or
			 PK_NO_STEP */
	uint8_t launch_kind;
	bool has_flow; /* a flow tells of its launch, and not only a correlation */
};

/* These two tables are in a whole timeline only. */
struct pk_async_span {
	struct pk_slice slice; /* has no parent, op or frame */
	uint64_t id, name_hash;
	uint32_t end_track;
};

struct pk_flow_end {
	uint64_t mark; /* of the flow event, or of a slice with a bind_id */
	uint64_t slice_mark;
	int64_t slice_start;
	pk_slice_id slice; /* the last two are valid unless this is PK_NO_SLICE */
	uint32_t track;
};

/*
 * A flow with steps has a row for each part, in order. A start whose id was used before also has a
 * row to itself, whose "to" has neither a mark nor a slice.
 */
struct pk_flow {
	struct pk_flow_end from, to;
	int64_t start_time;
	uint64_t reused_by; /* the mark of its first event if its id was used before; or PK_NO_MARK
			     */
	uint64_t flags;
};

enum {
	PK_FLOW_UNWANTED = PK_EVENT_UNWANTED,
	PK_FLOW_BY_BIND_ID = PK_EVENT_BIND_ID,
	PK_FLOW_CONTINUES = 2, /* it starts where the part before it ended */
};

static inline bool pk_never_ends(const struct pk_slice *slice)
{
	return (slice->flags & PK_SLICE_PAIRED) && slice->end_mark == PK_NO_MARK;
}

/* Nothing tells how long such work ran. Only a collective may well hang until the end. */
static inline bool pk_lost_its_end(const struct pk_slice *slice)
{
	return pk_never_ends(slice) && pk_is_work(slice->is) && slice->is.kind != PK_COLLECTIVE;
}

/* So many are more than the ragged ends of a recording. */
static inline bool pk_is_telling_part(uint64_t lost, uint64_t all)
{
	return lost && lost * 10 >= all;
}

/* A viewer lets a begin without an end last for ever. */
static inline struct pk_interval pk_shown_time(const struct pk_slice *slice)
{
	return (struct pk_interval){ slice->time.start,
				     pk_never_ends(slice) ? INT64_MAX : slice->time.end };
}

/* build.c: for all traces side by side, if pk_needs_timeline(). */
int pk_build_timelines(const struct pk_env *env, struct pk_sources *sources, struct pk_error *err);
/* Otherwise only a cut or a writer can need one, so those wait until it is known what is written.
 */
int pk_build_late_timelines(const struct pk_env *env, struct pk_sources *sources,
			    const struct pk_source *const *written, size_t count,
			    struct pk_error *err);

/* Reads one source's timeline. Each thread needs its own. Rows that lie close come cheaply. */
struct pk_timeline {
	const struct pk_source *source;
	struct pk_row_cache slices, work, flows, async_spans, details;
	struct pk_buf text;
	const char **texts;
	size_t text_count;
};

int pk_timeline_open(const struct pk_env *env, const struct pk_source *source,
		     struct pk_timeline **out, struct pk_error *err);
/* Accepts NULL. */
void pk_timeline_close(struct pk_timeline *timeline);

static inline int pk_timeline_slice(struct pk_timeline *timeline, pk_slice_id id,
				    struct pk_slice *slice, struct pk_error *err)
{
	return pk_row_cache_get(&timeline->slices, id, slice, sizeof(*slice), err);
}

static inline int pk_timeline_work(struct pk_timeline *timeline, uint64_t row, struct pk_work *work,
				   struct pk_error *err)
{
	return pk_row_cache_get(&timeline->work, row, work, sizeof(*work), err);
}

static inline int pk_timeline_flow(struct pk_timeline *timeline, uint64_t row, struct pk_flow *flow,
				   struct pk_error *err)
{
	return pk_row_cache_get(&timeline->flows, row, flow, sizeof(*flow), err);
}

static inline int pk_timeline_async_span(struct pk_timeline *timeline, uint64_t row,
					 struct pk_async_span *span, struct pk_error *err)
{
	return pk_row_cache_get(&timeline->async_spans, row, span, sizeof(*span), err);
}

/* Gives PK_NO_DETAIL for the number 0. */
int pk_timeline_detail(struct pk_timeline *timeline, uint32_t number, struct pk_detail *detail,
		       struct pk_error *err);

/* Without JSON's escapes. It is lent until the timeline is closed. */
static inline const char *pk_timeline_text(const struct pk_timeline *timeline, uint32_t number)
{
	return timeline->texts[number];
}

static inline size_t pk_timeline_text_count(const struct pk_timeline *timeline)
{
	return timeline->text_count;
}

/* The operator that work states, or the innermost around its launch, or else the launch call. */
struct pk_owner {
	pk_slice_id call; /* the same for all work of one call */
	uint32_t name;	  /* 0 if there is none of these */
	bool is_operator;
};

int pk_timeline_owner(struct pk_timeline *timeline, const struct pk_work *work,
		      struct pk_owner *owner, struct pk_error *err);

/* The first slice of the track that starts at or after that time; or the one past its last. */
int pk_timeline_seek(struct pk_timeline *timeline, uint32_t track, int64_t time, pk_slice_id *id,
		     struct pk_error *err);

/* steps.c: the place of the step whose span holds that time, or PK_NO_STEP. */
int32_t pk_step_at(const struct pk_trace *trace, int64_t time);
