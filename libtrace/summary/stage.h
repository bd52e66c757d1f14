/* SPDX-License-Identifier: MIT */
/* What a merge finds out about the job, from what the survey wrote down. It reads no input. */
#pragma once

#include "libtrace/plan/plan.h"

/* each_kernel.c: calls opts.each_kernel, if that is set. */
int pk_list_kernels(const struct pk_plan *plan, struct pk_error *err);
