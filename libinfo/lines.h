/* SPDX-License-Identifier: MIT */
/* Reads a file or pipe line by line in bounded memory. LF, CRLF and CR all end a line. */
#pragma once

#include "common/buf.h"
#include "common/error.h"
#include "common/span.h"
#include "libinfo/input.h"

#define PK_INFO_MAX_LINE (1 << 20)

struct pk_info_lines {
	/* The current line, lent until the next. Its ending follows it in memory. */
	struct pk_span line;
	size_t ending_len;
	uint64_t number;
	bool had_bom;
	const char *name;
	/* If set, called before each read, so that a filter can pass on what it has. */
	int (*before_read)(void *context, struct pk_error *err);
	void *context;

	struct pk_info_input input;
	struct pk_buf buf;
	size_t start;  /* of the current line in buf */
	size_t next;   /* of the line after it */
	size_t lf, cr; /* no such byte lies between next and these */
	bool at_end, repeat;
};

/* fd, name and hooks stay the caller's. */
void pk_info_lines_init(struct pk_info_lines *lines, int fd, const char *name,
			const struct pk_hooks *hooks);
/*
 * Returns 1, or 0 at the end. -EILSEQ is a file that is no UTF-8 text, -E2BIG a line past the
 * limit, and -EBADMSG damage to its packing, at which the text ends.
 */
int pk_info_lines_next(struct pk_info_lines *lines, struct pk_error *err);
/* The same, but the current line stays at the front, with its ending. */
int pk_info_lines_extend(struct pk_info_lines *lines, struct pk_error *err);
void pk_info_lines_free(struct pk_info_lines *lines);

/* Makes pk_info_lines_next() give the current line again. */
static inline void pk_info_lines_unread(struct pk_info_lines *lines)
{
	lines->repeat = true;
}

/* What has been read beyond the current line. */
static inline struct pk_span pk_info_lines_ahead(const struct pk_info_lines *lines)
{
	return (struct pk_span){ lines->buf.data + lines->next, lines->buf.len - lines->next };
}

/* Passes over count whole lines of that text, which end at end. */
static inline void pk_info_lines_skip(struct pk_info_lines *lines, size_t count, const char *end)
{
	lines->next = (size_t)(end - lines->buf.data);
	lines->number += count;
}

/* Puts the file and line before the cause that err holds. Returns code. */
int pk_info_blame_line(const char *name, uint64_t line, int code, struct pk_error *err);
