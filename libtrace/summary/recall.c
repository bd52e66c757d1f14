/* SPDX-License-Identifier: MIT */
#include "libtrace/summary/recall.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/plan/kept.h"

int pk_recall_load(struct pk_recall *events, const struct pk_env *env,
		   const struct pk_source_plan *source, size_t block, struct pk_error *err)
{
	struct pk_event_reader reader = events->reader;
	int r = pk_event_reader_load(&reader, env, source->found, block, err);

	*events = (struct pk_recall){ source,	    reader.block,      reader.marks, reader.records,
				      reader.texts, reader.text_count, reader };
	return r < 0 ? r : pk_env_advance(env, "summing up", reader.block->mark_count, err);
}

void pk_recall_free(struct pk_recall *events)
{
	pk_event_reader_free(&events->reader);
}

bool pk_event_counts(const struct pk_recall *events, size_t index)
{
	const struct pk_mark *mark = &events->marks[index];

	return !(mark->flags & PK_MARK_METADATA) &&
	       pk_lane_trace(events->source, mark->lane)->info.included &&
	       pk_is_kept(events->source, events->block->first_mark + index);
}

enum pk_role pk_event_role(const struct pk_recall *events, size_t index)
{
	const struct pk_event_info *info = &events->details[index];

	if (info->phase == 'B' && (info->is.traits & PK_IS_KERNEL))
		return PK_ROLE_UNTIMED_KERNEL;
	if (info->phase != 'X' || !(events->marks[index].flags & PK_MARK_TIMED) ||
	    events->source->found->lanes[events->marks[index].lane].is_timeless)
		return PK_ROLE_NONE;
	switch (info->is.kind) {
	case PK_KERNEL:
		return info->category ? PK_ROLE_COMPUTE_KERNEL : PK_ROLE_NPU_KERNEL;
	case PK_COLLECTIVE:
		if (info->is.traits & PK_IS_KERNEL)
			return info->category ? PK_ROLE_COMMUNICATION_KERNEL : PK_ROLE_NPU_KERNEL;
		return info->is.library == PK_HCCL ? PK_ROLE_HCCL_CALL : PK_ROLE_NONE;
	case PK_GRAPH:
		return PK_ROLE_GRAPH;
	case PK_COPY:
	case PK_FILL:
		return PK_ROLE_MEMORY;
	case PK_STATED_COMPUTE:
		return PK_ROLE_NPU_COMPUTING;
	case PK_STATED_COMMUNICATION:
		return PK_ROLE_NPU_COMMUNICATING;
	case PK_DEVICE_NOTE:
	case PK_DEVICE_WAIT:
	case PK_STEP_MARKER:
	case PK_PROFILER_SPAN:
		return PK_ROLE_NONE;
	default:
		return info->duration < 50000	       ? PK_ROLE_NONE
		       : info->is.traits & PK_IS_FRAME ? PK_ROLE_PYTHON
						       : PK_ROLE_HOST;
	}
}

void pk_warn_of_untimed_kernels(const struct pk_env *env, const struct pk_source *source,
				uint64_t count)
{
	if (count)
		pk_warn(&env->hooks,
			"%s: %" PRIu64
			" kernel%s written as begin and end events cannot be counted",
			source->path, count, pk_plural(count));
}
