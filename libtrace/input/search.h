/* SPDX-License-Identifier: MIT */
/* The search for sources, which discover.c and unpack.c share. */
#pragma once

#include "libtrace/input/input.h"

struct pk_search {
	const struct pk_env *env;
	struct pk_sources *sources;
};

/* unpack.c: replaces the last source with its members if it is an archive. */
int pk_expand_archive(const struct pk_search *search, struct pk_source *source,
		      struct pk_error *err);
