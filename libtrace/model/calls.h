/* SPDX-License-Identifier: MIT */
/* The calls in which ranks wait for each other, as the timeline finds them. */
#pragma once

#include "common/spool.h"
#include "libtrace/model/class.h"
#include "libtrace/model/times.h"

#define PK_NO_ID UINT64_MAX

typedef uint32_t pk_slice_id; /* a row of a timeline's table of slices */
#define PK_NO_SLICE UINT32_MAX

/* A view of a collective's slice, with what the slices around its launch say of it. */
struct pk_call {
	struct pk_interval time;
	int64_t launch_time; /* its launch's start, or else its own */
	uint64_t mark;
	uint64_t group;	     /* a hash; 0 if the call does not tell */
	uint64_t id;	     /* its number in the group, or HCCL's counter; or PK_NO_ID */
	int64_t bytes;	     /* -1 if unknown */
	int32_t members;     /* 0 if unknown */
	uint32_t group_text; /* for pk_timeline_text() */
	pk_slice_id slice;
	uint32_t process, track;
	int32_t device; /* in its source; -1 on the host */
	int32_t peer;	/* the global rank at the other end of a send or receive, or -1 */
	uint16_t library, operation;
};

/* A source's calls, in the spool, so that those of one process can be read alone. */
struct pk_calls {
	struct pk_call *pending;
	size_t pending_count, pending_capacity;
	struct pk_call_block {
		uint64_t offset;
		uint32_t count, process;
	} * blocks; /* by process, once finished */
	size_t block_count, block_capacity;
};

/* A zeroed pk_calls is empty. This returns 0 or -ENOMEM. */
int pk_calls_add(struct pk_calls *calls, const struct pk_call *call);
/* Spill now and then, and finish before reading. */
int pk_calls_spill(struct pk_calls *calls, struct pk_spool *spool, struct pk_error *err);
int pk_calls_finish(struct pk_calls *calls, struct pk_spool *spool, struct pk_error *err);
/* Appends the process's calls to buf. */
int pk_calls_read(const struct pk_calls *calls, const struct pk_spool *spool, uint32_t process,
		  struct pk_buf *buf, struct pk_error *err);
void pk_calls_free(struct pk_calls *calls);
