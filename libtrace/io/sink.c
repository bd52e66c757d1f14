/* SPDX-License-Identifier: MIT */
#include "libtrace/io/sink.h"

#include <endian.h>
#include <zlib.h>

#include "common/text.h"

static int put(struct pk_sink *sink, const void *bytes, size_t len, struct pk_error *err)
{
	sink->file_bytes += len;
	return pk_output_write(sink->output, bytes, len, err);
}

int pk_sink_open(struct pk_sink *sink, const struct pk_env *env, struct pk_output *output,
		 struct pk_error *err)
{
	/* Deflate, no name and no time, so that equal merges are equal files; made on Unix. */
	static const unsigned char header[10] = { 0x1f, 0x8b, 8, [9] = 3 };

	*sink = (struct pk_sink){ .env = env, .output = output };
	sink->is_gzip = pk_env_has(env, PK_MERGE_GZIP) || pk_ends_with(env->output, ".gz") ||
			pk_ends_with(env->output, ".GZ");
	return sink->is_gzip ? put(sink, header, sizeof(header), err) : 0;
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

	if (sink->is_json && piece->text.len && !piece->text.failed)
		escape_del(&piece->text);
	if (piece->text.failed)
		return pk_fail_nomem(err);
	if (!sink->is_gzip || !piece->text.len)
		return 0;
	if (!*deflater)
		*deflater = pk_deflater_new(sink->env->opts.level);
	if (!*deflater ||
	    pk_deflate_piece(*deflater, &piece->text, &piece->packed, &piece->crc) < 0)
		return pk_fail_nomem(err);
	return 0;
}

int pk_sink_write(struct pk_sink *sink, struct pk_sink_piece *piece, struct pk_error *err)
{
	size_t len = piece->text.len;

	piece->text.len = 0;
	sink->text_bytes += len;
	if (!sink->is_gzip || !len)
		return put(sink, piece->text.data, len, err);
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
	static const unsigned char empty_final_block[] = { 3, 0 };
	uint32_t trailer[2];
	int r = pk_sink_flush(sink, err);

	if (r < 0 || !sink->is_gzip)
		return r;
	trailer[0] = htole32(sink->crc);
	trailer[1] = htole32((uint32_t)sink->text_bytes);
	r = put(sink, empty_final_block, sizeof(empty_final_block), err);
	return r < 0 ? r : put(sink, trailer, sizeof(trailer), err);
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
