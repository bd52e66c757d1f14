/* SPDX-License-Identifier: MIT */
/* The first pass: it validates every byte of every source, and learns what the plan needs. */
#pragma once

#include "libtrace/model/source.h"

/* Afterwards each source is a trace, lost or something else, and nothing changes it again. */
int pk_survey(const struct pk_env *env, struct pk_sources *sources, struct pk_error *err);
/* describe_late.c: writes the records of a source that was surveyed without them. */
int pk_describe_late(const struct pk_env *env, struct pk_source *source, struct pk_error *err);
/* Reads one source that has no neighbours, and converts it if need be. */
int pk_survey_alone(const struct pk_env *env, struct pk_source *source, struct pk_error *err);
