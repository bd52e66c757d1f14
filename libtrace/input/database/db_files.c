/* SPDX-License-Identifier: MIT */
/* Finds the bytes of a database: its file, and the changes that have yet to reach that. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/text.h"
#include "libtrace/input/database/connection.h"
#include "libtrace/io/store_file.h"

#define HEADER_SIZE 100
#define LOG_SUFFIX "-wal"
#define JOURNAL_MAGIC "\xd9\xd5\x05\xf9"

static uint32_t big_endian(const unsigned char *at, size_t len)
{
	uint32_t value = 0;

	while (len--)
		value = value << 8 | *at++;
	return value;
}

static bool is_in_place(const struct pk_db *db)
{
	const struct pk_store *store = &db->source->store;

	return store->is_file && pk_same_file(&store->file, &db->database_as_opened);
}

/* SQLite names these after the file that a link leads to. *fd stays -1 if there is none. */
static int open_beside(const struct pk_db *db, const char *suffix, int *fd, struct pk_error *err)
{
	char *real = realpath(db->source->store.name, NULL), *path;
	int r = 0;

	if (!real)
		return pk_fail_errno(err, "%s", db->source->path);
	if (!is_in_place(db) && pk_ends_with(real, ".gz"))
		*strrchr(real, '.') = '\0';
	path = pk_format("%s%s", real, suffix);
	if (!path)
		r = pk_fail_nomem(err);
	else if ((*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0 && errno != ENOENT &&
		 errno != ENAMETOOLONG)
		r = pk_fail_errno(err, "%s", path);
	free(path);
	free(real);
	return r;
}

static int open_log(struct pk_db *db, struct pk_error *err)
{
	struct pk_vfs_input *log = &db->vfs.log;
	int r = open_beside(db, LOG_SUFFIX, &log->fd, err);

	if (r < 0 || log->fd < 0)
		return r;
	if (fstat(log->fd, &db->log_as_opened) < 0)
		return pk_fail_errno(err, "%s" LOG_SUFFIX, db->source->path);
	if (is_in_place(db))
		log->size = db->log_as_opened.st_size;
	else if (db->log_as_opened.st_size)
		return pk_db_lose(
			db,
			pk_format("%s: it may lack the rows in the " LOG_SUFFIX
				  " file beside it, which is read only if both are unpacked",
				  db->source->path),
			0, err);
	return 0;
}

static int check_journal(struct pk_db *db, struct pk_error *err)
{
	char magic[sizeof(JOURNAL_MAGIC)] = "";
	int fd = -1, r = open_beside(db, "-journal", &fd, err);

	if (fd < 0)
		return r;
	if (pk_pread_full(fd, magic, sizeof(magic) - 1, 0) < 0)
		r = pk_fail_errno(err, "%s-journal", db->source->path);
	close(fd);
	if (r < 0 || strcmp(magic, JOURNAL_MAGIC) != 0)
		return r;
	return pk_db_lose(db,
			  pk_format("%s: a write was left half done, as its -journal file shows",
				    db->source->path),
			  0, err);
}

/* SQLite takes the missing end of a page for zeros, which would make rows vanish or change. */
static int check_size(struct pk_db *db, const unsigned char *header, struct pk_error *err)
{
	uint64_t size = db->vfs.database.size, page_size = big_endian(header + 16, 2);
	bool has_page_count = !db->vfs.log.size && memcmp(header + 24, header + 92, 4) == 0;
	uint64_t pages = has_page_count ? big_endian(header + 28, 4) : 0;

	page_size = page_size <= 1 ? 65536 : page_size;
	db->vfs.database.size -= size % page_size;
	if (pages ? size >= pages * page_size : size % page_size == 0)
		return 0;
	db->source->is_truncated = true;
	return pk_db_lose(
		db,
		pk_format("%s: byte %" PRIu64 ": the database ends early", db->source->path, size),
		0, err);
}

static int check_header(struct pk_db *db, struct pk_error *err)
{
	unsigned char header[HEADER_SIZE] = { 0 };
	const char *path = db->source->path;

	if (pk_pread_full(db->vfs.database.fd, header, sizeof(header), 0) < 0)
		return pk_fail_errno(err, "%s", path);
	if (header[19] == 2 && db->source->named && !db->source->store.is_file)
		pk_emit_note(db->emitter, "if this database has a " LOG_SUFFIX
					  " file, the rows in that are missing");
	return check_size(db, header, err);
}

int pk_db_open_files(struct pk_db *db, struct pk_error *err)
{
	const struct pk_store *store = &db->source->store;
	const char *damage;
	int r = pk_store_open_readable_part(db->env, store, &damage, err);

	if (r < 0)
		return r;
	db->vfs.database.fd = r;
	if (fstat(r, &db->database_as_opened) < 0)
		return pk_fail_errno(err, "%s", store->name);
	db->vfs.database.size = db->database_as_opened.st_size;
	r = damage ? pk_db_lose(db, pk_format("%s: %s", store->name, damage), 0, err) : 0;
	if (r == 0 && store->is_file)
		r = open_log(db, err);
	if (r == 0 && store->is_file)
		r = check_journal(db, err);
	return r < 0 ? r : check_header(db, err);
}

static bool has_changed(int fd, const struct stat *opened)
{
	return fd >= 0 && !pk_file_is_unchanged(fd, opened);
}

int pk_db_check_unchanged(const struct pk_db *db, struct pk_error *err)
{
	if (has_changed(db->vfs.database.fd, &db->database_as_opened) ||
	    has_changed(db->vfs.log.fd, &db->log_as_opened))
		return pk_stream_changed(&db->source->store, err);
	return 0;
}

void pk_db_close_files(struct pk_db *db)
{
	if (db->vfs.database.fd >= 0)
		close(db->vfs.database.fd);
	if (db->vfs.log.fd >= 0)
		close(db->vfs.log.fd);
}

bool pk_db_reads_log(const struct pk_source *log)
{
	char database[PATH_MAX];
	size_t len = strlen(log->path);

	if (!log->store.is_file || !pk_ends_with(log->path, LOG_SUFFIX) || len >= PATH_MAX)
		return false;
	*(char *)mempcpy(database, log->path, len - strlen(LOG_SUFFIX)) = '\0';
	return access(database, F_OK) == 0;
}
