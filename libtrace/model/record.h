/* SPDX-License-Identifier: MIT */
/*
 * The "profkit" member of a merged trace, which says where its events came from. It is a stored
 * format: whatever a release wrote, every later one must read. docs/merged-trace.md describes it.
 */
#pragma once

#include "libtrace/io/sink.h"
#include "libtrace/json/reader.h"

/* How every merged trace begins. */
#define PK_OUTPUT_HEAD "{\"displayTimeUnit\":\"ns\",\"baseTimeNanoseconds\":"

/* Writes the member, after a comma. */
int pk_record_write(struct pk_sink *sink, struct pk_error *err);
/* Reads the member's value, and gives the source the traces that it lists. */
int pk_record_read(struct pk_merge *job, struct pk_source *source, struct pk_reader *reader,
		   struct pk_error *err);
