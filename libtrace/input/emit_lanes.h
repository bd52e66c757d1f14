/* SPDX-License-Identifier: MIT */
/* What the emitter's own files share. Readers need only emit.h. */
#pragma once

#include "libtrace/model/source.h"

struct pk_emitter;

struct pk_new_process {
	char *name; /* escaped, or NULL */
	int64_t order, rank;
	bool has_rank, has_ordered_lanes;
};

struct pk_new_lane {
	char *place; /* its events' pid and tid, as JSON members that lack the last quote */
	size_t place_len;
	char *name; /* escaped, or NULL */
	int64_t order;
	uint32_t process;
	uint32_t extra_rows; /* the further lanes that its overlapping slices need */
	bool is_used, is_flat;
};

struct pk_new_lanes {
	struct pk_names keys, process_keys; /* as the source will know them */
	struct pk_new_lane *list;
	struct pk_new_process *processes;
	size_t capacity, process_capacity;
	struct pk_names aliases;
	int *aliased;
	size_t alias_capacity;
	int64_t rank;
	bool has_rank;
	struct pk_buf key;
};

/* emit.c: returns where an event's text goes, after what parts it from the one before. */
struct pk_buf *pk_emit_next(struct pk_emitter *emitter);

/* emit_lanes.c: tells the source of its traces, processes and lanes, and writes lanes' names. */
int pk_emit_declare_lanes(struct pk_emitter *emitter, struct pk_error *err);
/* Adds what follows the tid of a lane in that of one of its extra rows, which count from 1. */
void pk_add_row_suffix(struct pk_buf *text, uint32_t row);
void pk_new_lanes_free(struct pk_new_lanes *lanes);
