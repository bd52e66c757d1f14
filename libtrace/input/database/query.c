/* SPDX-License-Identifier: MIT */
/* Runs a reader's queries, and checks the values that they give. */
#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "libtrace/input/database/connection.h"

/* What a row costs of a query's allowance, so that a view cannot give more than a file can hold. */
#define WORK_PER_ROW 64

bool pk_db_has(const struct pk_db *db, const char *table)
{
	return pk_names_find(&db->tables, table, strlen(table)) >= 0;
}

const char *pk_db_table_name(const struct pk_db *db, size_t number)
{
	return number < db->tables.count ? pk_names_get(&db->tables, number, NULL) : NULL;
}

bool pk_db_has_column(struct pk_db *db, const char *table, const char *column)
{
	char *sql = sqlite3_mprintf("SELECT t.\"%w\" FROM \"%w\" t", column, table);
	sqlite3_stmt *query = NULL;
	int code = sql ? sqlite3_prepare_v2(db->handle, sql, -1, &query, NULL) : SQLITE_NOMEM;

	if (code == SQLITE_NOMEM)
		(void)pk_fail_nomem(&db->failure);
	sqlite3_finalize(query);
	sqlite3_free(sql);
	return code == SQLITE_OK;
}

/* The spoilt rows of one query are one loss, described by the first. */
struct spoilt_rows {
	uint64_t count;
	struct pk_buf message;
};

static void note_spoilt_row(struct pk_db *db, const char *table, struct spoilt_rows *spoilt)
{
	const char *column;

	pk_emit_drop_args(db->emitter);
	if (spoilt->count++)
		return;
	column = db->defect_column < 0 ? NULL : sqlite3_column_name(db->row, db->defect_column);
	pk_buf_printf(&spoilt->message, "%s: a row of %s: ", db->source->path, table);
	if (column)
		pk_buf_printf(&spoilt->message, "its %s ", column);
	pk_buf_puts(&spoilt->message, db->defect);
}

static int lose_spoilt_rows(struct pk_db *db, struct spoilt_rows *spoilt, struct pk_error *err)
{
	if (spoilt->count > 1)
		pk_buf_printf(&spoilt->message, " (and %" PRIu64 " more of its rows are unusable)",
			      spoilt->count - 1);
	return pk_db_lose(db, pk_buf_take(&spoilt->message), spoilt->count, err);
}

static int next_row(struct pk_db *db)
{
	if (db->failure.code || db->work_left < WORK_PER_ROW)
		return SQLITE_INTERRUPT;
	db->work_left -= WORK_PER_ROW;
	db->defect = NULL;
	return sqlite3_step(db->row);
}

int pk_db_each(struct pk_db *db, const char *table, const char *sql, pk_db_row_fn visit,
	       void *context, struct pk_error *err)
{
	struct spoilt_rows spoilt = { 0 };
	int r = 0, code;

	if (!pk_db_has(db, table))
		return 0;
	pk_db_allow_work(db);
	code = sqlite3_prepare_v2(db->handle, sql, -1, &db->row, NULL);
	if (code == SQLITE_OK) {
		while (r >= 0 && (code = next_row(db)) == SQLITE_ROW) {
			r = visit(context, db, err);
			if (db->defect)
				note_spoilt_row(db, table, &spoilt);
		}
	}
	if (r >= 0 && code != SQLITE_DONE)
		r = pk_db_fail(db, code, table, err);
	if (r >= 0 && spoilt.count)
		r = lose_spoilt_rows(db, &spoilt, err);
	pk_buf_free(&spoilt.message);
	sqlite3_finalize(db->row);
	db->row = NULL;
	return PK_MIN(r, 0);
}

static void add_column(struct pk_db *db, const char *table, struct pk_span column,
		       struct pk_buf *sql)
{
	bool is_optional = pk_span_opens_with(column, '?');
	char name[64];

	column = pk_span_from(column, is_optional);
	(void)snprintf(name, sizeof(name), "%.*s", (int)column.len, column.at);
	if (is_optional && !pk_db_has_column(db, table, name))
		pk_buf_puts(sql, "NULL");
	else
		pk_buf_printf(sql, "[%s]", name);
}

int pk_db_scan(struct pk_db *db, const char *table, const char *columns, const char *condition,
	       pk_db_row_fn visit, void *context, struct pk_error *err)
{
	struct pk_buf sql = { 0 };
	int r;

	if (!pk_db_has(db, table))
		return 0;
	while (*columns) {
		size_t len = strcspn(columns, " ");

		pk_buf_puts(&sql, sql.len ? ", " : "SELECT ");
		add_column(db, table, (struct pk_span){ columns, len }, &sql);
		columns += len + strspn(columns + len, " ");
	}
	pk_buf_printf(&sql, " FROM [%s]", table);
	if (condition)
		pk_buf_printf(&sql, " WHERE %s", condition);
	r = sql.failed ? pk_fail_nomem(err) : pk_db_each(db, table, sql.data, visit, context, err);
	pk_buf_free(&sql);
	return r;
}

static int keep_count(void *count, struct pk_db *db, struct pk_error *err)
{
	(void)err;
	*(int64_t *)count = pk_db_int(db, 0);
	return 0;
}

int64_t pk_db_count(struct pk_db *db, const char *table, const char *condition,
		    struct pk_error *err)
{
	char *sql = sqlite3_mprintf("SELECT count(*) FROM \"%w\" %s %s", table,
				    condition ? "WHERE" : "", condition ? condition : "");
	int64_t count = 0;
	int r = sql ? pk_db_each(db, table, sql, keep_count, &count, err) : pk_fail_nomem(err);

	sqlite3_free(sql);
	return r < 0 ? r : count;
}

static bool has_any_column(struct pk_db *db, const char *table, const char *const *columns)
{
	while (*columns && !pk_db_has_column(db, table, *columns))
		columns++;
	return *columns;
}

/* A view holds no records of its own. */
int pk_db_count_unshown(struct pk_db *db, const char *const *time_columns,
			bool (*is_shown)(const char *table), struct pk_error *err)
{
	for (size_t i = 0; i < db->stored_tables; i++) {
		const char *table = pk_db_table_name(db, i);
		int64_t count;

		if (is_shown(table) || !has_any_column(db, table, time_columns))
			continue;
		count = pk_db_count(db, table, NULL, err);
		if (count < 0)
			return (int)count;
		pk_emit_unshown(db->emitter, table, count);
	}
	return 0;
}

static int64_t spoil_column(struct pk_db *db, int column, const char *reason)
{
	if (!db->defect) {
		db->defect = reason;
		db->defect_column = column;
	}
	return 0;
}

void pk_db_spoil(struct pk_db *db, const char *reason)
{
	spoil_column(db, -1, reason);
}

bool pk_db_is_spoilt(const struct pk_db *db)
{
	return db->defect;
}

void pk_db_forgive(struct pk_db *db)
{
	db->defect = NULL;
}

bool pk_db_is_null(const struct pk_db *db, int column)
{
	return sqlite3_column_type(db->row, column) == SQLITE_NULL;
}

struct pk_span pk_db_text(struct pk_db *db, int column)
{
	const char *text = (const char *)sqlite3_column_text(db->row, column);

	if (text)
		return (struct pk_span){ text, sqlite3_column_bytes(db->row, column) };
	if (sqlite3_errcode(db->handle) == SQLITE_NOMEM)
		(void)pk_fail_nomem(&db->failure);
	return (struct pk_span){ 0 };
}

static int64_t int_from_text(struct pk_db *db, int column)
{
	struct pk_span text = pk_db_text(db, column);
	bool is_negative = pk_span_opens_with(text, '-');
	uint64_t size;

	if (!text.len)
		return spoil_column(db, column, "is missing");
	if (!pk_parse_u64(text.at + is_negative, text.len - is_negative, &size) || size > INT64_MAX)
		return spoil_column(db, column, "is not an integer");
	return is_negative ? -(int64_t)size : (int64_t)size;
}

/* One look at the column costs half of two, and the connection has no other thread. */
int64_t pk_db_int_or(struct pk_db *db, int column, int64_t if_null)
{
	sqlite3_value *value = sqlite3_column_value(db->row, column);
	int type = sqlite3_value_type(value);

	if (type == SQLITE_INTEGER)
		return sqlite3_value_int64(value);
	return type == SQLITE_NULL ? if_null : int_from_text(db, column);
}

int64_t pk_db_int(struct pk_db *db, int column)
{
	int64_t value = pk_db_int_or(db, column, INT64_MIN);

	return value == INT64_MIN ? spoil_column(db, column, "is missing") : value;
}

uint64_t pk_db_time(struct pk_db *db, int column)
{
	int64_t time = pk_db_int(db, column);

	return time < 0 ? spoil_column(db, column, "is negative") : time;
}
