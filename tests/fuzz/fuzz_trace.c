/* SPDX-License-Identifier: MIT */
/*
 * Whatever the input, a salvage must succeed and write a trace that needs no repair itself. Its
 * summary must add up, and serve as a baseline.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <profkit/summary.h>

#include "common/io.h"
#include "libtrace/merge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct memory_file {
	int fd;
	char path[32];
};

static void require(bool condition, const struct pk_error *err)
{
	if (condition)
		return;
	fprintf(stderr, "%s\n", err->message);
	abort();
}

static struct memory_file make_file(void)
{
	struct memory_file file = { .fd = memfd_create("fuzz", 0) };

	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

/* The first byte chooses the options. A cut by time excludes one by step. */
static struct pk_merge_opts options_from(uint8_t choice)
{
	return (struct pk_merge_opts){ .size = sizeof(struct pk_merge_opts),
				       .threads = 1,
				       .flags = PK_MERGE_SALVAGE |
						(choice & 1 ? PK_MERGE_FROM : 0) |
						(choice & 2 ? PK_MERGE_STRIP_ARGS : 0) |
						(choice & 32 ? PK_MERGE_SUM_UP : 0),
				       .align = choice & 16  ? PK_MERGE_ALIGN_AUTO
						: choice & 4 ? PK_MERGE_ALIGN_COLLECTIVES
							     : PK_MERGE_ALIGN_CLOCK,
				       .format = choice & 64 ? PK_MERGE_FORMAT_PERFETTO
							     : PK_MERGE_FORMAT_JSON,
				       .steps = (choice & 129) == 128 ? "slowest" : NULL,
				       .from_ns = choice & 1 ? 2000 : 0,
				       .max_temp_bytes = 1 << 24 };
}

/* A file in memory cannot be replaced, so the output goes there as standard output. */
static int merge_into(const struct memory_file *input, const struct memory_file *output,
		      uint8_t choice, struct pk_error *err)
{
	const struct pk_tuning tuning = { pk_scanner_fastest(), choice & 8 ? 61 : 4096 };
	const struct pk_merge_opts opts = options_from(choice);
	const char *path = input->path;
	int saved = dup(STDOUT_FILENO), r;

	dup2(output->fd, STDOUT_FILENO);
	r = pk_merge_tuned(&path, 1, "-", &opts, &tuning, NULL, err);
	dup2(saved, STDOUT_FILENO);
	close(saved);
	return r;
}

static void require_sound_trace(const struct memory_file *output, struct pk_error *err)
{
	const char *path = output->path;
	const struct pk_merge_opts opts = { .size = sizeof(opts), .threads = 1 };
	struct pk_merge *again;

	require(pk_merge_run(&path, 1, "/dev/null", &opts, &again, err) == 0, err);
	require(pk_merge_get_summary(again)->repairs == 0, err);
	pk_merge_free(again);
}

static int write_to_fd(void *fd, const char *text, size_t len)
{
	return *(int *)fd < 0 ? 0 : pk_write_all(*(int *)fd, text, len);
}

static void require_gains_within_step(const struct pk_summary *summary)
{
	const struct pk_error err = { .message = "a gain is negative, or beyond the step" };
	const struct pk_summary_finding *finding;
	int64_t left = pk_summary_get_overview(summary)->mean_step_ns;

	for (size_t i = 0; (finding = pk_summary_get_finding(summary, i)); i++) {
		require(finding->gain_ns >= 0 && finding->gain_ns <= left, &err);
		left -= finding->gain_ns;
	}
}

/* Prints every form of the summary, and the JSON to that descriptor unless it is negative. */
static int sum_up(const char *input, const char *baseline, int json, struct pk_error *err)
{
	const struct pk_merge_opts opts = { .size = sizeof(opts),
					    .threads = 1,
					    .flags = PK_MERGE_SALVAGE,
					    .baselines = &baseline,
					    .baseline_count = baseline != NULL,
					    .max_temp_bytes = 1 << 24 };
	struct pk_merge *merge;
	int nowhere = -1, r = pk_merge_open(&input, 1, &opts, &merge, err);

	if (r < 0)
		return r;
	require_gains_within_step(pk_summary_of(merge));
	require(pk_summary_write_text(pk_summary_of(merge), write_to_fd, &nowhere, err) == 0, err);
	require(pk_summary_write_json(pk_summary_of(merge), write_to_fd, &json, err) == 0, err);
	for (size_t i = 0; !baseline && pk_table_name(i); i++)
		for (enum pk_table_format format = 0; format <= PK_TABLE_JSON; format++)
			require(pk_merge_write_table(merge, pk_table_name(i), format, write_to_fd,
						     &nowhere, err) == 0,
				err);
	pk_merge_free(merge);
	return 0;
}

/* The input itself may be a stored summary, and is then compared with a trace of one step. */
static void compare(const struct memory_file *input, struct pk_error *err)
{
	static const char step[] =
		"[{\"ph\":\"X\",\"name\":\"ProfilerStep#1\",\"ts\":1,\"dur\":9}]";
	struct memory_file other = make_file();

	if (sum_up(input->path, NULL, other.fd, err) == 0) {
		require(sum_up(input->path, other.path, -1, err) == 0 ||
				strstr(err->message, "missing or wrong"),
			err);
	} else {
		require(pk_write_all(other.fd, step, sizeof(step) - 1) == 0, err);
		sum_up(other.path, input->path, -1, err);
	}
	close(other.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct memory_file input, output;
	struct pk_error err = { 0 };
	int r;

	if (!size)
		return 0;
	input = make_file();
	output = make_file();
	require(pk_write_all(input.fd, data + 1, size - 1) == 0, &err);
	r = merge_into(&input, &output, data[0], &err);
	if (r == 0)
		require_sound_trace(&output, &err);
	else
		require(r == -ERANGE || r == -ENODATA || r == -E2BIG ||
				strstr(err.message, "version") || strstr(err.message, "no traces"),
			&err);
	if (data[0] & 32)
		compare(&input, &err);
	close(input.fd);
	close(output.fd);
	return 0;
}
