/* SPDX-License-Identifier: MIT */
/* Asks what a database has, and builds the queries that allow for what it lacks. */
#include <stdio.h>

#include "libtrace/input/database/connection.h"
#include "libtrace/model/event_info.h"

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

int pk_db_each(struct pk_db *db, const char *table, const char *sql, pk_db_row_fn visit,
	       void *context, struct pk_error *err)
{
	return pk_db_fetch(db, table, sql, 0, visit, context, err);
}

/* Adds a comma and the column, unless it reads as NULL. Returns whether it did. */
static bool add_column(struct pk_db *db, const char *table, struct pk_span column,
		       struct pk_buf *sql)
{
	bool is_only_shown = pk_span_opens_with(column, '~');
	bool is_optional = is_only_shown || pk_span_opens_with(column, '?');
	char name[64];

	column = pk_span_from(column, is_optional);
	(void)snprintf(name, sizeof(name), "%.*s", (int)column.len, column.at);
	if ((is_only_shown && !pk_keeps_converted_text(db->env)) ||
	    (is_optional && !pk_db_has_column(db, table, name)))
		return false;
	pk_buf_printf(sql, ", [%s]", name);
	return true;
}

/* Returns false if it is NULL. */
static bool add_choice(struct pk_db *db, const char *table, struct pk_span choice,
		       struct pk_buf *sql)
{
	struct pk_buf columns = { 0 };
	size_t count = 0;

	while (choice.len) {
		const char *bar = memchr(choice.at, '|', choice.len);
		size_t len = bar ? (size_t)(bar - choice.at) : choice.len;

		count += add_column(db, table, (struct pk_span){ choice.at, len }, &columns);
		choice = pk_span_from(choice, len + (bar != NULL));
	}
	sql->failed |= columns.failed;
	if (!count || columns.failed)
		pk_buf_puts(sql, "NULL");
	else if (count == 1)
		pk_buf_puts(sql, columns.data + strlen(", "));
	else
		pk_buf_printf(sql, "coalesce(%s)", columns.data + strlen(", "));
	pk_buf_free(&columns);
	return count;
}

int pk_db_scan(struct pk_db *db, const char *table, const char *columns, const char *condition,
	       pk_db_row_fn visit, void *context, struct pk_error *err)
{
	struct pk_buf sql = { 0 };
	uint64_t null_columns = 0;
	int r;

	if (!pk_db_has(db, table))
		return 0;
	for (uint64_t bit = 1; *columns; bit <<= 1) {
		size_t len = strcspn(columns, " ");

		pk_buf_puts(&sql, sql.len ? ", " : "SELECT ");
		if (!add_choice(db, table, (struct pk_span){ columns, len }, &sql))
			null_columns |= bit;
		columns += len + strspn(columns + len, " ");
	}
	pk_buf_printf(&sql, " FROM [%s]", table);
	if (condition)
		pk_buf_printf(&sql, " WHERE %s", condition);
	r = sql.failed ? pk_fail_nomem(err)
		       : pk_db_fetch(db, table, sql.data, null_columns, visit, context, err);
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

int pk_db_count_unshown_in(struct pk_db *db, const char *table, const char *kind,
			   struct pk_error *err)
{
	int64_t count = pk_db_count(db, table, NULL, err);

	if (count > 0)
		pk_emit_unshown(db->emitter, kind, count);
	return (int)PK_MIN(count, 0);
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
