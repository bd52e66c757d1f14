/* SPDX-License-Identifier: MIT */
/* An open database, which the kinds' readers see only through database.h. */
#pragma once

#include "libtrace/input/database/database.h"
#include "libtrace/input/database/vfs.h"

/* The most that a reader's query may have. */
#define PK_DB_MAX_COLUMNS 64

struct pk_db_cell {
	int type;	/* one of SQLite's; all but integers are kept as text */
	int len;	/* of the text */
	int64_t number; /* or the text's offset */
};

/* The row being visited. */
struct pk_db_row {
	const struct pk_db_cell *cells;
	const char *text;
	const char *defect;
	int defect_column;		    /* -1 if the defect is the whole row's */
	char digits[PK_DB_MAX_COLUMNS][24]; /* of integers that are read as text */
};

struct pk_db {
	const struct pk_env *env;
	struct pk_source *source;
	struct pk_emitter *emitter;
	struct pk_vfs vfs;
	struct stat database_as_opened, log_as_opened;
	struct pk_names tables;
	size_t stored_tables;	       /* they come first, and views after them */
	struct pk_db_strings *strings; /* NULL until one is looked up */
	struct pk_db_row row;

	/* While a query runs, the lock guards what follows it. */
	pthread_mutex_t lock;
	sqlite3 *handle;
	uint64_t work_left;
	struct pk_error failure; /* for a reason outside the input; its code is 0 if none */
};

/* db_files.c: the first fills in the inputs of db->vfs, and records what they lack as losses. */
int pk_db_open_files(struct pk_db *db, struct pk_error *err);
int pk_db_check_unchanged(const struct pk_db *db, struct pk_error *err);
void pk_db_close_files(struct pk_db *db);
/* Whether the source is a write-ahead log that is read with the database beside it. */
bool pk_db_reads_log(const struct pk_source *log);

/* connection.c: close the database whether or not it opens. */
int pk_db_open(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err);
void pk_db_close(struct pk_db *db);
/* Gives the next query its allowance of work. */
void pk_db_allow_work(struct pk_db *db);
/* Records a loss, whose message it takes, and fails with it unless the merge salvages. */
int pk_db_lose(struct pk_db *db, char *message, uint64_t events, struct pk_error *err);
/* The same for SQLite's failure to read what, if the input is to blame. Otherwise it fails. */
int pk_db_fail(struct pk_db *db, int code, const char *what, struct pk_error *err);

/* fetch.c: pk_db_each(), with a bit for each column that is known to be NULL. */
int pk_db_fetch(struct pk_db *db, const char *table, const char *sql, uint64_t null_columns,
		pk_db_row_fn visit, void *context, struct pk_error *err);

/* string_table.c */
void pk_db_strings_free(struct pk_db_strings *strings);
