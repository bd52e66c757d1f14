/* SPDX-License-Identifier: MIT */
/* Walks the messages of a source that are too large for memory. */
#pragma once

#include "libtrace/input/emit.h"
#include "libtrace/io/wire.h"

/* Reads forwards only. Damage gives -EBADMSG, which pk_fields_recover() turns into a loss. */
struct pk_fields {
	struct pk_emitter *emitter;
	struct pk_stream stream;
	struct pk_buf window; /* ends at the stream's offset */
	const char *fault;    /* damage that is not yet recorded */
	uint64_t fault_offset;
	bool is_truncated; /* which ends every walk */
};

struct pk_field_walk {
	struct pk_fields *fields;
	uint64_t start, body, next; /* of the current field, of its bytes, and past it */
	uint64_t end;		    /* of the message */
	struct pk_wire_field field; /* its bytes are there only after pk_field_load() */
};

/* Starts a walk of the whole source. Close the fields whether or not this succeeds. */
int pk_fields_open(struct pk_fields *fields, struct pk_emitter *emitter, struct pk_field_walk *walk,
		   struct pk_error *err);
void pk_fields_close(struct pk_fields *fields);

/* Returns 1, or 0 at the end of the message. */
int pk_field_next(struct pk_field_walk *walk, struct pk_error *err);
/* The bytes are lent until any walk of these fields moves. */
int pk_field_load(struct pk_field_walk *walk, struct pk_error *err);

/* A walk of the message that is the current field. */
static inline struct pk_field_walk pk_field_enter(const struct pk_field_walk *outer)
{
	return (struct pk_field_walk){ outer->fields, .next = outer->body, .end = outer->next };
}

/* Fails unless the source is at least that long. */
int pk_fields_reach(struct pk_fields *fields, uint64_t offset, struct pk_error *err);

/* Ends a walk at damage in its current field: returns -EBADMSG. */
int pk_field_fault(const struct pk_field_walk *walk, const char *cause, struct pk_error *err);
/* Takes the result of a walk. Damage that ended it is recorded, and is 0 if the merge salvages. */
int pk_fields_recover(struct pk_fields *fields, int result, struct pk_error *err);
/* Records the loss of the current field alone. Returns 0 if the merge salvages. */
int pk_field_lose(const struct pk_field_walk *walk, const char *cause, uint64_t events,
		  struct pk_error *err);
