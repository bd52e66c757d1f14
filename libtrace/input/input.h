/* SPDX-License-Identifier: MIT */
/* The first stage: from paths to sources, and from other formats to events. */
#pragma once

#include "libtrace/input/sniff.h"
#include "libtrace/model/source.h"

/* discover.c: adds the sources that a file, folder, archive or pipe holds. */
int pk_discover(const struct pk_env *env, const char *path, struct pk_sources *sources,
		struct pk_error *err);

struct pk_emitter;

/* A reader's event. Unless pk_keeps_converted_text(), its JSON has no pid, tid or times. */
struct pk_emitted {
	struct pk_json_event json; /* at the end of the sink's text, before scan padding */
	size_t size;		   /* of its whole JSON, or else an estimate of that */
	int64_t ts, duration;
	uint32_t track;		 /* the emitter's number for it */
	struct pk_span pid, tid; /* as JSON; an absent one is empty */
	bool is_leaf;		 /* its track is flat */
};

struct pk_event_sink {
	struct pk_buf *text;
	int (*take)(void *context, const struct pk_emitted *event); /* returns 0 or -ENOMEM */
	int (*spill)(void *context, struct pk_error *err);	    /* between events */
	void *context;
};

struct pk_input_format {
	/* What tells it: a top-level key, at which the survey hands over, or the first bytes. */
	const char *json_key;
	bool (*bid)(const struct pk_env *env, struct pk_span head, enum pk_look look);
	bool one_at_a_time;
	/* Reads emitter->source. Returns 1, or 0 if it is no trace after all. */
	int (*convert)(struct pk_emitter *emitter, struct pk_error *err);
};

/* formats.c: the first two return NULL if no format knows the file. */
const struct pk_input_format *pk_format_of_key(struct pk_span key);
const struct pk_input_format *pk_format_of_head(const struct pk_env *env, struct pk_span head,
						enum pk_look look);
/*
 * Hands a foreign source's events to the sink. If it is a trace, its content is then unknown again,
 * and its bytes are those of a JSON trace with nothing but its metadata.
 */
int pk_convert(const struct pk_env *env, struct pk_source *source, const struct pk_event_sink *sink,
	       struct pk_error *err);
