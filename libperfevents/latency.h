/* SPDX-License-Identifier: MIT */
/* Measured retirement latencies, which perf uses where it cannot sample them. */
#pragma once

#include "libperfevents/index.h"

/* Adds the file's figures to the events that it names. */
int pk_ev_add_latencies(const struct pk_ev_index *events, const char *path, struct pk_error *err);
