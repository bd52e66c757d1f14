/* SPDX-License-Identifier: MIT */
/*
 * Slices that are members of an archive. Members come in any order and a tar.gz cannot seek, so one
 * pass lists them and a second spools just those that are wanted.
 */
#pragma once

#include "libslices/set.h"

int pk_slices_scan_archive(struct pk_slices *set, struct pk_error *err);
/* Spools the slices that these inspected streams take. Does nothing for a folder. */
int pk_slices_fetch(struct pk_slices *set, struct stream *streams, size_t count,
		    struct pk_error *err);
