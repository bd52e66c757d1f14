/* SPDX-License-Identifier: MIT */
/* Turns the paths that the user gave into sources: files, folders and pipes. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/dir.h"
#include "common/io.h"
#include "common/output.h"
#include "common/text.h"
#include "libtrace/input/search.h"
#include "libtrace/model/file_names.h"
#include "libtrace/model/losses.h"

/* The folders above the one being read, to notice a link that leads back to one. */
struct ancestor {
	const struct stat *folder;
	const struct ancestor *parent;
	size_t named_len; /* of the topmost one's path */
	bool is_linked;	  /* the way from there to the entry at hand has a symbolic link */
};

static int add_path(const struct pk_search *search, const char *path, const struct ancestor *parent,
		    struct pk_error *err);

static int copy_pipe(const struct pk_env *env, struct pk_source *source, int fd,
		     struct pk_error *err)
{
	struct pk_spooled *copy = &source->store.copy;

	for (;;) {
		char *to = pk_buf_reserve(&copy->tail, PK_COPY_SIZE);
		int r = to ? pk_env_advance(env, "reading", 0, err) : pk_fail_nomem(err);
		ssize_t n;

		if (r < 0)
			return r;
		/* Not pk_read_full(): after a signal the progress callback must be asked. */
		n = read(fd, to, PK_COPY_SIZE);
		if (n == 0)
			return pk_spooled_finish(copy, env->spool, err);
		if (n < 0 && errno != EINTR)
			return pk_fail_errno(err, "%s", source->path);
		copy->tail.len += PK_MAX(n, 0);
		r = pk_spooled_spill(copy, env->spool, err);
		if (r < 0)
			return r;
	}
}

static int add_pipe(const struct pk_search *search, const char *path, struct pk_error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct pk_source *source = pk_sources_add(search->sources, strdup(path), true);
	int fd, r;

	if (!source)
		return pk_fail_nomem(err);
	fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return pk_fail_errno(err, "%s", path);
	r = copy_pipe(search->env, source, fd, err);
	if (!is_stdin)
		close(fd);
	return r < 0 ? r : pk_expand_archive(search, source, err);
}

static bool names_file(const char *path, const struct stat *file)
{
	struct stat st;

	return path && S_ISREG(file->st_mode) && pk_output_stat(path, &st) &&
	       pk_same_file(&st, file);
}

static bool is_an_output(const struct pk_env *env, const struct stat *file)
{
	return names_file(env->output, file) || names_file(env->opts.report, file) ||
	       names_file(env->opts.page, file);
}

/* "> run/summary.json" and "2> run/log.json" have only just been made, and are no crashed ranks. */
static bool is_redirected_to(const struct stat *file)
{
	struct stat st;

	return !file->st_size && (names_file("-", file) ||
				  (fstat(STDERR_FILENO, &st) == 0 && pk_same_file(&st, file)));
}

static int add_file(const struct pk_search *search, const char *path, const struct stat *file,
		    const struct ancestor *parent, struct pk_error *err)
{
	struct pk_source *source = pk_sources_add(search->sources, strdup(path), !parent);

	if (!source)
		return pk_fail_nomem(err);
	if (!S_ISREG(file->st_mode)) {
		pk_source_set_other(source, S_ISDIR(file->st_mode)   ? "a link to a folder above"
					    : S_ISLNK(file->st_mode) ? "a broken link"
								     : "a special file");
		source->store.file = *file;
		return 0;
	}
	source->store.is_file = true;
	source->store.file = *file;
	if (!parent)
		return pk_expand_archive(search, source, err);
	source->folder_len = parent->named_len;
	source->is_linked = parent->is_linked;
	source->is_output = is_an_output(search->env, file) || is_redirected_to(file);
	if (source->is_output)
		pk_source_set_other(source, "the output");
	return 0;
}

static int add_folder(const struct pk_search *search, const char *path, struct ancestor *self,
		      struct pk_error *err)
{
	struct pk_dir dir;
	int r = pk_dir_read(&dir, path, err);

	if (r < 0)
		return pk_lose_path(search->env, search->sources, path, err);
	r = pk_env_advance(search->env, "searching", 0, err);
	for (size_t i = 0; r == 0 && i < dir.count; i++) {
		char *child = pk_path_join(path, dir.entries[i]->d_name);

		self->is_linked = dir.entries[i]->d_type == DT_LNK ||
				  (self->parent && self->parent->is_linked);
		r = child ? add_path(search, child, self, err) : pk_fail_nomem(err);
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

/* err says why. A name that is wrong needs correcting, not the advice to salvage. */
static int lose_path(const struct pk_search *search, const char *path, bool named,
		     struct pk_error *err)
{
	if (named && (err->code == -ENOENT || err->code == -ENOTDIR) &&
	    !pk_env_has(search->env, PK_MERGE_SALVAGE))
		return err->code;
	return pk_lose_path(search->env, search->sources, path, err);
}

static int add_path(const struct pk_search *search, const char *path, const struct ancestor *parent,
		    struct pk_error *err)
{
	bool is_stdin = !parent && strcmp(path, "-") == 0;
	struct stat st;

	if ((is_stdin ? fstat(STDIN_FILENO, &st) : stat(path, &st)) < 0) {
		pk_error_set_errno(err, "%s", path);
		if (!parent || pk_has_trace_name(path) || lstat(path, &st) < 0)
			return lose_path(search, path, !parent, err);
	}
	if (!parent && is_an_output(search->env, &st))
		return pk_fail(err, -EEXIST,
			       "%s: the output would replace this input; choose another name",
			       path);
	if (S_ISDIR(st.st_mode) && !is_stdin && !is_ancestor(&st, parent))
		return add_folder(search, path,
				  &(struct ancestor){ &st, parent,
						      parent ? parent->named_len : strlen(path),
						      false },
				  err);
	if (is_stdin || (!parent && !S_ISREG(st.st_mode)))
		return add_pipe(search, path, err);
	return add_file(search, path, &st, parent, err);
}

int pk_discover(const struct pk_env *env, const char *path, struct pk_sources *sources,
		struct pk_error *err)
{
	return add_path(&(struct pk_search){ env, sources }, path, NULL, err);
}
