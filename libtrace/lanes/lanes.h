/* SPDX-License-Identifier: MIT */
/* What is decided by looking at the events of each lane in the order of time. */
#pragma once

#include "libtrace/plan/plan.h"

/* Decides which events to keep, if the options ask for a cut. */
int pk_cut(struct pk_plan *plan, struct pk_error *err);
