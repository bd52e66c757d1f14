/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/io/env.h"
#include "libtrace/io/stream.h"

/*
 * For readers that need a file: returns a descriptor, which the caller closes, of one that holds
 * the store's text.
 */
int pk_store_open_fd(const struct pk_env *env, const struct pk_store *store, struct pk_error *err);
/* The same, but damaged gzip gives what came before the damage. *damage is NULL if there is none.
 */
int pk_store_open_readable_part(const struct pk_env *env, const struct pk_store *store,
				const char **damage, struct pk_error *err);
