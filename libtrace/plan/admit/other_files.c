/* SPDX-License-Identifier: MIT */
/* The files in folders and archives that are no traces. */
#include "libtrace/model/file_names.h"
#include "libtrace/plan/admit/admit.h"

#define NOT_EXPORTED \
	"%.*s: an Ascend run that was not exported%s; export it with msprof --export=on --output=%.*s"

/* The folder of the Ascend run that this file is the mark of; at is NULL if there is none. */
static struct pk_span ascend_run_of(const struct pk_source *source)
{
	struct pk_span run = pk_path_before(source->path, "/host/start_info");

	return run.at ? run : pk_path_before(source->path, "/device_*/start_info.*[0-9]");
}

/* torch_npu exports a run into a folder beside it. */
static struct pk_span export_folder_of(struct pk_span run)
{
	const char *end = pk_span_find(run, "_ascend_pt/");

	return end ? pk_span_between(run.at, end + strlen("_ascend_pt")) : run;
}

static int add_folders_of(struct pk_names *folders, const char *path)
{
	for (const char *p = path; (p = strchr(p, '/')); p++)
		if (pk_names_add(folders, path, p - path) < 0)
			return -ENOMEM;
	return 0;
}

/* Counts the folders that hold an Ascend run and no trace, and gives the first run. */
static ssize_t count_unexported(const struct pk_plan *plan, struct pk_span *first)
{
	struct pk_names folders = { 0 };
	size_t with_traces;
	ssize_t r = 0;

	for (size_t i = 0; r >= 0 && i < plan->source_count; i++)
		if (plan->sources[i].found->content != PK_CONTENT_OTHER)
			r = add_folders_of(&folders, plan->sources[i].found->path);
	with_traces = folders.count;
	for (size_t i = 0; r >= 0 && i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;
		struct pk_span run, folder;

		if (source->content != PK_CONTENT_OTHER || !(run = ascend_run_of(source)).at)
			continue;
		folder = export_folder_of(run);
		r = pk_names_add(&folders, folder.at, folder.len);
		if (r == (ssize_t)with_traces)
			*first = run;
	}
	if (r >= 0)
		r = (ssize_t)(folders.count - with_traces);
	pk_names_free(&folders);
	return r;
}

static bool has_inputs(const struct pk_plan *plan)
{
	for (size_t i = 0; i < plan->source_count; i++)
		if (plan->sources[i].found->content != PK_CONTENT_OTHER)
			return true;
	return false;
}

static int tell_of_unexported(const struct pk_plan *plan, struct pk_error *err)
{
	struct pk_span run = { 0 };
	ssize_t count = count_unexported(plan, &run);
	const char *more = count > 1 ? ", and not the only one" : "";

	if (count <= 0)
		return count < 0 ? pk_fail_nomem(err) : 0;
	if (!has_inputs(plan))
		return pk_fail(err, -EBADMSG, NOT_EXPORTED, (int)run.len, run.at, more,
			       (int)run.len, run.at);
	pk_warn(&plan->env->hooks, NOT_EXPORTED, (int)run.len, run.at, more, (int)run.len, run.at);
	return 0;
}

int pk_skip_other_files(struct pk_plan *plan, struct pk_error *err)
{
	for (size_t i = 0; i < plan->source_count; i++) {
		const struct pk_source *source = plan->sources[i].found;

		if (source->content == PK_CONTENT_OTHER && !plan->sources[i].is_skipped)
			pk_skip(plan, source, "not a trace: it looks like ", source->looks_like);
	}
	return tell_of_unexported(plan, err);
}
