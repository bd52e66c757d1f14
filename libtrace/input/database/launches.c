/* SPDX-License-Identifier: MIT */
#include "libtrace/input/database/launches.h"

#include <inttypes.h>
#include <stdio.h>

#define STREAM "stream "

/* Perfetto shows the tid after the name, so the two agree, as in PyTorch's traces. */
int pk_emit_stream_track(struct pk_emitter *emitter, const char *process, int64_t stream,
			 struct pk_error *err)
{
	char name[32];
	int track;

	(void)snprintf(name, sizeof(name), STREAM "%" PRId64, stream);
	track = pk_emit_track(emitter, pk_span_of(process), pk_span_of(name + strlen(STREAM)), err);
	if (track < 0)
		return track;
	pk_emit_track_name(emitter, track, pk_span_of(name));
	pk_emit_track_is_flat(emitter, track);
	return track;
}

static int add(struct pk_id_set *set, int64_t id, struct pk_error *err)
{
	return pk_id_set_add(set, 0, id) < 0 ? pk_fail_nomem(err) : 0;
}

static int emit(struct pk_emitter *emitter, const struct pk_new_event *slice, int64_t id,
		struct pk_error *err)
{
	if (id >= 0)
		pk_emit_arg_number(emitter, "correlation", id);
	return pk_emit_slice(emitter, slice, err);
}

int pk_launches_note_call(struct pk_launches *launches, int64_t id, struct pk_error *err)
{
	return id < 0 ? 0 : add(&launches->called, id, err);
}

int pk_launches_emit_work(struct pk_launches *launches, struct pk_emitter *emitter,
			  const struct pk_new_event *work, int64_t id, struct pk_error *err)
{
	int r = emit(emitter, work, id, err);

	if (r < 0 || !pk_id_set_has(&launches->called, 0, id))
		return r;
	pk_emit_launch(emitter, 'f', id);
	return add(&launches->launched, id, err);
}

/* A runtime's call and the driver's within it may share an id, and a flow has one start. */
int pk_launches_emit_call(struct pk_launches *launches, struct pk_emitter *emitter,
			  const struct pk_new_event *call, int64_t id, struct pk_error *err)
{
	int r = emit(emitter, call, id, err);

	if (r < 0 || !pk_id_set_has(&launches->launched, 0, id) ||
	    pk_id_set_has(&launches->started, 0, id))
		return r;
	pk_emit_launch(emitter, 's', id);
	return add(&launches->started, id, err);
}

void pk_launches_free(struct pk_launches *launches)
{
	pk_id_set_free(&launches->called);
	pk_id_set_free(&launches->launched);
	pk_id_set_free(&launches->started);
}
