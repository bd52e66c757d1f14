/* SPDX-License-Identifier: MIT */
/*
 * Keeps SQLite's text search and spatial index, a tenth of the static program, out of it. libtrace
 * drops every module of a connection as soon as that is open, so nothing could use them.
 *
 * The linker takes no member of libsqlite3.a for a function that is defined here. These are weak,
 * so that SQLite's own win where that archive is cut into members otherwise.
 */
#define LEAVE_OUT(function)                                  \
	int function(void *connection);                      \
	__attribute__((weak)) int function(void *connection) \
	{                                                    \
		(void)connection;                            \
		return 0;                                    \
	}

LEAVE_OUT(sqlite3Fts3Init)
LEAVE_OUT(sqlite3Fts5Init)
LEAVE_OUT(sqlite3RtreeInit)
