/* SPDX-License-Identifier: MIT */
/* What a file's name and place tell of it: leftovers, lost ranks, links and replayed passes. */
#include "libtrace/survey/neighbours.h"

#include <stdlib.h>

#include "common/dir.h"
#include "common/output.h"
#include "libtrace/model/file_names.h"
#include "libtrace/model/losses.h"

void pk_pass_over_leftovers(const struct pk_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++) {
		struct pk_source *source = sources->list[i];

		if (!source->named && source->content == PK_CONTENT_UNKNOWN &&
		    pk_path_before(source->path, PK_STAGING_GLOB).at)
			pk_source_set_other(source, "the unfinished output of a merge");
	}
}

/* Adds the pattern of the path and of each folder on it, since a link may have led to a folder. */
static int add_patterns(struct pk_names *patterns, struct pk_buf *pattern, const char *path)
{
	pk_path_pattern(pattern, path);
	for (size_t len = 1; len <= pattern->len; len++)
		if ((len == pattern->len || pattern->data[len] == '/') &&
		    pk_names_add(patterns, pattern->data, len) < 0)
			return -ENOMEM;
	return pattern->failed ? -ENOMEM : 0;
}

/* Text is spared, since a rank's log may well have no dispatch in it. */
static bool may_be_lost(const struct pk_source *source)
{
	if (source->content != PK_CONTENT_OTHER || source->named || source->is_output ||
	    source->is_other_json)
		return false;
	return pk_has_trace_name(source->path) || S_ISLNK(source->store.file.st_mode) ||
	       (source->store.is_file && !pk_store_size(&source->store)) ||
	       (source->format && !source->log.is_text);
}

static int lose_rank(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	pk_error_set(err, -EBADMSG, 0, -1,
		     "%s: is named like the traces beside it, but looks like %s", source->path,
		     source->looks_like);
	return pk_lose_source(env, source, err);
}

int pk_find_lost_ranks(const struct pk_env *env, const struct pk_sources *sources,
		       struct pk_error *err)
{
	struct pk_names patterns = { 0 };
	struct pk_buf pattern = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_TRACE &&
		    add_patterns(&patterns, &pattern, sources->list[i]->path) < 0)
			r = pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < sources->count; i++) {
		if (!may_be_lost(sources->list[i]))
			continue;
		pk_path_pattern(&pattern, sources->list[i]->path);
		if (pattern.failed)
			r = pk_fail_nomem(err);
		else if (pk_names_find(&patterns, pattern.data, pattern.len) >= 0)
			r = lose_rank(env, sources->list[i], err);
	}
	pk_names_free(&patterns);
	pk_buf_free(&pattern);
	return r;
}

/* Each key, with the first source that had it. */
struct places {
	struct pk_names keys;
	struct pk_buf key;
	struct pk_source **first;
};

/* Returns the first source to have come with that content and place; or NULL for lack of memory. */
static struct pk_source *first_at(struct places *places, struct pk_source *source, uint64_t content,
				  struct pk_span place)
{
	size_t known = places->keys.count;
	ssize_t number;

	places->key.len = 0;
	pk_buf_add(&places->key, &content, sizeof(content));
	pk_buf_add(&places->key, place.at, place.len);
	number = places->key.failed
			 ? -ENOMEM
			 : pk_names_add(&places->keys, places->key.data, places->key.len);
	if (number >= 0 && (size_t)number == known)
		places->first[number] = source;
	return number < 0 ? NULL : places->first[number];
}

static int find_original(const struct pk_env *env, struct places *places, struct pk_source *source)
{
	const uint64_t inode[] = { source->store.file.st_dev, source->store.file.st_ino };
	struct pk_source *first = source;
	enum pk_repetition how = PK_REPEATS_FILE;

	if (source->store.file.st_ino)
		first = first_at(places, source, source->fingerprint,
				 (struct pk_span){ (const char *)inode, sizeof(inode) });
	if (first == source)
		first = first_at(places, source, source->fingerprint,
				 pk_path_less_gz(source->path));
	if (first == source && source->log.is_in_workload) {
		first = first_at(places, source, source->log.kernels, pk_folder_of(source->path));
		how = PK_REPEATS_PASS;
	}
	/* A pattern may match a link or a gzip by accident, but a path is typed twice on purpose.
	 */
	if (first && first != source && !pk_is_insisted_on(env, source) &&
	    !(source->named && strcmp(source->path, first->path) == 0)) {
		source->original = first;
		source->repeats = how;
	}
	return first ? 0 : -ENOMEM;
}

/* The path that the user would expect to see comes first. */
static int by_expectation(const void *a, const void *b)
{
	const struct pk_source *left = *(struct pk_source *const *)a;
	const struct pk_source *right = *(struct pk_source *const *)b;

	if (left->named != right->named)
		return left->named ? -1 : 1;
	if (left->log.counters != right->log.counters)
		return PK_COMPARE(right->log.counters, left->log.counters);
	if (left->is_linked != right->is_linked)
		return left->is_linked ? 1 : -1;
	return PK_COMPARE(left->number, right->number);
}

/* rocprof-compute describes the machine in this file, beside the logs of a workload's passes. */
static int find_workloads(const struct pk_sources *sources)
{
	struct pk_names folders = { 0 };
	ssize_t r = 0;

	for (size_t i = 0; r >= 0 && i < sources->count; i++) {
		const char *path = sources->list[i]->path;

		if (strcmp(pk_path_base(path), "sysinfo.csv") == 0)
			r = pk_names_add(&folders, path, pk_folder_of(path).len);
	}
	for (size_t i = 0; folders.count && i < sources->count; i++) {
		struct pk_source *source = sources->list[i];

		source->log.is_in_workload =
			source->log.is_log &&
			pk_names_find(&folders, source->path, pk_folder_of(source->path).len) >= 0;
	}
	pk_names_free(&folders);
	return (int)PK_MIN(r, 0);
}

int pk_find_same_files(const struct pk_env *env, const struct pk_sources *sources)
{
	const size_t keys_each = 3;
	struct places places = { .first = calloc(keys_each * sources->count + 1,
						 sizeof(struct pk_source *)) };
	struct pk_source **sorted = calloc(sources->count + 1, sizeof(struct pk_source *));
	int r = places.first && sorted ? find_workloads(sources) : -ENOMEM;
	size_t count = 0;

	for (size_t i = 0; r == 0 && i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_TRACE)
			sorted[count++] = sources->list[i];
	if (count)
		qsort(sorted, count, sizeof(struct pk_source *), by_expectation);
	for (size_t i = 0; r == 0 && i < count; i++)
		r = find_original(env, &places, sorted[i]);
	pk_names_free(&places.keys);
	pk_buf_free(&places.key);
	free(places.first);
	free(sorted);
	return r;
}
