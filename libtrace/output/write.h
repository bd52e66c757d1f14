/* SPDX-License-Identifier: MIT */
/* The second pass: it writes the merged trace as the plan says. */
#pragma once

#include "common/output.h"
#include "libtrace/plan/plan.h"

struct pk_written {
	uint64_t json_bytes, file_bytes;
};

int pk_write(const struct pk_plan *plan, struct pk_output *output, struct pk_written *written,
	     struct pk_error *err);
