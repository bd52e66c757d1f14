/* SPDX-License-Identifier: MIT */
/*
 * What the reader of one kind of SQLite database needs. The schema is input like the rest: any
 * table may be absent or a view, and any value may have the wrong type.
 */
#pragma once

#include "libtrace/input/emit.h"

/*
 * All that may be read of a process's environment. The first that is set gives the rank: a launcher
 * that runs inside another, as torchrun does in srun, comes before it.
 */
#define PK_RANK_VARIABLES "RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"

#define PK_DB_NAMES_MISSING "some names are missing from it, and are shown as \"string N\""

struct pk_db;

/* Each kind has a row in kinds.c. */
struct pk_db_kind {
	bool (*recognise)(const struct pk_db *db);
	int (*convert)(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err);
};

/* A view counts as a table. */
bool pk_db_has(const struct pk_db *db, const char *table);
/* The tables' names, by number from 0; NULL after the last. */
const char *pk_db_table_name(const struct pk_db *db, size_t number);
/* If it cannot find out, it says no and the next query fails. */
bool pk_db_has_column(struct pk_db *db, const char *table, const char *column);

typedef int (*pk_db_row_fn)(void *context, struct pk_db *db, struct pk_error *err);

/*
 * Calls visit for each row of the query, until that fails. table names the rows in messages, and
 * if there is no such table there are no rows. What cannot be read becomes a loss of the source,
 * so the result is 0 if the merge salvages. visit must start no other query, and may run on another
 * thread.
 */
int pk_db_each(struct pk_db *db, const char *table, const char *sql, pk_db_row_fn visit,
	       void *context, struct pk_error *err);
/*
 * The same without SQL of the reader's own. Spaces part the columns' names, and one that starts
 * with "?" reads as NULL if the table lacks it. So does one with "~", and also if no trace is
 * written: it gives an arg that no analysis reads. "a|b" is the first of those that is not NULL.
 * condition is SQL, or NULL.
 */
int pk_db_scan(struct pk_db *db, const char *table, const char *columns, const char *condition,
	       pk_db_row_fn visit, void *context, struct pk_error *err);
/* Counts as not shown the rows of each table that has one of these columns, unless it is_shown. */
int pk_db_count_unshown(struct pk_db *db, const char *const *time_columns,
			bool (*is_shown)(const char *table), struct pk_error *err);
/* The same for the rows of one table, under a name for their kind. */
int pk_db_count_unshown_in(struct pk_db *db, const char *table, const char *kind,
			   struct pk_error *err);
/* The number of rows that meet the SQL condition, which may be NULL; or a negative errno. */
int64_t pk_db_count(struct pk_db *db, const char *table, const char *condition,
		    struct pk_error *err);

/*
 * The columns of the row being visited, from 0. An integer may be stored as text. Any other value
 * gives 0 and spoils the row, and so does a negative time. Read the columns, and then return 0 at
 * once if the row is spoilt: pk_db_each() records the loss.
 */
int64_t pk_db_int(struct pk_db *db, int column);
int64_t pk_db_int_or(struct pk_db *db, int column, int64_t if_null);
uint64_t pk_db_time(struct pk_db *db, int column);
/* Lent until the next row. For NULL, it is empty and at is NULL. */
struct pk_span pk_db_text(struct pk_db *db, int column);
/* The text of the column's id in the file's one table of id and value. Lent until the next call. */
struct pk_span pk_db_string(struct pk_db *db, const char *table, int column);
bool pk_db_is_null(const struct pk_db *db, int column);
/* Spoils the row for a reason of the reader's, unless that is NULL. It is not copied. */
void pk_db_set_row_error(struct pk_db *db, const char *reason);
bool pk_db_has_row_error(const struct pk_db *db);
/* Records no loss for this row, as when a later query will meet it again. */
void pk_db_forgive(struct pk_db *db);
