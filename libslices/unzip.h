/* SPDX-License-Identifier: MIT */
/* Slices that exist only as X.slice_N.zip. */
#pragma once

#include "libslices/set.h"

/* Spools the slice inside the piece. -EBADMSG means that the zip is damaged or lacks it. */
int pk_slices_unzip(struct pk_slices *set, const struct stream *stream, struct piece *piece,
		    struct pk_error *err);
