/* SPDX-License-Identifier: MIT */
#include "libtrace/io/store_file.h"

#include <unistd.h>

#include "common/io.h"

static int copy_text(const struct pk_env *env, struct pk_stream *stream, int fd,
		     struct pk_error *err)
{
	struct pk_buf text = { 0 };
	int r = 0;

	while (r == 0 && !stream->ended) {
		text.len = 0;
		r = pk_stream_read(stream, &text, PK_COPY_SIZE, err);
		if (r == 0)
			r = pk_spool_admit(env->spool, stream->offset, err);
		if (r == 0 && pk_pwrite_all(fd, text.data, text.len, stream->offset - text.len) < 0)
			r = pk_spool_failed(err);
		if (r == 0)
			r = pk_progress(&env->hooks, "unpacking", 0, 0, err);
	}
	pk_buf_free(&text);
	return r;
}

int pk_store_open_readable_part(const struct pk_env *env, const struct pk_store *store,
				const char **damage, struct pk_error *err)
{
	struct pk_stream stream;
	int r = pk_stream_open(&stream, store, env->spool, err), fd = -1;

	if (r == 0 && stream.fd >= 0 && !pk_stream_is_compressed(&stream)) {
		fd = stream.fd;
		stream.fd = -1;
	} else if (r == 0) {
		fd = pk_scratch_open(err);
		r = fd < 0 ? fd : copy_text(env, &stream, fd, err);
	}
	*damage = stream.damage;
	pk_stream_close(&stream);
	if (r < 0 && fd >= 0)
		close(fd);
	return r < 0 ? r : fd;
}

int pk_store_open_fd(const struct pk_env *env, const struct pk_store *store, struct pk_error *err)
{
	const char *damage;
	int fd = pk_store_open_readable_part(env, store, &damage, err);

	if (fd < 0 || !damage)
		return fd;
	close(fd);
	return pk_fail(err, -EBADMSG, "%s: %s", store->name, damage);
}
