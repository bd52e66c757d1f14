/* SPDX-License-Identifier: MIT */
/* Names the traces: by rank, or by what tells their paths apart. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/dir.h"
#include "common/text.h"
#include "libtrace/model/file_names.h"
#include "libtrace/plan/decisions.h"

#define PFTRACE ".pftrace"

static bool ends_component(char c)
{
	return c == '/' || c == ':';
}

static const char *path_of(const struct pk_trace_plan *trace)
{
	return strcmp(trace->info.path, "-") == 0 ? "stdin" : trace->info.path;
}

static size_t without_extensions(const char *path)
{
	static const char *const extensions[] = { ".json", ".trace", ".pt", ".pfw" };
	size_t least = pk_path_base(path) - path, len = pk_path_less_gz(path).len;

	if (len <= least)
		return strlen(path);
	for (size_t i = 0; i < PK_COUNT(extensions); i++) {
		size_t cut = strlen(extensions[i]);

		if (len > least + cut && memcmp(path + len - cut, extensions[i], cut) == 0)
			len -= cut;
	}
	return len;
}

/* Both count the bytes of the whole components that all share, and leave each at least one. */
static size_t shared_head(const struct pk_span *paths, size_t count)
{
	for (size_t shared = 0, at = 0;; at++) {
		for (size_t i = 0; i < count; i++)
			if (at + 1 >= paths[i].len || paths[i].at[at] != paths[0].at[at])
				return shared;
		if (ends_component(paths[0].at[at]))
			shared = at + 1;
	}
}

static size_t shared_tail(const struct pk_span *paths, size_t count, size_t head)
{
	for (size_t shared = 0, back = 1;; back++) {
		for (size_t i = 0; i < count; i++)
			if (head + back >= paths[i].len ||
			    paths[i].at[paths[i].len - back] != paths[0].at[paths[0].len - back])
				return shared;
		if (ends_component(paths[0].at[paths[0].len - back]))
			shared = back;
	}
}

/* Takes label, even NULL. A label that the user gave stays. */
static int set_label(struct pk_trace_plan *trace, char *label)
{
	if (!label)
		return -ENOMEM;
	free(trace->label_given ? label : (char *)trace->info.label);
	if (!trace->label_given)
		trace->info.label = label;
	return 0;
}

/* Returns the number of distinct labels, or -ENOMEM. */
static ssize_t label_by_paths(struct pk_trace_plan **traces, size_t count, bool keep_extensions)
{
	struct pk_span *paths = calloc(count, sizeof(*paths));
	struct pk_names distinct = { 0 };
	size_t head, tail;
	ssize_t r = 0;

	if (!paths)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const char *path = path_of(traces[i]);

		paths[i] = (struct pk_span){ path, keep_extensions ? strlen(path)
								   : without_extensions(path) };
	}
	head = shared_head(paths, count);
	tail = shared_tail(paths, count, head);
	for (size_t i = 0; r >= 0 && i < count; i++) {
		size_t len = paths[i].len - head - tail;

		r = set_label(traces[i], strndup(paths[i].at + head, len));
		if (r == 0)
			r = pk_names_add(&distinct, paths[i].at + head, len);
	}
	r = r < 0 ? r : (ssize_t)distinct.count;
	pk_names_free(&distinct);
	free(paths);
	return r;
}

/* The script's STEM: the path as typed, less its extension. */
static int label_by_stems(struct pk_trace_plan **traces, size_t count)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < count; i++) {
		const char *path = path_of(traces[i]), *base = pk_path_base(path);
		size_t len = pk_path_less_gz(path).len;
		const char *dot = memrchr(base, '.', path + len - base);

		r = set_label(traces[i],
			      strndup(path, dot && dot > base ? (size_t)(dot - path) : len));
	}
	return r;
}

/* The second "a" becomes "a #2". */
static int number_repeats(struct pk_trace_plan **traces, size_t count)
{
	size_t *uses = calloc(count, sizeof(*uses));
	struct pk_names distinct = { 0 };
	int r = uses ? 0 : -ENOMEM;

	for (size_t i = 0; r == 0 && i < count; i++) {
		const char *label = traces[i]->info.label;
		ssize_t number = pk_names_add(&distinct, label, strlen(label));

		if (number < 0)
			r = -ENOMEM;
		else if (++uses[number] > 1)
			r = set_label(traces[i], pk_format("%s #%zu", label, uses[number]));
	}
	pk_names_free(&distinct);
	free(uses);
	return r;
}

/* Extensions stay only where they tell inputs apart. Returns as label_by_paths() does. */
static ssize_t label_by_shortest_paths(struct pk_trace_plan **traces, size_t count)
{
	ssize_t with = label_by_paths(traces, count, true);
	ssize_t without = with < 0 ? with : label_by_paths(traces, count, false);

	if (without >= 0 && without < with)
		without = label_by_paths(traces, count, true);
	return without;
}

static char *label_under_merge(const struct pk_trace_plan *trace)
{
	const char *merge = pk_path_base(trace->found->source->path);
	size_t len = pk_ends_with(merge, PFTRACE) ? strlen(merge) - strlen(PFTRACE)
						  : without_extensions(merge);

	return pk_format("%.*s/%s", (int)len, merge, trace->info.label);
}

/*
 * Nodes keep their traces under equal paths. Then the name of each node's merge tells them apart,
 * as in "node1/gpu0", and a merge of that result alone keeps those labels.
 */
static int label_by_origins(struct pk_trace_plan **traces, size_t count)
{
	ssize_t distinct = label_by_shortest_paths(traces, count);
	bool is_one_merge = true;
	int r = 0;

	if (distinct < 0 || (size_t)distinct == count)
		return (int)PK_MIN(distinct, 0);
	for (size_t i = 0; i < count; i++) {
		if (!traces[i]->found->old_label)
			return 0;
		is_one_merge &= traces[i]->found->source == traces[0]->found->source;
	}
	for (size_t i = 0; r == 0 && i < count; i++)
		r = set_label(traces[i],
			      is_one_merge ? pk_unescape(pk_span_of(traces[i]->found->old_label))
					   : label_under_merge(traces[i]));
	return r;
}

/* The files of one rank, its cycles, are told apart by their paths. */
static int label_rank(struct pk_trace_plan **traces, size_t count, int width)
{
	int r = count > 1 && label_by_shortest_paths(traces, count) < 0 ? -ENOMEM : 0;

	for (size_t i = 0; r == 0 && i < count; i++) {
		const struct pk_merge_input *info = &traces[i]->info;

		r = set_label(traces[i],
			      count > 1 ? pk_format(PK_RANK_LABEL "%0*" PRId64 " (%s)", width,
						    info->rank, info->label)
					: pk_format(PK_RANK_LABEL "%0*" PRId64, width, info->rank));
	}
	return r;
}

/* They are in the order of their ranks, and those that have none come last. */
static int label_by_ranks(struct pk_trace_plan **traces, size_t count)
{
	size_t ranked = count;
	int width, r = 0;

	while (traces[ranked - 1]->info.rank < 0)
		ranked--;
	width = snprintf(NULL, 0, "%" PRId64, traces[ranked - 1]->info.rank);
	for (size_t first = 0, next = 0; r == 0 && first < ranked; first = next) {
		while (next < ranked && traces[next]->info.rank == traces[first]->info.rank)
			next++;
		r = label_rank(traces + first, next - first, width);
	}
	return r == 0 && ranked < count ? label_by_origins(traces + ranked, count - ranked) : r;
}

int pk_plan_label(struct pk_plan *plan, bool by_rank, struct pk_error *err)
{
	size_t count = plan->included_count;
	int r;

	if (!count)
		return 0;
	if (pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT))
		r = label_by_stems(plan->traces, count);
	else if (by_rank)
		r = label_by_ranks(plan->traces, count);
	else
		r = label_by_origins(plan->traces, count);
	return r < 0 || number_repeats(plan->traces, count) < 0 ? pk_fail_nomem(err) : 0;
}
