/* SPDX-License-Identifier: MIT */
/* Unpacks zstd and xz, through libarchive. Unlike gzip, they are only read from the start. */
#pragma once

#include "common/gzip.h"

struct pk_decompressor;

bool pk_is_zstd_or_xz(const void *bytes, size_t len);
/* Reads what fetch gives. NULL if memory runs out. */
struct pk_decompressor *pk_decompressor_new(pk_read_fn *fetch, void *context);
/* Returns fewer than len bytes only at the end. Damage is no failure: it ends the text early. */
ssize_t pk_decompressor_read(struct pk_decompressor *decompressor, void *bytes, size_t len,
			     struct pk_error *err);
/* Why the text ended early, or NULL. */
const char *pk_decompressor_damage(const struct pk_decompressor *decompressor);
void pk_decompressor_free(struct pk_decompressor *decompressor);
