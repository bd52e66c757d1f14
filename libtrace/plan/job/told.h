/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/job/leftovers.h"

/* Pairs the leftovers that say with whom they are made. Returns 0 or -ENOMEM. */
int pk_pair_told(struct pk_leftovers *all);
