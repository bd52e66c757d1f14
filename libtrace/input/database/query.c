/* SPDX-License-Identifier: MIT */
/* Asks what a database has, and builds the queries that allow for what it lacks. */
#include <stdio.h>

#include "libtrace/input/database/connection.h"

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

static void add_choice(struct pk_db *db, const char *table, struct pk_span choice,
		       struct pk_buf *sql)
{
	const char *bar = memchr(choice.at, '|', choice.len);

	if (!bar) {
		add_column(db, table, choice, sql);
		return;
	}
	pk_buf_puts(sql, "coalesce(");
	for (; bar; bar = memchr(choice.at, '|', choice.len)) {
		add_column(db, table, pk_span_between(choice.at, bar), sql);
		pk_buf_puts(sql, ", ");
		choice = pk_span_between(bar + 1, pk_span_end(choice));
	}
	add_column(db, table, choice, sql);
	pk_buf_puts(sql, ")");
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
		add_choice(db, table, (struct pk_span){ columns, len }, &sql);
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
