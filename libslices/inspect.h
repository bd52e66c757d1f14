/* SPDX-License-Identifier: MIT */
/* Deciding which files make up a stream, and whether they can be trusted. */
#pragma once

#include "libslices/set.h"

/* Inspects a stream that is about to be read: fails on a fault or if it has no usable slice. */
int pk_slices_verify(struct pk_slices *set, size_t index, struct pk_error *err);
