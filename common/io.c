/* SPDX-License-Identifier: MIT */
#include "common/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/error.h"

#define AT_CURSOR UINT64_MAX

PK_SHARED ssize_t pk_pread_full(int fd, void *bytes, size_t len, uint64_t offset)
{
	size_t done = 0;

	while (done < len) {
		char *to = (char *)bytes + done;
		ssize_t n = offset == AT_CURSOR ? read(fd, to, len - done)
						: pread(fd, to, len - done, (off_t)(offset + done));

		if (n == 0)
			break;
		if (n > 0)
			done += n;
		else if (errno != EINTR)
			return pk_errno();
	}
	return (ssize_t)done;
}

PK_SHARED ssize_t pk_read_full(int fd, void *bytes, size_t len)
{
	return pk_pread_full(fd, bytes, len, AT_CURSOR);
}

PK_SHARED int pk_pwrite_all(int fd, const void *bytes, size_t len, uint64_t offset)
{
	for (size_t done = 0; done < len;) {
		const char *from = (const char *)bytes + done;
		ssize_t n = offset == AT_CURSOR
				    ? write(fd, from, len - done)
				    : pwrite(fd, from, len - done, (off_t)(offset + done));

		if (n >= 0)
			done += n;
		else if (errno != EINTR)
			return pk_errno();
	}
	return 0;
}

PK_SHARED int pk_write_all(int fd, const void *bytes, size_t len)
{
	return pk_pwrite_all(fd, bytes, len, AT_CURSOR);
}

static int read_to_end(int fd, const char *path, size_t limit, struct pk_buf *buf,
		       struct pk_error *err)
{
	struct stat st;
	size_t total = 0, step;

	if (fstat(fd, &st) < 0)
		return pk_fail_errno(err, "%s", path);
	/* One byte more than the size shows the end in the same read. A pipe has no size. */
	step = S_ISREG(st.st_mode) && st.st_size ? (size_t)st.st_size + 1 : 65536;
	while ((uint64_t)st.st_size <= limit && total <= limit) {
		char *to = pk_buf_reserve(buf, step);
		ssize_t n;

		if (!to)
			return pk_fail_nomem(err);
		n = pk_read_full(fd, to, step);
		if (n < 0)
			return pk_fail_errno(err, "%s", path);
		to[n] = '\0';
		buf->len += n;
		total += n;
		if ((size_t)n < step && total <= limit)
			return 0;
	}
	return pk_fail(err, -E2BIG, "%s: larger than the limit of %zu bytes for such a file", path,
		       limit);
}

PK_SHARED int pk_read_file(const char *path, size_t limit, struct pk_buf *buf, struct pk_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), r;

	if (fd < 0)
		return pk_fail_errno(err, "%s", path);
	r = read_to_end(fd, path, limit, buf, err);
	if (close(fd) < 0 && r == 0)
		r = pk_fail_errno(err, "%s", path);
	return r;
}

PK_SHARED const char *pk_scratch_dir(void)
{
	const char *dir = secure_getenv("TMPDIR");

	return dir && *dir ? dir : "/tmp";
}

PK_SHARED int pk_scratch_open(struct pk_error *err)
{
	char *path = pk_format("%s/profkit.XXXXXX", pk_scratch_dir());
	int fd;

	if (!path)
		return pk_fail_nomem(err);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0) {
		fd = pk_fail_errno(err, "cannot make a temporary file in %s (set TMPDIR)",
				   pk_scratch_dir());
	} else if (unlink(path) < 0) {
		int r = pk_fail_errno(err, "%s", path);

		close(fd);
		fd = r;
	}
	free(path);
	return fd;
}
