/* SPDX-License-Identifier: MIT */
/*
 * Runs a query. Its rows are copied in batches, so that SQLite can step on one thread while the
 * reader converts on another: the two take about as long.
 */
#include <inttypes.h>

#include "libtrace/input/database/connection.h"
#include "libtrace/io/pipeline.h"

/* What a row costs of a query's allowance, so that a view cannot give more than a file can hold. */
#define WORK_PER_ROW 64
#define BATCH_SIZE ((size_t)256 * 1024)
#define SLOTS_OF_TWO_THREADS 4

struct batch {
	struct pk_buf cells, text;
};

struct fetch {
	struct pk_db *db;
	pk_db_row_fn visit;
	void *context;
	uint64_t null_columns;
	sqlite3_stmt *query;
	int columns, code;
	struct batch batches[SLOTS_OF_TWO_THREADS];

	/* The spoilt rows are one loss, described by the first. */
	uint64_t spoilt;
	const char *defect;
	int defect_column;
};

static bool copy_value(sqlite3_value *value, struct pk_db_cell *cell, struct pk_buf *text)
{
	const unsigned char *bytes;

	cell->type = sqlite3_value_type(value);
	if (cell->type == SQLITE_INTEGER)
		cell->number = sqlite3_value_int64(value);
	if (cell->type == SQLITE_INTEGER || cell->type == SQLITE_NULL)
		return true;
	bytes = sqlite3_value_text(value);
	cell->len = sqlite3_value_bytes(value);
	cell->number = (int64_t)text->len;
	if (bytes)
		pk_buf_add(text, bytes, cell->len);
	pk_buf_add(text, "", 1);
	return (bytes || cell->type == SQLITE_BLOB) && !text->failed;
}

static int fetch_row(struct fetch *fetch, struct batch *batch)
{
	struct pk_db *db = fetch->db;
	size_t size = fetch->columns * sizeof(struct pk_db_cell);
	struct pk_db_cell *cells = (struct pk_db_cell *)pk_buf_reserve(&batch->cells, size);
	int code;

	if (!cells)
		return SQLITE_NOMEM;
	if (db->failure.code || db->work_left < WORK_PER_ROW)
		return SQLITE_INTERRUPT;
	db->work_left -= WORK_PER_ROW;
	code = sqlite3_step(fetch->query);
	if (code != SQLITE_ROW)
		return code;
	for (int i = 0; i < fetch->columns; i++)
		if (i < PK_DB_MAX_COLUMNS && fetch->null_columns >> i & 1)
			cells[i].type = SQLITE_NULL;
		else if (!copy_value(sqlite3_column_value(fetch->query, i), &cells[i],
				     &batch->text))
			return SQLITE_NOMEM;
	batch->cells.len += size;
	return code;
}

/* A failure only ends the rows, since those before it count. */
static int fill_batch(void *context, size_t slot, struct pk_error *err)
{
	struct fetch *fetch = context;
	struct batch *batch = &fetch->batches[slot];

	(void)err;
	batch->cells.len = batch->text.len = 0;
	pthread_mutex_lock(&fetch->db->lock);
	while (fetch->code == SQLITE_ROW && batch->cells.len + batch->text.len < BATCH_SIZE)
		fetch->code = fetch_row(fetch, batch);
	pthread_mutex_unlock(&fetch->db->lock);
	return batch->cells.len > 0;
}

static int pass_batch(void *context, size_t slot, unsigned worker, struct pk_error *err)
{
	(void)context, (void)slot, (void)worker, (void)err;
	return 0;
}

static void note_spoilt_row(struct fetch *fetch)
{
	pk_emit_drop_args(fetch->db->emitter);
	if (fetch->spoilt++)
		return;
	fetch->defect = fetch->db->row.defect;
	fetch->defect_column = fetch->db->row.defect_column;
}

static int visit_batch(void *context, size_t slot, struct pk_error *err)
{
	struct fetch *fetch = context;
	const struct batch *batch = &fetch->batches[slot];
	const struct pk_db_cell *end = (struct pk_db_cell *)(batch->cells.data + batch->cells.len);
	struct pk_db *db = fetch->db;
	int columns = fetch->columns, r = 0;

	db->row.text = batch->text.data;
	db->row.cells = (struct pk_db_cell *)batch->cells.data;
	for (; r >= 0 && db->row.cells < end; db->row.cells += columns) {
		db->row.defect = NULL;
		r = fetch->visit(fetch->context, db, err);
		if (db->row.defect)
			note_spoilt_row(fetch);
	}
	return PK_MIN(r, 0);
}

/* As in the survey, a source has threads to spare if it is more than one thread's share. */
static unsigned threads_for(const struct pk_db *db)
{
	const struct pk_env *env = db->env;
	bool is_large = pk_store_size(&db->source->store) > env->meter->total / env->opts.threads;

	return is_large && db->vfs.database.size > BATCH_SIZE ? PK_MIN(env->opts.threads, 2) : 1;
}

static int lose_spoilt_rows(const struct fetch *fetch, const char *table, struct pk_error *err)
{
	const char *column = sqlite3_column_name(fetch->query, fetch->defect_column);
	struct pk_buf message = { 0 };

	pk_buf_printf(&message, "%s: a row of %s: ", fetch->db->source->path, table);
	if (column)
		pk_buf_printf(&message, "its %s ", column);
	pk_buf_puts(&message, fetch->defect);
	if (fetch->spoilt > 1)
		pk_buf_printf(&message, " (and %" PRIu64 " more of its rows are unusable)",
			      fetch->spoilt - 1);
	return pk_db_lose(fetch->db, pk_buf_take(&message), fetch->spoilt, err);
}

static int run(struct fetch *fetch, const char *table, struct pk_error *err)
{
	static const struct pk_pipeline stages = { fill_batch, pass_batch, visit_batch };
	int r;

	fetch->columns = sqlite3_column_count(fetch->query);
	r = pk_pipeline_run(&stages, fetch, threads_for(fetch->db), err);
	/* This makes the query's message the connection's again, after any look-up of a name. */
	sqlite3_reset(fetch->query);
	if (r == 0 && (fetch->code != SQLITE_DONE || fetch->db->failure.code))
		r = pk_db_fail(fetch->db, fetch->code, table, err);
	return r == 0 && fetch->spoilt ? lose_spoilt_rows(fetch, table, err) : r;
}

int pk_db_fetch(struct pk_db *db, const char *table, const char *sql, uint64_t null_columns,
		pk_db_row_fn visit, void *context, struct pk_error *err)
{
	struct fetch fetch = { db, visit, context, null_columns, .code = SQLITE_ROW };
	int r, code;

	if (!pk_db_has(db, table))
		return 0;
	pk_db_allow_work(db);
	code = sqlite3_prepare_v2(db->handle, sql, -1, &fetch.query, NULL);
	r = code ? pk_db_fail(db, code, table, err) : run(&fetch, table, err);
	sqlite3_finalize(fetch.query);
	for (size_t i = 0; i < PK_COUNT(fetch.batches); i++) {
		pk_buf_free(&fetch.batches[i].cells);
		pk_buf_free(&fetch.batches[i].text);
	}
	return r;
}
