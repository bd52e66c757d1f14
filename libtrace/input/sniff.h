/* SPDX-License-Identifier: MIT */
/* Tells what a file is from its first bytes. */
#pragma once

#include "libtrace/json/reader.h"

enum pk_look {
	PK_LOOKS_EMPTY, /* nothing but white space, as far as was seen */
	PK_LOOKS_JSON,	/* it starts as a trace could */
	PK_LOOKS_GZIP,
	PK_LOOKS_ARCHIVE,
	PK_LOOKS_TEXT,
	PK_LOOKS_ZEROED, /* as a crash leaves a file whose data never reached the disk */
	PK_LOOKS_BINARY,
};

/* *description completes "it looks like". */
enum pk_look pk_sniff(struct pk_span head, const char **description);

/* The first bytes of the text, unpacked if need be. */
int pk_read_head(const struct pk_env *env, const struct pk_store *store, struct pk_buf *head,
		 struct pk_error *err);
