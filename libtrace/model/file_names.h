/* SPDX-License-Identifier: MIT */
/* What a path hints at. A hint never settles alone what a file is. */
#pragma once

#include "common/buf.h"
#include "common/span.h"

/* Also less ".zst" or ".xz", here and below. */
struct pk_span pk_path_less_gz(const char *path);
/* With its last slash; empty if the path has none. */
struct pk_span pk_folder_of(const char *path);
bool pk_has_trace_name(const char *path);
/* Sets pattern to the path with one '#' for each number, which the files of a job's ranks share. */
void pk_path_pattern(struct pk_buf *pattern, const char *path);
/* Whether two paths have one pattern. */
bool pk_paths_are_alike(const char *a, const char *b);
/*
 * What comes before the ending, a glob that starts with a plain character and may be followed by
 * ".gz"; at is NULL if the path ends otherwise.
 */
struct pk_span pk_path_before(const char *path, const char *ending);
