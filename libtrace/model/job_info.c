/* SPDX-License-Identifier: MIT */
#include "libtrace/model/job_info.h"

#include <errno.h>

/* ranks is an array, or the same as a string. Very large groups have none. */
static bool has_peers(struct pk_span group)
{
	struct pk_span ranks = pk_span_member(group, "ranks");
	int64_t size;

	if (pk_span_i64(pk_span_member(group, "pg_size"), &size))
		return size > 1;
	return !ranks.at || memchr(ranks.at, ',', ranks.len);
}

int pk_list_groups(struct pk_span distributed_info, struct pk_names *groups)
{
	struct pk_walk walk = pk_walk_start(pk_span_member(distributed_info, "pg_config"));
	int64_t world_size = 0;
	ssize_t r = 0;

	pk_span_i64(pk_span_member(distributed_info, "world_size"), &world_size);
	while (r >= 0 && pk_walk_next(&walk)) {
		struct pk_span ranks = pk_span_member(walk.value, "ranks");
		int64_t size = 0;

		/* Groups of the same members are one to a clock. */
		pk_span_i64(pk_span_member(walk.value, "pg_size"), &size);
		if (size > 1 && size == world_size)
			r = pk_names_add(groups, "", 0);
		else if (has_peers(walk.value))
			r = pk_names_add(groups, ranks.at ? ranks.at : walk.value.at,
					 ranks.at ? ranks.len : walk.value.len);
	}
	return r < 0 ? -ENOMEM : 0;
}

int pk_read_job_info(struct pk_trace *trace, struct pk_span distributed_info)
{
	struct pk_names groups = { 0 };
	int r = pk_list_groups(distributed_info, &groups);

	pk_span_i64(pk_span_member(distributed_info, "world_size"), &trace->world_size);
	trace->group_count = (int64_t)groups.count;
	pk_names_free(&groups);
	return r;
}
