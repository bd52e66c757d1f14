/* SPDX-License-Identifier: MIT */
/* Reads a source's events back from their marks and details. */
#pragma once

#include "libtrace/model/details.h"
#include "libtrace/model/marks.h"
#include "libtrace/plan/plan.h"

/* One block at a time. A zeroed one is ready, and may be filled again and again. */
struct pk_recall {
	const struct pk_source_plan *source;
	const struct pk_block *block;
	struct pk_mark *marks;
	struct pk_detail *details;
	const char **words; /* escaped */
	size_t word_count;
	size_t mark_capacity, detail_capacity, word_capacity;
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

	return (struct pk_interval){ start, pk_end_after(start, events->details[index].duration) };
}

static inline bool pk_is_kernel(enum pk_role role)
{
	return role == PK_ROLE_COMPUTE_KERNEL || role == PK_ROLE_COMMUNICATION_KERNEL ||
	       role == PK_ROLE_NPU_KERNEL;
}

/* What the device behind a process is called, as in "GPU 0". The caller frees it. May be NULL. */
char *pk_device_name(const struct pk_process_plan *process);
void pk_warn_of_untimed_kernels(const struct pk_env *env, const struct pk_source *source,
				uint64_t count);
