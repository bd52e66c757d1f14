/* SPDX-License-Identifier: MIT */
/* A stream's list of problems, and what they mean for a join. */
#pragma once

#include "libslices/set.h"

PK_PRINTF(6)
int pk_slices_add_problem(struct stream *stream, enum pk_slices_problem_kind kind, uint64_t first,
			  uint64_t last, struct pk_error *err, const char *format, ...);
void pk_slices_clear_problems(struct stream *stream);
/* The state that its problems give a stream. */
enum pk_slices_state pk_slices_judge(const struct stream *stream);
/* Fails on an inspected stream's first fault, unless forced; else warns of its problems. */
int pk_slices_raise_problems(const struct pk_slices *set, const struct stream *stream,
			     struct pk_error *err);
