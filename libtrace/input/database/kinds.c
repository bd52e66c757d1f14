/* SPDX-License-Identifier: MIT */
/* SQLite databases as an input format, and the kinds of them that hold a trace. */
#include "libtrace/input/database/connection.h"

/* The first that recognises the tables has the file. */
#define KINDS(ROW)         \
	ROW(pk_nsys_kind)  \
	ROW(pk_rocpd_kind) \
	ROW(pk_rpd_kind)   \
	ROW(pk_ascend_kind)

#define DECLARE(name) extern const struct pk_db_kind name;
#define ADDRESS(name) &(name),
KINDS(DECLARE)
static const struct pk_db_kind *const kinds[] = { KINDS(ADDRESS) NULL };

static bool is_database(const struct pk_env *env, struct pk_span head, enum pk_look look)
{
	(void)env;
	return look == PK_LOOKS_BINARY && pk_span_has_prefix(head, "SQLite format 3");
}

static int convert_tables(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err)
{
	const struct pk_db_kind *const *kind = kinds;
	int r;

	while (*kind && !(*kind)->recognise(db))
		kind++;
	if (!*kind && db->source->loss_count)
		return pk_fail(err, -EBADMSG, "%s: too little is left to tell what it holds",
			       db->source->path);
	if (!*kind) {
		db->source->looks_like = "an SQLite database without a timeline of a known kind";
		return 0;
	}
	r = (*kind)->convert(db, emitter, err);
	if (r >= 0 && db->failure.code)
		r = pk_db_fail(db, SQLITE_ERROR, "it", err);
	if (r >= 0)
		r = pk_db_check_unchanged(db, err);
	return r < 0 ? r : 1;
}

static int convert_database(struct pk_emitter *emitter, struct pk_error *err)
{
	struct pk_db db;
	int r = pk_db_open(&db, emitter, err);

	if (r == 0)
		r = convert_tables(&db, emitter, err);
	pk_db_close(&db);
	return r;
}

const struct pk_input_format pk_database_format = { .bid = is_database,
						    .convert = convert_database };

static bool is_log(const struct pk_env *env, struct pk_span head, enum pk_look look)
{
	(void)env, (void)look;
	return pk_span_has_prefix(head, "\x37\x7f\x06\x82") ||
	       pk_span_has_prefix(head, "\x37\x7f\x06\x83");
}

/* A log that cannot be read with its database, as in an archive, holds rows that would be lost. */
static int check_log(struct pk_emitter *emitter, struct pk_error *err)
{
	emitter->source->looks_like = "an SQLite log, which is read with the database beside it";
	if (pk_db_reads_log(emitter->source))
		return 0;
	return pk_fail(err, -EBADMSG,
		       "%s: holds rows of an SQLite database; unpack both into one folder",
		       emitter->source->path);
}

const struct pk_input_format pk_database_log_format = { .bid = is_log, .convert = check_log };
