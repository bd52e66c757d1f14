/* SPDX-License-Identifier: MIT */
/* What the emitter's own files share. Readers need only emit.h. */
#pragma once

#include "libtrace/model/source.h"

struct pk_emitter;

/* Any numbers that tell a reader's tracks apart. */
struct pk_track_alias {
	uint64_t kind, process, device, thread;
};

struct pk_new_process {
	char *name; /* escaped, or NULL */
	int64_t order, rank;
	uint32_t worker;
	bool has_rank, has_worker, has_ordered_tracks;
};

struct pk_new_track {
	char *place; /* its events' pid and tid, as JSON members */
	size_t place_len;
	struct pk_span pid, tid; /* their values in there */
	char *name;		 /* escaped, or NULL */
	int64_t order;
	uint32_t process;
	bool is_used, is_flat;
};

struct pk_new_tracks {
	struct pk_names keys, process_keys; /* as the source will know them */
	struct pk_new_track *list;
	struct pk_new_process *processes;
	size_t capacity, process_capacity;
	struct pk_names aliases;
	int *aliased;
	size_t alias_capacity;
	struct pk_recent_alias {
		struct pk_track_alias alias;
		int track_plus_one;
	} recent[16];
	int64_t rank;
	bool has_rank;
	struct pk_buf key;
};

/* emit_tracks.c: tells the source of its traces, processes and tracks, and starts its trace. */
int pk_emit_declare_tracks(struct pk_emitter *emitter, struct pk_error *err);
void pk_new_tracks_free(struct pk_new_tracks *tracks);
