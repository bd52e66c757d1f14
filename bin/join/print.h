/* SPDX-License-Identifier: MIT */
/* What prof-join prints on standard output. Each returns a status. */
#pragma once

#include <stdbool.h>

#include <profkit/slices.h>

#include "common/names.h"

int join_print_table(const struct pk_slices *set);
/* The streams that were inspected, with their problems and results. */
int join_print_json(const struct pk_slices *set);
int join_print_problems(const struct pk_slices *set, size_t checked, size_t broken);
int join_print_results(const struct pk_slices *set);
int join_print_names(const struct pk_names *names, bool json);
