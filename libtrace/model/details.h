/* SPDX-License-Identifier: MIT */
/*
 * What the survey writes down beside each mark if pk_needs_details(), so that a job can be summed
 * up without reading its traces again. A block's details are followed by the words that they refer
 * to, each ended by a NUL and still escaped. So no source keeps its names in memory.
 */
#pragma once

#include "libtrace/io/env.h"

enum pk_role {
	PK_ROLE_NONE,
	PK_ROLE_HOST,	/* a slice that is long enough to explain a delay */
	PK_ROLE_PYTHON, /* the same, of a Python function */
	PK_ROLE_COMPUTE_KERNEL,
	PK_ROLE_COMMUNICATION_KERNEL,
	PK_ROLE_MEMORY,
	PK_ROLE_GRAPH, /* computes, but is no kernel: it stands for those that were not recorded */
	PK_ROLE_NPU_KERNEL,    /* in Ascend's JSON, which states its device's time apart */
	PK_ROLE_NPU_COMPUTING, /* these two state it, if their process is the right one */
	PK_ROLE_NPU_COMMUNICATING,
	PK_ROLE_HCCL_CALL,
	PK_ROLE_UNTIMED_KERNEL, /* a begin, whose length is unknown here */
};

struct pk_detail {
	int64_t duration;
	uint32_t name; /* the number of a word, unless there is no role */
	uint32_t category : 24;
	uint32_t role : 8;
};

static inline bool pk_needs_details(const struct pk_env *env)
{
	return pk_sums_up(env) || env->opts.each_kernel;
}
