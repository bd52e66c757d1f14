/* SPDX-License-Identifier: MIT */
/* What the search for sources shares with the steps that follow it. */
#pragma once

#include "libtrace/job.h"

/* Takes path, even NULL. Returns NULL for lack of memory. */
struct pk_source *pk_job_add_source(struct pk_merge *job, char *path, bool named);
void pk_source_set_other(struct pk_source *source, const char *looks_like);
/* Records the failure that err holds as the loss of this path. */
int pk_job_lose_path(struct pk_merge *job, const char *path, struct pk_error *err);
/* The first bytes of the text, unpacked if need be. */
int pk_job_read_head(struct pk_merge *job, const struct pk_store *store, struct pk_buf *head,
		     struct pk_error *err);
int pk_refuse_to_replace(const char *input, struct pk_error *err);

/* unpack.c: replaces the last source with its members if it is an archive. */
int pk_job_expand_archive(struct pk_merge *job, struct pk_source *source, struct pk_error *err);
