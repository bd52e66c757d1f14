/* SPDX-License-Identifier: MIT */
/* prof-merge: runs the merge and sums it up. */
#include "bin/merge/merge.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bin/commands.h"
#include "bin/print.h"
#include "common/duration.h"
#include "common/text.h"

#define MOST_OTHER_STRAGGLERS 2

/* One line for the job. The library has warned of the inputs that deserve attention. */
static void tell_of_alignment(const struct pk_merge *merge)
{
	size_t count = pk_merge_get_summary(merge)->input_count, placed = 0;
	int64_t offset = 0, uncertainty = 0, ppb = 0, first_rank = -1;
	char moves[128] = "the clocks agree";
	bool has_several_ranks = false;
	int len = 0;

	for (size_t i = 0; i < count; i++) {
		const struct pk_merge_input *input = pk_merge_get_input(merge, i);

		if (input->placed && !placed++)
			first_rank = input->rank;
		else if (input->placed)
			has_several_ranks |= input->rank < 0 || input->rank != first_rank;
		offset = PK_MAX(offset, llabs(PK_MAX(input->offset_ns, -INT64_MAX)));
		uncertainty = PK_MAX(uncertainty, input->uncertainty_ns);
		ppb = PK_MAX(ppb, llabs(input->drift_ppb));
	}
	if (offset)
		len = snprintf(moves, sizeof(moves), "offsets up to %s%s", pk_duration(offset).text,
			       ppb ? ", " : "");
	if (ppb)
		snprintf(moves + len, sizeof(moves) - len, "drift up to %" PRId64 " ppm",
			 PK_MAX((ppb + 500) / 1000, 1));
	/* One rank's files share a clock by assumption, which is no finding. */
	if (has_several_ranks || uncertainty)
		cli_note("aligned %zu of %zu input%s to within %s: %s", placed, count,
			 pk_plural(count), pk_duration(uncertainty).text, moves);
}

/* A rank's files follow each other, and all have its figure. */
static bool repeats_straggler(const struct pk_merge_input *input, const struct pk_merge_input *last)
{
	return last && input->rank >= 0 && input->rank == last->rank &&
	       input->caused_ns == last->caused_ns;
}

/* The costliest first, and then a few of the others. */
static void tell_of_stragglers(const struct pk_merge *merge)
{
	const struct pk_merge_summary *summary = pk_merge_get_summary(merge);
	const struct pk_merge_input *worst = summary->straggler, *last = NULL, *input;
	size_t others = 0;

	cli_note("the straggler is %s: it holds the others up by %s in all", worst->label,
		 pk_duration(worst->caused_ns).text);
	for (size_t i = 0; (input = pk_merge_get_input(merge, i)); i++, last = input)
		if (input->caused_ns && input != worst && !repeats_straggler(input, last) &&
		    others++ < MOST_OTHER_STRAGGLERS)
			cli_note("%s is a straggler too, by %s in all", input->label,
				 pk_duration(input->caused_ns).text);
	if (others > MOST_OTHER_STRAGGLERS)
		cli_note("--summary and --report name %zu more", others - MOST_OTHER_STRAGGLERS);
}

/* In nanoseconds, so that --min-dur with that value gives the same cut. */
static void tell_of_fit(const struct pk_merge_summary *summary)
{
	if (summary->cut_landmarks)
		cli_note("--max-slices: only the steps and collectives of at least %" PRId64
			 "ns fit, "
			 "which leaves %" PRIu64 " slice%s",
			 summary->min_duration_ns, summary->slices_written,
			 pk_plural(summary->slices_written));
	else if (summary->min_duration_ns)
		cli_note("--max-slices: chose --min-dur %" PRId64 "ns, which leaves %" PRIu64
			 " slice%s",
			 summary->min_duration_ns, summary->slices_written,
			 pk_plural(summary->slices_written));
	else
		cli_note("--max-slices: all slices fit");
}

static void tell_of_viewer(const struct pk_merge_summary *summary)
{
	bool is_json = summary->format == PK_MERGE_FORMAT_JSON;
	unsigned most = is_json ? VIEWER_JSON_SLICES : VIEWER_PROTOBUF_SLICES;

	if (summary->slices_written > most)
		cli_note("%" PRIu64 " slices may be more than Perfetto's web UI can hold; cut them "
			 "with --max-slices %u, --step, --ranks or --only",
			 summary->slices_written, most);
}

static void sum_up(const struct pk_merge *merge, const struct merge_request *request)
{
	const struct pk_merge_summary *summary = pk_merge_get_summary(merge);

	if (request->opts.align == PK_MERGE_ALIGN_COLLECTIVES ||
	    request->opts.align == PK_MERGE_ALIGN_AUTO)
		tell_of_alignment(merge);
	if (summary->slowest_step_ns)
		cli_note("the slowest step is %" PRId64 ", at %s", summary->slowest_step,
			 pk_duration(summary->slowest_step_ns).text);
	if (summary->straggler && !(request->opts.flags & PK_MERGE_SUM_UP) && !request->table)
		tell_of_stragglers(merge);
	if (request->opts.max_slices)
		tell_of_fit(summary);
	if (summary->events_filtered)
		cli_note("left out %" PRIu64 " of %" PRIu64 " events", summary->events_filtered,
			 summary->events_read);
	if (summary->losses)
		cli_note("salvaged: data was lost in %" PRIu64 " place%s", summary->losses,
			 pk_plural(summary->losses));
	if (!request->output)
		return;
	cli_note("merged %zu input%s, %" PRIu64 " event%s, %s of time, into %s (%s)",
		 summary->input_count, pk_plural(summary->input_count), summary->events_written,
		 pk_plural(summary->events_written), pk_duration(summary->span_ns).text,
		 strcmp(request->output, "-") == 0 ? "standard output" : request->output,
		 format_size(summary->file_bytes).text);
	tell_of_viewer(summary);
}

static int run(struct merge_request *request)
{
	struct pk_merge *merge;
	struct pk_error err;
	int r, status;

	/* With no file to remove, a signal may simply end the program, even in a blocked write. */
	if ((request->output && strcmp(request->output, "-") != 0) || request->opts.report ||
	    request->opts.page)
		cli_catch_signals();
	if (request->table)
		r = pk_merge_open(request->inputs, request->input_count, &request->opts, &merge,
				  &err);
	else
		r = pk_merge_run(request->inputs, request->input_count, request->output,
				 &request->opts, &merge, &err);
	if (r < 0)
		return r == -EINVAL ? cli_usage("%s", err.message) : cli_fail(&err);
	sum_up(merge, request);
	status = merge_answer(merge, request);
	pk_merge_free(merge);
	return status;
}

int cmd_merge(int argc, char **argv)
{
	struct merge_request request = {
		.opts = { .size = sizeof(request.opts),
			  .warn = cli_warn,
			  .progress = cli_progress,
			  .import = merge_import,
			  .command_name = cli_invocation() },
	};
	int status = merge_parse(argc, argv, &request);

	if (status == CLI_CONTINUE)
		status = run(&request);
	merge_request_free(&request);
	return status;
}
