/* SPDX-License-Identifier: MIT */
/* The summary as one HTML page. It has no script, and fetches nothing. */
#pragma once

#include "common/output.h"
#include "libtrace/analysis/summary.h"

int pk_write_page(const struct pk_summary *summary, struct pk_output *output, struct pk_error *err);
