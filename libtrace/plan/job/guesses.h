/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/job/groups.h"
#include "libtrace/plan/job/leftovers.h"

/* Shifts the members' clocks and their leftovers, and joins no islands. Returns 0 or -ENOMEM. */
int pk_guess_clocks(struct pk_leftovers *all, const struct pk_groups *groups);
