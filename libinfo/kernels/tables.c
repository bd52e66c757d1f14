/* SPDX-License-Identifier: MIT */
/*
 * Chooses among Ascend's kernel tables. A run lists its kernels in up to three kinds of table, and
 * each export adds another set beside the last.
 */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/dir.h"
#include "common/error.h"
#include "common/names.h"
#include "common/options.h"
#include "common/span.h"
#include "common/text.h"
#include "libinfo/kernels/reader.h"

#define SAMPLED_KERNELS 16
/* The kinds of table round one count of the device's clock in different ways. */
#define ROUNDING_NS 100

/* The one that tells most comes first. */
enum kind {
	KERNEL_DETAILS,
	OP_SUMMARY,
	TASK_TIME,
	NO_TABLE
};

struct table {
	char *path;
	bool has_types;
	/* Its first kernels, by which a repeat is known. */
	size_t sample_count;
	struct {
		uint64_t start_ns, end_ns;
	} samples[SAMPLED_KERNELS];
	char device[24];
};

struct pk_kernel_tables {
	struct pk_kernels_opts opts;
	struct table *list;
	size_t count, capacity;
	struct pk_names covered; /* paths with no final slash */
	/* A folder is searched once, however many links and arguments lead to it. */
	struct pk_names visited, covered_folders;
};

void pk_kernel_tables_free(struct pk_kernel_tables *tables)
{
	if (!tables)
		return;
	for (size_t i = 0; i < tables->count; i++)
		free(tables->list[i].path);
	free(tables->list);
	pk_names_free(&tables->covered);
	pk_names_free(&tables->visited);
	pk_names_free(&tables->covered_folders);
	free(tables);
}

static enum kind kind_of(const char *name)
{
	static const char stems[NO_TABLE][16] = { "kernel_details", "op_summary", "task_time" };
	enum kind kind = 0;

	if (!pk_ends_with(name, ".csv") && !pk_ends_with(name, ".csv.gz"))
		return NO_TABLE;
	while (kind < NO_TABLE && !pk_starts_with(name, stems[kind]))
		kind++;
	return kind;
}

static bool is_near(uint64_t a, uint64_t b)
{
	return PK_MAX(a, b) - PK_MIN(a, b) <= ROUNDING_NS;
}

static bool is_repeat(const struct table *a, const struct table *b)
{
	if (!a->sample_count || a->sample_count != b->sample_count ||
	    (*a->device && *b->device && strcmp(a->device, b->device) != 0))
		return false;
	for (size_t i = 0; i < a->sample_count; i++)
		if (!is_near(a->samples[i].start_ns, b->samples[i].start_ns) ||
		    !is_near(a->samples[i].end_ns, b->samples[i].end_ns))
			return false;
	return true;
}

/* Damage is left for the reading proper to report. */
static int take_samples(struct pk_kernels *log, struct table *table, struct pk_error *err)
{
	while (table->sample_count < SAMPLED_KERNELS) {
		const struct pk_kernel *kernel;
		int r = pk_kernels_next(log, &kernel, err);

		if (r <= 0)
			return r == -EBADMSG ? 0 : r;
		table->has_types |= *kernel->type != '\0';
		*(char *)mempcpy(table->device, kernel->gpu,
				 strnlen(kernel->gpu, sizeof(table->device) - 1)) = '\0';
		table->samples[table->sample_count].start_ns = kernel->start_ns;
		table->samples[table->sample_count++].end_ns = kernel->end_ns;
	}
	return 0;
}

/* Of two repeats, the later stays, as the newer export does, unless it tells less. */
static int keep(struct pk_kernel_tables *tables, struct table table, const char *path,
		struct pk_error *err)
{
	const struct pk_hooks hooks = { .warn = tables->opts.warn, .user = tables->opts.user };
	struct table *twin = NULL;

	if (PK_GROW(tables->list, tables->capacity, tables->count + 1) < 0)
		return pk_fail_nomem(err);
	table.path = strdup(path);
	if (!table.path)
		return pk_fail_nomem(err);
	for (size_t i = 0; !twin && i < tables->count; i++)
		if (is_repeat(&tables->list[i], &table))
			twin = &tables->list[i];
	if (!twin) {
		tables->list[tables->count++] = table;
		return 0;
	}
	if (table.has_types || !twin->has_types) {
		const struct table earlier = *twin;

		*twin = table;
		table = earlier;
	}
	pk_warn(&hooks, "%s is left out: it starts with the same kernels as %s", table.path,
		twin->path);
	free(table.path);
	return 0;
}

/* Returns 1 if the file is a table, or else 0. */
static int add_file(struct pk_kernel_tables *tables, const char *path, struct pk_error *err)
{
	const struct pk_kernels_opts opts = { .size = sizeof(opts),
					      .progress = tables->opts.progress,
					      .user = tables->opts.user,
					      .flags = PK_KERNELS_ASCEND };
	struct table table = { 0 };
	struct pk_kernels *log;
	int r = pk_kernels_open(path, &opts, &log, err);

	if (r < 0)
		return r;
	if (pk_kernels_is_ascend(log)) {
		r = take_samples(log, &table, err);
		r = r < 0 ? r : keep(tables, table, path, err);
		r = r < 0 ? r : 1;
	}
	pk_kernels_free(log);
	return r;
}

static size_t length_without_slashes(const char *path)
{
	size_t len = strlen(path);

	while (len > 1 && path[len - 1] == '/')
		len--;
	return len;
}

static bool is_called(const char *path, const char *name)
{
	size_t end = length_without_slashes(path), len = strlen(name);

	return end >= len && memcmp(path + end - len, name, len) == 0;
}

/* Passes on the result of a search, and notes a path for which it is 1. */
static int note_cover(struct pk_kernel_tables *tables, const char *path, int r,
		      struct pk_error *err)
{
	if (r > 0 && pk_names_add(&tables->covered, path, length_without_slashes(path)) < 0)
		return pk_fail_nomem(err);
	return r;
}

/* Adds a folder's tables of the best kind that it has. Returns 1 if there are any. */
static int add_export(struct pk_kernel_tables *tables, const char *folder, struct pk_error *err)
{
	enum kind best = NO_TABLE;
	struct pk_dir dir;
	int r = pk_dir_read(&dir, folder, err);

	for (size_t i = 0; i < dir.count; i++)
		best = PK_MIN(best, kind_of(dir.entries[i]->d_name));
	for (size_t i = 0; r >= 0 && best != NO_TABLE && i < dir.count; i++) {
		char *path;

		if (kind_of(dir.entries[i]->d_name) != best)
			continue;
		path = pk_path_join(folder, dir.entries[i]->d_name);
		r = path ? add_file(tables, path, err) : pk_fail_nomem(err);
		free(path);
	}
	pk_dir_free(&dir);
	return r;
}

/* Returns 1 if the folder is a run, or a run's export, with tables. Its other files repeat them. */
static int add_run(struct pk_kernel_tables *tables, const char *folder, struct pk_error *err)
{
	static const char exports[][32] = { "ASCEND_PROFILER_OUTPUT",
					    "mindstudio_profiler_output" };
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(exports); i++) {
		char *path = pk_path_join(folder, exports[i]);
		struct stat st;

		if (!path)
			r = pk_fail_nomem(err);
		else if (stat(path, &st) == 0 && S_ISDIR(st.st_mode))
			r = add_export(tables, path, err);
		else if (is_called(folder, exports[i]))
			r = add_export(tables, folder, err);
		free(path);
	}
	return r;
}

static int search(struct pk_kernel_tables *tables, const char *path, bool is_named,
		  struct pk_error *err);

/* An export that was copied to a folder of another name still holds its timeline and database. */
static bool is_timeline(const char *name)
{
	return (pk_starts_with(name, "trace_view.json") || pk_starts_with(name, "msprof_") ||
		pk_starts_with(name, "ascend_pytorch_profiler")) &&
	       (strstr(name, ".json") || strstr(name, ".db"));
}

/* Returns 1 if tables cover all that the folder holds, and that is not nothing. */
static int search_folder(struct pk_kernel_tables *tables, const char *folder, struct pk_error *err)
{
	size_t entries = 0, covered = 0;
	bool has_table = false;
	struct pk_dir dir;
	int r = add_run(tables, folder, err);

	if (r != 0)
		return r;
	r = pk_dir_read(&dir, folder, err);
	/* Timelines go last, once it is known whether a table stands for them. */
	for (size_t i = 0; r >= 0 && i < 2 * dir.count; i++) {
		const char *name = dir.entries[i < dir.count ? i : i - dir.count]->d_name;
		char *path;

		if (name[0] == '.' || is_timeline(name) != (i >= dir.count))
			continue;
		path = pk_path_join(folder, name);
		if (!path)
			r = pk_fail_nomem(err);
		else if (has_table && is_timeline(name))
			r = note_cover(tables, path, 1, err);
		else
			r = search(tables, path, false, err);
		free(path);
		has_table |= r > 0 && kind_of(name) != NO_TABLE;
		entries++;
		covered += r > 0;
	}
	pk_dir_free(&dir);
	return r < 0 ? r : entries && covered == entries;
}

static int search_folder_once(struct pk_kernel_tables *tables, const char *folder,
			      const struct stat *st, struct pk_error *err)
{
	const uint64_t id[] = { st->st_dev, st->st_ino };
	int r;

	if (pk_names_find(&tables->visited, id, sizeof(id)) >= 0)
		return pk_names_find(&tables->covered_folders, id, sizeof(id)) >= 0;
	if (pk_names_add(&tables->visited, id, sizeof(id)) < 0)
		return pk_fail_nomem(err);
	r = search_folder(tables, folder, err);
	if (r > 0 && pk_names_add(&tables->covered_folders, id, sizeof(id)) < 0)
		return pk_fail_nomem(err);
	return r;
}

/* Returns 1 if tables cover the path. One that is not there is for its reader to report. */
static int search(struct pk_kernel_tables *tables, const char *path, bool is_named,
		  struct pk_error *err)
{
	bool has_table_name = kind_of(pk_path_base(path)) != NO_TABLE;
	struct stat st;
	int r = 0;

	if (stat(path, &st) < 0)
		return has_table_name ? pk_fail_errno(err, "%s", path) : 0;
	if (S_ISDIR(st.st_mode)) {
		r = search_folder_once(tables, path, &st, err);
	} else if (S_ISREG(st.st_mode) && (is_named || has_table_name)) {
		r = add_file(tables, path, err);
		/* Other tools give their tables the same names. */
		if ((!has_table_name && r != -ENOMEM && r != -ECANCELED) ||
		    (r == -ENOMSG && !is_named && st.st_size))
			r = PK_MAX(r, 0);
	}
	return note_cover(tables, path, r, err);
}

int pk_kernel_tables_open(const char *const *paths, size_t count,
			  const struct pk_kernels_opts *opts, struct pk_kernel_tables **out,
			  struct pk_error *err)
{
	struct pk_kernel_tables *tables = calloc(1, sizeof(*tables));
	int r = tables ? pk_options_copy(&tables->opts, sizeof(tables->opts), opts, err)
		       : pk_fail_nomem(err);

	for (size_t i = 0; r >= 0 && i < count; i++)
		r = search(tables, paths[i], true, err);
	if (r < 0)
		pk_kernel_tables_free(tables);
	*out = r < 0 ? NULL : tables;
	return PK_MIN(r, 0);
}

const char *pk_kernel_tables_get(const struct pk_kernel_tables *tables, size_t index)
{
	return index < tables->count ? tables->list[index].path : NULL;
}

int pk_kernel_tables_cover(const struct pk_kernel_tables *tables, const char *path)
{
	for (size_t len = strlen(path); len; len--)
		if ((!path[len] || path[len] == '/') &&
		    pk_names_find(&tables->covered, path, len) >= 0)
			return 1;
	return 0;
}
