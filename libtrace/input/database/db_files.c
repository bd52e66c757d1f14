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
#include "libtrace/model/file_names.h"

#define HEADER_SIZE 100
#define LOG_SUFFIX "-wal"
#define LOG_HEADER_SIZE 32
#define FRAME_HEADER_SIZE 24
#define LARGEST_PAGE 65536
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

/* SQLite names these after the file that a link leads to. NULL, with errno set, if it fails. */
static char *path_beside(const struct pk_db *db, const char *suffix)
{
	char *real = realpath(db->source->store.name, NULL), *path;

	if (!real)
		return NULL;
	if (!is_in_place(db))
		real[pk_path_less_gz(real).len] = '\0';
	path = pk_format("%s%s", real, suffix);
	free(real);
	return path;
}

/* *fd stays -1 if there is no such file. */
static int open_beside(const struct pk_db *db, const char *suffix, int *fd, struct pk_error *err)
{
	char *path = path_beside(db, suffix);
	int r = 0;

	if (!path)
		return pk_fail_errno(err, "%s", db->source->path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (*fd < 0 && errno != ENOENT && errno != ENAMETOOLONG)
		r = pk_fail_errno(err, "%s", path);
	free(path);
	return r;
}

/* Returns whether there is such a file that is not empty once it is unpacked. */
static int has_text_beside(const struct pk_db *db, const char *suffix, struct pk_error *err)
{
	char *path = path_beside(db, suffix);
	struct pk_store store = { path, .is_file = true };
	struct pk_buf head = { 0 };
	int r = path ? 0 : pk_fail_errno(err, "%s", db->source->path);

	if (path && stat(path, &store.file) == 0 && S_ISREG(store.file.st_mode))
		r = pk_read_head(db->env, &store, &head, err);
	r = r < 0 ? r : head.len > 0;
	pk_buf_free(&head);
	free(path);
	return r;
}

/* Returns whether the log's running checksum, with len more bytes, is the one at expected. */
static bool add_to_checksum(uint32_t sums[2], bool is_big_endian, const unsigned char *bytes,
			    size_t len, const unsigned char *expected)
{
	for (size_t i = 0; i < len / 4; i++) {
		uint32_t word = big_endian(bytes + 4 * i, 4);

		sums[i % 2] += (is_big_endian ? word : __builtin_bswap32(word)) + sums[!(i % 2)];
	}
	return sums[0] == big_endian(expected, 4) && sums[1] == big_endian(expected + 4, 4);
}

/*
 * SQLite stops without a word at the first damaged frame of a log, and at its last commit. Frames
 * with another salt are left from before the log started anew. Returns 1, 0 or a negative errno.
 */
static int is_log_whole(const struct pk_vfs_input *log, unsigned char *frame)
{
	unsigned char header[LOG_HEADER_SIZE] = { 0 };
	ssize_t n = pk_pread_full(log->fd, header, sizeof(header), 0);
	size_t page_size = big_endian(header + 8, 4), size = FRAME_HEADER_SIZE + page_size;
	bool is_big_endian = header[3] & 1, is_committed = true;
	uint32_t sums[2] = { 0 };

	if (n < 0 || !page_size || page_size > LARGEST_PAGE ||
	    (log->size - sizeof(header)) % size ||
	    !add_to_checksum(sums, is_big_endian, header, 24, header + 24))
		return (int)PK_MIN(n, 0);
	for (uint64_t at = sizeof(header); at < log->size; at += size) {
		n = pk_pread_full(log->fd, frame, size, at);
		if (n < (ssize_t)size)
			return (int)PK_MIN(n, 0);
		if (memcmp(frame + 8, header + 16, 8) != 0)
			continue;
		add_to_checksum(sums, is_big_endian, frame, 8, frame + 16);
		if (!add_to_checksum(sums, is_big_endian, frame + FRAME_HEADER_SIZE, page_size,
				     frame + 16))
			return 0;
		is_committed = big_endian(frame + 4, 4);
	}
	return is_committed;
}

static int check_log(struct pk_db *db, struct pk_error *err)
{
	unsigned char *frame = malloc(FRAME_HEADER_SIZE + LARGEST_PAGE);
	int r = frame ? is_log_whole(&db->vfs.log, frame) : -ENOMEM;

	free(frame);
	if (r == 0)
		pk_emit_note(db->emitter, "its " LOG_SUFFIX " file is cut short or damaged, so "
					  "the rows that were written last are missing");
	errno = -r;
	return r < 0 ? pk_fail_errno(err, "%s" LOG_SUFFIX, db->source->path) : 0;
}

static int lose_log(struct pk_db *db, struct pk_error *err)
{
	return pk_db_lose(db,
			  pk_format("%s: it may lack the rows in the " LOG_SUFFIX
				    " file beside it, which is read only if both are unpacked",
				    db->source->path),
			  0, err);
}

static int look_for_packed_log(struct pk_db *db, struct pk_error *err)
{
	static const char *const suffixes[] = { LOG_SUFFIX ".gz", LOG_SUFFIX ".zst",
						LOG_SUFFIX ".xz" };
	int r = 0;

	for (size_t i = 0; r == 0 && i < PK_COUNT(suffixes); i++)
		r = has_text_beside(db, suffixes[i], err);
	return r > 0 ? lose_log(db, err) : r;
}

static int open_log(struct pk_db *db, struct pk_error *err)
{
	struct pk_vfs_input *log = &db->vfs.log;
	int r = open_beside(db, LOG_SUFFIX, &log->fd, err);

	if (r < 0 || log->fd < 0)
		return r < 0 ? r : look_for_packed_log(db, err);
	if (fstat(log->fd, &db->log_as_opened) < 0)
		return pk_fail_errno(err, "%s" LOG_SUFFIX, db->source->path);
	if (!db->log_as_opened.st_size)
		return 0;
	if (!is_in_place(db))
		return lose_log(db, err);
	log->size = db->log_as_opened.st_size;
	return check_log(db, err);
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
