/* SPDX-License-Identifier: MIT */
/* Draws a flow only if both its ends are there: note the calls, emit the work, emit the calls. */
#pragma once

#include "libtrace/input/emit.h"
#include "libtrace/input/id_set.h"

/* In place of an id, for a call or work that has none. */
#define PK_NO_LAUNCH (-1)

/* A zeroed one is empty. */
struct pk_launches {
	struct pk_id_set called, launched, started;
};

/* Finds or adds the track of a device's stream. process is a key, as for pk_emit_track(). */
int pk_emit_stream_track(struct pk_emitter *emitter, const char *process, int64_t stream,
			 struct pk_error *err);

int pk_launches_note_call(struct pk_launches *launches, int64_t id, struct pk_error *err);
/* Both emit the slice, with the id as its correlation, and its end of the flow. */
int pk_launches_emit_work(struct pk_launches *launches, struct pk_emitter *emitter,
			  const struct pk_new_event *work, int64_t id, struct pk_error *err);
int pk_launches_emit_call(struct pk_launches *launches, struct pk_emitter *emitter,
			  const struct pk_new_event *call, int64_t id, struct pk_error *err);
void pk_launches_free(struct pk_launches *launches);
