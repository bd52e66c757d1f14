/* SPDX-License-Identifier: MIT */
#include "libperfevents/cpu_map.h"

#include "common/io.h"
#include "common/text.h"
#include "libperfevents/cpu_id.h"
#include "libperfevents/paths.h"
#include "libperfevents/table.h"

enum column {
	PATTERN,
	DATA_VERSION,
	FOLDER,
	TYPE,
	COLUMNS
};

static const char *const column_names[COLUMNS] = { "Family-model", "Version", "Filename",
						   "EventType" };
static const struct pk_ev_csv_format format = { column_names, COLUMNS, TYPE, true };

/* Comments may hold commas and quotes. Their lines stay, empty, to keep the numbers. */
static const char *without_comments(struct pk_ev_pool *pool, const char *text, size_t *lines)
{
	char *result = pk_ev_alloc(pool, strlen(text) + 1), *end = result;

	for (*lines = 0; result && *text; ++*lines) {
		size_t len = strcspn(text, "\n");

		if (*text != '#')
			end = mempcpy(end, text, len);
		text += len;
		if (*text)
			*end++ = *text++;
	}
	return result ? result : "";
}

/* perf skips the first line whatever it says, so a header may have any words. */
static bool is_header(const char *type)
{
	return *type && !pk_ev_is_any_case(type, "core") && !pk_ev_is_any_case(type, "uncore");
}

static int read_lines(struct pk_ev_cpu_map *map, struct pk_ev_csv *csv, struct pk_error *err)
{
	const char *cells[COLUMNS];
	int r;

	map->has_perf_layout = csv->separator == ',' && csv->places[PATTERN] == PATTERN &&
			       csv->places[FOLDER] == FOLDER;
	while ((r = pk_ev_csv_next(csv, cells, err)) > 0) {
		const char *folder = pk_ev_trim(csv->pool, cells[FOLDER]);

		if (csv->line == 1 && is_header(pk_ev_trim(csv->pool, cells[TYPE])))
			continue;
		map->is_intels |= pk_ends_with(folder, ".json");
		map->lines[map->count++] =
			(struct pk_ev_cpu_line){ pk_ev_trim(csv->pool, cells[PATTERN]), folder,
						 csv->line };
	}
	return r;
}

int pk_ev_cpu_map_parse(struct pk_ev_cpu_map *map, struct pk_ev_pool *pool, const char *text,
			size_t len, const char *path, struct pk_error *err)
{
	struct pk_ev_csv csv;
	const char *rows;
	size_t lines;
	int r;

	*map = (struct pk_ev_cpu_map){ .path = path };
	if (!pk_ev_is_text(text, len))
		return pk_ev_refuse_encoding(path, err);
	map->text = pk_ev_plain_lines(pool, pk_ev_copy(pool, text, len));
	rows = without_comments(pool, map->text, &lines);
	map->lines = pk_ev_alloc(pool, (lines + 1) * sizeof(*map->lines));
	if (!map->lines)
		return pk_fail_nomem(err);
	r = pk_ev_csv_open(&csv, pool, &format, rows, strlen(rows), path, err);
	if (r == 0)
		r = read_lines(map, &csv, err);
	return pk_ev_pool_result(pool, r, err);
}

int pk_ev_cpu_map_read(struct pk_ev_cpu_map *map, struct pk_ev_pool *pool, const char *folder,
		       struct pk_error *err)
{
	const char *path = pk_ev_path(pool, folder, PK_EV_MAPFILE);
	struct pk_buf text = { 0 };
	int r = pk_read_file(path, PK_EV_MAX_CSV_BYTES, &text, err);

	*map = (struct pk_ev_cpu_map){ .path = path, .text = "" };
	if (r == 0)
		r = pk_ev_cpu_map_parse(map, pool, text.data, text.len, path, err);
	pk_buf_free(&text);
	return pk_ev_pool_result(pool, r, err);
}

int pk_ev_cpu_map_find(const struct pk_ev_cpu_map *map, const char *id,
		       const struct pk_ev_cpu_line **line, struct pk_error *err)
{
	*line = NULL;
	for (size_t i = 0; !*line && i < map->count; i++) {
		const struct pk_ev_cpu_line *next = &map->lines[i];
		int r = pk_ev_cpu_fits(next->pattern, id);

		if (r == -ENOMEM)
			return pk_fail_nomem(err);
		if (r < 0)
			return pk_fail_line(
				err, r, next->number,
				"%s: line %llu: \"%.80s\" is not a regular expression of up to %d bytes",
				map->path, (unsigned long long)next->number, next->pattern,
				PK_EV_MAX_NAME);
		if (r)
			*line = next;
	}
	return 0;
}
