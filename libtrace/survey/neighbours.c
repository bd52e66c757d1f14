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

/* Stand for a source's content in the keys of places that are not about a text. */
enum {
	WORKLOAD,
	RUN,
	TIMED_FOLDER
};

/* Returns the first source to have come with that content and place. */
static struct pk_source *first_at(struct pk_places *places, struct pk_source *source,
				  uint64_t content, struct pk_span place)
{
	size_t known = places->keys.count;
	ssize_t number;

	places->key.len = 0;
	pk_buf_add(&places->key, &content, sizeof(content));
	pk_buf_add(&places->key, place.at, place.len);
	number = places->key.failed ? -ENOMEM
				    : pk_grow(&places->first, &places->capacity, known + 1,
					      sizeof(struct pk_source *));
	if (number == 0)
		number = pk_names_add(&places->keys, places->key.data, places->key.len);
	if (number >= 0 && (size_t)number == known)
		places->first[number] = source;
	places->failed |= number < 0;
	return number < 0 ? source : places->first[number];
}

/* rocprof-compute describes the machine in this file, beside the logs of a workload's passes. */
static bool marks_workload(const struct pk_source *source)
{
	return strcmp(pk_path_base(source->path), "sysinfo.csv") == 0;
}

static bool is_in_workload(struct pk_places *places, struct pk_source *source)
{
	return source->log.is_log &&
	       marks_workload(first_at(places, source, WORKLOAD, pk_folder_of(source->path)));
}

void pk_find_workloads(struct pk_places *places, const struct pk_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		if (marks_workload(sources->list[i]))
			first_at(places, sources->list[i], WORKLOAD,
				 pk_folder_of(sources->list[i]->path));
}

void pk_find_same_file(const struct pk_env *env, struct pk_places *places, struct pk_source *source)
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
	if (first == source && is_in_workload(places, source)) {
		first = first_at(places, source, source->log.kernels, pk_folder_of(source->path));
		how = PK_REPEATS_PASS;
	}
	/* A pattern may match a link or a gzip by accident, but a path is typed twice on purpose.
	 */
	if (first != source && !pk_is_insisted_on(env, source) &&
	    !(source->named && strcmp(source->path, first->path) == 0)) {
		source->original = first;
		source->repeats = how;
	}
}

/* The first log of the same run, for those that lack the times to show it. */
static struct pk_source *first_of_run(struct pk_places *places, struct pk_source *log)
{
	struct pk_span run = pk_path_before(log->path, "_counter_collection.csv");

	if (is_in_workload(places, log))
		run = pk_folder_of(log->path);
	else if (!run.at)
		run = pk_path_before(log->path, "_kernel_trace.csv");
	return run.at ? first_at(places, log, RUN, run) : log;
}

static void join(struct pk_source *first, struct pk_source *log)
{
	log->log.is_first = first == log;
	while (first != log && first->log.next)
		first = first->log.next;
	first->log.next = first == log ? first->log.next : log;
}

static void join_timed(struct pk_places *places, const struct pk_sources *sources,
		       struct pk_source *source)
{
	struct pk_source *first = sources->list[pk_root_of(source)->number];

	for (const char *p = source->path; source->traces->seen.events && (p = strchr(p, '/'));)
		first_at(places, source, TIMED_FOLDER, pk_span_between(source->path, ++p));
	if (!source->log.is_file || !first->log.is_file || first->hidden ||
	    (source->log.is_listing && source != first))
		return;
	first_of_run(places, first);
	join(first, source);
}

/* Beside files with times, a log of no known run may be any other table of theirs. */
static void join_untimed(struct pk_places *places, struct pk_source *log)
{
	struct pk_source *first = first_of_run(places, log);

	if (first->content == PK_CONTENT_TRACE ||
	    first_at(places, log, TIMED_FOLDER, pk_folder_of(log->path))->content !=
		    PK_CONTENT_TRACE)
		join(first, log);
}

void pk_join_logs(struct pk_places *places, const struct pk_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_TRACE)
			join_timed(places, sources, sources->list[i]);
	for (size_t i = 0; i < sources->count; i++)
		if (sources->list[i]->content == PK_CONTENT_OTHER && sources->list[i]->log.is_file)
			join_untimed(places, sources->list[i]);
}

void pk_places_free(struct pk_places *places)
{
	pk_names_free(&places->keys);
	pk_buf_free(&places->key);
	free(places->first);
}
