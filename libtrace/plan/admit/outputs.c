/* SPDX-License-Identifier: MIT */
/* An output replaces only what can be made again. */
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "common/dir.h"
#include "common/io.h"
#include "common/text.h"
#include "libtrace/input/input.h"
#include "libtrace/model/file_names.h"
#include "libtrace/model/record.h"
#include "libtrace/plan/admit/admit.h"
#include "libtrace/survey/pass.h"

struct output {
	const char *path;
	const char *own_head; /* how each that profkit wrote begins; NULL for the merged trace */
	const char *ending;
};

/* The traces of the inputs, each of which can vouch for one trace of the old merge. */
struct stock {
	struct pk_tally fingerprints, paths;
	size_t merges, traces;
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

/* Text, since a tally counts that. */
struct key {
	char text[48];
};

static struct key key_of(const struct pk_trace *trace, bool is_whole)
{
	struct key key;

	snprintf(key.text, sizeof(key.text), "%llx %d", (unsigned long long)trace->fingerprint,
		 is_whole);
	return key;
}

static int take_stock(const struct pk_plan *plan, struct stock *stock)
{
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (!pk_is_candidate(plan, source) && (source->is_merge || !source->repeats))
			continue;
		stock->merges += source->is_merge;
		stock->traces += source->repeats ? 0 : source->trace_count;
		for (size_t k = 0; k < source->trace_count; k++) {
			const struct pk_trace *trace = &source->traces[k];

			if (pk_tally_add(&stock->paths, trace->path, 1) < 0 ||
			    (trace->fingerprint &&
			     pk_tally_add(&stock->fingerprints,
					  key_of(trace, pk_trace_is_whole(trace)).text, 1) < 0))
				return -ENOMEM;
		}
	}
	return 0;
}

static uint64_t *count_of(const struct pk_tally *tally, const char *text)
{
	ssize_t number = pk_names_find(&tally->names, text, strlen(text));

	return number < 0 ? NULL : &tally->counts[number];
}

static bool take_one(struct pk_tally *tally, const char *text)
{
	uint64_t *count = count_of(tally, text);

	return count && *count && (*count)--;
}

/* Whether it was made of merges, and they are all still there. */
static bool has_its_merges(const struct pk_source *old)
{
	for (size_t i = 0; i < old->merges_read.count; i++)
		if (!is_still_there(pk_names_get(&old->merges_read, i, NULL), old))
			return false;
	return old->merges_read.count;
}

/* A job that is recorded again may give its files new names, such as PyTorch's with a time. */
static bool is_of_earlier_job(const struct pk_plan *plan, const char *path)
{
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *input = plan->sources[i].found;
		struct pk_span folder = pk_folder_of(input->path);

		if (!pk_is_candidate(plan, input))
			continue;
		/* One input will do, since the ranks of a job lie together. */
		return input->folder_len ? pk_lies_in_folder_of(path, input)
					 : folder.len && !strncmp(path, folder.at, folder.len);
	}
	return false;
}

/*
 * Among the merges of nodes, one that is not made of merges is a node's too. Paths say nothing of
 * it, since all nodes may use the same. Release 1.0 did not record what it was made of.
 */
static bool is_a_nodes_merge(const struct pk_plan *plan, const struct stock *stock,
			     const struct pk_source *old)
{
	return stock->merges && !old->merges_read.count &&
	       (old->traces->fingerprint || stock->merges < 2 ||
		old->trace_count < stock->traces) &&
	       (is_in_input_folder(plan, old) || heads_a_pattern(plan, old->path));
}

/* Takes the traces that an input has too off the old merge's list. Returns how many remain. */
static size_t strike_out_inputs(struct stock *stock, struct pk_source *old)
{
	size_t left = 0;

	for (size_t i = 0; i < old->trace_count; i++) {
		struct pk_trace trace = old->traces[i];

		if (take_one(&stock->fingerprints, key_of(&trace, true).text) ||
		    (trace.is_cut && take_one(&stock->fingerprints, key_of(&trace, false).text))) {
			take_one(&stock->paths, trace.path);
			continue;
		}
		old->traces[i] = old->traces[left];
		old->traces[left++] = trace;
	}
	return left;
}

/* Returns a trace that only the old merge has, and that no new recording takes the place of. */
static const struct pk_trace *find_last_copy(const struct pk_plan *plan, struct stock *stock,
					     struct pk_source *old)
{
	bool is_nodes = is_a_nodes_merge(plan, stock, old), has_merges = has_its_merges(old);
	bool is_an_input = is_in_input_folder(plan, old);
	size_t left = strike_out_inputs(stock, old);
	bool is_new_job = left == old->trace_count &&
			  (stock->traces >= left || count_of(&stock->paths, old->traces->path));

	/* Without ranks, another node may have recorded the very same. */
	if (is_nodes && (left || old->traces->rank < 0))
		return old->traces;
	for (const struct pk_trace *trace = old->traces; trace < old->traces + left; trace++) {
		bool is_recorded_again = count_of(&stock->paths, trace->path);

		if (has_merges ||
		    (is_new_job && (is_recorded_again || is_of_earlier_job(plan, trace->path))))
			continue;
		if (is_recorded_again ? !take_one(&stock->paths, trace->path)
				      : is_an_input || !is_still_there(trace->path, old))
			return trace;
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
	int r;

	lenient.opts = (struct pk_merge_opts){ .flags = PK_MERGE_SALVAGE | PK_MERGE_STRIP_METADATA,
					       .import = env->opts.import,
					       .user = env->opts.user,
					       .threads = env->opts.threads };
	lenient.hooks.warn = NULL;
	pk_env_restart_progress(env, pk_store_size(&old->store));
	r = pk_survey_source(&lenient, old, env->opts.threads, err);
	if (r == 0 && old->content == PK_CONTENT_FOREIGN)
		r = pk_convert(&lenient, old, err);
	if (r == 0 && old->content == PK_CONTENT_UNKNOWN) {
		pk_env_restart_progress(env, pk_store_size(&old->store));
		r = pk_survey_source(&lenient, old, env->opts.threads, err);
	}
	return r;
}

static int check_merge(const struct pk_plan *plan, struct pk_source *old, struct pk_error *err)
{
	const struct pk_trace *last_copy = NULL;
	struct stock stock = { 0 };
	int r = pk_keep_record_alone(plan->env, old, err);

	if (r == 0)
		r = survey_leniently(plan->env, old, err);
	if (r == 0 && !old->is_merge)
		return refuse(plan, old, "a damaged merge", "", err);
	if (r == 0 && take_stock(plan, &stock) < 0)
		r = pk_fail_nomem(err);
	if (r == 0)
		last_copy = find_last_copy(plan, &stock, old);
	pk_tally_free(&stock.fingerprints);
	pk_tally_free(&stock.paths);
	return last_copy ? refuse(plan, old, "a merge that may have the last copy of ",
				  last_copy->path, err)
			 : r;
}

/* Text that is no recording is replaced if its name says that it is meant as such an output. */
static int check_text(const struct pk_plan *plan, const struct output *output,
		      struct pk_source *old, struct pk_error *err)
{
	bool may_be_slip = plan->source_count > 1 && heads_a_pattern(plan, old->path);
	int r = survey_leniently(plan->env, old, err);

	if (r < 0)
		return r;
	/* What ROCm's script wrote has no record, and its users replace that. */
	if (pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT) && !output->own_head &&
	    old->content == PK_CONTENT_TRACE && old->traces->rank < 0 &&
	    !is_in_input_folder(plan, old) &&
	    !pk_paths_are_alike(old->path, plan->sources->found->path))
		return 0;
	if (old->content != PK_CONTENT_OTHER || old->log.is_log)
		return refuse(plan, old, "a recording", "", err);
	if (may_be_slip || !strcasestr(pk_path_base(old->path), output->ending))
		return refuse(plan, old, "a file that looks like ", old->looks_like, err);
	return 0;
}

static int check_file(const struct pk_plan *plan, const struct output *output,
		      struct pk_source *old, struct pk_error *err)
{
	struct pk_buf buf = { 0 };
	int r = pk_read_head(plan->env, &old->store, &buf, err);
	struct pk_span head = { buf.data, buf.len };
	enum pk_look look = pk_sniff(head, &old->looks_like);

	if (r < 0 || (output->own_head && pk_span_has_prefix(head, output->own_head)))
		r = PK_MIN(r, 0);
	else if (pk_starts_like_merge(head))
		r = output->own_head ? refuse(plan, old, "a merged trace", "", err)
				     : check_merge(plan, old, err);
	else if (look == PK_LOOKS_TEXT || look == PK_LOOKS_JSON || look == PK_LOOKS_EMPTY)
		r = check_text(plan, output, old, err);
	else
		r = refuse(plan, old, look == PK_LOOKS_ARCHIVE ? "an archive" : "a binary file",
			   ", which may be a recording", err);
	pk_buf_free(&buf);
	return r;
}

int pk_check_outputs(struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_env *env = plan->env;
	const struct output outputs[] = {
		{ env->output, NULL, pk_writes_protobuf(env) ? "trace" : ".json" },
		{ env->opts.report, "{\n  \"version\": 1,\n  \"output\": ", ".json" },
		{ env->opts.page, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n",
		  ".htm" },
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
