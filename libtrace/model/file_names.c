/* SPDX-License-Identifier: MIT */
#include "libtrace/model/file_names.h"

#include <fnmatch.h>
#include <stdio.h>

#include "common/dir.h"
#include "common/text.h"

#define LONGEST_ENDING 128

struct pk_span pk_path_less_gz(const char *path)
{
	static const char *const endings[] = { ".gz", ".zst", ".xz" };

	for (size_t i = 0; i < PK_COUNT(endings); i++)
		if (pk_ends_with(path, endings[i]))
			return (struct pk_span){ path, strlen(path) - strlen(endings[i]) };
	return pk_span_of(path);
}

struct pk_span pk_folder_of(const char *path)
{
	return pk_span_between(path, pk_path_base(path));
}

bool pk_has_trace_name(const char *path)
{
	struct pk_span name = pk_path_less_gz(path);
	size_t len = strlen(".json");

	return name.len >= len && pk_span_is_like(pk_span_from(name, name.len - len), ".json");
}

void pk_path_pattern(struct pk_buf *pattern, const char *path)
{
	struct pk_span rest = pk_path_less_gz(path);

	pattern->len = 0;
	while (rest.len) {
		size_t digits = pk_span_digits(rest);

		pk_buf_add(pattern, digits ? "#" : rest.at, 1);
		rest = pk_span_from(rest, PK_MAX(digits, 1));
	}
}

bool pk_paths_are_alike(const char *a, const char *b)
{
	struct pk_span left = pk_path_less_gz(a), right = pk_path_less_gz(b);

	while (left.len && right.len) {
		size_t here = pk_span_digits(left), there = pk_span_digits(right);

		if (!(here && there) && *left.at != *right.at)
			return false;
		left = pk_span_from(left, PK_MAX(here, 1));
		right = pk_span_from(right, PK_MAX(there, 1));
	}
	return !left.len && !right.len;
}

struct pk_span pk_path_before(const char *path, const char *ending)
{
	char glob[LONGEST_ENDING];

	snprintf(glob, sizeof(glob), "%s%s", ending, pk_span_end(pk_path_less_gz(path)));
	for (const char *p = path; (p = strchr(p, *ending)); p++)
		if (fnmatch(glob, p, FNM_PATHNAME) == 0)
			return pk_span_between(path, p);
	return (struct pk_span){ 0 };
}
