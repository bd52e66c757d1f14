/* SPDX-License-Identifier: MIT */
/* prof-merge: runs the merge and sums it up. */
#include "bin/merge.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "bin/commands.h"
#include "bin/print.h"
#include "common/duration.h"
#include "common/text.h"

/*
 * A browser tab gives Perfetto about 2 GB, and it needs about twice the size of the JSON. So the
 * note starts where the load may fail, not where it must.
 */
#define LARGE_FOR_VIEWER ((uint64_t)1000 * 1000 * 1000)
/* Beyond this many inputs, their evidence is for the report. */
#define MOST_LINES 32

static void tell_of_alignment(const struct pk_merge *merge)
{
	const struct pk_merge_summary *summary = pk_merge_get_summary(merge);

	for (size_t i = 0; i < PK_MIN(summary->input_count, MOST_LINES); i++) {
		const struct pk_merge_input *input = pk_merge_get_input(merge, i);

		cli_note("%s: offset %s, %" PRIu64 " match%s, spread %s, enters %s late",
			 input->label, pk_duration(input->offset_ns).text, input->matches,
			 input->matches == 1 ? "" : "es",
			 input->spread_ns < 0 ? "unknown" : pk_duration(input->spread_ns).text,
			 pk_duration(input->late_ns).text);
	}
	if (summary->input_count > MOST_LINES)
		cli_note("and %zu more; --report lists them all",
			 summary->input_count - MOST_LINES);
	if (summary->straggler)
		cli_note("the straggler is %s: it typically enters a collective %s late",
			 summary->straggler->label, pk_duration(summary->straggler->late_ns).text);
	else
		cli_note("no input is late enough to be called a straggler");
}

static void sum_up(const struct pk_merge *merge, const struct merge_request *request)
{
	const struct pk_merge_summary *summary = pk_merge_get_summary(merge);

	if (request->opts.align == PK_MERGE_ALIGN_COLLECTIVES)
		tell_of_alignment(merge);
	if (summary->slowest_step_ns)
		cli_note("the slowest step is %" PRId64 ", at %s", summary->slowest_step,
			 pk_duration(summary->slowest_step_ns).text);
	if (summary->events_filtered)
		cli_note("left out %" PRIu64 " of %" PRIu64 " events", summary->events_filtered,
			 summary->events_read);
	if (summary->losses)
		cli_note("salvaged: data was lost in %" PRIu64 " place%s", summary->losses,
			 pk_plural(summary->losses));
	cli_note("merged %zu input%s, %" PRIu64 " event%s, %s of time, into %s (%s)",
		 summary->input_count, pk_plural(summary->input_count), summary->events_written,
		 pk_plural(summary->events_written), pk_duration(summary->span_ns).text,
		 strcmp(request->output, "-") == 0 ? "standard output" : request->output,
		 format_size(summary->file_bytes).text);
	if (summary->json_bytes > LARGE_FOR_VIEWER)
		cli_note("%s of JSON may be too large for Perfetto's web UI; cut it with --step, "
			 "--from and --to, --ranks, --drop-cat or --strip-args",
			 format_size(summary->json_bytes).text);
}

static int run(struct merge_request *request)
{
	struct pk_merge *merge;
	struct pk_error err;
	int r;

	/* With no file to remove, a signal may simply end the program, even in a blocked write. */
	if (strcmp(request->output, "-") != 0 || request->opts.report)
		cli_catch_signals();
	r = pk_merge_run(request->inputs, request->input_count, request->output, &request->opts,
			 &merge, &err);
	if (r < 0)
		return r == -EINVAL ? cli_usage("%s", err.message) : cli_fail(&err);
	sum_up(merge, request);
	pk_merge_free(merge);
	return CLI_OK;
}

int cmd_merge(int argc, char **argv)
{
	struct merge_request request = {
		.opts = { .size = sizeof(request.opts),
			  .warn = cli_warn,
			  .progress = cli_progress,
			  .import = merge_import },
	};
	int status = merge_parse(argc, argv, &request);

	if (status == CLI_CONTINUE)
		status = run(&request);
	merge_request_free(&request);
	return status;
}
