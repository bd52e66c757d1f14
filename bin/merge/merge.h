/* SPDX-License-Identifier: MIT */
/* What the files of prof-merge share. */
#pragma once

#include <profkit/summary.h>

#include "bin/cli.h"
#include "common/buf.h"

/* The lists point into argv. */
struct merge_request {
	struct pk_merge_opts opts;
	const char **inputs, **labels, **step_names, **collectives, **processes;
	const char *output; /* may be NULL if there is a summary or a page */
	bool as_json;
	size_t input_count;
	struct pk_merge_offset *offsets;
	struct pk_buf categories, ranks, steps; /* the values of each, joined by commas */
};

/* Returns a status, or CLI_CONTINUE. Free the request either way. */
int merge_parse(int argc, char **argv, struct merge_request *request);
void merge_request_free(struct merge_request *request);

/* Returns a status. */
int merge_print_summary(const struct pk_summary *summary, bool as_json);

/* A pk_merge_import_fn for ROCm's dispatch logs. */
int merge_import(void *user, int fd, const char *name, struct pk_merge_import *import,
		 struct pk_error *err);
