/* SPDX-License-Identifier: MIT */
/* Figures and names as people read them, alike in every locale. */
#pragma once

#include <stdint.h>

#include "common/buf.h"

/* In a struct, so that it can be an argument of printf(). */
struct pk_phrase {
	char text[128];
};

/* These three have three digits, as in "58.7 ms", "1.20 GB" and "6.56". */
struct pk_phrase pk_say_time(int64_t ns);
struct pk_phrase pk_say_bytes(int64_t bytes);
struct pk_phrase pk_say_number(double value);
/* A count that may be a mean, as in "404" or "2.50". */
struct pk_phrase pk_say_count(double value);
/* "33%". Only nothing is "0%", and only the whole is "100%". */
struct pk_phrase pk_say_share(int64_t part, int64_t whole);
/* "up to 58.7 ms a step (33%)", or "in all" for a recording without steps. */
struct pk_phrase pk_say_gain(int64_t gain_ns, int64_t mean_step_ns, bool has_steps);
/*
 * "rank 2", "ranks 0, 1 and 3", "ranks 0-511" or "ranks 0, 8, 16, 24 and 121 more". The numbers
 * must rise.
 */
struct pk_phrase pk_say_ranks(const int64_t *ranks, size_t count);
/*
 * A slice's name in at most so many bytes. A C++ name that is too long loses first what least
 * tells it from others: its return type and parameters, its namespaces, and then its middle.
 */
struct pk_phrase pk_say_name_within(const char *name, size_t longest);
/* The same for one of a list, which may hold it too. What it shares with another goes first. */
struct pk_phrase pk_say_name_among(const char *name, const char *const *others, size_t count,
				   size_t longest);
/* The same, as long as suits a sentence. */
struct pk_phrase pk_say_name(const char *name);

static inline const char *pk_per_step(bool has_steps)
{
	return has_steps ? "a step" : "in all";
}
