/* SPDX-License-Identifier: MIT */
/*
 * What the survey writes down beside each mark if pk_needs_facts(), so that events can be paired,
 * bound and cut without their text.
 */
#pragma once

#include "libtrace/io/env.h"

#define PK_CORRELATION_MASK (((uint64_t)1 << 47) - 1)

struct pk_facts {
	union {
		int64_t duration;
		uint64_t name; /* of a begin or end: a hash, or 0 if it has none */
	};
	uint64_t id;		   /* a hash that the events of one arrow or async id share */
	uint64_t correlation : 47; /* if pk_needs_correlations(); an arrow has its own id here */
	uint64_t is_kernel : 1;
	uint64_t phase : 8;
	uint64_t flags : 8;
};

enum {
	PK_FACT_UNWANTED = 1,	 /* an option drops it, whatever its time */
	PK_FACT_DEVICE_WORK = 2, /* by its category */
	PK_FACT_CORRELATED = 4,	 /* correlation is valid */
	PK_FACT_BIND_ID = 8,	 /* a slice that is itself an arrow's end; see id */
	PK_FACT_STARTS_ARROW = 16,
	PK_FACT_TO_NEXT = 32,  /* an arrow's end that is bound to the slice after it */
	PK_FACT_LANDMARK = 64, /* a step or a collective; noted only if pk_spares_landmarks() */
	PK_FACT_DESCRIBED =
		128, /* an arrow's start that has args, or a name other than its category */
};

static inline bool pk_spares_landmarks(const struct pk_env *env)
{
	return env->opts.only || env->opts.min_duration_ns || env->opts.max_slices;
}

static inline bool pk_cuts_by_intent(const struct pk_env *env)
{
	return pk_spares_landmarks(env) || env->opts.drop_process_count;
}

static inline bool pk_cuts_by_kind(const struct pk_env *env)
{
	return pk_cuts_by_intent(env) || env->opts.drop_categories;
}

static inline bool pk_cuts_time_or_category(const struct pk_env *env)
{
	return pk_env_has(env, PK_MERGE_FROM | PK_MERGE_TO) || pk_cuts_steps(env) ||
	       env->opts.drop_categories;
}

static inline bool pk_cuts(const struct pk_env *env)
{
	return pk_cuts_time_or_category(env) || pk_cuts_by_intent(env);
}

static inline bool pk_needs_correlations(const struct pk_env *env)
{
	return pk_cuts_steps(env) || pk_writes_protobuf(env);
}

static inline bool pk_needs_facts(const struct pk_env *env)
{
	return pk_writes_protobuf(env) || pk_cuts(env);
}
