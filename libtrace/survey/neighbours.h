/* SPDX-License-Identifier: MIT */
/* What the survey learns of a source from the other sources. */
#pragma once

#include "libtrace/model/source.h"

/* neighbours.c: the unfinished output of a merge, killed or still running, is no input. */
void pk_pass_over_leftovers(const struct pk_sources *sources);
/* What is no trace and no JSON, but is named as the traces beside it are, is a lost trace. */
int pk_find_lost_ranks(const struct pk_env *env, const struct pk_sources *sources,
		       struct pk_error *err);
/* Fails if an output's name is that of a rank's trace, as after "-o ranks/r*". */
int pk_spare_ranks_trace(const struct pk_env *env, const struct pk_sources *sources,
			 struct pk_error *err);

/* same_text.c: sets each source's original. */
int pk_find_same_texts(const struct pk_env *env, const struct pk_sources *sources,
		       struct pk_error *err);
