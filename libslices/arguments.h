/* SPDX-License-Identifier: MIT */
/* Checking what callers pass in. */
#pragma once

#include <profkit/slices.h>

#include "common/error.h"

/* Refuses flags of a later release, since ignoring one would give a silently different result. */
int pk_slices_check_flags(unsigned flags, unsigned known, struct pk_error *err);
int pk_slices_read_opts(const struct pk_slices_opts *theirs, struct pk_slices_opts *ours,
			struct pk_hooks *hooks, struct pk_error *err);
/* Opens the file at path as *fd, or sets it to -1 if path is a folder. */
int pk_slices_open_root(const char *path, int *fd, struct pk_error *err);
