/* SPDX-License-Identifier: MIT */
/* Lists of ranks such as "0-3,8". */
#pragma once

#include <stdint.h>

/* Returns 1 if the list holds the rank, 0 if not, or -EINVAL if it is no such list. */
int pk_ranks_hold(const char *list, uint64_t rank);
