/* SPDX-License-Identifier: MIT */
/* prof-events convert, hybrid and tree. */
#include "bin/events/events.h"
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

int events_convert(const struct events_args *args)
{
	struct pk_events_summary *summary;
	struct pk_error err;
	int r = pk_events_convert(args->operands[0], args->outdir, &args->opts, &summary, &err);

	return conclude(args, r, summary, &err);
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
