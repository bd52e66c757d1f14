/* SPDX-License-Identifier: MIT */
/* The results of rocprofv3: tables of names, then arrays of records that refer to them by number.
 */
#pragma once

#include "libtrace/input/emit.h"
#include "libtrace/input/id_set.h"
#include "libtrace/json/reader.h"

enum pk_v3_table {
	PK_V3_KERNELS,
	PK_V3_AGENTS,
	PK_V3_MODELS,	  /* of GPUs, by their number */
	PK_V3_OPERATIONS, /* by kind and operation */
	PK_V3_MARKERS,	  /* by correlation id */
	PK_V3_NEW_NAMES,  /* of --kernel-rename, by external correlation id */
	PK_V3_COUNTERS,
};

/* The scopes of the set of ids. */
enum {
	PK_V3_CALLED, /* these two are of correlation ids */
	PK_V3_LAUNCHED,
	PK_V3_COUNTED, /* dispatches that have a record of counters with their times */
};

/* What is known of one profiled process. A zeroed one knows nothing. */
struct pk_v3_tables {
	struct pk_names keys;
	uint64_t *values; /* for each key: a number in texts */
	size_t capacity;
	struct pk_names texts;
	struct pk_id_set ids;
	uint64_t pid;
};

/* Called for each element of an array of records, with the array's number below. */
typedef int (*pk_v3_record_fn)(void *context, size_t array, struct pk_span record,
			       struct pk_error *err);

enum {
	PK_V3_COUNTED_DISPATCHES,
	PK_V3_DISPATCHES,
	PK_V3_COPIES,
	PK_V3_MARKER_CALLS,
	PK_V3_FIRST_API
};
const char *pk_v3_array_name(size_t array);
/* Kineto's category for the calls in an array of that name, or else the name. */
struct pk_span pk_v3_category(struct pk_span array_name);
/* Whether the key's value is an object of arrays of records. */
bool pk_v3_holds_records(struct pk_span key);
/* Reads such a value. The records of other arrays are counted as not shown if emitter is set. */
int pk_v3_read_records(struct pk_reader *reader, pk_v3_record_fn use, void *context,
		       struct pk_emitter *emitter, struct pk_error *err);
/* The part of a record that has its times and ids. It is absent in early records of counters. */
struct pk_span pk_v3_timed_part(size_t array, struct pk_span record);

/* Correlation ids start anew in each process of a file. */
static inline uint64_t pk_v3_unique_id(uint64_t process_number, uint64_t correlation_id)
{
	return process_number * 1000000000000ULL + correlation_id;
}

/* Reads one process's object. metadata gets what may be kept of its "metadata". */
int pk_v3_read_tables(struct pk_v3_tables *tables, struct pk_reader *reader,
		      struct pk_buf *metadata, struct pk_error *err);
/* The text, or NULL. */
const char *pk_v3_text(const struct pk_v3_tables *tables, enum pk_v3_table table, uint64_t first,
		       uint64_t second);
void pk_v3_tables_free(struct pk_v3_tables *tables);

/* The number that is the object's member, or the inner member of that if inner is not NULL; or 0.
 */
uint64_t pk_v3_number(struct pk_span object, const char *key, const char *inner);
