/* SPDX-License-Identifier: MIT */
/* A dispatch log. Each record and bad record has a line of its own, and records are whole. */
#include <errno.h>
#include <unistd.h>

#include <profkit/info.h>

#include "tests/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static void check_record(const struct pk_kernel *kernel)
{
	size_t strings = 0;

	while (kernel->counters[strings])
		if (!*kernel->counters[strings++])
			abort();
	if (!*kernel->name || strings != 2 * kernel->counter_count ||
	    pk_kernel_has(kernel, PK_KERNEL_GPU) != (*kernel->gpu != '\0'))
		abort();
}

static void read_records(struct pk_kernels *log, struct pk_kernel_stats *stats)
{
	const struct pk_kernel *kernel;
	struct pk_error err;
	uint64_t last = 0;
	int r;

	while ((r = pk_kernels_next(log, &kernel, &err)) > 0 || r == -EBADMSG) {
		uint64_t line = r > 0 ? kernel->line : err.line;

		/* Lines may go back, as the passes of a dispatch are held until the log's end. */
		if (line == 0 || line == last)
			abort();
		last = line;
		if (r > 0) {
			check_record(kernel);
			pk_kernel_stats_add(stats, kernel, &err);
		}
	}
	pk_kernel_stats_get(stats, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	const struct pk_kernels_opts opts = { .size = sizeof(opts), .flags = PK_KERNELS_ASCEND };
	const struct pk_kernel_stats_opts sums = { sizeof(sums), PK_KERNEL_STATS_MEDIANS };
	struct pk_kernel_stats *stats = NULL;
	int fd = memory_file(data, len);
	struct pk_kernels *log;

	if (pk_kernels_open_fd(fd, "log", &opts, &log, NULL) == 0 &&
	    pk_kernel_stats_open(&sums, &stats, NULL) == 0)
		read_records(log, stats);
	pk_kernel_stats_free(stats);
	pk_kernels_free(log);
	close(fd);
	return 0;
}
