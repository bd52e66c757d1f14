/* SPDX-License-Identifier: MIT */
/* Any table as text, CSV or JSON. No writer holds more than a few rows. */
#pragma once

#include "libtrace/output/summary/printer.h"

/* It finishes the printer. */
int pk_write_table(struct pk_printer *out, enum pk_table_format format,
		   const struct pk_table *table, const struct pk_plan *plan,
		   const struct pk_summary *summary, struct pk_error *err);
