/* SPDX-License-Identifier: MIT */
/* The inside of a pk_slices handle: which files exist, and what is known of each. */
#pragma once

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include <profkit/slices.h>

#include "common/error.h"
#include "common/names.h"
#include "libslices/done.h"
#include "libslices/name.h"
#include "libslices/unpack.h"

/* One file that bears a slice's number. A folder's are measured late, an archive's at once. */
struct piece {
	uint64_t number;
	uint64_t size;	       /* of the slice; in a .done, the size that it states */
	uint64_t spool_offset; /* if spooled */
	dev_t device;
	ino_t inode;
	uint32_t stream; /* its number in paths */
	uint32_t member; /* its place in the archive, from 1 */
	uint16_t digits;
	uint8_t kind;	 /* enum piece_kind */
	uint8_t verdict; /* of a .done: enum done_verdict */
	bool regular;
	bool spooled;
	bool unzipped; /* size and spool_offset are now those of the slice inside */
	bool taken;    /* a join copies it */
};

struct stream {
	struct pk_slices_stream info;
	struct piece *pieces; /* by number */
	size_t piece_count;
	struct pk_slices_problem *problems;
	size_t problem_capacity;
};

struct pk_slices {
	char *root;
	int archive_fd; /* -1 for a folder */
	unsigned flags;
	char *log;
	struct pk_hooks hooks;
	struct pk_spool spool;
	struct pk_names paths;
	struct piece *pieces;
	size_t piece_count;
	size_t piece_capacity;
	struct stream *streams;
	size_t stream_count;
};

static inline bool pk_slices_is_archive(const struct pk_slices *set)
{
	return set->archive_fd >= 0;
}

/* The length of the stream's folder with its slash; 0 at the top. */
static inline size_t pk_slices_folder_length(const struct stream *stream)
{
	return stream->info.name - stream->info.path;
}

/* pk_names_add(), within a limit on the memory that an archive's names can claim. */
ssize_t pk_slices_keep_name(struct pk_names *names, const char *name, size_t len, const char *root,
			    struct pk_error *err);
/* Notes the file at path, from the top. *out is its piece, until the next call, or NULL. */
int pk_slices_add_file(struct pk_slices *set, const char *path, struct piece **out,
		       struct pk_error *err);
int pk_slices_check_index(const struct pk_slices *set, size_t index, struct pk_error *err);

static inline int pk_slices_fail_empty(const struct pk_slices *set, struct pk_error *err)
{
	return pk_fail(err, -ENOENT, "%s: no file is named like a slice, NAME.slice_N", set->root);
}

/* A file's path, or ARCHIVE:MEMBER. One that was cut short is too long to be opened. */
struct location {
	char text[PATH_MAX + 1];
};
/* The stream's path from the caller's folder, with suffix after it. */
struct location pk_slices_locate(const struct pk_slices *set, const struct stream *stream,
				 const char *suffix);
struct location pk_slices_locate_piece(const struct pk_slices *set, const struct stream *stream,
				       const struct piece *piece);

/* Checking what callers pass in. */

/* Refuses flags of a later release, since ignoring one would give a silently different result. */
int pk_slices_check_flags(unsigned flags, unsigned known, struct pk_error *err);
int pk_slices_read_opts(const struct pk_slices_opts *theirs, struct pk_slices_opts *ours,
			struct pk_hooks *hooks, struct pk_error *err);
/* Opens the file at path as *fd, or sets it to -1 if path is a folder. */
int pk_slices_open_root(const char *path, int *fd, struct pk_error *err);
