/* SPDX-License-Identifier: MIT */
/* prof-events convert, hybrid and tree. */
#include <errno.h>

#include "bin/events/events.h"
#include "bin/hints.h"
#include "common/text.h"

static int conclude(const struct events_args *args, int result, struct pk_events_summary *summary,
		    const struct pk_error *err)
{
	if (result < 0)
		return cli_fail(err);
	if (summary->mended)
		cli_note("mended the encoding of %zu event%s", summary->mended,
			 pk_plural(summary->mended));
	cli_note("wrote %zu event%s in %zu file%s to %s", summary->events,
		 pk_plural(summary->events), summary->files, pk_plural(summary->files),
		 args->outdir);
	pk_events_summary_free(summary);
	return CLI_OK;
}

static void hint_for_folder(const struct events_args *args)
{
	const struct pk_events_opts opts = { .size = sizeof(opts) };
	const char *path = args->operands[0];
	struct pk_events *events = NULL;

	if (pk_events_is_tree(path)) {
		hint_command("to convert a checkout of Intel's", "prof-events tree", path,
			     " -o DIR");
		hint_command("to see a model's events", "prof-events list", path, " --cpu MODEL");
	} else if (pk_events_open(path, &opts, &events, NULL) == 0) {
		hint_command("name one file to convert; to see its events", "prof-events list",
			     path, "");
	} else {
		cli_note("it holds no events of Intel's or perf's");
		hint_for_recording(path);
	}
	pk_events_free(events);
}

int events_convert(const struct events_args *args)
{
	struct pk_events_summary *summary;
	struct pk_error err;
	int r = pk_events_convert(args->operands[0], args->outdir, &args->opts, &summary, &err);
	int status = conclude(args, r, summary, &err);

	if (r == -EISDIR)
		hint_for_folder(args);
	return status;
}

int events_hybrid(const struct events_args *args)
{
	struct pk_events_summary *summary;
	struct pk_error err;
	int r = pk_events_convert_hybrid(args->operands[0], args->operands[1], args->outdir,
					 &args->opts, &summary, &err);

	return conclude(args, r, summary, &err);
}

int events_tree(const struct events_args *args)
{
	struct pk_events_summary *summary;
	struct pk_error err;
	int r = pk_events_convert_tree(args->operands[0], args->outdir, &args->opts, &summary,
				       &err);

	return conclude(args, r, summary, &err);
}
