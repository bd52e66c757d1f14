/* SPDX-License-Identifier: MIT */
/* Connects libinfo's folders with libslices: the verified streams of each folder of a run. */
#pragma once

#include <stdbool.h>

#include <profkit/info.h>
#include <profkit/slices.h>

/* Start with a zeroed one for each pk_runs: it keeps an archive's listing between folders. */
struct folder_streams {
	struct pk_slices *set;
	size_t *indexes; /* in set, of the streams in the folder or its data/ */
	size_t count, capacity;
	size_t broken;
	uint64_t bytes;
};

/* Returns 0 or a negative errno. */
int folder_streams_verify(struct folder_streams *streams, const struct pk_run_folder *folder,
			  struct pk_error *err);
void folder_streams_free(struct folder_streams *streams);

/* A host may have nothing to record, but a device has a folder because it was to be recorded. */
static inline bool is_empty_device(const struct pk_run_folder *folder,
				   const struct folder_streams *streams)
{
	return folder->device >= 0 && !streams->bytes;
}
