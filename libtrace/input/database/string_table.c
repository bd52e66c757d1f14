/* SPDX-License-Identifier: MIT */
/*
 * Looks up names by id. The table may hold millions of them, and a few make up most rows, so a
 * cache costs less time than a join and less memory than a copy.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/input/database/connection.h"

#define SLOTS 4096
#define MOST_CACHED_BYTES ((size_t)4 << 20)

struct slot {
	int64_t id;
	bool is_filled;
	struct pk_buf text;
};

struct pk_db_strings {
	sqlite3_stmt *lookup;
	size_t bytes;
	struct slot slots[SLOTS];
};

static struct slot *slot_of(struct pk_db_strings *strings, int64_t id)
{
	return &strings->slots[(uint64_t)id % SLOTS];
}

static void empty_slots(struct pk_db_strings *strings)
{
	for (size_t i = 0; i < SLOTS; i++) {
		pk_buf_free(&strings->slots[i].text);
		strings->slots[i].is_filled = false;
	}
	strings->bytes = 0;
}

static int prepare_lookup(struct pk_db *db, const char *table)
{
	char *sql = sqlite3_mprintf("SELECT value FROM [%s] WHERE id = ?", table);
	int code = sql ? sqlite3_prepare_v2(db->handle, sql, -1, &db->strings->lookup, NULL)
		       : SQLITE_NOMEM;

	sqlite3_free(sql);
	return code;
}

static int look_up(struct pk_db *db, int64_t id, struct pk_buf *text)
{
	sqlite3_stmt *lookup = db->strings->lookup;
	const unsigned char *value;
	int code;

	sqlite3_bind_int64(lookup, 1, id);
	code = sqlite3_step(lookup);
	value = code == SQLITE_ROW ? sqlite3_column_text(lookup, 0) : NULL;
	if (value) {
		pk_buf_add(text, value, sqlite3_column_bytes(lookup, 0));
	} else if (sqlite3_errcode(db->handle) == SQLITE_NOMEM) {
		code = SQLITE_NOMEM;
	} else if (code == SQLITE_ROW || code == SQLITE_DONE) {
		pk_buf_printf(text, "string %" PRId64, id);
		pk_emit_note(db->emitter, PK_DB_NAMES_MISSING);
	}
	sqlite3_reset(lookup);
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		return code;
	return text->failed ? SQLITE_NOMEM : SQLITE_OK;
}

static void fill(struct pk_db *db, const char *table, int64_t id, struct slot *slot)
{
	struct pk_db_strings *strings = db->strings;
	int code = strings->lookup ? SQLITE_OK : prepare_lookup(db, table);

	if (strings->bytes > MOST_CACHED_BYTES)
		empty_slots(strings);
	strings->bytes -= slot->text.capacity;
	slot->text.len = 0;
	if (code == SQLITE_OK)
		code = look_up(db, id, &slot->text);
	strings->bytes += slot->text.capacity;
	slot->id = id;
	slot->is_filled = code == SQLITE_OK;
	if (code == SQLITE_NOMEM)
		(void)pk_fail_nomem(&db->failure);
	else if (code != SQLITE_OK)
		pk_db_set_row_error(db, "its name cannot be read");
}

static const struct slot *load(struct pk_db *db, const char *table, int64_t id)
{
	if (!db->strings)
		db->strings = calloc(1, sizeof(*db->strings));
	if (!db->strings) {
		(void)pk_fail_nomem(&db->failure);
		return NULL;
	}
	fill(db, table, id, slot_of(db->strings, id));
	return slot_of(db->strings, id);
}

struct pk_span pk_db_string(struct pk_db *db, const char *table, int column)
{
	int64_t id = pk_db_int_or(db, column, INT64_MIN);
	const struct slot *slot = db->strings ? slot_of(db->strings, id) : NULL;

	if (id == INT64_MIN || pk_db_has_row_error(db))
		return (struct pk_span){ 0 };
	if (!slot || !slot->is_filled || slot->id != id) {
		pthread_mutex_lock(&db->lock);
		slot = load(db, table, id);
		pthread_mutex_unlock(&db->lock);
	}
	return slot ? (struct pk_span){ slot->text.data, slot->text.len } : (struct pk_span){ 0 };
}

void pk_db_strings_free(struct pk_db_strings *strings)
{
	if (!strings)
		return;
	sqlite3_finalize(strings->lookup);
	empty_slots(strings);
	free(strings);
}
