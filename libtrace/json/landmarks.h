/* SPDX-License-Identifier: MIT */
/* The keys by which to find one's way in damaged text, where nothing else can be trusted. */
#pragma once

#include <stdbool.h>

const char *pk_past_spaces(const char *p);
/* Whether the text at p is, with its quotes, a key that events have. */
bool pk_is_event_key(const char *p);
/* Whether it is a top-level key that producers write, and its colon. */
bool pk_is_top_level_key(const char *p);
