/* SPDX-License-Identifier: MIT */
/* Output files that appear whole or not at all. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include <profkit/base.h>

/* Returns 0 to wait on, or a failure that ends the write. */
typedef int pk_output_wait_fn(const void *context, struct pk_error *err);

/*
 * Bytes go to a hidden file beside the target, which takes the target's place on commit. "-" is
 * standard output; it, devices and pipes are written directly, since they cannot be replaced.
 * A zeroed pk_output may be discarded.
 */
struct pk_output {
	int fd;
	bool must_close;
	char *name;   /* for messages */
	char *target; /* the path with links resolved; NULL when written directly */
	char *staging;
	pk_output_wait_fn *on_wait;
	const void *wait_context;
};

/* The name of the hidden file, which a killed program leaves behind. */
#define PK_STAGING_GLOB ".profkit-????????????????.tmp"

/* Whether there is a file at path already, or behind standard output if path is "-". */
bool pk_output_stat(const char *path, struct stat *st);
/* Whether writing path would change one of these files. Devices and pipes do not count. */
bool pk_output_replaces(const char *path, const struct stat *files, size_t count);
int pk_output_open(struct pk_output *out, const char *path, struct pk_error *err);
/* Has on_wait called now and then while a pipe, socket or terminal takes nothing. */
void pk_output_watch(struct pk_output *out, pk_output_wait_fn *on_wait, const void *context);
int pk_output_write(struct pk_output *out, const void *bytes, size_t len, struct pk_error *err);
/* Ends writing. With several outputs, close them all before committing any. */
int pk_output_close(struct pk_output *out, struct pk_error *err);
/* Closes if need be and puts the file in place. out is released, whatever the result. */
int pk_output_commit(struct pk_output *out, struct pk_error *err);
/* Releases out and leaves the target as it was. Does nothing after a commit. */
void pk_output_discard(struct pk_output *out);
