/* SPDX-License-Identifier: MIT */
/* Output files, and the folders made for them, that appear together or not at all. */
#pragma once

#include "common/names.h"
#include "common/output.h"

/* A zeroed set is empty. Use it from one thread at a time. */
struct pk_output_set {
	struct pk_names new_folders; /* in the order they were made */
	struct pk_output *files;
	size_t count, capacity;
};

/* Makes the folder that the first len bytes of path name, and those above it. */
int pk_output_set_folder(struct pk_output_set *set, const char *path, size_t len,
			 struct pk_error *err);
/*
 * Opens a file that stays hidden until the commit. *out is lent until the next call: write it and
 * close it before then, so that any number of files fit the limit on open ones.
 */
int pk_output_set_open(struct pk_output_set *set, const char *path, struct pk_output **out,
		       struct pk_error *err);
int pk_output_set_commit(struct pk_output_set *set, struct pk_error *err);
/* Removes whatever was not committed. */
void pk_output_set_free(struct pk_output_set *set);
