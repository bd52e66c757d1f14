/* SPDX-License-Identifier: MIT */
/* An output replaces only what can be made again. */
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "common/io.h"
#include "common/text.h"
#include "libtrace/input/sniff.h"
#include "libtrace/model/file_names.h"
#include "libtrace/model/record.h"
#include "libtrace/plan/admit/admit.h"
#include "libtrace/survey/survey.h"

#define FOREIGN "a file that is no earlier result of this kind"

struct output {
	const char *path;
	const char *own_head; /* how each that profkit wrote begins; NULL for the merged trace */
};

static bool exists(const char *path, size_t len, struct stat *st)
{
	char start[PATH_MAX];

	return snprintf(start, sizeof(start), "%.*s", (int)len, path) < PATH_MAX &&
	       stat(start, st) == 0;
}

bool pk_lies_in_folder_of(const char *path, const struct pk_source *source)
{
	size_t len = source->named ? 0 : source->folder_len;
	struct stat folder, st;

	if (!len || !exists(source->path, len, &folder))
		return false;
	for (const char *p = path; (p = strchr(p, '/')); p++)
		if (exists(path, p + 1 - path, &st) && pk_same_file(&st, &folder))
			return true;
	return false;
}

/* The file is still there, or the archive that it was a member of. What came by a pipe was a copy.
 */
static bool is_still_there(const char *path, const struct pk_source *old)
{
	struct stat st;

	if (strcmp(path, "-") == 0 || pk_starts_with(path, "-:") ||
	    pk_starts_with(path, "/dev/fd/") || pk_starts_with(path, "/dev/stdin"))
		return true;
	for (size_t len = strlen(path); len; len--)
		if ((!path[len] || path[len] == '/' || path[len] == ':') && exists(path, len, &st))
			return S_ISREG(st.st_mode) && st.st_size &&
			       !pk_same_file(&st, &old->store.file);
	return false;
}

static bool is_in_input_folder(const struct pk_plan *plan, const struct pk_source *old)
{
	for (size_t i = 0; i < plan->source_count; i++)
		if (plan->sources[i].found->is_output &&
		    pk_same_file(&plan->sources[i].found->store.file, &old->store.file))
			return true;
	return false;
}

/* Whether an option may have taken the first name that a shell pattern matched, leaving the rest.
 */
static bool heads_a_pattern(const struct pk_plan *plan, const char *path)
{
	size_t len = pk_folder_of(path).len;

	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *input = plan->sources[i].found;

		if (!input->named || pk_folder_of(input->path).len != len ||
		    strncmp(path, input->path, len) != 0 ||
		    (strcmp(path, input->path) > 0 && strcasecmp(path, input->path) > 0))
			return false;
	}
	return true;
}

/* The traces of the inputs, each of which can vouch for one trace of the old merge. */
struct stock {
	struct pk_tally fingerprints;
	size_t merges, traces;
	bool has_first_path; /* of the old merge's traces */
};

/* Returns how many such traces are in stock, which the caller may change; or NULL. */
static uint64_t *count_in(struct stock *stock, const struct pk_trace *trace, bool is_whole)
{
	char key[48];
	ssize_t number;

	snprintf(key, sizeof(key), "%llx %d", (unsigned long long)trace->fingerprint, is_whole);
	number = pk_tally_add(&stock->fingerprints, key, 0);
	return number < 0 ? NULL : &stock->fingerprints.counts[number];
}

static int take_stock(const struct pk_plan *plan, const struct pk_source *old, struct stock *stock)
{
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (!pk_is_candidate(plan, source) && (source->is_merge || !source->repeats))
			continue;
		stock->merges += source->is_merge;
		stock->traces += source->repeats ? 0 : source->trace_count;
		stock->has_first_path |= strcmp(source->path, old->traces->path) == 0;
		for (size_t k = 0; k < source->trace_count; k++) {
			const struct pk_trace *trace = &source->traces[k];
			uint64_t *count = count_in(stock, trace, pk_trace_is_whole(trace));

			if (!count)
				return -ENOMEM;
			*count += trace->fingerprint != 0;
		}
	}
	return 0;
}

static bool take_one(struct stock *stock, const struct pk_trace *trace, bool is_whole)
{
	uint64_t *count = count_in(stock, trace, is_whole);

	return count && *count && (*count)--;
}

/* Takes the traces that an input has too off the old merge's list. Returns how many remain. */
static size_t strike_out_inputs(struct stock *stock, struct pk_source *old)
{
	size_t left = 0;

	for (size_t i = 0; i < old->trace_count; i++) {
		struct pk_trace trace = old->traces[i];

		if (take_one(stock, &trace, true) ||
		    (trace.is_cut && take_one(stock, &trace, false)))
			continue;
		old->traces[i] = old->traces[left];
		old->traces[left++] = trace;
	}
	return left;
}

/* One input will do, since the ranks of a job lie together. */
static bool lies_among_inputs(const struct pk_plan *plan, const char *path)
{
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *input = plan->sources[i].found;
		struct pk_span folder = pk_folder_of(input->path);

		if (pk_is_candidate(plan, input))
			return input->folder_len
				       ? pk_lies_in_folder_of(path, input)
				       : folder.len && !strncmp(path, folder.at, folder.len);
	}
	return false;
}

/*
 * Returns a file that the old merge was made of and that cannot be had again, unless the job has
 * been recorded anew in its place. That may give new names, such as PyTorch's with a time.
 */
static const char *find_last_copy(const struct pk_plan *plan, struct stock *stock,
				  struct pk_source *old)
{
	size_t left = strike_out_inputs(stock, old), merges = old->merges_read.count;
	bool is_new_job =
		left == old->trace_count && (stock->traces >= left || stock->has_first_path);
	bool is_input = is_in_input_folder(plan, old);

	/*
	 * Among the merges of nodes, one that is not made of merges is a node's too. All nodes may
	 * use the same paths, and without ranks they may even record the same.
	 */
	if (stock->merges && !merges && (is_input || heads_a_pattern(plan, old->path)))
		return left || old->traces->rank < 0 ? old->traces->path : NULL;
	for (size_t i = 0; left && i < (merges ? merges : left); i++) {
		const char *path =
			merges ? pk_names_get(&old->merges_read, i, NULL) : old->traces[i].path;
		bool is_there = is_still_there(path, old);

		if (lies_among_inputs(plan, path) ? !is_there && !is_new_job
						  : !is_there || (is_input && !merges))
			return path;
	}
	return NULL;
}

static int refuse(const struct pk_plan *plan, const struct pk_source *old, const char *what,
		  const char *detail, struct pk_error *err)
{
	return pk_fail(err, -EEXIST,
		       "%s: the output would replace %s%s%s; choose another name, or give --force",
		       old->path, is_in_input_folder(plan, old) ? "this input, " : "", what,
		       detail);
}

static int survey_leniently(const struct pk_env *env, struct pk_source *old, struct pk_error *err)
{
	struct pk_env lenient = *env;

	lenient.opts = (struct pk_merge_opts){ .flags = PK_MERGE_SALVAGE | PK_MERGE_STRIP_METADATA,
					       .import = env->opts.import,
					       .user = env->opts.user,
					       .threads = env->opts.threads };
	lenient.hooks.warn = NULL;
	return pk_survey_alone(&lenient, old, err);
}

static int check_merge(const struct pk_plan *plan, struct pk_source *old, struct pk_error *err)
{
	const char *last_copy = NULL;
	struct stock stock = { 0 };
	int r = pk_keep_record_alone(plan->env, old, err);

	if (r == 0)
		r = survey_leniently(plan->env, old, err);
	if (r == 0 && !old->is_merge)
		return refuse(plan, old, "a damaged merge", "", err);
	if (r == 0 && take_stock(plan, old, &stock) < 0)
		r = pk_fail_nomem(err);
	if (r == 0)
		last_copy = find_last_copy(plan, &stock, old);
	pk_tally_free(&stock.fingerprints);
	return last_copy ? refuse(plan, old, "a merge that may have the last copy of ", last_copy,
				  err)
			 : r;
}

/* What ROCm's script wrote has no record, and its users replace that. */
static int check_script_result(const struct pk_plan *plan, struct pk_source *old,
			       struct pk_error *err)
{
	int r = survey_leniently(plan->env, old, err);

	if (r == 0 && (old->content != PK_CONTENT_TRACE || old->traces->rank >= 0 ||
		       is_in_input_folder(plan, old) ||
		       pk_paths_are_alike(old->path, plan->sources->found->path)))
		return refuse(plan, old, FOREIGN, "", err);
	return r;
}

static int check_file(const struct pk_plan *plan, const struct output *output,
		      struct pk_source *old, struct pk_error *err)
{
	struct pk_buf buf = { 0 };
	int r = pk_read_head(plan->env, &old->store, &buf, err);
	struct pk_span head = { buf.data, buf.len };

	if (r < 0 || (output->own_head && pk_span_has_prefix(head, output->own_head)))
		r = PK_MIN(r, 0);
	else if (pk_starts_like_merge(head))
		r = output->own_head ? refuse(plan, old, "a merged trace", "", err)
				     : check_merge(plan, old, err);
	else if (!output->own_head && pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT))
		r = check_script_result(plan, old, err);
	else
		r = refuse(plan, old, FOREIGN, "", err);
	pk_buf_free(&buf);
	return r;
}

int pk_check_outputs(struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_env *env = plan->env;
	const struct output outputs[] = {
		{ env->output, NULL },
		{ env->opts.report, "{\n  \"version\": 1,\n  \"output\": " },
		{ env->opts.page, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n" },
	};
	struct pk_sources files = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && !pk_env_has(env, PK_MERGE_FORCE) && i < PK_COUNT(outputs);
	     i++) {
		const char *path = outputs[i].path;
		struct pk_source *old;
		struct stat st;

		if (!path || strcmp(path, "-") == 0 || stat(path, &st) < 0 ||
		    !S_ISREG(st.st_mode) || !st.st_size)
			continue;
		old = pk_sources_add(&files, strdup(path), false);
		if (old) {
			old->store.is_file = true;
			old->store.file = st;
		}
		r = old ? check_file(plan, &outputs[i], old, err) : pk_fail_nomem(err);
	}
	pk_sources_free(&files);
	return r;
}
