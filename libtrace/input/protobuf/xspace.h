/* SPDX-License-Identifier: MIT */
/*
 * The reader of XSpace, which JAX and TensorFlow write. A plane is a process and a line is a track.
 * Names follow the events that use them, and the time base comes last, so a first pass makes an
 * outline. A second finds the flows, and a third emits.
 */
#pragma once

#include "libtrace/input/protobuf/fields.h"
#include "libtrace/input/protobuf/links.h"
#include "libtrace/input/protobuf/stash.h"

enum {
	XS_SPACE_PLANE = 1,
	XS_SPACE_ERROR,
	XS_SPACE_WARNING
};
enum {
	XS_PLANE_ID = 1,
	XS_PLANE_NAME,
	XS_PLANE_LINE,
	XS_PLANE_KIND,
	XS_PLANE_KEY,
	XS_PLANE_STAT
};
enum {
	XS_ENTRY_ID = 1,
	XS_ENTRY_VALUE
};
enum {
	XS_LINE_ID = 1,
	XS_LINE_NAME,
	XS_LINE_TIME,
	XS_LINE_EVENT,
	XS_LINE_DISPLAY_NAME = 11
};
enum {
	XS_EVENT_KIND = 1,
	XS_EVENT_OFFSET,
	XS_EVENT_DURATION,
	XS_EVENT_STAT,
	XS_EVENT_COUNT
};
enum {
	XS_KIND_NAME = 2,
	XS_KIND_DISPLAY_NAME = 4,
	XS_KIND_STAT
};
enum {
	XS_KEY_NAME = 2
};
enum {
	XS_STAT_KEY = 1,
	XS_STAT_DOUBLE,
	XS_STAT_UNSIGNED,
	XS_STAT_SIGNED,
	XS_STAT_TEXT,
	XS_STAT_BYTES,
	XS_STAT_REFERENCE,
};

/* What a stat's name means to the reader. */
enum pk_xs_meaning {
	PK_XS_PLAIN,
	PK_XS_CORRELATION,
	PK_XS_HIDDEN, /* from here to the consumer, no arg is made */
	PK_XS_PRODUCER_TYPE,
	PK_XS_PRODUCER,
	PK_XS_CONSUMER_TYPE,
	PK_XS_CONSUMER,
	PK_XS_KERNEL,
	PK_XS_COPY,
	PK_XS_FILL,
	PK_XS_STEP,
	PK_XS_START_TIME,
	PK_XS_MODEL,
	PK_XS_ALLOCATED,
	PK_XS_ALLOCATOR,
	PK_XS_CHIP,
	PK_XS_MEANINGS,
};

/* An event's metadata is its kind, and a stat's its key. Both are the plane's own. */
struct pk_xs_entry {
	uint64_t place; /* of a kind's message, or of a key's name and a NUL */
	enum pk_xs_meaning meaning;
};

struct pk_xs_line {
	uint64_t start, end; /* of its fields in the source */
	uint64_t id;
	int64_t time_ns;
	uint32_t plane, name; /* the name's number in texts */
};

struct pk_xspace {
	struct pk_emitter *emitter;
	struct pk_names texts;
	uint32_t *plane_names;
	size_t plane_count, plane_capacity;
	struct pk_xs_line *lines;
	size_t line_count, line_capacity;
	struct pk_names entry_ids;
	struct pk_xs_entry *entries;
	size_t entry_capacity;
	struct pk_stash kinds, keys;
	struct pk_buf scratch;
	uint64_t start_time_ns;
	struct pk_links links;
};

/* xspace_outline.c */
int pk_xs_outline(struct pk_xspace *xs, struct pk_error *err);
/* table is XS_PLANE_KIND or XS_PLANE_KEY. Returns NULL if the plane has no such id. */
const struct pk_xs_entry *pk_xs_entry(const struct pk_xspace *xs, uint32_t plane, uint32_t table,
				      uint64_t id);
/* The N of "/device:GPU:N", or 0. */
int64_t pk_xs_device_number(struct pk_span plane_name);
/* xspace_events.c */
int pk_xs_find_links(struct pk_xspace *xs, struct pk_error *err);
int pk_xs_emit_events(struct pk_xspace *xs, struct pk_error *err);
