/* SPDX-License-Identifier: MIT */
#include "libslices/storage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/dir.h"
#include "common/io.h"

static int scan(struct pk_slices *set, const char *folder, struct pk_error *err);

/* Returns 1 if the entry at path, from the top, is a folder to be scanned. */
static int should_enter(const struct pk_slices *set, const char *path, unsigned char type,
			struct pk_error *err)
{
	bool is_data = strcmp(path, DATA_FOLDER) == 0;
	struct stat st;
	char *full;
	int r = 0;

	if (type == DT_REG || !(is_data || (set->flags & PK_SLICES_RECURSIVE)))
		return 0;
	full = pk_path_join(set->root, path);
	if (!full)
		return pk_fail_nomem(err);
	if (lstat(full, &st) < 0) {
		r = pk_fail_errno(err, "%s", full);
	} else if (S_ISDIR(st.st_mode)) {
		r = 1;
	} else if (stat(full, &st) == 0 && S_ISDIR(st.st_mode)) {
		/* Other links could form a loop, or give one run twice. */
		r = is_data;
		if (!is_data)
			pk_warn(&set->hooks, "%s is a link to a folder, and is not followed", full);
	}
	free(full);
	return r;
}

static int scan_entry(struct pk_slices *set, const char *folder, const struct dirent *entry,
		      struct pk_error *err)
{
	char *path = pk_path_join(folder, entry->d_name);
	struct piece *piece;
	int r;

	if (!path)
		return pk_fail_nomem(err);
	r = pk_slices_add_file(set, path, &piece, err);
	if (r == 0)
		r = should_enter(set, path, entry->d_type, err);
	if (r > 0)
		r = scan(set, path, err);
	free(path);
	return r;
}

static int scan(struct pk_slices *set, const char *folder, struct pk_error *err)
{
	char *full = pk_path_join(set->root, folder);
	struct pk_dir dir = { 0 };
	int r = full ? pk_progress(&set->hooks, "listing", set->piece_count, 0, err)
		     : pk_fail_nomem(err);

	if (r == 0)
		r = pk_dir_read(&dir, full, err);
	for (size_t i = 0; r == 0 && i < dir.count; i++)
		r = scan_entry(set, folder, dir.entries[i], err);
	pk_dir_free(&dir);
	free(full);
	return r;
}

int pk_slices_scan_folder(struct pk_slices *set, struct pk_error *err)
{
	return scan(set, "", err);
}

static int read_done(const char *path, struct piece *piece, struct pk_error *err)
{
	char text[DONE_MAX_BYTES + 1];
	int fd = open(path, O_RDONLY | O_CLOEXEC), r = 0;
	ssize_t len;

	if (fd < 0)
		return pk_fail_errno(err, "%s", path);
	len = pk_read_full(fd, text, sizeof(text));
	if (len < 0)
		r = pk_fail_errno(err, "%s", path);
	else
		piece->verdict = (uint8_t)pk_slices_parse_done(text, len, &piece->size);
	if (close(fd) < 0 && r == 0)
		r = pk_fail_errno(err, "%s", path);
	return r;
}

int pk_slices_measure_file(const struct pk_slices *set, const struct stream *stream,
			   struct piece *piece, struct pk_error *err)
{
	struct location path = pk_slices_locate_piece(set, stream, piece);
	struct stat st;

	piece->regular = false;
	/* A link to nothing is a fault of the stream, not a failure to look. */
	if (stat(path.text, &st) < 0)
		return errno == ENOENT || errno == ELOOP ? 0 : pk_fail_errno(err, "%s", path.text);
	piece->regular = S_ISREG(st.st_mode);
	piece->size = st.st_size;
	piece->device = st.st_dev;
	piece->inode = st.st_ino;
	return piece->regular && piece->kind == PIECE_DONE ? read_done(path.text, piece, err) : 0;
}
