/* SPDX-License-Identifier: MIT */
/* Finds the host and device_N folders beneath a path. */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/names.h"
#include "common/options.h"
#include "common/text.h"
#include "libinfo/run/run.h"

#define MAX_DEPTH 64

struct search {
	struct pk_runs *runs;
	struct pk_hooks hooks;
	struct pk_names visited; /* links may form a loop, or lead to one run twice */
	struct pk_error *err;
};

struct place {
	const char *path;
	const char *name;
	const char *parent;
	bool in_prof; /* the parent is named PROF_* */
	unsigned depth;
};

void pk_runs_free(struct pk_runs *runs)
{
	for (size_t i = 0; runs && i < runs->count; i++) {
		free((char *)runs->folders[i].path);
		free((char *)runs->folders[i].run);
	}
	if (runs) {
		free(runs->folders);
		pk_packed_release(runs->packed);
	}
	free(runs);
}

const struct pk_run_folder *pk_runs_get(const struct pk_runs *runs, size_t index)
{
	return index < runs->count ? &runs->folders[index] : NULL;
}

static bool has_usual_name(const struct place *place, int64_t *device)
{
	*device = NO_NUMBER;
	return strcmp(place->name, "host") == 0 ||
	       pk_run_numbered_name(place->name, "device_", device);
}

/* Any project may have an info.json, so under another name it takes more than that. */
static bool is_run_folder(const struct place *place, const struct pk_dir *listing)
{
	int64_t number;
	bool usual = has_usual_name(place, &number);

	for (size_t i = 0; i < listing->count; i++) {
		enum run_file_kind kind = pk_run_file_kind(listing->entries[i]->d_name, &number);

		if (kind != FILE_KINDS && (usual || kind > FILE_SAMPLE || number != NO_NUMBER))
			return true;
	}
	/* Even an empty one counts, so that a check tells what it lacks. */
	return usual && place->in_prof;
}

static int add_folder(struct search *search, const struct place *place)
{
	struct pk_runs *runs = search->runs;
	struct pk_run_folder *folder;

	if (PK_GROW(runs->folders, runs->capacity, runs->count + 1) < 0)
		return pk_fail_nomem(search->err);
	folder = &runs->folders[runs->count++];
	folder->path = strdup(place->path);
	folder->run = strdup(has_usual_name(place, &folder->device) ? place->parent : place->path);
	if (!folder->path || !folder->run)
		return pk_fail_nomem(search->err);
	folder->archive = runs->packed ? runs->packed->path : NULL;
	folder->member = runs->packed ? pk_store_member(runs->packed, folder->path) : NULL;
	return 0;
}

/* Returns 1 for a folder that is new to the search, else 0. */
static int is_new_folder(struct search *search, const char *path)
{
	size_t known = search->visited.count;
	uint64_t identity[2];
	struct stat st;

	if (pk_store_stat(search->runs->packed, path, &st) < 0 || !S_ISDIR(st.st_mode))
		return 0;
	identity[0] = st.st_dev;
	identity[1] = st.st_ino;
	if (pk_names_add(&search->visited, identity, sizeof(identity)) < 0)
		return pk_fail_nomem(search->err);
	return search->visited.count > known;
}

static int visit(struct search *search, const struct place *place);

static int visit_child(struct search *search, const struct place *parent,
		       const struct dirent *entry)
{
	char *path;
	int r;

	/* A zip from a Mac mirrors every folder under __MACOSX, with none of the files. */
	if (entry->d_type == DT_REG || strcmp(entry->d_name, "__MACOSX") == 0)
		return 0;
	path = pk_store_join(search->runs->packed, parent->path, entry->d_name);
	r = path ? is_new_folder(search, path) : pk_fail_nomem(search->err);
	if (r > 0)
		r = visit(search, &(struct place){ path, entry->d_name, parent->path,
						   pk_starts_with(parent->name, "PROF_"),
						   parent->depth + 1 });
	free(path);
	return r;
}

static int visit(struct search *search, const struct place *place)
{
	struct pk_dir listing;
	int r = pk_progress(&search->hooks, "searching", search->visited.count, 0, search->err);

	if (r < 0)
		return r;
	if (place->depth > MAX_DEPTH)
		return pk_fail(search->err, -E2BIG, "%s: deeper than the limit of %d folders",
			       place->path, MAX_DEPTH);
	r = pk_store_list(search->runs->packed, place->path, &listing, search->err);
	if (r == -EACCES && place->depth) {
		pk_warn_error(&search->hooks, search->err);
		r = 0;
	}
	if (r == 0 && is_run_folder(place, &listing))
		r = add_folder(search, place);
	else
		for (size_t i = 0; r == 0 && i < listing.count; i++)
			r = visit_child(search, place, listing.entries[i]);
	pk_dir_free(&listing);
	return r;
}

static int visit_top(struct search *search, const char *path)
{
	struct place top = { .path = path };
	char *parent;
	int r = pk_store_split(search->runs->packed, path, &parent, &top.name, search->err);

	if (r == 0)
		r = is_new_folder(search, path);
	if (r >= 0) {
		top.parent = parent;
		top.in_prof = pk_starts_with(pk_path_base(parent), "PROF_");
		r = visit(search, &top);
	}
	free(parent);
	return r;
}

int pk_runs_open(const char *path, const struct pk_run_opts *opts, struct pk_runs **out,
		 struct pk_error *err)
{
	struct pk_error unwanted;
	struct search search = { .err = err ? err : &unwanted };
	struct pk_run_opts ours;
	char *top;
	int r = pk_options_copy(&ours, sizeof(ours), opts, err);

	*out = NULL;
	if (r < 0)
		return r;
	search.hooks = (struct pk_hooks){ ours.warn, ours.progress, ours.user, NULL };
	search.runs = calloc(1, sizeof(*search.runs));
	if (!search.runs)
		return pk_fail_nomem(err);
	r = pk_store_open(path, &search.hooks, &search.runs->packed, &top, err);
	if (r == 0)
		r = visit_top(&search, top);
	free(top);
	if (r == 0 && !search.runs->count)
		r = pk_fail(
			err, -ENODATA,
			"%s: no run here: no host or device_N folder with an info.json is in or beneath it",
			path);
	pk_names_free(&search.visited);
	if (r < 0)
		pk_runs_free(search.runs);
	else
		*out = search.runs;
	return r;
}
