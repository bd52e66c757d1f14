/* SPDX-License-Identifier: MIT */
#include "bin/info/kernels_inputs.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bin/merge/merge.h"
#include "common/dir.h"
#include "common/error.h"
#include "common/text.h"

#define MAX_BAD_RECORDS_SHOWN 20

struct inputs {
	struct kernel_source *source;
	struct pk_kernel_tables *tables;
	const char **traces;
	size_t trace_count;
	bool found_log;
};

int kernels_open_log(const struct info_args *args, const char *path, struct pk_kernels **log,
		     struct pk_error *err)
{
	/* An application that only copies memory may print nothing of a profiler's. */
	const struct pk_kernels_opts opts = {
		.size = sizeof(opts),
		.warn = cli_warn,
		.progress = cli_progress,
		.flags = PK_KERNELS_ASCEND | (args->expect ? PK_KERNELS_ANY_TEXT : 0),
	};

	if (path && strcmp(path, "-") == 0)
		return pk_kernels_open_fd(STDIN_FILENO, "standard input", &opts, log, err);
	if (path)
		return pk_kernels_open(path, &opts, log, err);
	/* A signal must end the application too, and its status must not be thrown away. */
	cli_catch_signals();
	signal(SIGCHLD, SIG_DFL);
	return pk_kernels_open_command(args->command, args->env, &opts, log, err);
}

/* Counts a bad record and goes on. Any other result passes through. */
static int pass_bad_record(struct kernel_source *source, int r, const struct pk_error *what)
{
	if (r != -EBADMSG)
		return r;
	if (++source->bad_records > MAX_BAD_RECORDS_SHOWN)
		return 0;
	if (source->args->salvage)
		cli_warn(NULL, what);
	else
		cli_fail(what);
	return 0;
}

/* Frees the log. */
static int read_records(struct kernel_source *source, struct pk_kernels *log, struct pk_error *err)
{
	const struct pk_kernel *kernel;
	int r;

	while ((r = pk_kernels_next(log, &kernel, err)) != 0) {
		if (r > 0)
			r = source->take(source->taker, kernel, err);
		r = pass_bad_record(source, r, err);
		if (r < 0)
			break;
	}
	pk_kernels_free(log);
	return r;
}

static int read_log(struct kernel_source *source, const char *path, struct pk_error *err)
{
	struct pk_kernels *log;
	int r = kernels_open_log(source->args, path, &log, err);

	return r < 0 ? r : read_records(source, log, err);
}

int kernels_read_command(struct kernel_source *source, struct pk_error *err)
{
	return read_log(source, NULL, err);
}

/* A pk_merge_kernel_fn. */
static int take_kernel_of_trace(void *user, const struct pk_merge_kernel_run *run,
				struct pk_error *err)
{
	struct inputs *inputs = user;
	/* A dispatch has no times below 0, but a trace may. The duration is kept. */
	uint64_t start = (uint64_t)PK_MAX(run->start_ns, 0);
	const struct pk_kernel kernel = {
		.log = run->input->path,
		.present = 1 << PK_KERNEL_START | 1 << PK_KERNEL_END |
			   (*run->device ? 1 << PK_KERNEL_GPU : 0),
		.name = *run->name ? run->name : "(no name)",
		.gpu = run->device,
		.start_ns = start,
		.end_ns = start + (uint64_t)PK_MAX(run->duration_ns, 0),
		.counters = (const char *const[]){ NULL },
		.guid = "",
		.type = "",
		.track = run->track + 1,
	};

	if (pk_kernel_tables_cover(inputs->tables, kernel.log))
		return 0;
	return pass_bad_record(inputs->source,
			       inputs->source->take(inputs->source->taker, &kernel, err), err);
}

/* A pk_merge_import_fn, which is offered the text files that are no traces. */
static int import_log(void *user, int fd, const char *name, struct pk_merge_import *import,
		      struct pk_error *err)
{
	const struct inputs *inputs = user;

	for (size_t i = 0; i < inputs->trace_count; i++)
		if (strcmp(name, inputs->traces[i]) == 0)
			return pk_fail(
				err, -ENOMSG,
				"%s: not a dispatch log, a trace, or Ascend's kernel_details, op_summary or task_time table",
				name);
	/* It has been read as a table, so it must not be told of as a file that is skipped. */
	if (strstr(pk_path_base(name), ".csv") && pk_kernel_tables_cover(inputs->tables, name))
		return 1;
	return merge_import(NULL, fd, name, import, err);
}

/* A pk_merge_log_fn. */
static int read_logs_of_folder(void *user, const char *const *paths, size_t count,
			       struct pk_error *err)
{
	struct inputs *inputs = user;
	struct pk_kernels *log = NULL;
	int r;

	if (pk_kernel_tables_cover(inputs->tables, paths[0]))
		return 0;
	inputs->found_log = true;
	r = kernels_open_log(inputs->source->args, paths[0], &log, err);
	for (size_t i = 1; r == 0 && i < count; i++)
		r = pk_kernels_add_counters(log, paths[i], err);
	if (r == 0)
		return read_records(inputs->source, log, err);
	pk_kernels_free(log);
	return r;
}

/* A sum may go on after a warning, but a verdict needs every kernel. */
static int refuse_uncounted(const struct inputs *inputs, const struct pk_merge *merge,
			    struct pk_error *err)
{
	const struct pk_merge_input *input;

	for (size_t i = 0; (input = pk_merge_get_input(merge, i)); i++) {
		uint64_t missed = input->kernels_missed + input->events_lost;

		if (pk_kernel_tables_cover(inputs->tables, input->path))
			continue;
		if (missed)
			return pk_fail(err, -ENODATA,
				       "cannot judge: %s has %" PRIu64
				       " %s%s that could not be counted",
				       input->path, missed, input->events_lost ? "event" : "kernel",
				       pk_plural(missed));
		if (!input->events_read && input->rank >= 0 && !inputs->source->args->expect)
			return pk_fail(err, -ENODATA, "cannot judge: %s has no events",
				       input->path);
	}
	if (pk_merge_get_summary(merge)->losses)
		return pk_fail(err, -ENODATA, "cannot judge: part of the recording is lost");
	return 0;
}

static int read_traces(struct inputs *inputs, struct pk_error *err)
{
	const struct pk_merge_opts opts = {
		.size = sizeof(opts),
		.warn = cli_warn,
		.progress = cli_progress,
		.user = inputs,
		.flags = PK_MERGE_ALLOW_EMPTY |
			 (inputs->source->args->salvage ? PK_MERGE_SALVAGE : 0),
		.import = import_log,
		.each_kernel = take_kernel_of_trace,
		.each_log = read_logs_of_folder,
	};
	const struct info_args *args = inputs->source->args;
	struct pk_merge *merge;
	int r = pk_merge_run(inputs->traces, inputs->trace_count, NULL, &opts, &merge, err);

	if (r == 0 && !pk_merge_get_input(merge, 0) && !inputs->found_log &&
	    !pk_kernel_tables_get(inputs->tables, 0))
		r = pk_fail(err, -EBADMSG, "no traces were found in the inputs");
	if (r == 0 && (args->expect || args->max_slowdown))
		r = refuse_uncounted(inputs, merge, err);
	pk_merge_free(merge);
	return r;
}

/* Reads a log now, or puts the path among the traces. A pipe cannot be tried a second time. */
static int read_or_defer(struct inputs *inputs, const char *path, struct pk_error *err)
{
	struct pk_kernels *log;
	struct stat st;
	int r;

	if (strcmp(path, "-") == 0 || stat(path, &st) < 0 ||
	    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return read_log(inputs->source, path, err);
	r = S_ISDIR(st.st_mode) ? -ENOMSG : kernels_open_log(inputs->source->args, path, &log, err);
	if (r == 0)
		return read_records(inputs->source, log, err);
	if (r != -ENOMSG && r != -EILSEQ && r != -E2BIG)
		return r;
	inputs->traces[inputs->trace_count++] = path;
	return 0;
}

int kernels_read_inputs(struct kernel_source *source, const char *const *paths, size_t count,
			struct pk_error *err)
{
	const struct pk_kernels_opts opts = { sizeof(opts), cli_warn, cli_progress, NULL, 0 };
	struct inputs inputs = { .source = source, .traces = calloc(count, sizeof(char *)) };
	int r = inputs.traces ? pk_kernel_tables_open(paths, count, &opts, &inputs.tables, err)
			      : pk_fail_nomem(err);

	for (size_t i = 0; r == 0 && i < count; i++)
		if (!pk_kernel_tables_cover(inputs.tables, paths[i]))
			r = read_or_defer(&inputs, paths[i], err);
	for (size_t i = 0; r == 0 && pk_kernel_tables_get(inputs.tables, i); i++)
		r = read_log(source, pk_kernel_tables_get(inputs.tables, i), err);
	if (r == 0 && inputs.trace_count)
		r = read_traces(&inputs, err);
	pk_kernel_tables_free(inputs.tables);
	free(inputs.traces);
	return r;
}
