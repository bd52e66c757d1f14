/* SPDX-License-Identifier: MIT */
/* The names of offcore events, which both rule sets change. Both return other names as they are. */
#pragma once

#include "libperfevents/pool.h"

/* OFFCORE_RESPONSE_0.X becomes OFFCORE_RESPONSE.X. */
const char *pk_ev_offcore_without_index(struct pk_ev_pool *pool, const char *name);
/* OFFCORE_RESPONSE:request=R:response=S becomes OFFCORE_RESPONSE.R.S. */
const char *pk_ev_offcore_with_dots(struct pk_ev_pool *pool, const char *name);
