/* SPDX-License-Identifier: MIT */
/* A job's one temporary file, which all threads add to. It has no name. */
#pragma once

#include <pthread.h>

#include <profkit/base.h>

#include "common/buf.h"

struct pk_spool {
	pthread_mutex_t lock;
	int fd; /* -1 until first used */
	uint64_t size;
	uint64_t limit;
	bool is_in_memory;
	struct pk_room {
		uint64_t offset;
		size_t len;
	} * released; /* which spooled texts use again */
	size_t released_count, released_capacity;
};

void pk_spool_init(struct pk_spool *spool, uint64_t limit);
void pk_spool_close(struct pk_spool *spool);
/* Always appends. */
int pk_spool_write(struct pk_spool *spool, const void *bytes, size_t len, uint64_t *offset,
		   struct pk_error *err);
int pk_spool_read(const struct pk_spool *spool, void *bytes, size_t len, uint64_t offset,
		  struct pk_error *err);
/* Frees the memory, on tmpfs, of bytes that will not be read again. */
void pk_spool_discard(const struct pk_spool *spool, size_t len, uint64_t offset);
/* Refuses, with -E2BIG, extra bytes that would pass the limit. */
int pk_spool_admit(struct pk_spool *spool, uint64_t extra, struct pk_error *err);
/* Returns the descriptor of another nameless file, which holds just those bytes. */
int pk_spool_extract(const struct pk_spool *spool, uint64_t offset, uint64_t size,
		     struct pk_error *err);
/* The two refusals of any temporary file. The second describes errno. */
int pk_spool_past_limit(const struct pk_spool *spool, struct pk_error *err);
int pk_spool_failed(struct pk_error *err);

/*
 * A text of any size, in pieces of the spool. A zeroed one is empty. Add to tail, call
 * pk_spooled_spill() now and then, and pk_spooled_finish() before reading.
 */
struct pk_spooled {
	struct pk_buf tail;
	struct pk_piece {
		uint64_t offset; /* in the spool */
		uint64_t end;	 /* in the text */
	} * pieces;
	size_t piece_count, piece_capacity;
	uint64_t size;
};

int pk_spooled_spill(struct pk_spooled *text, struct pk_spool *spool, struct pk_error *err);
int pk_spooled_finish(struct pk_spooled *text, struct pk_spool *spool, struct pk_error *err);
int pk_spooled_read(const struct pk_spooled *text, const struct pk_spool *spool, void *bytes,
		    size_t len, uint64_t offset, struct pk_error *err);
/* Lets other texts have the room of bytes that will not be read again. */
void pk_spooled_release(const struct pk_spooled *text, struct pk_spool *spool, uint64_t len,
			uint64_t offset);
int pk_spooled_append_to(const struct pk_spooled *text, const struct pk_spool *spool,
			 struct pk_buf *buf, struct pk_error *err);
void pk_spooled_free(struct pk_spooled *text);
