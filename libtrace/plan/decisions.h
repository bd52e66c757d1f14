/* SPDX-License-Identifier: MIT */
/* The decisions of a plan, in the order in which plan.c takes them. */
#pragma once

#include "libtrace/plan/plan.h"

/* admit/: skips the sources that are no inputs, and tells what is amiss with the others. */
int pk_plan_admit(struct pk_plan *plan, struct pk_error *err);
/* ranks.c: finds the ranks that the traces do not tell themselves. */
int pk_plan_find_ranks(struct pk_plan *plan, struct pk_error *err);
/* order.c: orders and chooses the traces. labels.c names them. */
int pk_plan_order_traces(struct pk_plan *plan, struct pk_error *err);
int pk_plan_choose_traces(struct pk_plan *plan, struct pk_error *err);
#define PK_RANK_LABEL "rank "
int pk_plan_label(struct pk_plan *plan, bool by_rank, struct pk_error *err);
/* align.c: finds each trace's correction, with the help of align_collectives.c. */
int pk_plan_align(struct pk_plan *plan, struct pk_error *err);
int pk_plan_align_collectives(struct pk_plan *plan, struct pk_error *err);
/* One line for each kind of weakness, however many inputs share it. */
int pk_warn_of_weak_alignment(const struct pk_plan *plan, struct pk_error *err);
/* numbering.c: gives each process, track and id page its number. */
int pk_plan_number(struct pk_plan *plan, struct pk_error *err);
/* missing.c: finds the absent ranks, and tells of all that the inputs lack. */
int pk_plan_tell_missing(struct pk_plan *plan, struct pk_error *err);

/* step_numbers.c: sets steps_before. The traces must be aligned. */
int pk_plan_number_steps(struct pk_plan *plan, struct pk_error *err);
