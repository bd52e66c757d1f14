/* SPDX-License-Identifier: MIT */
/* The process groups that the members declare, as far as their ranks were recorded. */
#pragma once

#include "libtrace/plan/job/job.h"

struct pk_group {
	uint64_t hash;		/* never 0 */
	uint32_t *participants; /* the first of each member, by rank */
	size_t count, capacity;
};

/* A zeroed one is empty. */
struct pk_groups {
	struct pk_names keys;
	struct pk_group *list; /* as many as keys */
	size_t capacity;
};

/* A member that declares no groups is taken to be in one with all such members of its job. */
int pk_groups_read(const struct pk_job *job, struct pk_groups *groups, struct pk_error *err);
void pk_groups_free(struct pk_groups *groups);
