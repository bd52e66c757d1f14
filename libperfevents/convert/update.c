/* SPDX-License-Identifier: MIT */
#include "libperfevents/convert/job.h"

#include "common/text.h"
#include "libperfevents/cpu_map.h"
#include "libperfevents/paths.h"

struct update {
	struct pk_ev_pool pool;
	const struct pk_ev_mapfile *map;
	struct pk_ev_cpu_map old;
	struct pk_names converted; /* the models */
	struct pk_names listed;	   /* the folders that the old file names */
	struct pk_buf text;
};

static bool has(const struct pk_names *names, const char *name)
{
	return pk_names_find(names, name, strlen(name)) >= 0;
}

static void note(struct update *update, struct pk_names *names, const char *name)
{
	update->pool.failed |= pk_names_add(names, name, strlen(name)) < 0;
}

static int read_old(struct update *update, const char *outdir, struct pk_error *err)
{
	struct pk_ev_cpu_map *old = &update->old;
	int r;

	if (!pk_ev_folder_has(outdir, PK_EV_MAPFILE))
		return 0;
	r = pk_ev_cpu_map_read(old, &update->pool, outdir, err);
	if (r == 0 && (old->is_intels || !old->has_perf_layout))
		return pk_fail(err, -EEXIST,
			       "%s is %s and would be overwritten; choose another output folder",
			       old->path, old->is_intels ? "perfmon's own" : "not in perf's form");
	for (size_t i = 0; r == 0 && i < old->count; i++)
		note(update, &update->listed, old->lines[i].folder);
	return r;
}

/* Adds the new models from *next on that sort before the folder, or all if that is NULL. */
static void add_new_models(struct update *update, size_t *next, const char *folder)
{
	for (; *next < update->map->count; ++*next) {
		const struct pk_ev_platform *platform = &update->map->platforms[*next];

		if (folder && strcmp(platform->model, folder) >= 0)
			return;
		if (!platform->is_left_out && !has(&update->listed, platform->model))
			pk_ev_mapfile_print(platform, &update->text);
	}
}

/* A model's new line takes the place of its first old one, since the first that fits counts. */
static void replace_line(struct update *update, const char *model, struct pk_names *replaced)
{
	if (has(replaced, model))
		return;
	note(update, replaced, model);
	for (size_t i = 0; i < update->map->count; i++)
		if (pk_ev_is(update->map->platforms[i].model, model))
			pk_ev_mapfile_print(&update->map->platforms[i], &update->text);
}

static void merge_lines(struct update *update)
{
	const struct pk_ev_cpu_map *old = &update->old;
	struct pk_names replaced = { 0 };
	size_t next_line = 0, next_model = 0;
	uint64_t number = 1;

	for (const char *at = old->text; *at; number++) {
		size_t len = strcspn(at, "\n");
		const char *folder = "";

		if (next_line < old->count && old->lines[next_line].number == number)
			folder = old->lines[next_line++].folder;
		add_new_models(update, &next_model, folder);
		if (has(&update->converted, folder))
			replace_line(update, folder, &replaced);
		else
			pk_buf_printf(&update->text, "%.*s\n", (int)len, at);
		at += len + (at[len] == '\n');
	}
	add_new_models(update, &next_model, NULL);
	pk_names_free(&replaced);
}

/* A line that was kept may still claim a processor that Intel has since given its own model. */
static int warn_of_shadows(struct update *update, const struct pk_hooks *hooks,
			   struct pk_error *err)
{
	struct pk_ev_cpu_map merged;
	int r = pk_ev_cpu_map_parse(&merged, &update->pool, update->text.data, update->text.len,
				    update->old.path, err);

	for (size_t i = 0; r == 0 && i < update->map->count; i++) {
		const struct pk_ev_platform *platform = &update->map->platforms[i];

		for (size_t k = 0;
		     r == 0 && !platform->is_left_out && k < platform->processors.count; k++) {
			const char *id = pk_names_get(&platform->processors, k, NULL);
			const struct pk_ev_cpu_line *line;

			r = pk_ev_cpu_map_find(&merged, id, &line, err);
			if (line && !has(&update->converted, line->folder))
				pk_warn(hooks,
					"%s: line %llu gives %s to %s, so perf will not use %s for it",
					merged.path, (unsigned long long)line->number, id,
					line->folder, platform->model);
		}
	}
	return r;
}

static int write_update(struct update *update, struct pk_ev_job *job, struct pk_error *err)
{
	const struct pk_ev_cpu_map *old = &update->old;
	bool has_header = *old->text && !(old->count && old->lines[0].number == 1);
	int r = 0;

	for (size_t i = 0; i < update->map->count; i++)
		if (!update->map->platforms[i].is_left_out)
			note(update, &update->converted, update->map->platforms[i].model);
	if (!has_header && (job->settings.opts.flags & PK_EVENTS_MAPFILE_HEADER))
		pk_buf_puts(&update->text, "Family-model,Version,Filename,EventType\n");
	merge_lines(update);
	if (update->text.failed || update->pool.failed)
		return pk_fail_nomem(err);
	if (old->count)
		r = warn_of_shadows(update, &job->settings.hooks, err);
	return r < 0 ? r : pk_ev_job_write(job, "", PK_EV_MAPFILE, &update->text, err);
}

int pk_ev_update_mapfile(struct pk_ev_job *job, const struct pk_ev_mapfile *map,
			 struct pk_error *err)
{
	struct update update = { .map = map, .old.text = "" };
	int r = read_old(&update, job->outdir, err);

	if (r == 0)
		r = write_update(&update, job, err);
	pk_buf_free(&update.text);
	pk_names_free(&update.listed);
	pk_names_free(&update.converted);
	pk_ev_pool_free(&update.pool);
	return r;
}
