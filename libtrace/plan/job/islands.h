/* SPDX-License-Identifier: MIT */
/* Measures the members' clocks against each other, by the calls that they leave together. */
#pragma once

#include "libtrace/plan/job/job.h"

/*
 * Lists the participants, pairs such calls within each job, and sets the reference and each
 * member's island, obstacle and clocks. Calls without a partner are left PK_UNPAIRED.
 */
int pk_grow_islands(struct pk_job *job, struct pk_error *err);
