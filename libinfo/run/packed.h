/* SPDX-License-Identifier: MIT */
/* An archive's tree of names and sizes, with the text of its metadata files, read in one pass. */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/names.h"

struct pk_packed_node {
	uint64_t size;
	size_t text;		       /* its place in texts, if has_text */
	uint32_t first_child, sibling; /* 0 for none */
	mode_t type;
	bool has_text;
};

/* It never changes once read, so the runs that hold it may be in different threads. */
struct pk_packed {
	atomic_uint holders;
	char *path;
	struct pk_names members; /* tidy paths, numbered as nodes; the first is the top, "" */
	struct pk_packed_node *nodes;
	size_t capacity;
	struct pk_buf texts;
};

int pk_packed_open(const char *path, const struct pk_hooks *hooks, struct pk_packed **out,
		   struct pk_error *err);
/* Both accept NULL. The last release frees it. */
struct pk_packed *pk_packed_hold(struct pk_packed *packed);
void pk_packed_release(struct pk_packed *packed);
/* NULL if there is no such member. */
const struct pk_packed_node *pk_packed_find(const struct pk_packed *packed, const char *member);
