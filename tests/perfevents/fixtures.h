/* SPDX-License-Identifier: MIT */
/* What the tests of libperfevents share. Their JSON has ' in place of ", to stay readable. */
#pragma once

#include <errno.h>

#include <profkit/perfevents.h>

#include "tests/support/harness.h"

extern const struct test classic_tests[], tree_tests[], lookup_tests[], report_tests[],
	source_tests[], request_tests[];

/* The last call's error, the warnings since the last options(), and options that collect them. */
extern struct pk_error err;
extern char warnings[4096];
struct pk_events_opts *options(unsigned flags);

void write_json(const char *path, const char *text);
/* Writes a list of events in Intel's wrapping. */
void write_intel(const char *path, const char *events);
/* A written file as "Key=value Key=value" with " | " between events. Lent until the next call. */
const char *digest(const char *path);
/* The caller frees the handle. */
struct pk_events *open_events(const char *path, unsigned flags);

/* Frees the events and gives a line "PMU/NAME TERMS" for each, lent until the next call. */
const char *encodings(struct pk_events *events);
