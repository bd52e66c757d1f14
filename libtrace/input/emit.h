/* SPDX-License-Identifier: MIT */
/* Writes the events of a converted source. Text is plain UTF-8: only this file escapes it. */
#pragma once

#include "libtrace/input/input.h"

/* A zeroed emitter with the first two fields set is ready. */
struct pk_emitter {
	const struct pk_env *env;
	struct pk_source *source;
	struct pk_spooled trace;
	struct pk_buf args, members;
};

struct pk_new_event {
	char phase;
	/* A number is the pid or tid, and other text becomes the name of the process or thread. */
	struct pk_span process, thread;
	struct pk_span category, name;
	uint64_t start_ns, end_ns; /* the end of an X only */
	uint64_t id;		   /* of the phases that have a global one */
};

/* These give the next event an arg. A failure shows when the event is emitted. */
void pk_emit_arg_text(struct pk_emitter *emitter, const char *key, struct pk_span text);
void pk_emit_arg_number(struct pk_emitter *emitter, const char *key, uint64_t number);
void pk_emit_arg_json(struct pk_emitter *emitter, const char *key, struct pk_span value);

/* Why the slice's times cannot be used, or NULL. */
const char *pk_slice_defect(const struct pk_new_event *slice);
int pk_emit_event(struct pk_emitter *emitter, const struct pk_new_event *event,
		  struct pk_error *err);
/* Adds one end of a launch's arrow at the start of the slice; phase is 's' or 'f'. */
int pk_emit_launch(struct pk_emitter *emitter, const struct pk_new_event *slice, char phase,
		   uint64_t id, struct pk_error *err);
/* Adds a top-level member, whose value is JSON. */
void pk_emit_member(struct pk_emitter *emitter, const char *key, struct pk_span value);

/* Puts the trace in the place of the source's bytes. */
int pk_emit_finish(struct pk_emitter *emitter, struct pk_error *err);
void pk_emitter_free(struct pk_emitter *emitter);
