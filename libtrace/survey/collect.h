/* SPDX-License-Identifier: MIT */
/* The few events that the plan needs to know of: names, steps, the anchor and collectives. */
#pragma once

#include "libtrace/model/marks.h"

static inline bool pk_collects(const struct pk_env *env)
{
	return env->opts.align >= PK_MERGE_ALIGN_COLLECTIVES || pk_cuts_steps(env) ||
	       env->opts.step_name_count || pk_sums_up(env);
}

/*
 * Whether a metadata event is not copied: it names or orders a process, or it is a thread's and
 * says nothing, which Perfetto counts as an error.
 */
bool pk_is_absorbed(const struct pk_json_event *event);
/* A quick test that any thread may make. */
bool pk_may_collect(const struct pk_env *env, const struct pk_json_event *event);
/* Learns from a notable event. They must come in the source's order. Returns 0 or -ENOMEM. */
int pk_collect(const struct pk_env *env, struct pk_source *source, const struct pk_mark *mark,
	       uint64_t number, const struct pk_json_event *event);
