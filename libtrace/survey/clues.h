/* SPDX-License-Identifier: MIT */
/* Finds the sources that could have the same events, without reading their text. */
#pragma once

#include "libtrace/model/source.h"

struct pk_candidate {
	struct pk_source *source;
	struct pk_activity seen; /* of all its traces */
	uint64_t slices, text_size;
	unsigned standing; /* the lower stays */
};

struct pk_clue {
	size_t later, earlier; /* among the candidates */
};

/* A zeroed one is empty. Free list when done. */
struct pk_clues {
	struct pk_clue *list;
	size_t count, capacity;
	bool (*is_plausible)(const struct pk_candidate *later, const struct pk_candidate *earlier);
};

/* Lists, in order, the plausible pairs in which many events start together. Merges take no part. */
int pk_clues_gather(const struct pk_env *env, const struct pk_candidate *candidates, size_t count,
		    struct pk_clues *clues, struct pk_error *err);

/* A profiler may tie one of its formats to Unix time, and leave the others on its own clock. */
static inline bool pk_is_on_unix_time(const struct pk_source *source)
{
	return source->base_ns || source->boot_ns;
}
