/* SPDX-License-Identifier: MIT */
/* Which file an event goes into. A topic is that file's name, less ".json". */
#pragma once

const char *pk_ev_classic_topic(const char *name);
const char *pk_ev_current_topic(const char *name);
/* The topic of an uncore unit, in any letter case; NULL if the unit is unknown. */
const char *pk_ev_unit_topic(const char *unit);
