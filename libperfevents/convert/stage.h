/* SPDX-License-Identifier: MIT */
/* A set of output files and folders that appear together or not at all. */
#pragma once

#include <sys/stat.h>

#include "common/buf.h"
#include "common/output.h"

/* A zeroed stage is empty. Use it from one thread at a time. */
struct pk_ev_stage {
	struct stat *inputs;
	size_t input_count, input_capacity;
	char **new_folders; /* in the order they were made */
	size_t folder_count, folder_capacity;
	struct pk_output *files;
	size_t file_count, file_capacity;
};

/* No output may replace this file. It need not exist. */
int pk_ev_stage_protect(struct pk_ev_stage *stage, const char *input, struct pk_error *err);
/* Makes the folder and those above it. */
int pk_ev_stage_folder(struct pk_ev_stage *stage, const char *path, struct pk_error *err);
/* Writes a file that stays hidden until the commit. It fails if text did. */
int pk_ev_stage_file(struct pk_ev_stage *stage, const char *path, const struct pk_buf *text,
		     struct pk_error *err);
int pk_ev_stage_commit(struct pk_ev_stage *stage, struct pk_error *err);
/* Removes whatever was not committed. */
void pk_ev_stage_free(struct pk_ev_stage *stage);
