/* SPDX-License-Identifier: MIT */
/* perfmon's mapfile.csv, from its text to the lines of perf's. */
#include <stdlib.h>
#include <string.h>

#include "libperfevents/convert/mapfile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_one_safe_line_each(const struct pk_ev_mapfile *map)
{
	struct pk_buf text = { 0 };
	size_t lines = 0;

	for (size_t i = 0; i < map->count; i++)
		pk_ev_mapfile_print(&map->platforms[i], &text);
	for (size_t i = 0; i < text.len; i++)
		lines += text.data[i] == '\n';
	if (lines != map->count)
		abort();
	/* A model names a folder, which must lie inside the output folder. */
	for (size_t i = 0; i < map->count; i++)
		if (!*map->platforms[i].model || strpbrk(map->platforms[i].model, "./"))
			abort();
	pk_buf_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pk_ev_mapfile map = { 0 };
	struct pk_buf text = { 0 };
	struct pk_error err;

	pk_buf_add(&text, data, size);
	if (!text.failed && pk_ev_mapfile_parse(&map, text.data, size, "input", NULL, &err) == 0)
		require_one_safe_line_each(&map);
	pk_ev_mapfile_free(&map);
	pk_buf_free(&text);
	return 0;
}
