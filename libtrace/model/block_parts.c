/* SPDX-License-Identifier: MIT */
#include "libtrace/model/block_parts.h"

#include "libtrace/io/deflate.h"
#include "libtrace/model/event_info.h"
#include "libtrace/model/marks.h"

/* A packed part starts with the lengths of what follows. */
struct lengths {
	size_t rows, extra;
};

/* With zlib, this would double the time of the cut. */
static bool is_deflated(const struct pk_env *env, const struct pk_block *block)
{
#ifdef HAVE_ISAL
	return block->is_emitted && env->output && pk_cuts(env);
#else
	(void)env, (void)block;
	return false;
#endif
}

/* A part is left as it is where a writer will read it all, at full speed. */
static bool is_packed(const struct pk_env *env, const struct pk_block *block)
{
	return !env->output || is_deflated(env, block);
}

static void add_extra(const struct pk_env *env, const struct pk_block *block, struct pk_span extra,
		      struct pk_buf *bytes)
{
	struct pk_deflater *deflater;

	if (!extra.len || !is_deflated(env, block)) {
		pk_buf_add(bytes, extra.at, extra.len);
		return;
	}
	deflater = pk_deflater_new(PK_QUICKEST_LEVEL);
	bytes->failed |= !deflater || pk_deflate_member(deflater, extra, bytes) < 0;
	pk_deflater_free(deflater);
}

int pk_store_block_part(const struct pk_env *env, struct pk_block_part part, uint64_t *offset,
			struct pk_error *err)
{
	size_t count = part.block->mark_count, size = part.row_size;
	struct lengths lengths = { 0 };
	struct pk_buf bytes = { 0 };
	const char *rows = part.rows;
	int r;

	if (!is_packed(env, part.block))
		return pk_spool_write(env->spool, rows, count * size + part.extra, offset, err);
	if (!pk_buf_reserve(&bytes, sizeof(lengths) +
					    (count / PK_ROWS_PER_PAGE + 1) * PK_PACKED_ROOM(size)))
		return pk_fail_nomem(err);
	for (size_t i = 0; i < count; i += PK_ROWS_PER_PAGE)
		lengths.rows += pk_pack_page(rows + i * size, PK_MIN(count - i, PK_ROWS_PER_PAGE),
					     size, bytes.data + sizeof(lengths) + lengths.rows);
	bytes.len = sizeof(lengths) + lengths.rows;
	add_extra(env, part.block, (struct pk_span){ rows + count * size, part.extra }, &bytes);
	lengths.extra = bytes.len - sizeof(lengths) - lengths.rows;
	if (!bytes.failed)
		memcpy(bytes.data, &lengths, sizeof(lengths));
	r = bytes.failed ? pk_fail_nomem(err)
			 : pk_spool_write(env->spool, bytes.data, bytes.len, offset, err);
	pk_buf_free(&bytes);
	return r;
}

static int unpack(const struct pk_env *env, struct pk_block_part part, const char *bytes,
		  size_t extra_len, struct pk_error *err)
{
	size_t count = part.block->mark_count, size = part.row_size;
	char *rows = part.rows;

	for (size_t i = 0; i < count; i += PK_ROWS_PER_PAGE)
		bytes += pk_unpack_page(bytes, PK_MIN(count - i, PK_ROWS_PER_PAGE), size,
					rows + i * size);
	if (part.extra && is_deflated(env, part.block))
		return pk_inflate_spooled((struct pk_span){ bytes, extra_len }, rows + count * size,
					  part.extra, err);
	memcpy(rows + count * size, bytes, part.extra);
	return 0;
}

int pk_load_block_part(const struct pk_env *env, struct pk_block_part part, uint64_t offset,
		       struct pk_error *err)
{
	struct pk_buf bytes = { 0 };
	struct lengths lengths;
	size_t len;
	int r;

	if (!is_packed(env, part.block))
		return pk_spool_read(env->spool, part.rows,
				     part.block->mark_count * part.row_size + part.extra, offset,
				     err);
	r = pk_spool_read(env->spool, &lengths, sizeof(lengths), offset, err);
	if (r < 0)
		return r;
	len = lengths.rows + (part.extra ? lengths.extra : 0);
	if (!pk_buf_reserve(&bytes, len))
		return pk_fail_nomem(err);
	r = pk_spool_read(env->spool, bytes.data, len, offset + sizeof(lengths), err);
	if (r == 0)
		r = unpack(env, part, bytes.data, lengths.extra, err);
	pk_buf_free(&bytes);
	return r;
}

void pk_discard_block_text(const struct pk_env *env, const struct pk_block *block)
{
	if (block->is_emitted && !is_packed(env, block))
		pk_spool_discard(env->spool, block->mended_len,
				 block->index_offset + block->mark_count * sizeof(struct pk_mark));
}
