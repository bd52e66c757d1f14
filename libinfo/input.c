/* SPDX-License-Identifier: MIT */
#include "libinfo/input.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/archive.h"
#include "common/dir.h"
#include "common/io.h"
#include "common/text.h"

#define TAR_MAGIC_OFFSET 257

void pk_info_input_init(struct pk_info_input *input, int fd, const char *name,
			const struct pk_hooks *hooks)
{
	struct stat st;
	bool regular = fstat(fd, &st) == 0 && S_ISREG(st.st_mode);

	*input = (struct pk_info_input){ .fd = fd, .name = name, .hooks = hooks };
	input->size = regular ? (uint64_t)st.st_size : 0;
	input->origin = regular ? lseek(fd, 0, SEEK_CUR) : 0;
	input->may_block = !regular && fd >= 0;
}

static void close_archive(struct pk_info_input *input)
{
	if (input->archive)
		pk_archive_close(input->archive);
	free(input->archive);
	input->archive = NULL;
}

void pk_info_input_free(struct pk_info_input *input)
{
	close_archive(input);
	pk_gzip_free(input->gzip);
	pk_buf_free(&input->head);
}

static int tell_progress(const struct pk_info_input *input, struct pk_error *err)
{
	uint64_t done = input->bytes_read;

	/* libarchive reads a plain tar or zip by itself. */
	if (input->archive && !done)
		done = (uint64_t)PK_MAX(lseek(input->fd, 0, SEEK_CUR), 0);
	return pk_progress(input->hooks, "reading", done, input->size, err);
}

static ssize_t read_stored(struct pk_info_input *input, char *to, size_t len, struct pk_error *err)
{
	for (;;) {
		struct pollfd waited = { .fd = input->fd, .events = POLLIN };
		int r = tell_progress(input, err);
		ssize_t n;

		if (r < 0)
			return r;
		n = input->may_block ? poll(&waited, 1, PK_INFO_WAIT_MS) : 1;
		if (n == 0)
			continue;
		if (n > 0)
			n = read(input->fd, to, len);
		if (n >= 0) {
			input->bytes_read += n;
			return n;
		}
		if (errno != EINTR && errno != EAGAIN)
			return pk_fail_errno(err, "%s", input->name);
	}
}

static ssize_t fetch_packed(void *context, void *bytes, size_t len, struct pk_error *err)
{
	struct pk_info_input *input = context;
	struct pk_buf *head = &input->head;

	if (!head->len)
		return read_stored(input, bytes, len, err);
	len = PK_MIN(len, head->len);
	memcpy(bytes, head->data, len);
	head->len -= len;
	memmove(head->data, head->data + len, head->len);
	return (ssize_t)len;
}

static ssize_t read_gzip(struct pk_info_input *input, char *to, size_t len, struct pk_error *err)
{
	ssize_t n = pk_gzip_read(input->gzip, fetch_packed, input, to, len, err);

	if (n == 0 && input->gzip->damage)
		return pk_fail(err, -EBADMSG, "%s: %s", input->name, input->gzip->damage);
	return n;
}

int pk_info_input_open_archive(struct pk_info_input *input, struct pk_error *err)
{
	char magic[2] = { 0 };

	input->head.len = input->bytes_read = 0;
	if (pk_pread_full(input->fd, magic, sizeof(magic), (uint64_t)input->origin) < 0 ||
	    lseek(input->fd, input->origin, SEEK_SET) < 0)
		return pk_fail_errno(err, "%s", input->name);
	input->archive = calloc(1, sizeof(*input->archive));
	if (!input->archive)
		return pk_fail_nomem(err);
	if (pk_is_gzip(magic, sizeof(magic)))
		return pk_archive_open_gzip(input->archive, fetch_packed, input, input->name, err);
	return pk_archive_open(input->archive, input->fd, input->name, err);
}

int pk_info_input_next_member(struct pk_info_input *input, struct pk_error *err)
{
	int r = tell_progress(input, err);

	return r < 0 ? r : pk_archive_next(input->archive, err);
}

/* Passes over the ._X files in which macOS keeps the attributes of X. */
static int next_file(struct pk_info_input *input, struct pk_error *err)
{
	int r;

	do
		r = pk_info_input_next_member(input, err);
	while (r > 0 && pk_starts_with(pk_path_base(input->archive->member), "._"));
	return r;
}

static ssize_t read_only_member(struct pk_info_input *input, char *to, size_t len,
				struct pk_error *err)
{
	ssize_t n = tell_progress(input, err);

	return n < 0 ? n : pk_archive_read(input->archive, to, len, err);
}

/* Starts over, at the archive's first file. Returns 0 if it has none. */
static int find_first_file(struct pk_info_input *input, struct pk_error *err)
{
	int r;

	close_archive(input);
	r = pk_info_input_open_archive(input, err);
	return r < 0 ? r : next_file(input, err);
}

/* Looks for a second file first, so that a caller can still read the archive as a folder. */
static ssize_t start_archive(struct pk_info_input *input, char *to, size_t len,
			     struct pk_error *err)
{
	int r;

	if (input->may_block)
		return pk_fail(err, -EILSEQ, "%s: an archive cannot come through a pipe; name it",
			       input->name);
	r = find_first_file(input, err);
	if (r > 0)
		r = next_file(input, err);
	if (r > 0)
		return pk_fail(err, -EILSEQ,
			       "%s: it holds several files, such as %s; unpack it and name one",
			       input->name, input->archive->member);
	if (r == 0)
		r = find_first_file(input, err);
	return r <= 0 ? r : read_only_member(input, to, len, err);
}

static bool is_archive(const char *head, size_t len)
{
	if (len >= 4 && memcmp(head, "PK\3\4", 4) == 0)
		return true;
	/* POSIX's magic and GNU's. Each holds a NUL, so no text is taken for a tar. */
	return len >= TAR_MAGIC_OFFSET + 8 && (memcmp(head + TAR_MAGIC_OFFSET, "ustar", 6) == 0 ||
					       memcmp(head + TAR_MAGIC_OFFSET, "ustar  ", 8) == 0);
}

static ssize_t start(struct pk_info_input *input, char *to, size_t len, struct pk_error *err)
{
	ssize_t n = read_stored(input, to, len, err);

	input->started = true;
	/* A pipe may give gzip's first byte alone. Text must not wait for more. */
	if (n == 1 && *to == '\x1f') {
		n = read_stored(input, to + 1, len - 1, err);
		n += n >= 0;
	}
	if (n > 0 && pk_is_gzip(to, n)) {
		pk_buf_add(&input->head, to, n);
		input->gzip = pk_gzip_new();
		if (!input->gzip || input->head.failed)
			return pk_fail_nomem(err);
		n = read_gzip(input, to, len, err);
	}
	return n > 0 && is_archive(to, n) ? start_archive(input, to, len, err) : n;
}

ssize_t pk_info_input_read(struct pk_info_input *input, char *to, size_t len, struct pk_error *err)
{
	if (!input->started)
		return start(input, to, len, err);
	if (input->archive)
		return read_only_member(input, to, len, err);
	return input->gzip ? read_gzip(input, to, len, err) : read_stored(input, to, len, err);
}
