/* SPDX-License-Identifier: MIT */
/* A layout while it is made. All its times are the output's, since a drift can make two equal. */
#pragma once

#include "libtrace/input/rows.h"
#include "libtrace/lanes/binding.h"
#include "libtrace/lanes/layout/layout.h"

#define PK_NO_MARK UINT64_MAX

/* Further flags of items. */
enum {
	PK_ITEM_LEAF = 0x1000,	/* nothing is drawn inside it */
	PK_ITEM_PAIR = 0x2000,	/* its tag is the mark of its end, or PK_NO_MARK */
	PK_ITEM_STEP = 0x4000,	/* an arrow's end at which the next arrow starts */
	PK_ITEM_DRAWN = 0x8000, /* an arrow starts at it already */
};

/* The keys of async lanes. Their items have a number for the process and name as their lane. */
#define PK_ASYNC_LANE (UINT64_C(1) << 63)

struct pk_stacker {
	uint64_t lane;
	struct pk_rows placed;
	struct pk_stack *rows;
	size_t row_count, row_capacity;
	size_t extra_rows; /* of all lanes so far */
};

struct pk_aim {
	uint64_t lane;
	struct pk_items open;	    /* the slices that may yet be innermost, which is the last */
	struct pk_items waiting;    /* ends that belong to the next slice */
	struct pk_item point, left; /* the last slice of no length, and the last to end */
	bool has_point, has_left;
};

struct pk_draft {
	const struct pk_env *env;
	const struct pk_source_plan *source;
	struct pk_layout *layout;
	struct pk_sorter pairs, spans, lanes, arrows, notes;
	struct pk_names span_names;
	struct pk_stacker stacker;
	struct pk_aim aim;
	uint64_t arrow_count;
	uint8_t *has_launch;	/* a bit for each mark */
	uint64_t unjoined_work; /* has a correlation, and no launch yet */
};

static inline int pk_draft_note(struct pk_draft *draft, uint64_t mark, enum pk_note_kind kind,
				uint64_t value, struct pk_error *err)
{
	const struct pk_item note = { .key = mark, .mark = value, .precedence = (uint8_t)kind };

	return pk_sorter_add(&draft->notes, &note, err);
}

static inline bool pk_is_correlated_work(unsigned flags)
{
	return (flags & PK_FACT_CORRELATED) && (flags & PK_FACT_DEVICE_WORK);
}

/* stacking.c: takes the slices of each lane by start, the longer first. */
int pk_stack_slice(struct pk_draft *draft, const struct pk_item *slice, struct pk_error *err);
int pk_stack_leave_lane(struct pk_draft *draft, struct pk_error *err);
void pk_stacker_free(struct pk_stacker *stacker);

/* async_spans.c: the first takes a span whose tag is its end's mark, the second fills lanes. */
int pk_add_span(struct pk_draft *draft, const struct pk_item *span, uint64_t id, uint64_t name,
		struct pk_error *err);
int pk_group_spans(struct pk_draft *draft, struct pk_error *err);

/* joining.c: pk_aim() takes each item of the lanes' sweep, and finds each end's slice. */
int pk_aim(struct pk_draft *draft, const struct pk_item *item, struct pk_error *err);
int pk_attach_end(struct pk_draft *draft, const struct pk_item *end, const struct pk_item *slice,
		  struct pk_error *err);
int pk_join_ends(struct pk_draft *draft, struct pk_error *err);
/* Both items have their slice's mark as tag, and its start as end. */
int pk_draw_arrow(struct pk_draft *draft, const struct pk_item *from, const struct pk_item *to,
		  struct pk_error *err);

/* correlations.c: draws an arrow to the device work that has none, from the call of its id. */
int pk_join_by_correlation(struct pk_draft *draft, struct pk_error *err);
