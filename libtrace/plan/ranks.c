/* SPDX-License-Identifier: MIT */
/* The ranks of traces that do not tell theirs: from Ascend's file beside them, or from their paths.
 */
#include <stdlib.h>
#include <strings.h>

#include "common/dir.h"
#include "libtrace/json/reader.h"
#include "libtrace/plan/decisions.h"

#define ASCEND_OUTPUT "ASCEND_PROFILER_OUTPUT/"
#define ASCEND_INFO "profiler_info_"
#define NO_RANK (-1)
#define SEVERAL_RANKS (-2)

/* The folders that hold a profiler_info_N.json, each with its last slash, and their ranks. */
struct ascend_folders {
	struct pk_names paths;
	int64_t *ranks;
	size_t capacity;
};

static bool is_ascend_info(const char *name)
{
	return pk_starts_with(name, ASCEND_INFO) && pk_ends_with(name, ".json");
}

/* A file that does not tell leaves *rank alone. */
static int read_rank_id(const struct pk_env *env, const struct pk_store *store, int64_t *rank,
			struct pk_error *err)
{
	struct pk_reader reader;
	struct pk_span value;
	int r = pk_reader_open(&reader, env, store, err);

	reader.at = r < 0 ? 0 : pk_bom_length(reader.window.data, reader.window.len);
	if (r == 0)
		r = pk_reader_value(&reader, 0, &value, err);
	if (r == 0 && pk_span_i64(pk_span_member(value, "rank_id"), rank))
		*rank = PK_MAX(*rank, NO_RANK);
	pk_reader_close(&reader);
	return reader.fault.cause ? 0 : r;
}

/* Returns where the folder's rank is kept, or NULL. */
static int64_t *add_folder(struct ascend_folders *folders, struct pk_span path)
{
	size_t count = folders->paths.count;
	ssize_t number;

	if (PK_GROW(folders->ranks, folders->capacity, count + 1) < 0)
		return NULL;
	folders->ranks[count] = NO_RANK;
	number = pk_names_add(&folders->paths, path.at, path.len);
	return number < 0 ? NULL : &folders->ranks[number];
}

static int note_info(const struct pk_env *env, const struct pk_store *store, int64_t *folder_rank,
		     struct pk_error *err)
{
	int64_t rank = NO_RANK;
	int r = folder_rank ? read_rank_id(env, store, &rank, err) : pk_fail_nomem(err);

	if (r == 0 && rank != NO_RANK)
		*folder_rank =
			*folder_rank == NO_RANK || *folder_rank == rank ? rank : SEVERAL_RANKS;
	return r;
}

/* The user may have named the trace alone. */
static int look_on_disk(const struct pk_env *env, const char *folder, int64_t *rank,
			struct pk_error *err)
{
	struct pk_dir dir;
	int r = pk_dir_read(&dir, *folder ? folder : ".", err);

	if (r < 0)
		return r == -ENOMEM ? r : 0;
	for (size_t i = 0; r == 0 && i < dir.count; i++) {
		struct pk_store store = { .is_file = true };
		char *path;

		if (!is_ascend_info(dir.entries[i]->d_name))
			continue;
		store.name = path = pk_path_join(folder, dir.entries[i]->d_name);
		if (!path)
			r = pk_fail_nomem(err);
		else if (stat(path, &store.file) == 0 && S_ISREG(store.file.st_mode))
			r = note_info(env, &store, rank, err);
		free(path);
	}
	pk_dir_free(&dir);
	return r;
}

static int find_ascend_rank(const struct pk_env *env, struct ascend_folders *folders,
			    struct pk_trace_plan *trace, struct pk_error *err)
{
	const char *path = trace->info.path, *output = strstr(path, ASCEND_OUTPUT);
	size_t known = folders->paths.count;
	int64_t *rank;
	int r = 0;

	/* The path in an earlier merge may be of another machine. */
	if (!output || trace->info.rank >= 0 || trace->found->source->is_merge)
		return 0;
	rank = add_folder(folders, (struct pk_span){ path, output - path });
	if (!rank)
		return pk_fail_nomem(err);
	if (folders->paths.count > known)
		r = look_on_disk(env, pk_names_get(&folders->paths, known, NULL), rank, err);
	trace->info.rank = PK_MAX(*rank, NO_RANK);
	return r;
}

static int find_ascend_ranks(const struct pk_plan *plan, struct pk_error *err)
{
	struct ascend_folders folders = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;
		const char *name = strstr(pk_path_base(source->path), ASCEND_INFO);

		if (name && is_ascend_info(name) && pk_store_size(&source->store))
			r = note_info(plan->env, &source->store,
				      add_folder(&folders, (struct pk_span){ source->path,
									     name - source->path }),
				      err);
	}
	for (size_t i = 0; r == 0 && i < plan->trace_count; i++)
		r = find_ascend_rank(plan->env, &folders, plan->traces[i], err);
	pk_names_free(&folders.paths);
	free(folders.ranks);
	return r;
}

static bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* The last rank3, rank_3 or rank-3 that is a word of its own. */
static int64_t rank_in_path(const char *path)
{
	int64_t rank = NO_RANK;

	for (const char *word = path; *word; word++) {
		const char *digits;
		uint64_t number;

		if (strncasecmp(word, "rank", 4) != 0 || (word > path && is_letter(word[-1])))
			continue;
		digits = word + 4 + (word[4] == '_' || word[4] == '-');
		if (pk_parse_u64(digits, strspn(digits, "0123456789"), &number) &&
		    number <= INT32_MAX)
			rank = (int64_t)number;
	}
	return rank;
}

/* Each node may count its ranks from 0, so paths count only if they tell their inputs apart. */
static int find_path_ranks(const struct pk_plan *plan, struct pk_error *err)
{
	struct pk_names distinct = { 0 };
	size_t count = 0;
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->included_count; i++) {
		const struct pk_merge_input *info = &plan->traces[i]->info;
		int64_t rank = info->rank < 0 ? rank_in_path(info->path) : NO_RANK;

		count += rank >= 0;
		if (rank >= 0 && pk_names_add(&distinct, &rank, sizeof(rank)) < 0)
			r = pk_fail_nomem(err);
	}
	for (size_t i = 0; count == distinct.count && i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		if (trace->info.rank < 0) {
			trace->info.rank = rank_in_path(trace->info.path);
			trace->rank_is_from_path = trace->info.rank >= 0;
		}
	}
	pk_names_free(&distinct);
	return r;
}

int pk_plan_find_ranks(struct pk_plan *plan, struct pk_error *err)
{
	int r = find_ascend_ranks(plan, err);

	return r < 0 ? r : find_path_ranks(plan, err);
}
