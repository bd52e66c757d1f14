/* SPDX-License-Identifier: MIT */
#include "libslices/set.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/dir.h"
#include "common/text.h"
#include "libslices/storage.h"
#include "libslices/verify.h"

#define MAX_NAME_BYTES (64 << 20)
#define DEFAULT_MAX_TEMP_BYTES (UINT64_C(256) << 30)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

ssize_t pk_slices_keep_name(struct pk_names *names, const char *name, size_t len, const char *root,
			    struct pk_error *err)
{
	ssize_t number = pk_names_add(names, name, len);

	if (number < 0)
		return pk_fail_nomem(err);
	if (names->text.len > MAX_NAME_BYTES)
		return pk_fail(err, -E2BIG, "%s: the names in it exceed the limit of %d bytes",
			       root, MAX_NAME_BYTES);
	return number;
}

int pk_slices_add_file(struct pk_slices *set, const char *path, struct piece **out,
		       struct pk_error *err)
{
	struct piece_name name;
	int r = pk_slices_parse_name(path, &name);
	ssize_t stream;

	*out = NULL;
	if (r < 0)
		pk_warn(&set->hooks, "%s: %s is ignored: its number is too large", set->root, path);
	if (r <= 0)
		return 0;
	stream = pk_slices_keep_name(&set->paths, path, name.stream_len, set->root, err);
	if (stream < 0)
		return (int)stream;
	if (PK_GROW(set->pieces, set->piece_capacity, set->piece_count + 1) < 0)
		return pk_fail_nomem(err);
	*out = &set->pieces[set->piece_count++];
	**out = (struct piece){ .number = name.number,
				.stream = (uint32_t)stream,
				.digits = (uint16_t)name.digits,
				.kind = (uint8_t)name.kind };
	return 0;
}

/* Of files with one number, the best comes first: the unpadded name, then tar's latest copy. */
static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->stream != b->stream)
		return COMPARE(a->stream, b->stream);
	if (a->number != b->number)
		return COMPARE(a->number, b->number);
	if (a->digits != b->digits)
		return COMPARE(a->digits, b->digits);
	return COMPARE(b->member, a->member);
}

static int compare_streams(const void *left, const void *right)
{
	const struct stream *a = left, *b = right;

	return strverscmp(a->info.path, b->info.path);
}

static int group_pieces(struct pk_slices *set, struct pk_error *err)
{
	if (!set->piece_count)
		return 0;
	set->streams = calloc(set->paths.count, sizeof(*set->streams));
	if (!set->streams)
		return pk_fail_nomem(err);
	qsort(set->pieces, set->piece_count, sizeof(*set->pieces), compare_pieces);
	for (size_t start = 0, end = 0; start < set->piece_count; start = end) {
		struct piece *first = &set->pieces[start];
		const char *path = pk_names_get(&set->paths, first->stream, NULL);
		bool only_strays = true;

		for (; end < set->piece_count && set->pieces[end].stream == first->stream; end++)
			only_strays &= set->pieces[end].kind == PIECE_STRAY;
		if (!only_strays)
			set->streams[set->stream_count++] = (struct stream){
				.info = { .name = pk_path_base(path), .path = path },
				.pieces = first,
				.piece_count = end - start,
			};
	}
	qsort(set->streams, set->stream_count, sizeof(*set->streams), compare_streams);
	return 0;
}

static int load(struct pk_slices *set, const char *path, const struct pk_slices_opts *opts,
		const struct pk_hooks *hooks, struct pk_error *err)
{
	int r;

	*set = (struct pk_slices){
		.root = strdup(path),
		.archive_fd = -1,
		.flags = opts->flags,
		.log = opts->log ? strdup(opts->log) : NULL,
		.hooks = *hooks,
	};
	pk_spool_init(&set->spool,
		      opts->max_temp_bytes ? opts->max_temp_bytes : DEFAULT_MAX_TEMP_BYTES);
	if (!set->root || (opts->log && !set->log))
		return pk_fail_nomem(err);
	r = pk_slices_open_root(path, &set->archive_fd, err);
	if (r < 0)
		return r;
	r = pk_slices_is_archive(set) ? pk_slices_scan_archive(set, err)
				      : pk_slices_scan_folder(set, err);
	return r < 0 ? r : group_pieces(set, err);
}

int pk_slices_open(const char *path, const struct pk_slices_opts *opts, struct pk_slices **out,
		   struct pk_error *err)
{
	struct pk_slices_opts ours;
	struct pk_slices *set;
	struct pk_hooks hooks;
	int r = pk_slices_read_opts(opts, &ours, &hooks, err);

	*out = NULL;
	if (r < 0)
		return r;
	set = malloc(sizeof(*set));
	if (!set)
		return pk_fail_nomem(err);
	r = load(set, path, &ours, &hooks, err);
	if (r < 0)
		pk_slices_free(set);
	else
		*out = set;
	return r;
}

size_t pk_slices_count(const struct pk_slices *set)
{
	return set->stream_count;
}

const struct pk_slices_stream *pk_slices_get_stream(const struct pk_slices *set, size_t index)
{
	return index < set->stream_count ? &set->streams[index].info : NULL;
}

int pk_slices_check_index(const struct pk_slices *set, size_t index, struct pk_error *err)
{
	if (index >= set->stream_count)
		return pk_fail(err, -EINVAL, "%s: there is no stream %zu", set->root, index);
	return 0;
}

void pk_slices_free(struct pk_slices *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->stream_count; i++) {
		pk_slices_clear_problems(&set->streams[i]);
		free((char *)set->streams[i].info.result);
	}
	if (pk_slices_is_archive(set))
		close(set->archive_fd);
	pk_spool_close(&set->spool);
	pk_names_free(&set->paths);
	free(set->streams);
	free(set->pieces);
	free(set->log);
	free(set->root);
	free(set);
}

static const char *separator(const struct pk_slices *set)
{
	if (pk_slices_is_archive(set))
		return ":";
	return pk_ends_with(set->root, "/") ? "" : "/";
}

struct location pk_slices_locate(const struct pk_slices *set, const struct stream *stream,
				 const char *suffix)
{
	struct location location;

	snprintf(location.text, sizeof(location.text), "%s%s%s%s", set->root, separator(set),
		 stream->info.path, suffix);
	return location;
}

struct location pk_slices_locate_piece(const struct pk_slices *set, const struct stream *stream,
				       const struct piece *piece)
{
	static const char endings[][8] = {
		[PIECE_SLICE] = "",
		[PIECE_ZIP] = ZIP_SUFFIX,
		[PIECE_DONE] = DONE_SUFFIX,
		[PIECE_STRAY] = "*",
	};
	struct location location;

	snprintf(location.text, sizeof(location.text), "%s%s%s" SLICE_MARK "%0*" PRIu64 "%s",
		 set->root, separator(set), stream->info.path, piece->digits, piece->number,
		 endings[piece->kind]);
	return location;
}
