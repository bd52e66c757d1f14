/* SPDX-License-Identifier: MIT */
/* step-rows DATABASE QUERY...: the least that any reader does, which is to fetch each value. */
#include <sqlite3.h>
#include <stdio.h>

static int step_through(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *query;
	int code = sqlite3_prepare_v2(db, sql, -1, &query, NULL);

	if (code != SQLITE_OK)
		return code;
	while (sqlite3_step(query) == SQLITE_ROW) {
		for (int i = sqlite3_column_count(query); i-- > 0;) {
			if (sqlite3_column_type(query, i) == SQLITE_TEXT)
				sqlite3_column_text(query, i);
			else
				sqlite3_column_int64(query, i);
		}
	}
	return sqlite3_finalize(query);
}

int main(int argc, char **argv)
{
	sqlite3 *db;
	int code;

	if (argc < 3)
		return 2;
	code = sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
	for (int i = 2; code == SQLITE_OK && i < argc; i++)
		code = step_through(db, argv[i]);
	if (code != SQLITE_OK)
		(void)fprintf(stderr, "step-rows: %s\n", sqlite3_errmsg(db));
	sqlite3_close(db);
	return code != SQLITE_OK;
}
