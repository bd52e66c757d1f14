/* SPDX-License-Identifier: MIT */
/* Whole reads and writes. Without an err argument, a failure returns a negative errno, in errno
 * too. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <profkit/base.h>

#include "common/buf.h"

/* Both return fewer than len bytes only at the end of the file. */
ssize_t pk_read_full(int fd, void *bytes, size_t len);
ssize_t pk_pread_full(int fd, void *bytes, size_t len, uint64_t offset);
int pk_write_all(int fd, const void *bytes, size_t len);
int pk_pwrite_all(int fd, const void *bytes, size_t len, uint64_t offset);

/* Appends the whole file, and a NUL, to buf. A file above limit bytes is refused with -E2BIG. */
int pk_read_file(const char *path, size_t limit, struct pk_buf *buf, struct pk_error *err);

/* $TMPDIR, or /tmp. */
const char *pk_scratch_dir(void);
/* Returns the descriptor of a new file there that has no name, so it cannot be left behind. */
int pk_scratch_open(struct pk_error *err);

static inline bool pk_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
