/* SPDX-License-Identifier: MIT */
/* Opens a database so that its schema, which is code from the input, can do no harm. */
#include "libtrace/input/database/connection.h"

#include "libtrace/io/bounds.h"
#include "libtrace/model/losses.h"

/* Work is counted in steps of SQLite's machine. Real queries take under 3 for a byte of the file.
 */
#define WORK_PER_BYTE 32
#define LEAST_WORK 1000000
#define WORK_BETWEEN_CHECKS 100000

/*
 * With an exclusive lock, which costs nothing here, SQLite indexes a write-ahead log in memory and
 * needs no -shm file.
 */
static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE;"
			       "PRAGMA trusted_schema = OFF;"
			       "PRAGMA cell_size_check = ON;"
			       "PRAGMA temp_store = FILE;";

int pk_db_lose(struct pk_db *db, char *message, uint64_t events, struct pk_error *err)
{
	const struct pk_loss loss = { -EBADMSG, -1, .events = events, .message = message };
	int r = pk_loss_add(db->source, &loss, err);

	return r < 0 ? r : pk_losses_check(db->env, db->source, err);
}

int pk_db_fail(struct pk_db *db, int code, const char *what, struct pk_error *err)
{
	const char *cause = code == SQLITE_INTERRUPT
				    ? "it takes far more work than a file of this size can need"
				    : sqlite3_errmsg(db->handle);

	if (db->vfs.failure.code) {
		db->failure = db->vfs.failure;
		pk_error_prefix(&db->failure, "%s: ", db->source->path);
	}
	if (db->failure.code) {
		*err = db->failure;
		return err->code;
	}
	if (code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM)
		return pk_fail_nomem(err);
	return pk_db_lose(db, pk_format("%s: cannot read %s: %s", db->source->path, what, cause), 0,
			  err);
}

void pk_db_allow_work(struct pk_db *db)
{
	db->work_left = LEAST_WORK + WORK_PER_BYTE * (db->vfs.database.size + db->vfs.log.size);
}

static int should_stop(void *context)
{
	struct pk_db *db = context;

	db->work_left -= PK_MIN(db->work_left, WORK_BETWEEN_CHECKS);
	return !db->work_left || pk_progress(&db->env->hooks, "converting", 0, 0, &db->failure) < 0;
}

static int configure(struct pk_db *db)
{
	uint64_t size = db->vfs.database.size + db->vfs.log.size;
	int code;

	/* No honest value is longer than the file, but a view can make one up. */
	sqlite3_limit(db->handle, SQLITE_LIMIT_LENGTH,
		      (int)PK_MIN(size + 4096, PK_MAX_VALUE_MIB * PK_MIB));
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	/* This makes it read a file that is shorter than its header says. */
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, db->source->is_truncated,
			  NULL);
	sqlite3_progress_handler(db->handle, WORK_BETWEEN_CHECKS, should_stop, db);
	pk_db_allow_work(db);
	code = sqlite3_drop_modules(db->handle, NULL);
	return code ? code : sqlite3_exec(db->handle, settings, NULL, NULL, NULL);
}

static int add_table(void *context, int count, char **values, char **columns)
{
	struct pk_db *db = context;

	(void)count, (void)columns;
	if (!values[0] || pk_names_add(&db->tables, values[0], strlen(values[0])) >= 0)
		return 0;
	return pk_fail_nomem(&db->failure);
}

static int list_tables(struct pk_db *db)
{
	int code = sqlite3_exec(db->handle, "SELECT name FROM sqlite_master WHERE type = 'table'",
				add_table, db, NULL);

	db->stored_tables = db->tables.count;
	return code ? code
		    : sqlite3_exec(db->handle, "SELECT name FROM sqlite_master WHERE type = 'view'",
				   add_table, db, NULL);
}

int pk_db_open(struct pk_db *db, struct pk_emitter *emitter, struct pk_error *err)
{
	const int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;
	int r, code;

	*db = (struct pk_db){ emitter->env, emitter->source, emitter,
			      .lock = PTHREAD_MUTEX_INITIALIZER,
			      .vfs = { .env = emitter->env, .database.fd = -1, .log.fd = -1 } };
	r = pk_db_open_files(db, err);
	if (r < 0)
		return r;
	code = pk_vfs_register(&db->vfs);
	if (code == SQLITE_OK)
		code = sqlite3_open_v2(PK_VFS_DATABASE, &db->handle, flags, db->vfs.name);
	if (code == SQLITE_OK)
		code = configure(db);
	if (code == SQLITE_OK)
		code = list_tables(db);
	return code ? pk_db_fail(db, code, "the list of tables", err) : 0;
}

void pk_db_close(struct pk_db *db)
{
	pk_db_strings_free(db->strings);
	sqlite3_close(db->handle);
	pk_vfs_unregister(&db->vfs);
	pk_db_close_files(db);
	pk_names_free(&db->tables);
	pthread_mutex_destroy(&db->lock);
}
