/* SPDX-License-Identifier: MIT */
/* Decides which events a merge keeps. It reads the timelines and records, and no text. */
#pragma once

#include "libtrace/plan/plan.h"

/* Fills in the plan's kept events and steps, if the options ask for a cut. */
int pk_cut(struct pk_plan *plan, struct pk_error *err);
