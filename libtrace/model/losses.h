/* SPDX-License-Identifier: MIT */
/* Data that cannot be read: the end of a merge, unless it salvages. */
#pragma once

#include "libtrace/json/reader.h"
#include "libtrace/model/source.h"

/* These only record the loss. They return 0 or -ENOMEM. The first takes loss->message, even NULL.
 */
int pk_loss_add(struct pk_source *source, const struct pk_loss *loss, struct pk_error *err);
/* Records the reader's fault, and clears it. */
int pk_loss_add_fault(struct pk_source *source, struct pk_reader *reader, uint64_t events,
		      struct pk_error *err);
/* Records the damage that ended a stream early, if there is any and no fault has covered it. */
int pk_loss_add_damage(struct pk_source *source, struct pk_stream *stream, struct pk_error *err);
void pk_losses_clear(struct pk_source *source);

/* Fails with the source's first loss, unless it has none or the merge salvages. */
int pk_losses_check(const struct pk_env *env, const struct pk_source *source, struct pk_error *err);
/* Records the failure that err holds as the loss of the whole source, and checks as above. */
int pk_lose_source(const struct pk_env *env, struct pk_source *source, struct pk_error *err);
/* The same for a path that has no source yet. */
int pk_lose_path(const struct pk_env *env, struct pk_sources *sources, const char *path,
		 struct pk_error *err);
void pk_loss_warn(const struct pk_env *env, const struct pk_loss *loss);
