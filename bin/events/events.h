/* SPDX-License-Identifier: MIT */
/* The subcommands of prof-events. */
#pragma once

#include <profkit/perfevents.h>

#include "bin/cli.h"

struct events_args {
	char **operands;
	int count;
	const char *outdir;
	struct pk_events_opts opts;
	bool json;
	bool period;
};

/* pk_events_open() with the command's options. It says which model a tree gave by default. */
int events_open(const struct events_args *args, const char *path, struct pk_events **out,
		struct pk_error *err);

/* Each returns a status. */
int events_convert(const struct events_args *args);
int events_hybrid(const struct events_args *args);
int events_tree(const struct events_args *args);
int events_list(const struct events_args *args);
int events_encode(const struct events_args *args);
int events_decode(const struct events_args *args);
int events_check(const struct events_args *args);
int events_diff(const struct events_args *args);

struct json_object;

/* An event's JSON form. failed is the flag of pk_json_set(). */
struct json_object *events_json(const struct pk_event *event, bool *failed);
