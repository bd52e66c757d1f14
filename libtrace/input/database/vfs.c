/* SPDX-License-Identifier: MIT */
#include "libtrace/input/database/vfs.h"

#include <stdio.h>
#include <unistd.h>

#include "common/io.h"

/* An input, or a temporary file of SQLite's own, as for a large sort. */
struct file {
	sqlite3_file base;
	struct pk_vfs *vfs;
	int fd;
	uint64_t size;
	bool is_temporary;
};

static int close_file(sqlite3_file *base)
{
	const struct file *file = (struct file *)base;

	if (file->is_temporary)
		close(file->fd);
	return SQLITE_OK;
}

static int read_file(sqlite3_file *base, void *to, int len, sqlite3_int64 offset)
{
	const struct file *file = (struct file *)base;
	ssize_t n = (uint64_t)offset < file->size ? pk_pread_full(file->fd, to, len, offset) : 0;

	if (n < 0) {
		pk_error_set_errno(&file->vfs->failure, "cannot be read");
		return SQLITE_IOERR_READ;
	}
	memset((char *)to + n, 0, len - n);
	return n == len ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *base, const void *bytes, int len, sqlite3_int64 offset)
{
	struct file *file = (struct file *)base;
	struct pk_error *failure = &file->vfs->failure;

	if (!file->is_temporary)
		return SQLITE_READONLY;
	file->size = PK_MAX(file->size, (uint64_t)offset + len);
	if (pk_spool_admit(file->vfs->env->spool, file->size, failure) < 0)
		return SQLITE_FULL;
	if (pk_pwrite_all(file->fd, bytes, len, offset) == 0)
		return SQLITE_OK;
	pk_spool_failed(failure);
	return SQLITE_IOERR_WRITE;
}

static int truncate_file(sqlite3_file *base, sqlite3_int64 size)
{
	struct file *file = (struct file *)base;

	if (!file->is_temporary)
		return SQLITE_READONLY;
	file->size = size;
	return SQLITE_OK;
}

static int tell_size(sqlite3_file *base, sqlite3_int64 *size)
{
	*size = (sqlite3_int64)((struct file *)base)->size;
	return SQLITE_OK;
}

static int skip_lock_or_sync(sqlite3_file *base, int level)
{
	(void)base, (void)level;
	return SQLITE_OK;
}

static int tell_unlocked(sqlite3_file *base, int *is_locked)
{
	(void)base;
	*is_locked = 0;
	return SQLITE_OK;
}

static int refuse_control(sqlite3_file *base, int operation, void *argument)
{
	(void)base, (void)operation, (void)argument;
	return SQLITE_NOTFOUND;
}

static int tell_default(sqlite3_file *base)
{
	(void)base;
	return 0;
}

static const sqlite3_io_methods methods = {
	.iVersion = 1,
	.xClose = close_file,
	.xRead = read_file,
	.xWrite = write_file,
	.xTruncate = truncate_file,
	.xSync = skip_lock_or_sync,
	.xFileSize = tell_size,
	.xLock = skip_lock_or_sync,
	.xUnlock = skip_lock_or_sync,
	.xCheckReservedLock = tell_unlocked,
	.xFileControl = refuse_control,
	.xSectorSize = tell_default,
	.xDeviceCharacteristics = tell_default,
};

static int open_file(sqlite3_vfs *base, const char *name, sqlite3_file *opened, int flags,
		     int *granted)
{
	struct pk_vfs *vfs = (struct pk_vfs *)base;
	struct pk_vfs_input input = flags & SQLITE_OPEN_WAL ? vfs->log : vfs->database;
	bool is_temporary = !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL));

	(void)name;
	opened->pMethods = NULL;
	if (is_temporary) {
		input = (struct pk_vfs_input){ pk_scratch_open(&vfs->failure), 0 };
		if (input.fd < 0)
			return SQLITE_CANTOPEN;
	}
	*(struct file *)opened =
		(struct file){ { &methods }, vfs, input.fd, input.size, is_temporary };
	if (granted)
		*granted = is_temporary ? flags : SQLITE_OPEN_READONLY;
	return SQLITE_OK;
}

static int skip_delete(sqlite3_vfs *base, const char *name, int sync)
{
	(void)base, (void)name, (void)sync;
	return SQLITE_OK;
}

static int tell_existence(sqlite3_vfs *base, const char *name, int flags, int *exists)
{
	(void)flags;
	*exists = ((struct pk_vfs *)base)->log.size && strcmp(name, PK_VFS_DATABASE "-wal") == 0;
	return SQLITE_OK;
}

static int copy_name(sqlite3_vfs *base, const char *name, int room, char *to)
{
	(void)base;
	return snprintf(to, room, "%s", name) < room ? SQLITE_OK : SQLITE_CANTOPEN;
}

int pk_vfs_register(struct pk_vfs *vfs)
{
	const sqlite3_vfs *system = sqlite3_vfs_find(NULL);

	if (!system)
		return SQLITE_NOMEM;
	(void)snprintf(vfs->name, sizeof(vfs->name), "profkit-%p", (void *)vfs);
	vfs->base = (sqlite3_vfs){
		.iVersion = 1,
		.szOsFile = sizeof(struct file),
		.mxPathname = 64,
		.zName = vfs->name,
		.xOpen = open_file,
		.xDelete = skip_delete,
		.xAccess = tell_existence,
		.xFullPathname = copy_name,
		.xRandomness = system->xRandomness,
		.xSleep = system->xSleep,
		.xCurrentTime = system->xCurrentTime,
	};
	return sqlite3_vfs_register(&vfs->base, 0);
}

void pk_vfs_unregister(struct pk_vfs *vfs)
{
	if (vfs->base.zName)
		sqlite3_vfs_unregister(&vfs->base);
}
