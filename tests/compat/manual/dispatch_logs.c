/* SPDX-License-Identifier: MIT */
/* Merges traces and ROCm's dispatch logs into merged.json.gz. Link libtrace and libinfo. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <profkit/dispatch_logs.h>

int main(int argc, char **argv)
{
	struct pk_merge_opts opts;
	struct pk_merge *merge;
	struct pk_error err;

	memset(&opts, 0, sizeof(opts));
	opts.size = sizeof(opts);
	opts.import = pk_merge_dispatch_logs;
	if (pk_merge_run((const char *const *)argv + 1, (size_t)argc - 1, "merged.json.gz", &opts,
			 &merge, &err) < 0) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	printf("%" PRIu64 " events\n", pk_merge_get_summary(merge)->events_written);
	pk_merge_free(merge);
	return 0;
}
