/* SPDX-License-Identifier: MIT */
/* What the files of prof-merge share. */
#pragma once

#include <profkit/trace.h>

#include "bin/cli.h"
#include "common/buf.h"

/* The lists point into argv. */
struct merge_request {
	struct pk_merge_opts opts;
	const char *output;
	const char **inputs, **labels, **step_names, **collectives, **processes;
	size_t input_count;
	struct pk_merge_offset *offsets;
	struct pk_buf categories, ranks, steps; /* the values of each, joined by commas */
};

/* Returns a status, or CLI_CONTINUE. Free the request either way. */
int merge_parse(int argc, char **argv, struct merge_request *request);
void merge_request_free(struct merge_request *request);

/* A pk_merge_import_fn for ROCm's dispatch logs. */
int merge_import(void *user, int fd, const char *name, struct pk_merge_import *import,
		 struct pk_error *err);
