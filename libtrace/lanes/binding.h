/* SPDX-License-Identifier: MIT */
/*
 * An arrow's end names no slice, only a lane and a time. A sweep along the lanes binds each end to
 * its slice, and a second one, by the arrows' ids, joins the ends.
 */
#pragma once

#include "libtrace/lanes/walk.h"

/* A sweep of this sorter meets each lane's slices in the order of their nesting. */
#define PK_LANE_SORTER(environment) \
	((struct pk_sorter){ .env = (environment), .longest_first = true })

/* Takes a slice or an arrow's end as the walk gives it, or a pair as a slice. */
int pk_lanes_add(struct pk_sorter *lanes, const struct pk_item *item, struct pk_error *err);

/* Set the first two fields and zero the rest. */
struct pk_binder {
	/* slice is NULL if the end has none. */
	int (*bound)(void *context, const struct pk_item *end, const struct pk_item *slice,
		     struct pk_error *err);
	void *context;
	uint64_t lane;
	struct pk_items open;	 /* the slices that may yet be innermost, which is the last */
	struct pk_items waiting; /* ends that are bound to the next slice */
};

/* A pk_item_fn for the sweep of the lanes. Its context is a binder. */
int pk_bind(void *context, const struct pk_item *item, struct pk_error *err);
void pk_binder_free(struct pk_binder *binder);

/* Takes an end. Only its time and flags count here; its mark, end, tag and lane are the caller's.
 */
int pk_arrows_add(struct pk_sorter *arrows, uint64_t id, const struct pk_item *end,
		  struct pk_error *err);
/* The visitor may note things in start, which comes again for each further end of its chain. */
typedef int (*pk_arrow_fn)(void *context, struct pk_item *start, const struct pk_item *end,
			   struct pk_error *err);
/* Visits each end that has a start. Where an id is used again, ends answer starts in turn. */
int pk_arrows_sweep(struct pk_sorter *arrows, pk_arrow_fn visit, void *context,
		    struct pk_error *err);
