/* SPDX-License-Identifier: MIT */
/* Files that would be lost or taken for inputs by mistake, were it not for their names. */
#include "libtrace/survey/neighbours.h"

#include <strings.h>

#include "common/dir.h"
#include "common/io.h"
#include "common/output.h"
#include "common/text.h"
#include "libtrace/input/input.h"
#include "libtrace/model/file_names.h"
#include "libtrace/model/losses.h"
#include "libtrace/model/record.h"
#include "libtrace/survey/pass.h"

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

static bool may_be_lost(const struct pk_source *source)
{
	return source->content == PK_CONTENT_OTHER && !source->named && !source->is_other_json &&
	       (pk_has_trace_name(source->path) || S_ISLNK(source->store.file.st_mode));
}

static int lose_rank(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	if (source->is_output && pk_store_size(&source->store) && !pk_env_has(env, PK_MERGE_FORCE))
		return pk_refuse_to_replace(source->path, err);
	if (source->is_output)
		return 0;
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

/* Returns 1 if an input's name differs from path in its numbers alone, else 0 or -ENOMEM. */
static int is_named_like_input(const struct pk_sources *sources, const char *path,
			       struct pk_error *err)
{
	struct pk_buf own = { 0 }, other = { 0 };
	int r = 0;

	pk_path_pattern(&own, path);
	for (size_t i = 0; r == 0 && i < sources->count; i++) {
		pk_path_pattern(&other, sources->list[i]->path);
		if (own.failed || other.failed)
			r = pk_fail_nomem(err);
		else
			r = own.len && own.len == other.len &&
			    !memcmp(own.data, other.data, own.len);
	}
	pk_buf_free(&own);
	pk_buf_free(&other);
	return r;
}

/* Whether "-o" may have taken the first name that a shell pattern matched, leaving the rest. */
static bool heads_a_pattern(const struct pk_sources *sources, const char *path)
{
	const char *ending = strrchr(pk_path_base(path), '.');
	size_t folder_len = pk_path_base(path) - path;

	for (size_t i = 0; i < sources->count; i++) {
		const char *input = sources->list[i]->path;

		if (!sources->list[i]->named || !ending || !pk_ends_with(input, ending) ||
		    pk_path_base(input) != input + folder_len ||
		    strncmp(path, input, folder_len) != 0 ||
		    (strcmp(path, input) > 0 && strcasecmp(path, input) > 0))
			return false;
	}
	return sources->count;
}

enum kind {
	OTHER_KIND,
	MERGE,
	ARCHIVE
};

/* Returns what the first bytes show, or a failure. */
static int kind_of(const struct pk_env *env, const struct pk_source *source, struct pk_error *err)
{
	struct pk_buf buf = { 0 };
	int r = pk_read_head(env, &source->store, &buf, err);
	struct pk_span head = { buf.data, buf.len };
	const char *description;

	if (r == 0 && pk_starts_like_merge(head))
		r = MERGE;
	else if (r == 0 && pk_sniff(head, &description) == PK_LOOKS_ARCHIVE)
		r = ARCHIVE;
	pk_buf_free(&buf);
	return r;
}

/* The rank and the record may stand last, or after damage. */
static int survey_leniently(const struct pk_env *env, struct pk_source *file, bool converts,
			    struct pk_error *err)
{
	struct pk_env lenient = *env;
	int r;

	lenient.opts.flags = PK_MERGE_SALVAGE | PK_MERGE_STRIP_METADATA;
	r = pk_survey_source(&lenient, file, env->opts.threads, err);
	if (r < 0 || file->content != PK_CONTENT_FOREIGN || !converts)
		return r;
	r = pk_convert(&lenient, file, err);
	if (r < 0 || file->content != PK_CONTENT_UNKNOWN)
		return r;
	return pk_survey_source(&lenient, file, env->opts.threads, err);
}

/* Returns 1 if the merge is one node's, like the inputs, and not an earlier result of them. */
static int is_nodes_merge(const struct pk_env *env, const struct pk_sources *sources,
			  struct pk_source *file, struct pk_error *err)
{
	int r = heads_a_pattern(sources, file->path) ? is_named_like_input(sources, file->path, err)
						     : 0;

	if (r <= 0)
		return r;
	r = kind_of(env, sources->list[0], err);
	if (r != MERGE)
		return PK_MIN(r, 0);
	r = survey_leniently(env, file, true, err);
	return r < 0 ? r : !file->merges_read.count;
}

/* Returns 1 if it is a rank's trace, or the merge of a node's. */
static int is_ranks_trace(const struct pk_env *env, const struct pk_sources *sources,
			  struct pk_source *file, struct pk_error *err)
{
	int r = kind_of(env, file, err);

	if (r == MERGE)
		return is_nodes_merge(env, sources, file, err);
	if (r == ARCHIVE)
		return pk_fail(
			err, -EEXIST,
			"%s: the output would replace an archive; choose another name, or give --force",
			file->path);
	if (r < 0 || !pk_store_size(&file->store))
		return r;
	r = survey_leniently(env, file, false, err);
	if (r < 0 || file->is_merge || file->content == PK_CONTENT_OTHER)
		return r;
	if (file->trace_count && file->traces->rank >= 0)
		return 1;
	/* What ROCm's script wrote has no record, and its users replace that. */
	if (heads_a_pattern(sources, file->path) && !pk_env_has(env, PK_MERGE_ROCM_SCRIPT))
		return 1;
	return is_named_like_input(sources, file->path, err);
}

static int spare(const struct pk_env *env, const struct pk_sources *sources, const char *path,
		 struct pk_error *err)
{
	struct pk_sources alone = { 0 };
	struct pk_source *file;
	struct stat st;
	int r;

	if (!path || strcmp(path, "-") == 0 || stat(path, &st) < 0 || !S_ISREG(st.st_mode))
		return 0;
	/* One in an input folder is judged with the inputs. */
	for (size_t i = 0; i < sources->count; i++)
		if (sources->list[i]->is_output && pk_same_file(&sources->list[i]->store.file, &st))
			return 0;
	file = pk_sources_add(&alone, strdup(path), false);
	if (!file)
		return pk_fail_nomem(err);
	file->store.is_file = true;
	file->store.file = st;
	pk_env_restart_progress(env, pk_store_size(&file->store));
	r = is_ranks_trace(env, sources, file, err);
	pk_sources_free(&alone);
	if (r <= 0)
		return r;
	return pk_fail(err, -EEXIST,
		       "%s: the output would replace the trace of a rank; choose another name, or "
		       "give --force",
		       path);
}

int pk_spare_ranks_trace(const struct pk_env *env, const struct pk_sources *sources,
			 struct pk_error *err)
{
	int r;

	if (pk_env_has(env, PK_MERGE_FORCE))
		return 0;
	r = spare(env, sources, env->output, err);
	if (r == 0)
		r = spare(env, sources, env->opts.page, err);
	return r < 0 ? r : spare(env, sources, env->opts.report, err);
}
