/* SPDX-License-Identifier: MIT */
/* Whether a stream is whole. */
#pragma once

#include "libslices/set.h"

/* verify.c: deciding which files make up a stream, and whether they can be trusted. */

/* Inspects a stream that is about to be read: fails on a fault or if it has no usable slice. */
int pk_slices_verify(struct pk_slices *set, size_t index, struct pk_error *err);

/* problem.c: a stream's list of problems, and what they mean for a join. */

PK_PRINTF(6)
int pk_slices_add_problem(struct stream *stream, enum pk_slices_problem_kind kind, uint64_t first,
			  uint64_t last, struct pk_error *err, const char *format, ...);
void pk_slices_clear_problems(struct stream *stream);
/* The state that its problems give a stream. */
enum pk_slices_state pk_slices_judge(const struct stream *stream);
/* Fails on an inspected stream's first fault, unless forced; else warns of its problems. */
int pk_slices_raise_problems(const struct pk_slices *set, const struct stream *stream,
			     struct pk_error *err);
