/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/job/groups.h"
#include "libtrace/plan/job/leftovers.h"

/*
 * Pairs the sends and receives that name no peer, and may set their stages' clocks by them, for the
 * analysis alone. Returns 0 or -ENOMEM.
 */
int pk_pair_pipelines(struct pk_leftovers *all, const struct pk_groups *groups);
