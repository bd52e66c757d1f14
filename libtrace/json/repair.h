/* SPDX-License-Identifier: MIT */
/* The slow path: turns a value that the scanner refused into strict JSON, or says why it cannot. */
#pragma once

#include <profkit/trace.h>

#include "libtrace/json/scan.h"

#define PK_REPAIR_KINDS (PK_MERGE_REPAIR_QUOTE + 1)
#define PK_TRUNCATED "the file is cut short"
#define PK_NUL_BYTE "a NUL byte"

enum pk_verdict {
	PK_WHOLE,
	PK_INCOMPLETE, /* the text ends inside the value */
	PK_BROKEN,
	PK_PAST_LIMIT,
};

struct pk_repair_counts {
	uint64_t of[PK_REPAIR_KINDS];
};

/* A zeroed pk_repair is ready for use; its owner frees text. */
struct pk_repair {
	struct pk_buf text; /* the mended value, with scan padding */
	struct pk_repair_counts counts;
	const char *at; /* the end of the value in the input, or the place of the fault */
	const char *end;
	const char *cause;
	const char *last_string; /* the start of the last one that was a value */
	struct pk_span quoted;	 /* a string, up to its closing quote, that holds unescaped ones */
	unsigned line_depth;	 /* if not 0, each string at that depth is a line of a log */
};

/* NUL is the end of the text, or damage of another kind. */
static inline bool pk_may_follow_string(char c)
{
	return !c || c == ',' || c == ':' || c == '}' || c == ']';
}

/* Returns an enum pk_verdict, or -ENOMEM. The input must be followed by scan padding. */
int pk_repair_value(struct pk_repair *repair, const char *text, const char *end, unsigned depth);
void pk_repair_counts_add(struct pk_repair_counts *sum, const struct pk_repair_counts *more);
