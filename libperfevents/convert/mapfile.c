/* SPDX-License-Identifier: MIT */
#include "libperfevents/convert/mapfile.h"

#include <stdlib.h>

#include "common/dir.h"
#include "common/io.h"
#include "libperfevents/cpu_map.h"
#include "libperfevents/paths.h"
#include "libperfevents/table.h"

enum column {
	PROCESSOR,
	DATA_VERSION,
	FILE_NAME,
	TYPE,
	CORE_ROLE,
	COLUMNS
};

static const char *const column_names[COLUMNS] = {
	"Family-model", "Version", "Filename", "EventType", "Core Role Name",
};
static const struct pk_ev_csv_format format = { column_names, COLUMNS, CORE_ROLE, false };

static const struct {
	const char *type;
	const char *core_role; /* what says the same where the type is "hybridcore" */
} roles[PK_EV_ROLES] = {
	[PK_EV_ATOM] = { "atom", "Atom" },
	[PK_EV_CORE] = { "core", "Core" },
	[PK_EV_LOWPOWER] = { "lowpower", "LowPower_Atom" },
	[PK_EV_UNCORE] = { "uncore", NULL },
	[PK_EV_EXPERIMENTAL] = { "uncore experimental", NULL },
	[PK_EV_LATENCY] = { "retire latency", NULL },
	[PK_EV_MATRIX] = { "offcore", NULL },
	[PK_EV_BIT_NOTES] = { "fp_arith_inst", NULL },
};

/* Alder Lake-N has only Atom cores, so it shares Alder Lake's files but not its folder in perf. */
#define ALDER_LAKE_N "GenuineIntel-6-BE"

struct parser {
	struct pk_ev_mapfile *map;
	struct pk_ev_csv csv;
	struct pk_names names; /* numbered as the platforms are */
	const char *cells[COLUMNS];
	const struct pk_hooks *hooks;
	struct pk_error *err;
};

const char *pk_ev_role_name(enum pk_ev_role role)
{
	return roles[role].type;
}

const char *pk_ev_hybrid_unit(const struct pk_ev_platform *platform, enum pk_ev_role role)
{
	static const char *const units[PK_EV_ROLES] = {
		[PK_EV_ATOM] = "cpu_atom",
		[PK_EV_CORE] = "cpu_core",
		[PK_EV_LOWPOWER] = "cpu_lowpower",
	};

	return platform->files[PK_EV_ATOM] || platform->files[PK_EV_LOWPOWER] ? units[role] : NULL;
}

/* PK_EV_ROLES if the row has none. */
static enum pk_ev_role find_role(const char *const *cells, bool is_hybrid)
{
	enum pk_ev_role role = 0;

	for (; role < PK_EV_ROLES; role++) {
		const char *word = is_hybrid ? roles[role].core_role : roles[role].type;

		if (word && pk_ev_is_any_case(cells[is_hybrid ? CORE_ROLE : TYPE], word))
			break;
	}
	return role;
}

static struct pk_ev_platform *platform_named(struct parser *parser, const char *name)
{
	struct pk_ev_mapfile *map = parser->map;
	ssize_t number = pk_names_add(&parser->names, name, strlen(name));

	if (number < 0 || PK_GROW(map->platforms, map->capacity, (size_t)number + 1) < 0)
		return NULL;
	if ((size_t)number == map->count)
		map->platforms[map->count++] = (struct pk_ev_platform){ .name = name };
	return &map->platforms[number];
}

/* Sets what all rows of a platform must agree on. */
static int agree(struct parser *parser, const char **known, const char *value, const char *what)
{
	if (*known && !pk_ev_is(*known, value))
		return pk_ev_csv_refuse(&parser->csv, parser->err,
					"the platform's %s is %s here, but %s in an earlier line",
					what, value, *known);
	*known = value;
	return 0;
}

static int add_processor(struct parser *parser, struct pk_ev_platform *platform)
{
	const char *processor = parser->cells[PROCESSOR];

	if (!*processor || strpbrk(processor, ",\n") || strpbrk(parser->cells[DATA_VERSION], ",\n"))
		return pk_ev_csv_refuse(&parser->csv, parser->err,
					"Family-model and Version must each be one word");
	if (pk_names_add(&platform->processors, processor, strlen(processor)) < 0)
		return pk_fail_nomem(parser->err);
	return 0;
}

static int add_file(struct parser *parser, enum pk_ev_role role)
{
	struct pk_ev_pool *pool = &parser->map->pool;
	const char *file = parser->cells[FILE_NAME] + strspn(parser->cells[FILE_NAME], "/");
	const char *base = pk_path_base(file);
	const char *name = pk_ev_copy(pool, file, strcspn(file, "/"));
	const char *model = pk_ev_lower(pool, pk_ev_copy(pool, base, strcspn(base, "_")));
	bool is_knights_mill = pk_ev_is(name, "KNM"); /* which perf treats as Knights Landing */
	struct pk_ev_platform *platform;
	int r;

	/* The model names a folder that is written to. */
	if (base == file || strstr(file, "..") || !*model || strpbrk(model, ".,\n"))
		return pk_ev_csv_refuse(&parser->csv, parser->err,
					"\"%s\" is not of the form /SKL/events/skylake_core.json",
					parser->cells[FILE_NAME]);
	if (pk_ev_is(parser->cells[PROCESSOR], ALDER_LAKE_N)) {
		name = "ADLN";
		model = pk_ev_format(pool, "%sn", model);
	}
	platform = platform_named(parser, is_knights_mill ? "KNL" : name);
	if (!platform)
		return pk_fail_nomem(parser->err);
	if (role == PK_EV_LATENCY)
		return agree(parser, &platform->files[role], file, "file of this type");
	r = add_processor(parser, platform);
	if (r < 0 || is_knights_mill)
		return r;
	r = agree(parser, &platform->model, model, "model");
	if (r == 0)
		r = agree(parser, &platform->version,
			  pk_ev_lower(pool, parser->cells[DATA_VERSION]), "version");
	return r < 0 ? r : agree(parser, &platform->files[role], file, "file of this type");
}

static int add_row(struct parser *parser)
{
	const char **cells = parser->cells;
	enum pk_ev_role role;
	bool is_hybrid;

	for (size_t i = 0; i < COLUMNS; i++)
		cells[i] = pk_ev_trim(&parser->map->pool, cells[i]);
	is_hybrid = pk_ev_is_any_case(cells[TYPE], "hybridcore");
	role = find_role(cells, is_hybrid);
	if (role < PK_EV_ROLES)
		return add_file(parser, role);
	if (is_hybrid)
		return pk_ev_csv_refuse(&parser->csv, parser->err,
					"Core Role Name is \"%s\", not Core, Atom or LowPower_Atom",
					cells[CORE_ROLE]);
	if (!*cells[TYPE])
		return pk_ev_csv_refuse(&parser->csv, parser->err, "EventType is missing");
	if (!pk_ev_is_any_case(cells[TYPE], "metrics"))
		pk_warn(parser->hooks, "%s: line %llu: left out %s: unknown EventType \"%s\"",
			parser->csv.name, (unsigned long long)parser->csv.line, cells[FILE_NAME],
			cells[TYPE]);
	return 0;
}

static int by_model(const void *a, const void *b)
{
	const struct pk_ev_platform *first = a, *second = b;

	return strcmp(first->model, second->model);
}

static int order_platforms(struct pk_ev_mapfile *map, const char *name, struct pk_error *err)
{
	if (!map->count)
		return pk_fail(err, -EBADMSG, "%s: lists no event files", name);
	for (size_t i = 0; i < map->count; i++)
		if (!map->platforms[i].model)
			return pk_fail(err, -EBADMSG, "%s: lists no event files for %s", name,
				       map->platforms[i].name);
	qsort(map->platforms, map->count, sizeof(*map->platforms), by_model);
	for (size_t i = 1; i < map->count; i++)
		if (by_model(&map->platforms[i - 1], &map->platforms[i]) == 0)
			return pk_fail(err, -EBADMSG, "%s: both %s and %s would be written to %s",
				       name, map->platforms[i - 1].name, map->platforms[i].name,
				       map->platforms[i].model);
	return 0;
}

int pk_ev_mapfile_parse(struct pk_ev_mapfile *map, const char *text, size_t len, const char *name,
			const struct pk_hooks *hooks, struct pk_error *err)
{
	struct parser parser = { .map = map, .hooks = hooks, .err = err };
	int r = pk_ev_csv_open(&parser.csv, &map->pool, &format, text, len, name, err);

	while (r == 0 && (r = pk_ev_csv_next(&parser.csv, parser.cells, err)) > 0)
		r = add_row(&parser);
	pk_names_free(&parser.names);
	if (r == 0)
		r = order_platforms(map, name, err);
	return pk_ev_pool_result(&map->pool, r, err);
}

int pk_ev_mapfile_read(struct pk_ev_mapfile *map, const char *perfmon, const struct pk_hooks *hooks,
		       struct pk_error *err)
{
	const char *path = pk_ev_path(&map->pool, perfmon, PK_EV_MAPFILE);
	struct pk_buf text = { 0 };
	int r = pk_read_file(path, PK_EV_MAX_CSV_BYTES, &text, err);

	if (r == -ENOENT || r == -ENOTDIR)
		pk_error_prefix(err, "not the top folder of a perfmon checkout: ");
	if (r == 0)
		r = pk_ev_mapfile_parse(map, text.data, text.len, path, hooks, err);
	pk_buf_free(&text);
	return pk_ev_pool_result(&map->pool, r, err);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds "GenuineIntel-6-7[DE]" or "GenuineIntel-6-(3C|45|46)" for two or more sorted names. */
static void print_alternatives(const char *const *names, size_t count, struct pk_buf *out)
{
	size_t shared = 0;
	bool is_group;

	while (names[0][shared] == names[count - 1][shared])
		shared++;
	is_group = strlen(names[0] + shared) >= 2;
	pk_buf_add(out, names[0], shared);
	pk_buf_puts(out, is_group ? "(" : "[");
	for (size_t i = 0; i < count; i++)
		pk_buf_printf(out, "%s%s", i && is_group ? "|" : "", names[i] + shared);
	pk_buf_puts(out, is_group ? ")" : "]");
}

static void print_pattern(const struct pk_names *processors, struct pk_buf *out)
{
	const char **names;

	if (processors->count <= 1) {
		pk_buf_puts(out, pk_names_get(processors, 0, NULL));
		return;
	}
	names = calloc(processors->count, sizeof(*names));
	if (!names) {
		out->failed = true;
		return;
	}
	for (size_t i = 0; i < processors->count; i++)
		names[i] = pk_names_get(processors, i, NULL);
	qsort(names, processors->count, sizeof(*names), by_text);
	print_alternatives(names, processors->count, out);
	free(names);
}

void pk_ev_mapfile_print(const struct pk_ev_platform *platform, struct pk_buf *out)
{
	print_pattern(&platform->processors, out);
	pk_buf_printf(out, ",%s,%s,core\n", platform->version, platform->model);
}

void pk_ev_mapfile_free(struct pk_ev_mapfile *map)
{
	for (size_t i = 0; i < map->count; i++)
		pk_names_free(&map->platforms[i].processors);
	free(map->platforms);
	pk_ev_pool_free(&map->pool);
	*map = (struct pk_ev_mapfile){ 0 };
}
