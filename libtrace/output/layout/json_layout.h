/* SPDX-License-Identifier: MIT */
/*
 * What JSON output changes so that a viewer draws it right. A slice that does not nest moves to a
 * further track, with its flow events, and a flow whose id was used before gets a new one.
 */
#pragma once

#include "libtrace/output/layout/notes.h"

/* Of one source. A zeroed one changes nothing. */
struct pk_json_layout {
	uint64_t first_flow_id; /* the caller's: from here on there is a free one for each mark */
	struct pk_notes notes;
	struct pk_further_track {
		uint32_t first_track, row, tid; /* the first track is row 0 */
	} * further;
	size_t further_count, further_capacity;
};

/* For a source that is_tangled. Free the layout whether or not this succeeds. */
int pk_json_lay_out(const struct pk_env *env, const struct pk_source_plan *source,
		    struct pk_json_layout *layout, struct pk_error *err);
void pk_json_layout_free(struct pk_json_layout *layout);
