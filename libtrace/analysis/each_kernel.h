/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/plan.h"

/* Calls opts.each_kernel, if that is set. */
int pk_list_kernels(const struct pk_plan *plan, struct pk_error *err);
