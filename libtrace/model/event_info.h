/* SPDX-License-Identifier: MIT */
/*
 * What the survey writes down beside each mark unless the merge is plain, so that no later stage
 * needs an event's text to understand it. In the spool, a block's records are followed by its
 * details, and those by the texts that both refer to, each ended by a NUL and still escaped.
 */
#pragma once

#include "libtrace/io/env.h"
#include "libtrace/model/class.h"

struct pk_event_info {
	union {
		int64_t duration;
		uint64_t name_hash;   /* of a begin or end, or 0 if it has no name */
		uint64_t flow_number; /* a flow's id, if that is a number */
	};
	uint64_t link; /* a correlation, or a hash that the events of a flow or async span share */
	uint32_t name, category; /* numbers of texts, if pk_needs_names() */
	struct pk_class is;
	uint16_t flags;
	char phase;
};

enum {
	PK_EVENT_UNWANTED = 1,	 /* an option drops it, whatever its time */
	PK_EVENT_HAS_DETAIL = 2, /* the next of the block's */
	PK_EVENT_CORRELATED = 4, /* link is its correlation */
	PK_EVENT_BIND_ID = 8,	 /* a slice that is itself the end of a flow, which link names */
	PK_EVENT_STARTS_FLOW = 16,
	PK_EVENT_TO_NEXT = 32, /* a flow's end that is bound to the slice after it */
	PK_EVENT_DESCRIBED =
		128, /* a flow's start that has args, or a name other than its category */
};

/* What the args of a few kinds of event tell. */
struct pk_detail {
	int64_t bytes;	 /* -1 if unknown; of a memory sample, those allocated */
	int64_t number;	 /* a step's, a collective's in its group, or a sample's reserved bytes; or
			    -1 */
	uint32_t text;	 /* a collective's group, an operator's shapes, or a kernel's operator */
	int32_t members; /* of that group; 0 if unknown */
	int32_t peer;	 /* a global rank, or a sample's device; -1 if unknown, or the host */
	uint8_t operation;
	bool counts_input; /* bytes are those of one rank's input */
};

#define PK_NO_DETAIL ((struct pk_detail){ -1, -1, .peer = -1, .operation = PK_UNKNOWN_OPERATION })

static inline bool pk_spares_landmarks(const struct pk_env *env)
{
	return env->opts.only || env->opts.min_duration_ns || env->opts.max_slices;
}

static inline bool pk_filters_slices(const struct pk_env *env)
{
	return pk_spares_landmarks(env) || env->opts.drop_process_count;
}

static inline bool pk_cuts_time(const struct pk_env *env)
{
	return pk_env_has(env, PK_MERGE_FROM | PK_MERGE_TO) || pk_cuts_steps(env);
}

static inline bool pk_cuts_time_or_category(const struct pk_env *env)
{
	return pk_env_has(env, PK_MERGE_FROM | PK_MERGE_TO) || pk_cuts_steps(env) ||
	       env->opts.drop_categories;
}

static inline bool pk_cuts(const struct pk_env *env)
{
	return pk_cuts_time_or_category(env) || pk_filters_slices(env);
}

static inline bool pk_needs_names(const struct pk_env *env)
{
	return pk_sums_up(env) || env->opts.each_kernel;
}

/* Whether a converted event's JSON is kept. Otherwise its mark and record must tell all. */
static inline bool pk_keeps_converted_text(const struct pk_env *env)
{
	return env->output || !pk_needs_names(env);
}

static inline bool pk_needs_timeline(const struct pk_env *env)
{
	return env->opts.align >= PK_MERGE_ALIGN_COLLECTIVES || pk_cuts_steps(env) ||
	       env->opts.step_name_count || pk_needs_names(env);
}

/* Whether the timeline must have every slice and flow, and not only those that analyses read. */
static inline bool pk_needs_whole_timeline(const struct pk_env *env)
{
	return pk_writes_protobuf(env) || pk_cuts(env);
}

static inline bool pk_needs_event_info(const struct pk_env *env)
{
	return pk_needs_timeline(env) || pk_needs_whole_timeline(env);
}

static inline bool pk_has_detail(const struct pk_env *env, struct pk_class is)
{
	const uint32_t always = 1U << PK_COLLECTIVE | 1U << PK_STEP_MARKER | 1U << PK_DEVICE_WAIT;
	const uint32_t in_summary = 1U << PK_COPY | 1U << PK_FILL | 1U << PK_MEMORY_SAMPLE;

	return pk_needs_timeline(env) &&
	       ((always >> is.kind & 1) || (is.traits & PK_ENQUEUES) ||
		(pk_sums_up(env) && ((in_summary >> is.kind & 1) || pk_states_operator(is))) ||
		(is.kind == PK_OPERATOR && env->keeps_run));
}
