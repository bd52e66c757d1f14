/* SPDX-License-Identifier: MIT */
/* prof-info kernels: feeds the kernels of inputs or an application to a list, sums or a check. */
#include <inttypes.h>
#include <sys/stat.h>

#include "bin/info/kernels_inputs.h"
#include "bin/info/listing.h"
#include "bin/info/reports.h"
#include "common/text.h"

/* Exactly one of the three takers is set. */
struct feed {
	const struct info_args *args;
	struct listing *listing;
	struct pk_kernel_stats *stats;
	struct pk_kernel_diff *diff;
	struct pk_kernel_stats *baseline; /* beside stats */
};

static int check_arguments(const struct info_args *args)
{
	if (!args->operand_count == !args->command)
		return cli_usage("name logs, traces or folders, or else a command after --");
	if (args->env[0] && !args->command)
		return cli_usage("--env needs a command after --");
	if (args->unordered && !args->expect)
		return cli_usage("--unordered needs --expect");
	if (args->max_slowdown && !args->baseline)
		return cli_usage("--max-slowdown needs --baseline");
	if (args->max_slowdown && args->salvage)
		return cli_usage(
			"--max-slowdown does not go with --salvage: a run that lost kernels looks faster");
	if (args->expect && (args->baseline || args->top || args->by_type))
		return cli_usage("--expect goes with none of --baseline, --top and --by");
	if (args->expect && (args->stats || args->salvage || args->format == INFO_CSV))
		return cli_usage("--expect goes with none of --stats, --csv and --salvage");
	return CLI_CONTINUE;
}

static int take(void *taker, const struct pk_kernel *kernel, struct pk_error *err)
{
	struct feed *feed = taker;
	int r;

	if (feed->listing)
		return listing_add(feed->listing, kernel, err);
	if (feed->diff)
		return pk_kernel_diff_add(feed->diff, kernel, err);
	r = pk_kernel_stats_add(feed->stats, kernel, err);
	return r == -ENODATA && feed->args->salvage ? -EBADMSG : r;
}

static int open_stats(const struct info_args *args, struct pk_kernel_stats **stats,
		      struct pk_error *err)
{
	struct pk_kernel_stats_opts opts = { .size = sizeof(opts) };

	/* rocprof's columns have no median, so that CSV needs no memory for one. */
	if (args->baseline || args->format != INFO_CSV)
		opts.flags |= PK_KERNEL_STATS_MEDIANS;
	if (args->baseline)
		opts.flags |= PK_KERNEL_STATS_NO_SUFFIX;
	if (args->by_type)
		opts.flags |= PK_KERNEL_STATS_BY_TYPE;
	return pk_kernel_stats_open(&opts, stats, err);
}

static bool has_several_logs(const struct info_args *args)
{
	struct stat st;

	return args->operand_count > 1 ||
	       (args->operand_count && stat(args->operands[0], &st) == 0 && S_ISDIR(st.st_mode));
}

static int open_taker(struct feed *feed, struct pk_error *err)
{
	const struct info_args *args = feed->args;
	const struct pk_kernel_diff_opts opts = { sizeof(opts), cli_warn, NULL, NULL,
						  args->unordered ? PK_KERNEL_DIFF_UNORDERED : 0 };
	struct pk_kernels *golden;
	int r;

	if (args->stats)
		return open_stats(args, &feed->stats, err);
	if (!args->expect)
		return listing_open(args->format, has_several_logs(args), &feed->listing, err);
	r = kernels_open_log(args, args->expect, &golden, err);
	if (r == -ENOMSG)
		cli_note(
			"a golden file is a log or a table; to make one of a trace, list it with --csv");
	if (r == 0)
		r = pk_kernel_diff_open(golden, &opts, &feed->diff, err);
	pk_kernels_free(golden);
	return r;
}

static int judge(const struct feed *feed)
{
	const struct pk_kernel_diff_summary *summary;
	struct pk_error err;

	if (pk_kernel_diff_finish(feed->diff, &summary, &err) < 0)
		return cli_fail(&err);
	if (print_kernel_diff(feed->diff, summary, feed->args->format) != CLI_OK)
		return CLI_FAILED;
	fflush(stdout);
	if (summary->differences)
		return cli_error("the run differs from %s", feed->args->expect);
	cli_note("%" PRIu64 " dispatch%s, as in %s", summary->actual,
		 summary->actual == 1 ? "" : "es", feed->args->expect);
	return CLI_OK;
}

static int compare_times(const struct feed *feed)
{
	const struct info_args *args = feed->args;
	const struct pk_kernel_changes_opts opts = {
		.size = sizeof(opts),
		.warn = cli_warn,
		.flags = args->max_slowdown ? PK_KERNEL_CHANGES_LIMIT : 0,
		.max_slowdown_ppm = args->max_slowdown_ppm,
	};
	struct pk_kernel_changes *changes;
	struct pk_error err;
	int status;

	if (pk_kernel_changes_open(feed->baseline, feed->stats, &opts, &changes, &err) < 0)
		return cli_fail(&err);
	status = print_kernel_changes(changes, args);
	fflush(stdout);
	if (status == CLI_OK)
		status = print_kernel_verdict(changes, args);
	pk_kernel_changes_free(changes);
	return status;
}

static void warn_of_doubtful_times(const struct pk_kernel_stats *stats)
{
	struct pk_error doubt;

	if (stats && pk_kernel_stats_check(stats, &doubt) < 0)
		cli_warn(NULL, &doubt);
}

static int print_result(const struct feed *feed, uint64_t bad)
{
	const struct info_args *args = feed->args;

	warn_of_doubtful_times(feed->baseline);
	warn_of_doubtful_times(feed->stats);
	if (bad && !args->salvage)
		return cli_error("%" PRIu64 " bad record%s%s", bad, pk_plural(bad),
				 args->expect || args->max_slowdown
					 ? ""
					 : "; --salvage goes on with the rest");
	if (bad)
		cli_note("warning: left out %" PRIu64 " bad record%s", bad, pk_plural(bad));
	if (feed->listing)
		return listing_print(feed->listing);
	if (feed->diff)
		return judge(feed);
	if (feed->baseline)
		return compare_times(feed);
	if (!pk_kernel_stats_get(feed->stats, 0))
		cli_note("warning: found no kernels");
	return print_kernel_stats(feed->stats, args);
}

/* It comes first, so that a missing baseline is known before a long command runs. */
static int read_baseline(struct feed *feed, struct kernel_source *source, struct pk_error *err)
{
	int r = kernels_read_inputs(source, &feed->args->baseline, 1, err);

	feed->baseline = feed->stats;
	feed->stats = NULL;
	return r < 0 ? r : open_stats(feed->args, &feed->stats, err);
}

int info_kernels(const struct info_args *args)
{
	struct feed feed = { .args = args };
	struct kernel_source source = { .args = args, .take = take, .taker = &feed };
	int status = check_arguments(args), r;
	struct pk_error err;

	if (status != CLI_CONTINUE)
		return status;
	r = open_taker(&feed, &err);
	if (r == 0 && args->baseline)
		r = read_baseline(&feed, &source, &err);
	if (r == 0 && args->command)
		r = kernels_read_command(&source, &err);
	else if (r == 0)
		r = kernels_read_inputs(&source, args->operands, args->operand_count, &err);
	if (r == -EINVAL)
		status = cli_usage("%s", err.message);
	else
		status = r < 0 ? cli_fail(&err) : print_result(&feed, source.bad_records);
	listing_free(feed.listing);
	pk_kernel_stats_free(feed.stats);
	pk_kernel_stats_free(feed.baseline);
	pk_kernel_diff_free(feed.diff);
	return status;
}
