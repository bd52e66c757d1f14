/* SPDX-License-Identifier: MIT */
/* prof-info kernels: feeds the dispatches of logs or an application to a list, sums or a check. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "bin/info_listing.h"
#include "bin/info_reports.h"
#include "common/text.h"

#define MAX_BAD_RECORDS_SHOWN 20

/* Exactly one of the three takers is set. */
struct feed {
	const struct info_args *args;
	struct listing *listing;
	struct pk_kernel_stats *stats;
	struct pk_kernel_diff *diff;
	uint64_t bad_records;
};

static int check_arguments(const struct info_args *args)
{
	if (!args->operand_count == !args->command)
		return cli_usage("name dispatch logs, or else a command after --");
	if (args->env[0] && !args->command)
		return cli_usage("--env needs a command after --");
	if (args->unordered && !args->expect)
		return cli_usage("--unordered needs --expect");
	if (args->expect && (args->stats || args->salvage || args->format == INFO_CSV))
		return cli_usage("--expect goes with none of --stats, --csv and --salvage");
	return CLI_CONTINUE;
}

/* A NULL path is the command. */
static int open_log(const struct info_args *args, const char *path, struct pk_kernels **log,
		    struct pk_error *err)
{
	/* An application that only copies memory may print nothing of a profiler's. */
	const struct pk_kernels_opts opts = { sizeof(opts), cli_warn, cli_progress, NULL,
					      args->expect ? PK_KERNELS_ANY_TEXT : 0 };

	if (path && strcmp(path, "-") == 0)
		return pk_kernels_open_fd(STDIN_FILENO, "standard input", &opts, log, err);
	if (path)
		return pk_kernels_open(path, &opts, log, err);
	/* A signal must end the application too, and its status must not be thrown away. */
	cli_catch_signals();
	signal(SIGCHLD, SIG_DFL);
	return pk_kernels_open_command(args->command, args->env, &opts, log, err);
}

static int take(struct feed *feed, const struct pk_kernel *kernel, struct pk_error *err)
{
	int r;

	if (feed->listing)
		return listing_add(feed->listing, kernel, err);
	if (feed->diff)
		return pk_kernel_diff_add(feed->diff, kernel, err);
	r = pk_kernel_stats_add(feed->stats, kernel, err);
	return r == -ENODATA && feed->args->salvage ? -EBADMSG : r;
}

static void tell_of_bad_record(struct feed *feed, const struct pk_error *what)
{
	if (++feed->bad_records > MAX_BAD_RECORDS_SHOWN)
		return;
	if (feed->args->salvage)
		cli_warn(NULL, what);
	else
		cli_fail(what);
}

static int read_log(struct feed *feed, const char *path, struct pk_error *err)
{
	struct pk_kernels *log;
	int r = open_log(feed->args, path, &log, err);

	while (r >= 0) {
		const struct pk_kernel *kernel;

		r = pk_kernels_next(log, &kernel, err);
		if (r == 0)
			break;
		if (r > 0)
			r = take(feed, kernel, err);
		if (r == -EBADMSG) {
			tell_of_bad_record(feed, err);
			r = 0;
		}
	}
	pk_kernels_free(log);
	return r;
}

static int open_taker(struct feed *feed, struct pk_error *err)
{
	const struct info_args *args = feed->args;
	const struct pk_kernel_diff_opts opts = { sizeof(opts), cli_warn, NULL, NULL,
						  args->unordered ? PK_KERNEL_DIFF_UNORDERED : 0 };
	struct pk_kernels *golden;
	int r;

	if (args->stats)
		return pk_kernel_stats_new(&feed->stats, err);
	if (!args->expect)
		return listing_open(args->format, args->operand_count > 1, &feed->listing, err);
	r = open_log(args, args->expect, &golden, err);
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

static int print_result(const struct feed *feed)
{
	const struct info_args *args = feed->args;
	uint64_t bad = feed->bad_records;

	if (bad && !args->salvage)
		return cli_error("%" PRIu64 " bad record%s%s", bad, pk_plural(bad),
				 args->expect ? "" : "; --salvage goes on with the rest");
	if (bad)
		cli_note("warning: left out %" PRIu64 " bad record%s", bad, pk_plural(bad));
	if (feed->listing)
		return listing_print(feed->listing);
	return feed->stats ? print_kernel_stats(feed->stats, args->format) : judge(feed);
}

int info_kernels(const struct info_args *args)
{
	struct feed feed = { .args = args };
	int status = check_arguments(args), r;
	struct pk_error err;

	if (status != CLI_CONTINUE)
		return status;
	r = open_taker(&feed, &err);
	if (r == 0 && args->command)
		r = read_log(&feed, NULL, &err);
	for (size_t i = 0; r == 0 && i < args->operand_count; i++)
		r = read_log(&feed, args->operands[i], &err);
	if (r == -EINVAL)
		status = cli_usage("%s", err.message);
	else
		status = r < 0 ? cli_fail(&err) : print_result(&feed);
	listing_free(feed.listing);
	pk_kernel_stats_free(feed.stats);
	pk_kernel_diff_free(feed.diff);
	return status;
}
