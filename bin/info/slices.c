/* SPDX-License-Identifier: MIT */
#include "bin/info/slices.h"

#include <stdlib.h>

#include "bin/cli.h"
#include "common/dir.h"
#include "common/error.h"
#include "common/text.h"

/* Streams are sorted by path, so those beneath one folder stand together. */
static size_t first_beneath(const struct pk_slices *set, const char *prefix)
{
	size_t low = 0, high = pk_slices_count(set);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strverscmp(pk_slices_get_stream(set, middle)->path, prefix) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int verify_beneath(struct folder_streams *streams, const char *prefix, struct pk_error *err)
{
	const struct pk_slices_stream *stream;

	for (size_t i = first_beneath(streams->set, prefix);
	     (stream = pk_slices_get_stream(streams->set, i)) &&
	     pk_starts_with(stream->path, prefix);
	     i++) {
		const char *rest = stream->path + strlen(prefix);
		int r;

		if (pk_starts_with(rest, "data/"))
			rest += strlen("data/");
		if (rest != stream->name)
			continue;
		if (PK_GROW(streams->indexes, streams->capacity, streams->count + 1) < 0)
			return pk_fail_nomem(err);
		r = pk_slices_inspect(streams->set, i, err);
		if (r < 0)
			return r;
		streams->indexes[streams->count++] = i;
		streams->bytes += stream->bytes;
		streams->broken += stream->state == PK_SLICES_STATE_BROKEN;
	}
	return 0;
}

int folder_streams_verify(struct folder_streams *streams, const struct pk_run_folder *folder,
			  struct pk_error *err)
{
	const struct pk_slices_opts opts = { .size = sizeof(opts),
					     .warn = cli_warn,
					     .progress = cli_progress };
	char *prefix;
	int r = 0;

	streams->count = streams->broken = 0;
	streams->bytes = 0;
	if (!folder->archive || !streams->set) {
		pk_slices_free(streams->set);
		r = pk_slices_open(folder->archive ? folder->archive : folder->path, &opts,
				   &streams->set, err);
	}
	if (r < 0)
		return r;
	prefix = pk_path_join(folder->archive ? folder->member : "", "");
	r = prefix ? verify_beneath(streams, prefix, err) : pk_fail_nomem(err);
	free(prefix);
	return r;
}

void folder_streams_free(struct folder_streams *streams)
{
	pk_slices_free(streams->set);
	free(streams->indexes);
}
