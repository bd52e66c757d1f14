/* SPDX-License-Identifier: MIT */
/*
 * Pulls JSON from a stream a value at a time, mending what can be mended.
 *
 * When the text is at fault a call returns a negative errno, leaves err alone, and describes the
 * fault in the reader, because the caller may choose to carry on past it.
 */
#pragma once

#include "libtrace/io/env.h"
#include "libtrace/io/stream.h"
#include "libtrace/json/repair.h"

#define PK_END_OF_TEXT 256
/* What the window holds once it is opened: enough to tell what a file is. */
#define PK_HEAD_SIZE 512

struct pk_fault {
	const char *cause; /* NULL if there is none */
	int code;
	uint64_t start, place; /* of the value, and of the fault in it */
	bool is_truncated;
};

struct pk_reader {
	const struct pk_tuning *tuning;
	struct pk_stream stream;
	struct pk_buf window; /* with scan padding */
	size_t at;	      /* the next byte of the window */
	uint64_t window_offset;

	bool before_first; /* of the innermost container's items */
	struct pk_buf key; /* of the current member, with its quotes */
	struct pk_repair repair;
	struct pk_repair_counts repairs;
	struct pk_fault fault;
};

/* Close the reader whether or not this succeeds. */
int pk_reader_open(struct pk_reader *reader, const struct pk_env *env, const struct pk_store *store,
		   struct pk_error *err);
void pk_reader_close(struct pk_reader *reader);

static inline uint64_t pk_reader_offset(const struct pk_reader *reader)
{
	return reader->window_offset + reader->at;
}

/* What is left of the window. */
static inline struct pk_span pk_reader_rest(const struct pk_reader *reader)
{
	return (struct pk_span){ reader->window.data + reader->at,
				 reader->window.len - reader->at };
}

static inline struct pk_span pk_reader_key(const struct pk_reader *reader)
{
	return (struct pk_span){ reader->key.data, reader->key.len };
}

/* Drops what was read from the window, and reads more or appends the given text. */
int pk_reader_fill(struct pk_reader *reader, struct pk_error *err);
int pk_reader_append(struct pk_reader *reader, struct pk_span text, struct pk_error *err);

/* Skips white space and returns the next byte, or PK_END_OF_TEXT. */
int pk_reader_peek(struct pk_reader *reader, struct pk_error *err);
/* Gives the next value as strict JSON, lent until the next call. The first does not move past it.
 */
int pk_reader_preview(struct pk_reader *reader, unsigned depth, struct pk_span *value,
		      struct pk_error *err);
int pk_reader_value(struct pk_reader *reader, unsigned depth, struct pk_span *value,
		    struct pk_error *err);
/* Passes over a value, entering the outer levels of it so that it may be of any size. */
int pk_reader_skip(struct pk_reader *reader, unsigned levels, struct pk_error *err);

/* Takes '{' or '['. */
int pk_reader_enter(struct pk_reader *reader, char opener, struct pk_error *err);
/* Moves to the next item and returns 1, or takes closer and returns 0. '}' also reads the key. */
int pk_reader_next(struct pk_reader *reader, char closer, struct pk_error *err);

/* Both describe a fault in the value that starts at the next byte, and return its code. */
int pk_reader_fault(struct pk_reader *reader, const char *cause);
int pk_reader_refusal(struct pk_reader *reader, enum pk_verdict verdict, const char *cause,
		      size_t place);
