/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/job/job.h"

/*
 * Finds the participants that end in another collective than the rest of their group, and makes
 * their call a part of the others'. A shared call may be left without members.
 */
int pk_find_mismatches(struct pk_job *job, struct pk_error *err);
