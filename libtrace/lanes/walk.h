/* SPDX-License-Identifier: MIT */
/* Walks over a source's events by their marks and facts, and sorts them into lanes. */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/model/facts.h"
#include "libtrace/model/marks.h"
#include "libtrace/plan/plan.h"

enum pk_item_kind {
	PK_ITEM_METADATA,
	PK_ITEM_UNTIMED,
	PK_ITEM_SLICE, /* or an instant */
	PK_ITEM_BEGIN,
	PK_ITEM_END,
	PK_ITEM_ARROW,	 /* one end of it */
	PK_ITEM_BIND_ID, /* a second item for a slice that has one */
	PK_ITEM_OTHER,
};

/* An item's flags are those of its facts, and this. */
#define PK_ITEM_ASYNC 0x100

/*
 * The item has the event's lane as key, and the id of its facts as tag. A begin or end lasts no
 * time. The visitor may change the item.
 */
typedef int (*pk_event_fn)(void *context, struct pk_item *item, const struct pk_facts *facts,
			   struct pk_error *err);

/* Visits the events of the included traces in the source's order. It needs pk_needs_facts(). */
int pk_walk_events(const struct pk_env *env, const struct pk_source_plan *source, pk_event_fn visit,
		   void *context, struct pk_error *err);
