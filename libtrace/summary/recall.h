/* SPDX-License-Identifier: MIT */
/* Reads a source's events back from their marks and details. */
#pragma once

#include "libtrace/classify/classify.h"
#include "libtrace/model/event_reader.h"
#include "libtrace/plan/plan.h"

enum pk_role {
	PK_ROLE_NONE,
	PK_ROLE_HOST,
	PK_ROLE_PYTHON,
	PK_ROLE_COMPUTE_KERNEL,
	PK_ROLE_COMMUNICATION_KERNEL,
	PK_ROLE_MEMORY,
	PK_ROLE_GRAPH,
	PK_ROLE_NPU_KERNEL,
	PK_ROLE_NPU_COMPUTING,
	PK_ROLE_NPU_COMMUNICATING,
	PK_ROLE_HCCL_CALL,
	PK_ROLE_UNTIMED_KERNEL,
};

/* One block at a time. A zeroed one is ready, and may be filled again and again. */
struct pk_recall {
	const struct pk_source_plan *source;
	const struct pk_block *block;
	const struct pk_mark *marks;
	const struct pk_event_info *details;
	const struct pk_span *words; /* escaped */
	size_t word_count;
	struct pk_event_reader reader;
};

int pk_recall_load(struct pk_recall *events, const struct pk_env *env,
		   const struct pk_source_plan *source, size_t block, struct pk_error *err);
void pk_recall_free(struct pk_recall *events);

/* Whether the event is on the timeline that the options ask for. */
bool pk_event_counts(const struct pk_recall *events, size_t index);
/* Its role, or none if its time was not recorded. */
enum pk_role pk_event_role(const struct pk_recall *events, size_t index);

static inline struct pk_interval pk_event_time(const struct pk_recall *events, size_t index)
{
	int64_t start = events->marks[index].ts;

	return (struct pk_interval){ start,
				     pk_end_after(start, events->details[index].phase == 'X'
								 ? events->details[index].duration
								 : 0) };
}

static inline bool pk_is_kernel(enum pk_role role)
{
	return role == PK_ROLE_COMPUTE_KERNEL || role == PK_ROLE_COMMUNICATION_KERNEL ||
	       role == PK_ROLE_NPU_KERNEL;
}

void pk_warn_of_untimed_kernels(const struct pk_env *env, const struct pk_source *source,
				uint64_t count);
