/* SPDX-License-Identifier: MIT */
/* Whatever the input, a salvage must succeed and write a trace that needs no repair itself. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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
	close(input.fd);
	close(output.fd);
	return 0;
}
