/* SPDX-License-Identifier: MIT */
/* What the emitter's own files share. Readers need only emit.h. */
#pragma once

#include "libtrace/model/source.h"

struct pk_emitter;
struct pk_new_event;

/* Where these stand in the line of every event. */
#define PK_EMIT_PHASE_AT (sizeof("{\"ph\":\"") - 1)
#define PK_EMIT_PLACE_AT (PK_EMIT_PHASE_AT + sizeof("X\",") - 1)

/* Any numbers that tell a reader's lanes apart. */
struct pk_lane_alias {
	uint64_t kind, process, device, thread;
};

struct pk_new_process {
	char *name; /* escaped, or NULL */
	int64_t order, rank;
	uint32_t worker;
	bool has_rank, has_worker, has_ordered_lanes;
};

struct pk_new_lane {
	char *place; /* its events' pid and tid, as JSON members that lack the last quote */
	size_t place_len;
	char *name; /* escaped, or NULL */
	int64_t order;
	uint32_t process;
	uint32_t extra_rows;	 /* the further lanes that its overlapping slices need */
	struct pk_interval last; /* its latest slice */
	bool is_used, is_flat, is_unordered;
};

struct pk_new_lanes {
	struct pk_names keys, process_keys; /* as the source will know them */
	struct pk_new_lane *list;
	struct pk_new_process *processes;
	size_t capacity, process_capacity;
	struct pk_names aliases;
	int *aliased;
	size_t alias_capacity;
	struct pk_recent_alias {
		struct pk_lane_alias alias;
		int lane_plus_one;
	} recent[16];
	int64_t rank;
	bool has_rank;
	struct pk_buf key;
};

/* emit.c: returns where an event's text goes, after what parts it from the one before. */
struct pk_buf *pk_emit_next(struct pk_emitter *emitter);

/* emit_nesting.c: notes the slice that was just written; and at the end, moves those that overlap.
 */
int pk_emit_log_slice(struct pk_emitter *emitter, const struct pk_new_event *slice,
		      struct pk_error *err);
int pk_emit_nest(struct pk_emitter *emitter, struct pk_error *err);

/* emit_lanes.c: tells the source of its traces, processes and lanes, and writes lanes' names. */
int pk_emit_declare_lanes(struct pk_emitter *emitter, struct pk_error *err);
/* Adds what follows the tid of a lane in that of one of its extra rows, which count from 1. */
void pk_add_row_suffix(struct pk_buf *text, uint32_t row);
void pk_new_lanes_free(struct pk_new_lanes *lanes);
