/* SPDX-License-Identifier: MIT */
/* The results of rocprofv3: tables of names, then arrays of records that refer to them by number.
 */
#pragma once

#include "libtrace/input/emit.h"
#include "libtrace/json/reader.h"

enum pk_v3_table {
	PK_V3_KERNELS,
	PK_V3_AGENTS,
	PK_V3_OPERATIONS, /* by kind and operation */
	PK_V3_MARKERS,	  /* by correlation id */
	PK_V3_CALLED,	  /* these two are sets of correlation ids */
	PK_V3_LAUNCHED,
};

/* What is known of one profiled process. A zeroed one knows nothing. */
struct pk_v3_tables {
	struct pk_names keys;
	uint64_t *values; /* for each key: a number in texts, or 64 members of a set */
	size_t capacity;
	struct pk_names texts;
	uint64_t pid;
};

/* Called for each element of an array of records, with the array's number in pk_v3_arrays. */
typedef int (*pk_v3_record_fn)(void *context, size_t array, struct pk_span record,
			       struct pk_error *err);

enum {
	PK_V3_DISPATCHES,
	PK_V3_COPIES,
	PK_V3_MARKER_CALLS,
	PK_V3_FIRST_API
};
const char *pk_v3_array_name(size_t array);
/* Reads the value of "buffer_records". */
int pk_v3_read_records(struct pk_reader *reader, pk_v3_record_fn use, void *context,
		       struct pk_error *err);

/* Reads one process's object. metadata gets the value of its "metadata". */
int pk_v3_read_tables(struct pk_v3_tables *tables, struct pk_reader *reader,
		      struct pk_buf *metadata, struct pk_error *err);
/* The text, or NULL. */
const char *pk_v3_text(const struct pk_v3_tables *tables, enum pk_v3_table table, uint64_t first,
		       uint64_t second);
bool pk_v3_set_has(const struct pk_v3_tables *tables, enum pk_v3_table set, uint64_t id);
void pk_v3_tables_free(struct pk_v3_tables *tables);

/* The number that is the object's member, or the inner member of that if inner is not NULL; or 0.
 */
uint64_t pk_v3_number(struct pk_span object, const char *key, const char *inner);
