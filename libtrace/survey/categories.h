/* SPDX-License-Identifier: MIT */
/* The list of categories to drop. A mask has a bit for each of its first 64. */
#pragma once

#include "libtrace/model/source.h"

/* Adds those of an event's categories that are on the list to *met. */
bool pk_has_dropped_category(const struct pk_env *env, struct pk_span categories, uint64_t *met);
void pk_warn_of_unmet_categories(const struct pk_env *env, uint64_t met);
