/* SPDX-License-Identifier: MIT */
/* How long some members spent in the slices of each name, in the steps that all of them have. */
#pragma once

#include "libtrace/summary/making.h"

enum pk_effort {
	PK_EFFORT_KERNEL, /* that computes */
	PK_EFFORT_MEMORY,
	PK_EFFORT_HOST,
	PK_EFFORT_PYTHON,
	PK_EFFORT_COUNT
};

struct pk_profile {
	const struct pk_member *member;
	struct pk_totals of[PK_EFFORT_COUNT];
};

struct pk_profiles {
	const struct pk_job *job;
	struct pk_profile **by_member; /* NULL for those that are not wanted */
	struct pk_profile *list;
	size_t count;
};

/* Makes room for so many. Returns 0 or -ENOMEM. Close them either way. */
int pk_profiles_open(struct pk_profiles *profiles, const struct pk_job *job, size_t most);
/* Returns the member's profile, which is empty until they are taken. */
const struct pk_profile *pk_profile_of(struct pk_profiles *profiles,
				       const struct pk_member *member);
int pk_profiles_take(struct pk_profiles *profiles, struct pk_error *err);
void pk_profiles_close(struct pk_profiles *profiles);
