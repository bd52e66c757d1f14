/* SPDX-License-Identifier: MIT */
/* prof-info convert. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "bin/info/info.h"
#include "common/buf.h"

struct request {
	enum pk_clock_id from, to;
	struct pk_clock_opts opts;
};

static int read_clock(const char *option, const char *name, enum pk_clock_id *id)
{
	for (*id = 0; name && pk_clock_name(*id); ++*id)
		if (strcmp(name, pk_clock_name(*id)) == 0)
			return CLI_CONTINUE;
	return cli_usage(
		"convert needs %s with device-count, host-count, sample, monotonic or unix",
		option);
}

static int read_request(const struct info_args *args, struct request *request)
{
	int status;

	request->opts = args->clock;
	if (!args->operand_count)
		return cli_usage("name a run's folder");
	if (args->column_count && args->operand_count > 2)
		return cli_usage("--column takes one CSV file");
	if (args->output && !args->column_count && args->operand_count > 1)
		return cli_usage("-o goes with standard input or --column, not with values");
	if (args->unit && strcmp(args->unit, "us") == 0)
		request->opts.flags |= PK_CLOCK_MICROSECONDS;
	else if (args->unit && strcmp(args->unit, "ns") != 0)
		return cli_usage("--unit is ns or us, not '%s'", args->unit);
	if (args->run.flags & PK_RUN_HOST)
		request->opts.flags |= PK_CLOCK_HOST_ANCHORS;
	status = read_clock("--from", args->from, &request->from);
	return status == CLI_CONTINUE ? read_clock("--to", args->to, &request->to) : status;
}

static int open_clock(const struct info_args *args, const struct request *request,
		      struct pk_clock **clock)
{
	struct pk_run_opts opts = args->run;
	struct pk_error err;
	struct pk_run *run;
	int r;

	/* Only a device's folder knows its counter; the clock then fetches the host's anchors. */
	if (request->from == PK_CLOCK_DEVICE_COUNT || request->to == PK_CLOCK_DEVICE_COUNT ||
	    (opts.flags & PK_RUN_DEVICE))
		opts.flags &= ~(unsigned)PK_RUN_HOST;
	if (pk_run_open(args->operands[0], &opts, &run, &err) < 0)
		return cli_fail(&err);
	r = pk_clock_open(run, request->from, request->to, &request->opts, clock, &err);
	pk_run_free(run);
	if (r == -EINVAL)
		return cli_usage("%s", err.message);
	return r < 0 ? cli_fail(&err) : CLI_CONTINUE;
}

static int convert_values(const struct pk_clock *clock, const char *const *values)
{
	struct pk_buf results = { 0 };
	int status = CLI_OK;

	for (size_t i = 0; status == CLI_OK && values[i]; i++) {
		char result[PK_CLOCK_TEXT_SIZE];
		struct pk_error err;

		if (pk_clock_convert_text(clock, values[i], result, &err) < 0)
			status = cli_error("value %zu: %s", i + 1, err.message);
		pk_buf_printf(&results, "%s\n", result);
	}
	if (status == CLI_OK && results.failed)
		status = cli_error("out of memory");
	if (status == CLI_OK)
		fwrite(results.data, 1, results.len, stdout);
	pk_buf_free(&results);
	return status;
}

static int convert_stream(const struct pk_clock *clock, const struct info_args *args,
			  const char *path)
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO, r;
	struct pk_error err;

	if (fd < 0)
		return cli_error("%s: %s", path, strerror(errno));
	if (args->output && strcmp(args->output, "-") != 0)
		cli_catch_signals();
	r = pk_clock_convert_columns(clock, fd, path ? path : "standard input", args->columns,
				     args->column_count, args->output ? args->output : "-", &err);
	if (path)
		close(fd);
	if (r == -EPIPE)
		return CLI_FAILED;
	return r < 0 ? cli_fail(&err) : CLI_OK;
}

int info_convert(const struct info_args *args)
{
	struct pk_clock *clock = NULL;
	struct request request = { 0 };
	const char *first;
	int status = read_request(args, &request);

	if (status == CLI_CONTINUE)
		status = open_clock(args, &request, &clock);
	if (status != CLI_CONTINUE)
		return status;
	first = args->operands[1];
	if (args->operand_count == 2 && strcmp(first, "-") == 0)
		first = NULL;
	status = first && !args->column_count ? convert_values(clock, args->operands + 1)
					      : convert_stream(clock, args, first);
	pk_clock_free(clock);
	return status;
}
