/* SPDX-License-Identifier: MIT */
/* Gives a reader the values of a row, and checks them. */
#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "libtrace/input/database/connection.h"

static int64_t spoil_column(struct pk_db *db, int column, const char *reason)
{
	if (!db->row.defect) {
		db->row.defect = reason;
		db->row.defect_column = column;
	}
	return 0;
}

void pk_db_set_row_error(struct pk_db *db, const char *reason)
{
	spoil_column(db, -1, reason);
}

bool pk_db_has_row_error(const struct pk_db *db)
{
	return db->row.defect;
}

void pk_db_forgive(struct pk_db *db)
{
	db->row.defect = NULL;
}

bool pk_db_is_null(const struct pk_db *db, int column)
{
	return db->row.cells[column].type == SQLITE_NULL;
}

struct pk_span pk_db_text(struct pk_db *db, int column)
{
	const struct pk_db_cell *cell = &db->row.cells[column];
	char *digits = db->row.digits[column % PK_DB_MAX_COLUMNS];

	if (cell->type == SQLITE_NULL)
		return (struct pk_span){ 0 };
	if (cell->type != SQLITE_INTEGER)
		return (struct pk_span){ db->row.text + cell->number, cell->len };
	return (struct pk_span){ digits, snprintf(digits, sizeof(*db->row.digits), "%" PRId64,
						  cell->number) };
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

int64_t pk_db_int_or(struct pk_db *db, int column, int64_t if_null)
{
	const struct pk_db_cell *cell = &db->row.cells[column];

	if (cell->type == SQLITE_INTEGER)
		return cell->number;
	return cell->type == SQLITE_NULL ? if_null : int_from_text(db, column);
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
