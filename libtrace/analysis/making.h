/* SPDX-License-Identifier: MIT */
/* The parts of a summary, which sum_up.c makes in turn from a job's usage. */
#pragma once

#include "libtrace/analysis/usage/usage.h"

/* Unless they take err, these return 0 or -ENOMEM, or leave a failure in the summary's texts. */

/* step_figures.c: the steps, their kinds, and the mean step of the job and of each rank. */
int pk_list_steps(struct pk_usage *usage);
/* rankings.c: the operators and the kernels, the idle time by reason, and the devices' order. */
int pk_rank_sums(struct pk_usage *usage);
/* event_sizes.c: the categories of the events that the options keep. */
int pk_list_categories(const struct pk_plan *plan, struct pk_summary *summary,
		       struct pk_error *err);

/* doubts.c: returns whether the traces lack so much that the idle time means nothing. */
bool pk_state_doubts(const struct pk_usage *usage);
/* shared_losses.c: after the findings that set ranks apart. */
void pk_find_shared_losses(const struct pk_usage *usage, int64_t false_transfer_ns);
/* advice.c: words the last finding, which is one that all ranks share. */
void pk_advise(const struct pk_usage *usage, enum pk_finding_kind kind, int64_t gain_ns);
void pk_give_hints(const struct pk_usage *usage);

/* verdict.c: the first reads the device's model and the set-up. The second comes last. */
int pk_read_setup(const struct pk_usage *usage, struct pk_error *err);
void pk_conclude(const struct pk_usage *usage, bool lacks_work);
/* "GPU", "NPU" or the like; "job" for a job without devices. */
const char *pk_device_word(const struct pk_usage *usage);
