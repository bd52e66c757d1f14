/* SPDX-License-Identifier: MIT */
/* Slices that are files in a folder. */
#pragma once

#include "libslices/set.h"

/* Notes every file's name, and opens none. */
int pk_slices_scan_folder(struct pk_slices *set, struct pk_error *err);
/* Learns the size of the piece's file or, of a .done, what it states. */
int pk_slices_measure_file(const struct pk_slices *set, const struct stream *stream,
			   struct piece *piece, struct pk_error *err);
