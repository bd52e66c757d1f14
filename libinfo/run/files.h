/* SPDX-License-Identifier: MIT */
/* The metadata files of one host or device_N folder: their names, sizes and contents. */
#pragma once

#include "common/json.h"
#include "libinfo/run/start_log.h"
#include "libinfo/run/store.h"

#define PK_RUN_MAX_FILE (4 << 20)
#define PK_RUN_MAX_DONE_FILE 4096
#define NO_NUMBER (-1)

enum run_file_kind {
	FILE_INFO,
	FILE_SAMPLE,
	FILE_START,
	FILE_END,
	FILE_HOST_LOG,
	FILE_DEVICE_LOG,
	FILE_KINDS,
};

struct pk_run_file {
	const struct pk_packed *packed; /* set it before loading the file */
	char *path;			/* where it is, or should be */
	int64_t number;			/* the N of NAME.N, or NO_NUMBER */
	struct pk_error failure;	/* why it cannot be used; code is 0 if it can */
	const char *doubt;		/* a reason to distrust it, or NULL */
	struct json_object *json;
	struct pk_start_log log;
};

/* Whether name is prefix and then a number. */
bool pk_run_numbered_name(const char *name, const char *prefix, int64_t *number);
/* The kind of file that has this name, or FILE_KINDS. */
enum run_file_kind pk_run_file_kind(const char *name, int64_t *number);

/*
 * Finds and reads one file of the folder; number is its device's. A fault in the file is kept in
 * file->failure, so only a lack of memory fails the call.
 */
int pk_run_file_load(struct pk_run_file *file, enum run_file_kind kind, const char *folder,
		     const struct pk_dir *listing, int64_t number, struct pk_error *err);
void pk_run_file_free(struct pk_run_file *file);

/* Reads the size that path.done states. -ENOENT if there is no such file, -EBADMSG if no size. */
int pk_run_done_size(const struct pk_packed *packed, const char *path, uint64_t *size,
		     struct pk_error *err);
