/* SPDX-License-Identifier: MIT */
/* The texts by which a mapfile knows processors. */
#pragma once

#include "libperfevents/strings.h"

/* $PERF_CPUID, as for perf, or else this machine's ID; NULL if that is unknown. */
const char *pk_ev_host_cpu(struct pk_ev_pool *pool);
/* True for the key of a line in arm64's mapfile, which is a whole MIDR register. */
bool pk_ev_is_midr(const char *pattern);
/* Whether perf takes a mapfile's pattern for the ID: 1, 0, -ENOMEM, or -EBADMSG if it is none. */
int pk_ev_cpu_fits(const char *pattern, const char *id);
