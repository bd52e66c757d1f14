/* SPDX-License-Identifier: MIT */
/* What every stage of a merge may use. It holds services, and no results. */
#pragma once

#include <stdatomic.h>

#include <profkit/trace.h>

#include "common/error.h"
#include "common/spool.h"

/* What only tests choose. The output does not depend on it, save for where gzip pieces end. */
struct pk_tuning {
	const struct pk_scanner *scanner;
	size_t chunk_size;
};

struct pk_meter {
	atomic_uint_least64_t done;
	uint64_t total;
	atomic_uint_least64_t id_pages; /* of all sources, so far */
};

struct pk_env {
	struct pk_merge_opts opts;
	const char *output; /* NULL if no trace is written */
	bool keeps_run;	    /* tables may be asked for after the summary */
	struct pk_tuning tuning;
	struct pk_hooks hooks;
	struct pk_spool *spool;
	struct pk_meter *meter;
};

static inline bool pk_env_has(const struct pk_env *env, unsigned flags)
{
	return env->opts.flags & flags;
}

static inline bool pk_writes_protobuf(const struct pk_env *env)
{
	return env->opts.format == PK_MERGE_FORMAT_PERFETTO;
}

static inline bool pk_cuts_steps(const struct pk_env *env)
{
	return env->opts.steps != NULL;
}

static inline bool pk_aligns_on_calls(const struct pk_env *env)
{
	return env->opts.align == PK_MERGE_ALIGN_COLLECTIVES ||
	       env->opts.align == PK_MERGE_ALIGN_AUTO;
}

static inline bool pk_sums_up(const struct pk_env *env)
{
	return pk_env_has(env, PK_MERGE_SUM_UP) || env->opts.page || env->opts.baseline_count ||
	       env->keeps_run;
}

/* Whether the merge needs to know which collectives of the ranks are one call. */
static inline bool pk_matches_calls(const struct pk_env *env)
{
	return pk_aligns_on_calls(env) || pk_sums_up(env);
}

/* Returns a hint at prof-merge's options, or "" for a caller that lists kernels and lacks them. */
static inline const char *pk_hint(const struct pk_env *env, const char *hint)
{
	return env->opts.each_kernel ? "" : hint;
}

static inline void pk_env_restart_progress(const struct pk_env *env, uint64_t total)
{
	env->meter->done = 0;
	env->meter->total = total;
}

static inline int pk_env_advance(const struct pk_env *env, const char *stage, uint64_t amount,
				 struct pk_error *err)
{
	uint64_t done = atomic_fetch_add(&env->meter->done, amount) + amount;

	return pk_progress(&env->hooks, stage, done, env->meter->total, err);
}
