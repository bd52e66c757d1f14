/* SPDX-License-Identifier: MIT */
/* The first stage: from paths to sources, and from other formats to Chrome's JSON. */
#pragma once

#include "libtrace/input/sniff.h"
#include "libtrace/model/source.h"

/* discover.c: adds the sources that a file, folder, archive or pipe holds. */
int pk_discover(const struct pk_env *env, const char *path, struct pk_sources *sources,
		struct pk_error *err);

struct pk_emitter;

/* A format is converted to Chrome's JSON in the spool, which is then surveyed like any trace. */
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
/* Converts a foreign source, which leaves its content unknown again if it is a trace. */
int pk_convert(const struct pk_env *env, struct pk_source *source, struct pk_error *err);
