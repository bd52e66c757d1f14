/* SPDX-License-Identifier: MIT */
#include "common/output.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/buf.h"
#include "common/dir.h"
#include "common/error.h"
#include "common/io.h"

#define PATIENCE_MS 100

static int cannot_write(const struct pk_output *out, struct pk_error *err)
{
	return pk_fail_errno(err, "cannot write %s", out->name);
}

/* Not mkstemp(): its mode 0600 ignores the umask, which a library cannot read safely. */
static int open_staging(struct pk_output *out, const struct stat *old, struct pk_error *err)
{
	int dir_len = (int)(pk_path_base(out->target) - out->target);
	mode_t mode = old ? old->st_mode & 0777 : 0666;
	unsigned long long tag;
	char *staging;

	if (getrandom(&tag, sizeof(tag), 0) != sizeof(tag))
		return cannot_write(out, err);
	staging = pk_format("%.*s.profkit-%016llx.tmp", dir_len, out->target, tag);
	if (!staging)
		return pk_fail_nomem(err);
	out->fd = open(staging, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (out->fd < 0) {
		int r = cannot_write(out, err);

		free(staging);
		return r;
	}
	out->staging = staging;
	out->must_close = true;
	/* This only gives back what the umask took, and SMB, FAT and bucket mounts refuse it. */
	if (old)
		(void)fchmod(out->fd, mode);
	return 0;
}

static int open_path(struct pk_output *out, const char *path, struct pk_error *err)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;

	if (exists && !S_ISREG(old.st_mode)) {
		out->fd = open(path, O_WRONLY | O_CLOEXEC);
		out->must_close = out->fd >= 0;
		return out->fd < 0 ? cannot_write(out, err) : 0;
	}
	out->target = exists ? realpath(path, NULL) : strdup(path);
	if (!out->target)
		return cannot_write(out, err);
	return open_staging(out, exists ? &old : NULL, err);
}

PK_SHARED bool pk_output_stat(const char *path, struct stat *st)
{
	return (strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, st) : stat(path, st)) == 0;
}

PK_SHARED bool pk_output_replaces(const char *path, const struct stat *files, size_t count)
{
	struct stat st;

	if (!pk_output_stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	for (size_t i = 0; i < count; i++)
		if (pk_same_file(&st, &files[i]))
			return true;
	return false;
}

PK_SHARED int pk_output_open(struct pk_output *out, const char *path, struct pk_error *err)
{
	bool to_stdout = strcmp(path, "-") == 0;
	int r;

	*out = (struct pk_output){ .fd = STDOUT_FILENO };
	out->name = strdup(to_stdout ? "standard output" : path);
	if (!out->name)
		return pk_fail_nomem(err);
	r = to_stdout ? 0 : open_path(out, path, err);
	if (r < 0)
		pk_output_discard(out);
	return r;
}

PK_SHARED void pk_output_watch(struct pk_output *out, pk_output_wait_fn *on_wait,
			       const void *context)
{
	struct stat st;

	if (fstat(out->fd, &st) == 0 &&
	    (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode) || isatty(out->fd))) {
		out->on_wait = on_wait;
		out->wait_context = context;
	}
}

/* How much a writable descriptor takes without blocking: an empty pipe, all that it holds. */
static size_t sure_room(int fd)
{
	int size = fcntl(fd, F_GETPIPE_SZ), queued;

	return size > 0 && ioctl(fd, FIONREAD, &queued) == 0 && !queued ? (size_t)size : PIPE_BUF;
}

/*
 * Waits in poll(), since a signal wakes only the thread that takes it. O_NONBLOCK would also change
 * the descriptor for the other processes that share it.
 */
static int write_watched(struct pk_output *out, const char *bytes, size_t len, struct pk_error *err)
{
	int r = 0;

	for (size_t done = 0; r == 0 && done < len;) {
		struct pollfd wanted = { .fd = out->fd, .events = POLLOUT };
		ssize_t n = poll(&wanted, 1, PATIENCE_MS);

		if (n > 0) {
			size_t room = sure_room(out->fd);

			n = write(out->fd, bytes + done, PK_MIN(len - done, room));
		}
		if (n > 0)
			done += n;
		else if (n < 0 && errno != EINTR && errno != EAGAIN)
			r = cannot_write(out, err);
		else
			r = out->on_wait(out->wait_context, err);
	}
	return r;
}

PK_SHARED int pk_output_write(struct pk_output *out, const void *bytes, size_t len,
			      struct pk_error *err)
{
	if (out->on_wait)
		return write_watched(out, bytes, len, err);
	return pk_write_all(out->fd, bytes, len) < 0 ? cannot_write(out, err) : 0;
}

PK_SHARED int pk_output_close(struct pk_output *out, struct pk_error *err)
{
	if (!out->must_close)
		return 0;
	out->must_close = false;
	return close(out->fd) < 0 ? cannot_write(out, err) : 0;
}

PK_SHARED int pk_output_commit(struct pk_output *out, struct pk_error *err)
{
	int r = pk_output_close(out, err);

	if (r == 0 && out->staging && rename(out->staging, out->target) < 0)
		r = cannot_write(out, err);
	if (r == 0) {
		free(out->staging);
		out->staging = NULL;
	}
	pk_output_discard(out);
	return r;
}

PK_SHARED void pk_output_discard(struct pk_output *out)
{
	if (out->must_close)
		close(out->fd);
	if (out->staging)
		unlink(out->staging);
	free(out->name);
	free(out->target);
	free(out->staging);
	*out = (struct pk_output){ 0 };
}
