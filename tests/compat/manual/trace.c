/* SPDX-License-Identifier: MIT */
/* Merges a folder of ranks into merged.json.gz, and tells how late each enters its collectives. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <profkit/trace.h>

static void warn(void *user, const struct pk_error *what)
{
	(void)user;
	fprintf(stderr, "warning: %s\n", what->message);
}

int main(int argc, char **argv)
{
	const struct pk_merge_input *input;
	struct pk_merge_opts opts;
	struct pk_merge *merge;
	struct pk_error err;
	const char *folder;

	if (argc != 2) {
		fprintf(stderr, "usage: %s DIR\n", argv[0]);
		return 2;
	}
	folder = argv[1];
	memset(&opts, 0, sizeof(opts));
	opts.size = sizeof(opts);
	opts.warn = warn;
	opts.align = PK_MERGE_ALIGN_AUTO;
	if (pk_merge_run(&folder, 1, "merged.json.gz", &opts, &merge, &err) < 0) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	for (size_t i = 0; (input = pk_merge_get_input(merge, i)); i++)
		printf("%s: %" PRIu64 " events, %" PRId64 " ns late\n", input->label,
		       input->events_written, input->late_ns);
	pk_merge_free(merge);
	return 0;
}
