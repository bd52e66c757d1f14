/* SPDX-License-Identifier: MIT */
/* Turns the paths that the user gave into sources: files, folders, archives and pipes. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/archive.h"
#include "common/dir.h"
#include "common/io.h"
#include "common/text.h"
#include "libtrace/losses.h"
#include "libtrace/record.h"
#include "libtrace/sniff.h"
#include "libtrace/store_file.h"

#define COPY_SIZE ((size_t)256 * 1024)

/* The folders above the one being read, to notice a link that leads back to one. */
struct ancestor {
	const struct stat *folder;
	const struct ancestor *parent;
};

static int add_path(struct pk_merge *job, const char *path, const struct ancestor *parent,
		    struct pk_error *err);

/* Takes path, even NULL. */
static struct pk_source *add_source(struct pk_merge *job, char *path, bool named)
{
	struct pk_source *source = path ? calloc(1, sizeof(*source)) : NULL;

	if (!source || pk_grow(&job->sources, &job->source_capacity, job->source_count + 1,
			       sizeof(struct pk_source *)) < 0) {
		free(source);
		free(path);
		return NULL;
	}
	source->store.name = source->path = path;
	source->named = named;
	return job->sources[job->source_count++] = source;
}

static void set_other(struct pk_source *source, const char *looks_like)
{
	source->content = PK_CONTENT_OTHER;
	source->looks_like = looks_like;
}

static int lose_path(struct pk_merge *job, const char *path, struct pk_error *err)
{
	struct pk_source *source =
		err->code == -ENOMEM ? NULL : add_source(job, strdup(path), true);

	return source ? pk_lose_source(job, source, err) : pk_fail_nomem(err);
}

/* The first bytes of the text, unpacked if need be. */
static int read_head(struct pk_merge *job, const struct pk_store *store, struct pk_buf *head,
		     struct pk_error *err)
{
	struct pk_stream stream;
	int r = pk_stream_open(&stream, store, &job->spool, err);

	if (r == 0)
		r = pk_stream_read(&stream, head, PK_SNIFF_SIZE, err);
	pk_stream_close(&stream);
	return r;
}

static int read_member_piece(struct pk_archive *archive, struct pk_buf *tail, struct pk_error *err)
{
	char *to = pk_buf_reserve(tail, COPY_SIZE);
	ssize_t n = to ? pk_archive_read(archive, to, COPY_SIZE, err) : pk_fail_nomem(err);

	if (n > 0)
		tail->len += n;
	return (int)PK_MIN(n, 1);
}

/* What came before a damaged place is kept. Binary members, such as checkpoints, are not copied. */
static int copy_member(struct pk_merge *job, struct pk_archive *archive, struct pk_source *source,
		       struct pk_error *err)
{
	struct pk_spooled *copy = &source->store.copy;
	int r = 1, finished;
	enum pk_look look;

	while (r > 0 && copy->tail.len < PK_SNIFF_SIZE)
		r = read_member_piece(archive, &copy->tail, err);
	look = pk_sniff((struct pk_span){ copy->tail.data, PK_MIN(copy->tail.len, PK_SNIFF_SIZE) },
			&source->looks_like);
	if (look == PK_LOOKS_BINARY || look == PK_LOOKS_ARCHIVE) {
		source->content = PK_CONTENT_OTHER;
		pk_spooled_free(copy);
		return PK_MIN(r, 0);
	}
	while (r > 0 && (r = pk_spooled_spill(copy, &job->spool, err)) == 0 &&
	       (r = pk_job_advance(job, "unpacking", 0, err)) == 0)
		r = read_member_piece(archive, &copy->tail, err);
	finished = r == 0 || r == -EBADMSG ? pk_spooled_finish(copy, &job->spool, err) : r;
	return finished < 0 ? finished : r;
}

static int by_natural_path(const void *a, const void *b)
{
	const struct pk_source *const *left = a, *const *right = b;

	return strverscmp((*left)->path, (*right)->path);
}

static int add_members(struct pk_merge *job, int fd, const char *path, struct pk_error *err)
{
	size_t first = job->source_count;
	struct pk_archive archive;
	int r = pk_archive_open(&archive, fd, path, err);

	while (r == 0 && (r = pk_archive_next(&archive, err)) > 0) {
		struct pk_source *source =
			add_source(job, pk_format("%s:%s", path, archive.member), false);

		r = source ? 0 : pk_fail_nomem(err);
		if (source && archive_entry_filetype(archive.entry) == AE_IFREG &&
		    !archive_entry_hardlink(archive.entry))
			r = copy_member(job, &archive, source, err);
		else if (source)
			set_other(source, "a link or a special file");
	}
	pk_archive_close(&archive);
	if (job->source_count > first)
		qsort(job->sources + first, job->source_count - first, sizeof(struct pk_source *),
		      by_natural_path);
	return r == -EBADMSG ? lose_path(job, path, err) : r;
}

/* Replaces the last source with its members if it is an archive. */
static int expand_archive(struct pk_merge *job, struct pk_source *source, struct pk_error *err)
{
	struct pk_buf head = { 0 };
	const char *description;
	int r = read_head(job, &source->store, &head, err), fd;
	bool is_archive = r == 0 && pk_sniff((struct pk_span){ head.data, head.len },
					     &description) == PK_LOOKS_ARCHIVE;

	pk_buf_free(&head);
	if (!is_archive)
		return r;
	job->source_count--;
	r = fd = pk_store_open_fd(job, &source->store, false, err);
	if (fd >= 0) {
		r = add_members(job, fd, source->path, err);
		close(fd);
	}
	pk_source_free(source);
	return r;
}

static int copy_pipe(struct pk_merge *job, struct pk_source *source, int fd, struct pk_error *err)
{
	struct pk_spooled *copy = &source->store.copy;

	for (;;) {
		char *to = pk_buf_reserve(&copy->tail, COPY_SIZE);
		int r = to ? pk_job_advance(job, "reading", 0, err) : pk_fail_nomem(err);
		ssize_t n;

		if (r < 0)
			return r;
		/* Not pk_read_full(): after a signal the progress callback must be asked. */
		n = read(fd, to, COPY_SIZE);
		if (n == 0)
			return pk_spooled_finish(copy, &job->spool, err);
		if (n < 0 && errno != EINTR)
			return pk_fail_errno(err, "%s", source->path);
		copy->tail.len += PK_MAX(n, 0);
		r = pk_spooled_spill(copy, &job->spool, err);
		if (r < 0)
			return r;
	}
}

static int add_pipe(struct pk_merge *job, const char *path, struct pk_error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct pk_source *source = add_source(job, strdup(path), true);
	int fd, r;

	if (!source)
		return pk_fail_nomem(err);
	fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return pk_fail_errno(err, "%s", path);
	r = copy_pipe(job, source, fd, err);
	if (!is_stdin)
		close(fd);
	return r < 0 ? r : expand_archive(job, source, err);
}

static bool names_file(const char *path, const struct stat *file)
{
	struct stat st;

	return path && S_ISREG(file->st_mode) &&
	       (strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, &st) : stat(path, &st)) == 0 &&
	       pk_same_file(&st, file);
}

static bool is_an_output(const struct pk_merge *job, const struct stat *file)
{
	return names_file(job->output, file) || names_file(job->opts.report, file);
}

/* An earlier merge needs no survey to show that it is not one of the user's traces. */
static int note_output(struct pk_merge *job, struct pk_source *source, struct pk_error *err)
{
	struct pk_buf head = { 0 };
	int r = read_head(job, &source->store, &head, err);

	source->is_output = true;
	if (r == 0 && pk_span_has_prefix((struct pk_span){ head.data, head.len }, PK_OUTPUT_HEAD))
		source->content = PK_CONTENT_OTHER;
	pk_buf_free(&head);
	return r;
}

static int add_file(struct pk_merge *job, const char *path, const struct stat *file, bool named,
		    struct pk_error *err)
{
	struct pk_source *source = add_source(job, strdup(path), named);

	if (!source)
		return pk_fail_nomem(err);
	if (!S_ISREG(file->st_mode)) {
		set_other(source, S_ISDIR(file->st_mode) ? "a link to a folder above"
							 : "a broken link or a special file");
		return 0;
	}
	source->store.is_file = true;
	source->store.file = *file;
	if (named)
		return expand_archive(job, source, err);
	return is_an_output(job, file) ? note_output(job, source, err) : 0;
}

static int add_folder(struct pk_merge *job, const char *path, const struct ancestor *self,
		      struct pk_error *err)
{
	struct pk_dir dir;
	int r = pk_dir_read(&dir, path, err);

	if (r < 0)
		return lose_path(job, path, err);
	r = pk_job_advance(job, "searching", 0, err);
	for (size_t i = 0; r == 0 && i < dir.count; i++) {
		char *child = pk_path_join(path, dir.entries[i]->d_name);

		r = child ? add_path(job, child, self, err) : pk_fail_nomem(err);
		free(child);
	}
	pk_dir_free(&dir);
	return r;
}

static bool is_ancestor(const struct stat *folder, const struct ancestor *ancestor)
{
	while (ancestor && !pk_same_file(ancestor->folder, folder))
		ancestor = ancestor->parent;
	return ancestor;
}

static int add_path(struct pk_merge *job, const char *path, const struct ancestor *parent,
		    struct pk_error *err)
{
	bool is_stdin = !parent && strcmp(path, "-") == 0;
	struct stat st;

	if ((is_stdin ? fstat(STDIN_FILENO, &st) : stat(path, &st)) < 0) {
		pk_error_set_errno(err, "%s", path);
		if (!parent || lstat(path, &st) < 0)
			return lose_path(job, path, err);
	}
	if (!parent && is_an_output(job, &st))
		return pk_fail(err, -EEXIST,
			       "%s: the output would replace this input; choose another name",
			       path);
	if (S_ISDIR(st.st_mode) && !is_stdin && !is_ancestor(&st, parent))
		return add_folder(job, path, &(struct ancestor){ &st, parent }, err);
	if (is_stdin || (!parent && !S_ISREG(st.st_mode)))
		return add_pipe(job, path, err);
	return add_file(job, path, &st, !parent, err);
}

int pk_job_discover(struct pk_merge *job, const char *path, struct pk_error *err)
{
	return add_path(job, path, NULL, err);
}
