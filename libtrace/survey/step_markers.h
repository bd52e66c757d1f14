/* SPDX-License-Identifier: MIT */
/* Recognises the slices that mark steps, and makes each trace's list of steps from them. */
#pragma once

#include "libtrace/model/marks.h"

/* Whether it is a step's slice, or the begin of one. Any thread may ask. */
bool pk_marks_step(const struct pk_env *env, const struct pk_json_event *event);
/* A quick test that any thread may make. */
bool pk_may_mark_step(const struct pk_env *env, const struct pk_json_event *event);
/* Whether other digits in its text could make it a step's slice, or keep it from being one. */
bool pk_resembles_step(const struct pk_json_event *event);
/* Events must come in the source's order. This and the next return 0 or -ENOMEM. */
int pk_note_step(const struct pk_env *env, struct pk_source *source, const struct pk_mark *mark,
		 const struct pk_json_event *event);
/* step_lists.c: sorts and numbers the steps, once each process has its trace. */
int pk_complete_steps(struct pk_source *source);

/* Where a trace has several kinds of marker, the last of these counts. */
enum pk_step_kind {
	PK_STEP_NONE,
	PK_STEP_SGLANG,
	PK_STEP_VLLM,
	PK_STEP_MSPROF,
	PK_STEP_ARGUMENT,
	PK_STEP_PYTORCH,
	PK_STEP_NAMED, /* by the user */
};

#define PK_UNNUMBERED (-1)
