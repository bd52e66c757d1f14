/* SPDX-License-Identifier: MIT */
#include "libtrace/io/sink.h"

#include <zlib.h>

#include "common/text.h"

static int put(struct pk_sink *sink, const void *bytes, size_t len, struct pk_error *err)
{
	sink->file_bytes += len;
	return pk_output_write(sink->output, bytes, len, err);
}

int pk_sink_open(struct pk_sink *sink, const struct pk_env *env, struct pk_output *output,
		 pk_pack_fn pack, struct pk_error *err)
{
	*sink = (struct pk_sink){ .env = env, .output = output };
	sink->is_gzip = pk_env_has(env, PK_MERGE_GZIP) || pk_ends_with(env->output, ".gz") ||
			pk_ends_with(env->output, ".GZ");
	sink->pack = sink->is_gzip ? NULL : pack;
	return sink->is_gzip ? put(sink, PK_GZIP_HEADER, sizeof(PK_GZIP_HEADER) - 1, err) : 0;
}

/* JSON allows a raw DEL in a string, and only there, but Perfetto counts it as an error. */
static void escape_del(struct pk_buf *text)
{
	struct pk_buf escaped = { 0 };
	const char *rest = text->data, *end = rest + text->len;

	for (const char *del; (del = memchr(rest, '\x7f', end - rest)); rest = del + 1) {
		pk_buf_add(&escaped, rest, del - rest);
		pk_buf_puts(&escaped, "\\u007f");
	}
	if (rest == text->data)
		return;
	pk_buf_add(&escaped, rest, end - rest);
	pk_buf_free(text);
	*text = escaped;
}

int pk_sink_pack(struct pk_sink *sink, struct pk_sink_piece *piece, unsigned worker,
		 struct pk_error *err)
{
	struct pk_deflater **deflater = &sink->deflaters[worker];
	struct pk_span text;
	int r = -ENOMEM;

	if (sink->is_json && piece->text.len && !piece->text.failed)
		escape_del(&piece->text);
	text = (struct pk_span){ piece->text.data, piece->text.len };
	if (piece->text.failed)
		return pk_fail_nomem(err);
	if (!(sink->is_gzip || sink->pack) || !text.len)
		return 0;
	if (!*deflater)
		*deflater = pk_deflater_new(sink->env->opts.level);
	piece->packed.len = 0;
	if (*deflater)
		r = sink->pack ? sink->pack(*deflater, text, &piece->packed)
			       : pk_deflate_piece(*deflater, text, &piece->packed, &piece->crc);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

int pk_sink_write(struct pk_sink *sink, struct pk_sink_piece *piece, struct pk_error *err)
{
	size_t len = piece->text.len;

	piece->text.len = 0;
	sink->text_bytes += len;
	if (!(sink->is_gzip || sink->pack) || !len)
		return put(sink, piece->text.data, len, err);
	if (sink->is_gzip)
		sink->crc = (uint32_t)crc32_combine(sink->crc, piece->crc, (z_off_t)len);
	return put(sink, piece->packed.data, piece->packed.len, err);
}

int pk_sink_flush(struct pk_sink *sink, struct pk_error *err)
{
	int r = pk_env_advance(sink->env, "writing", 0, err);

	if (r == 0)
		r = pk_sink_pack(sink, &sink->own, 0, err);
	return r < 0 ? r : pk_sink_write(sink, &sink->own, err);
}

int pk_sink_spill(struct pk_sink *sink, struct pk_error *err)
{
	return sink->own.text.len >= sink->env->tuning.chunk_size ? pk_sink_flush(sink, err) : 0;
}

int pk_sink_finish(struct pk_sink *sink, struct pk_error *err)
{
	char trailer[PK_GZIP_TRAILER_SIZE];
	int r = pk_sink_flush(sink, err);

	if (r < 0 || !sink->is_gzip)
		return r;
	pk_gzip_trailer(trailer, sink->crc, sink->text_bytes);
	return put(sink, trailer, sizeof(trailer), err);
}

void pk_sink_piece_free(struct pk_sink_piece *piece)
{
	pk_buf_free(&piece->text);
	pk_buf_free(&piece->packed);
}

void pk_sink_free(struct pk_sink *sink)
{
	for (size_t i = 0; i < PK_COUNT(sink->deflaters); i++)
		pk_deflater_free(sink->deflaters[i]);
	pk_sink_piece_free(&sink->own);
}
