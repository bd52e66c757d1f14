/* SPDX-License-Identifier: MIT */
#include "libtrace/input/sniff.h"

#include "common/text.h"

#define MAGIC(offset, bytes, look, description)                     \
	{                                                           \
		offset, bytes, sizeof(bytes) - 1, look, description \
	}

static const struct {
	size_t offset;
	const char *bytes;
	size_t len;
	enum pk_look look;
	const char *description;
} magics[] = {
	MAGIC(0, "\x1f\x8b", PK_LOOKS_GZIP, "gzip inside gzip; unpack it once"),
	MAGIC(0, "PK\3\4", PK_LOOKS_ARCHIVE, "a zip archive; name it as an input itself"),
	MAGIC(0, "PK\5\6", PK_LOOKS_ARCHIVE, "an empty zip archive"),
	MAGIC(257, "ustar\0", PK_LOOKS_ARCHIVE, "a tar archive; name it as an input itself"),
	MAGIC(257, "ustar  \0", PK_LOOKS_ARCHIVE, "a tar archive; name it as an input itself"),
	MAGIC(0, "\xff\xfe", PK_LOOKS_BINARY, "UTF-16 text; save it as UTF-8"),
	MAGIC(0, "\xfe\xff", PK_LOOKS_BINARY, "UTF-16 text; save it as UTF-8"),
	MAGIC(0, "\x28\xb5\x2f\xfd", PK_LOOKS_BINARY,
	      "zstd inside other compression; unpack it once"),
	MAGIC(0,
	      "\xfd"
	      "7zXZ",
	      PK_LOOKS_BINARY, "xz inside other compression; unpack it once"),
	MAGIC(0, "BZh", PK_LOOKS_BINARY, "bzip2 data; unpack it first"),
	MAGIC(0, "SQLite format 3", PK_LOOKS_BINARY,
	      "an SQLite database, and this build has no SQLite; rebuild it --with-sqlite"),
	MAGIC(0, "NVIDIA Tegra Profiler Report", PK_LOOKS_BINARY, "a raw Nsight Systems report"),
	MAGIC(0, "{\"data\":[\"[Unknown]\"", PK_LOOKS_BINARY,
	      "Nsight Systems' own JSON; export the report with: nsys export --type sqlite FILE"),
	MAGIC(0,
	      "\x7f"
	      "ELF",
	      PK_LOOKS_BINARY, "a program"),
	MAGIC(0, "\0\5\x16\7", PK_LOOKS_BINARY, "the attributes that macOS keeps of a file"),
	MAGIC(0, "\x89PNG", PK_LOOKS_BINARY, "an image"),
	MAGIC(0, "version https://git-lfs", PK_LOOKS_BINARY, "a Git LFS pointer; run git lfs pull"),
};

static size_t past_spaces(struct pk_span text, size_t at)
{
	while (at < text.len && pk_is_space(text.at[at]))
		at++;
	return at;
}

static bool has_binary_bytes(struct pk_span head)
{
	for (size_t i = 0; i < head.len; i++)
		if ((unsigned char)head.at[i] < '\a')
			return true;
	return false;
}

/* Logs start with brackets too, so the second token counts. */
static bool starts_like_trace(struct pk_span head, size_t first)
{
	size_t second = past_spaces(head, first + 1);
	const char *followers = head.at[first] == '{' ? "\"}" : head.at[first] == '[' ? "{]," : "{";

	return head.at[first] && strchr("{[,", head.at[first]) &&
	       (second == head.len || (head.at[second] && strchr(followers, head.at[second])));
}

enum pk_look pk_sniff(struct pk_span head, const char **description)
{
	size_t first = past_spaces(head, pk_bom_length(head.at, head.len));

	for (size_t i = 0; i < PK_COUNT(magics); i++) {
		if (head.len >= magics[i].offset + magics[i].len &&
		    memcmp(head.at + magics[i].offset, magics[i].bytes, magics[i].len) == 0) {
			*description = magics[i].description;
			return magics[i].look;
		}
	}
	*description = "zero bytes";
	if (head.len && !*head.at &&
	    memcmp(head.at, head.at + 1, PK_MIN(head.len, PK_HEAD_SIZE) - 1) == 0)
		return PK_LOOKS_ZEROED;
	*description = "an empty file";
	if (first == head.len)
		return PK_LOOKS_EMPTY;
	*description = "JSON without trace events";
	if (starts_like_trace(head, first))
		return PK_LOOKS_JSON;
	*description = "binary data";
	if (has_binary_bytes(head))
		return PK_LOOKS_BINARY;
	*description = head.at[first] == '<'   ? "HTML or XML"
		       : head.at[first] == '[' ? "a log, or JSON without trace events"
					       : "plain text";
	return PK_LOOKS_TEXT;
}

int pk_read_head(const struct pk_env *env, const struct pk_store *store, struct pk_buf *head,
		 struct pk_error *err)
{
	struct pk_stream stream;
	int r = pk_stream_open(&stream, store, env->spool, err);

	if (r == 0)
		r = pk_stream_read(&stream, head, PK_HEAD_SIZE, err);
	pk_stream_close(&stream);
	return r;
}
