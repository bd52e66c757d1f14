/* SPDX-License-Identifier: MIT */
/* Reading tar, tar.gz and zip files, through libarchive. Tars may lie end to end. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <sys/types.h>

#include "common/gzip.h"

#define PK_ARCHIVE_MAX_MEMBERS 1000000

/* How far a member has been read, and the last block that libarchive lent. */
struct pk_archive_data {
	int64_t position;
	const void *block;
	size_t block_len;
	la_int64_t block_offset;
};

/* Close it whether or not it could be opened. A zeroed one may be closed. */
struct pk_archive {
	struct archive *reader;
	const char *name; /* for messages; the caller's */
	int fd;
	int64_t start; /* where reader began */
	size_t members;
	size_t part;		     /* how many whole tars came before the current member's */
	bool with_folders;	     /* the caller's to set, once it is open */
	bool can_go_on;		     /* after -EBADMSG: pk_archive_next() may still find members */
	struct archive_entry *entry; /* the current member; both are lent until the next */
	const char *member;
	struct pk_archive_data data;
	struct pk_archive_feed *feed; /* of a tar.gz */
};

/* Reads from fd, which stays the caller's. A file that is no archive gives -EBADMSG. */
int pk_archive_open(struct pk_archive *archive, int fd, const char *name, struct pk_error *err);
/* Reads the gzip file that fetch gives. Only a walk to the last member compares every checksum. */
int pk_archive_open_gzip(struct pk_archive *archive, pk_read_fn *fetch, void *context,
			 const char *name, struct pk_error *err);
/* Moves to the next member, which is no folder unless with_folders. Returns 1, or 0 at the end. */
int pk_archive_next(struct pk_archive *archive, struct pk_error *err);
/* Reads up to len bytes of the current member. Returns their number, or 0 at its end. */
ssize_t pk_archive_read(struct pk_archive *archive, void *bytes, size_t len, struct pk_error *err);
/* Whether the current member has bytes of its own. A hard link's are in another member. */
bool pk_archive_is_regular(const struct pk_archive *archive);
bool pk_archive_is_zip(const struct pk_archive *archive);
/* How far the archive has been read; in a tar.gz, of the unpacked text. */
int64_t pk_archive_position(const struct pk_archive *archive);
void pk_archive_close(struct pk_archive *archive);
