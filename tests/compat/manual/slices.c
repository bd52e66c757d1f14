/* SPDX-License-Identifier: MIT */
/* Counts the lines of each stream in a folder or archive, without making a file. */
#include <stdio.h>
#include <string.h>

#include <profkit/slices.h>

static void warn(void *user, const struct pk_error *what)
{
	(void)user;
	fprintf(stderr, "warning: %s\n", what->message);
}

static int count_lines(struct pk_slices *set, size_t index, struct pk_error *err)
{
	struct pk_slices_reader *reader;
	size_t lines = 0;
	char bytes[4096];
	int64_t len;
	int r = pk_slices_reader_open(set, index, &reader, err);

	if (r < 0)
		return r;
	while ((len = pk_slices_reader_read(reader, bytes, sizeof(bytes), err)) > 0)
		for (int64_t i = 0; i < len; i++)
			lines += bytes[i] == '\n';
	pk_slices_reader_free(reader);
	if (len == 0)
		printf("%s: %zu lines\n", pk_slices_get_stream(set, index)->path, lines);
	return (int)len;
}

int main(int argc, char **argv)
{
	struct pk_slices_opts opts;
	struct pk_slices *set;
	struct pk_error err;
	int r;

	if (argc != 2) {
		fprintf(stderr, "usage: %s DIR\n", argv[0]);
		return 2;
	}
	memset(&opts, 0, sizeof(opts));
	opts.size = sizeof(opts);
	opts.warn = warn;
	opts.flags = PK_SLICES_RECURSIVE;
	r = pk_slices_open(argv[1], &opts, &set, &err);
	for (size_t i = 0; r == 0 && i < pk_slices_count(set); i++)
		r = count_lines(set, i, &err);
	pk_slices_free(set);
	if (r < 0)
		fprintf(stderr, "%s\n", err.message);
	return r < 0;
}
