/* SPDX-License-Identifier: MIT */
/* Walks over a source's events by their marks and facts, and sorts them into lanes. */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/model/event_info.h"
#include "libtrace/model/marks.h"
#include "libtrace/plan/plan.h"

#define PK_CORRELATION_MASK (((uint64_t)1 << 47) - 1)

/* What the cut needs of an event's record. */
struct pk_facts {
	union {
		int64_t duration;
		uint64_t name;
	};
	uint64_t id, correlation;
	bool is_kernel;
	uint8_t phase, flags;
};

enum {
	PK_FACT_UNWANTED = PK_EVENT_UNWANTED,
	PK_FACT_DEVICE_WORK = 2,
	PK_FACT_CORRELATED = PK_EVENT_CORRELATED,
	PK_FACT_BIND_ID = PK_EVENT_BIND_ID,
	PK_FACT_STARTS_ARROW = PK_EVENT_STARTS_FLOW,
	PK_FACT_TO_NEXT = PK_EVENT_TO_NEXT,
	PK_FACT_LANDMARK = 64,
};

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

/* Visits the events of the included traces in the source's order. It needs pk_needs_event_info().
 */
int pk_walk_events(const struct pk_env *env, const struct pk_source_plan *source, pk_event_fn visit,
		   void *context, struct pk_error *err);
