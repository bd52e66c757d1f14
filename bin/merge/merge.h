/* SPDX-License-Identifier: MIT */
/* What the files of prof-merge share. */
#pragma once

#include <profkit/summary.h>

#include "bin/cli.h"
#include "common/buf.h"

/* The lists point into argv. */
struct merge_request {
	struct pk_merge_opts opts;
	const char **inputs, **labels, **step_names, **collectives, **processes, **baselines;
	const char *output; /* may be NULL if there is a summary, a table or a page */
	const char *table;
	bool as_json, as_csv, is_gate;
	double max_slowdown; /* if it is a gate */
	size_t input_count;
	struct pk_merge_offset *offsets;
	struct pk_buf categories, ranks, steps; /* the values of each, joined by commas */
};

/* Returns a status, or CLI_CONTINUE. Free the request either way. */
int merge_parse(int argc, char **argv, struct merge_request *request);
void merge_request_free(struct merge_request *request);

/* The slices that fill the 4 GiB of Perfetto's web UI, by extrapolation from release 47. */
#define VIEWER_JSON_SLICES 6000000
#define VIEWER_PROTOBUF_SLICES 9000000

/* Prints the table or the summary, if one was asked for, and applies the gate. Returns a status. */
int merge_answer(struct pk_merge *merge, const struct merge_request *request);

/* A pk_merge_import_fn for ROCm's dispatch logs. */
int merge_import(void *user, int fd, const char *name, struct pk_merge_import *import,
		 struct pk_error *err);
