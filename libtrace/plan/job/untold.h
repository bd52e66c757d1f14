/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/job/groups.h"
#include "libtrace/plan/job/leftovers.h"

/* Pairs the collectives that may be of any of their rank's groups. Returns 0 or -ENOMEM. */
int pk_pair_untold(struct pk_leftovers *all, const struct pk_groups *groups);
