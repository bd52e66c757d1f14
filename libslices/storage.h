/* SPDX-License-Identifier: MIT */
/* Where slices are kept, and how to get at their bytes. */
#pragma once

#include "libslices/set.h"

/* folder_slices.c: slices that are files in a folder. */

/* Notes every file's name, and opens none. */
int pk_slices_scan_folder(struct pk_slices *set, struct pk_error *err);
/* Learns the size of the piece's file or, of a .done, what it states. */
int pk_slices_measure_file(const struct pk_slices *set, const struct stream *stream,
			   struct piece *piece, struct pk_error *err);

/*
 * archive_slices.c: slices that are members of an archive. Members come in any order and a tar.gz
 * cannot seek, so one pass lists them and a second spools just those that are wanted.
 */

int pk_slices_scan_archive(struct pk_slices *set, struct pk_error *err);
/* Spools the slices that these inspected streams take. Does nothing for a folder. */
int pk_slices_fetch(struct pk_slices *set, struct stream *streams, size_t count,
		    struct pk_error *err);

/* zipped_slice.c: slices that exist only as X.slice_N.zip. */

/* Spools the slice inside the piece. -EBADMSG means that the zip is damaged or lacks it. */
int pk_slices_unzip(struct pk_slices *set, const struct stream *stream, struct piece *piece,
		    struct pk_error *err);
